package bridge_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/bridge/bridgetest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

var readme = gittest.Files{"README": "shop\n"}

func TestAJobGetsItsInputsAndGivesItsOutputs(t *testing.T) {
	r := newRig(t, readme)
	j := r.job(`ls -A; wc -c | tr -d ' '; cat "$RALPH_JOB_IN/schema.json" >&2; wc -c <"$RALPH_JOB_IN/large.png" | tr -d ' '
		mkdir "$RALPH_JOB_OUT/db"; head -c 9000000 /dev/zero >"$RALPH_JOB_OUT/db/dump"; ln -s /etc/passwd "$RALPH_JOB_OUT/link"; exit 7`)
	j.Kind, j.Stdin, j.Files = job.Tool, make([]byte, 2*protocol.MaxFrame), []job.File{
		{Name: "empty"}, {Name: "large.png", Data: make([]byte, 2*protocol.MaxFrame)}, {Name: "schema.json", Data: []byte("{}")},
	}
	var stdout, stderr bytes.Buffer
	out := t.TempDir()
	result, err := r.sandbox().Run(t.Context(), j, job.Streams{Stdout: &stdout, Stderr: &stderr, OutDir: out})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "exit code", result.ExitCode, 7)
	equal(t, "stdout, from an empty folder", stdout.String(), fmt.Sprintf("%d\n%[1]d\n", 2*protocol.MaxFrame))
	equal(t, "stderr", stderr.String(), "{}")
	if dump, err := os.Stat(filepath.Join(out, "db", "dump")); err != nil || dump.Size() != 9000000 || dump.Mode() != 0o600 {
		t.Errorf("the dump is %+v, %v", dump, err)
	}
	if _, err := os.Lstat(filepath.Join(out, "link")); err == nil {
		t.Error("a link came out of the container")
	}
}

// The engine is told only a job's Launch, from which its layers and cache keys follow, and keeps only its volume.
func TestCredentialsReachAJobButNotTheEngineOrItsVolume(t *testing.T) {
	r := newRig(t, readme)
	const secret = "made-up-secret"
	r.environ = append(r.environ, "ANTHROPIC_API_KEY="+secret+"-key")
	r.setup.Credentials = config.Credentials{AnthropicAPIKey: secret + "-key"}
	j := r.job(`echo "$ANTHROPIC_API_KEY $AWS_SECRET_ACCESS_KEY"`)
	j.Secrets, j.Login = []string{config.AnthropicAPIKey}, []string{"AWS_SECRET_ACCESS_KEY=" + secret + "-login"}
	var seen strings.Builder
	launches := make(chan protocol.Launch, 1)
	engine := func(socket string) worker.Launcher {
		return func(ctx context.Context, launch protocol.Launch, describe func(string)) error {
			launches <- launch
			return bridgetest.Launcher(r.volumes, socket, gittest.Environ())(ctx, launch, describe)
		}
	}
	if _, err := bridgetest.RunWith(t.Context(), engine, func(ctx context.Context, call bridge.Call) int {
		_, err := call.Sandbox(r.setup).Run(ctx, j, job.Streams{Stdout: &seen})
		equal(t, "the job's error", err, nil)
		return 0
	}, bridge.Call{Dir: r.Dir, Environ: r.environ, Stdout: io.Discard, Stderr: io.Discard}); err != nil || len(launches) != 1 {
		t.Fatalf("%d launches: %v", len(launches), err)
	}

	equal(t, "what the job saw", seen.String(), secret+"-key "+secret+"-login\n")
	launch := <-launches
	equal(t, "whether the launch holds a secret", strings.Contains(fmt.Sprintf("%+v", launch), secret), false)
	found, err := exec.Command("grep", "-rl", secret, filepath.Join(r.volumes, launch.Volume)).CombinedOutput()
	equal(t, "the search of the volume", fmt.Sprint(string(found), err), "exit status 1")
}

func TestAJobGetsOnlyItsOwnSecrets(t *testing.T) {
	r := newRig(t, readme)
	r.environ = append(r.environ, "GH_TOKEN=github-secret", "AWS_SECRET=other-secret", "SHOP_MODE=test")
	r.setup.Credentials = config.Credentials{AnthropicAPIKey: "model-secret", GHToken: "github-secret"}
	r.setup.Settings.PassEnv = []string{"SHOP_*", "GH_TOKEN"}
	j := r.job("env")
	j.Secrets = []string{config.AnthropicAPIKey, config.ClaudeOAuthToken}
	var env strings.Builder
	if _, err := r.sandbox().Run(t.Context(), j, job.Streams{Stdout: &env}); err != nil {
		t.Fatal(err)
	}
	mentions(t, env.String(), "ANTHROPIC_API_KEY=model-secret\n", "SHOP_MODE=test\n")
	for _, hidden := range []string{"github-secret", "other-secret", config.ClaudeOAuthToken} {
		if strings.Contains(env.String(), hidden) {
			t.Errorf("the job sees %s", hidden)
		}
	}
}

func TestEditsArriveHoweverAJobIsEnded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limits job.Limits
		ended  job.Ending
	}{
		"time limit": {job.Limits{Timeout: 1500 * time.Millisecond}, job.TimedOut},
		"silence":    {job.Limits{Idle: 1500 * time.Millisecond}, job.Idled},
		"lingering":  {job.Limits{Grace: time.Millisecond}, job.Lingered},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, readme)
			j, finished := r.job("echo edit >new; echo ready; exec sleep 600"), make(chan struct{})
			j.Limits = c.limits
			streams := job.Streams{Finished: finished}
			if c.ended == job.Lingered {
				streams.Stdout = onOutput(func() { close(finished) })
			}
			result, err := r.sandbox().Run(t.Context(), j, streams)
			equal(t, "error", err, nil)
			equal(t, "ending", result.Ended, c.ended)
			equal(t, "the edit", r.Read("new"), "edit\n")
		})
	}
}

func TestACancelledJobStillReportsAndKeepsItsEdits(t *testing.T) {
	r := newRig(t, readme)
	ctx, cancel := context.WithCancel(t.Context())
	var last strings.Builder
	_, err := r.sandbox().Run(ctx, r.job(`trap 'echo late >new; echo cost >&2; exit' INT; echo ready; await never`),
		job.Streams{Stdout: onOutput(cancel), Stderr: &last})
	equal(t, "error", err, context.Canceled)
	equal(t, "the edit", r.Read("new"), "late\n")
	mentions(t, last.String(), "cost")
}

func TestAKilledCallStopsTheCommandAndLosesNoEdit(t *testing.T) {
	r := newRig(t, readme)
	ctx, kill := context.WithCancel(t.Context())
	var jobErr, nextErr error
	err := r.call(ctx, func(ctx context.Context, s job.Sandbox) {
		_, jobErr = s.Run(ctx, r.job("echo edit >new; echo ready; await never"), job.Streams{Stdout: onOutput(kill)})
		<-ctx.Done()
		_, nextErr = s.Run(context.WithoutCancel(ctx), r.job("true"), job.Streams{})
	})
	if err == nil {
		t.Error("the killed call succeeded")
	}
	equal(t, "the job's fault", work.KindOf(jobErr), work.Paused)
	equal(t, "a later job's fault", work.KindOf(nextErr), work.Paused)

	// Whether the edit was handed in before the kill or not, the next call has it.
	r.sh(r.sandbox(), "true")
	if r.Read("new") != "edit\n" {
		equal(t, "the saved edit", r.rescued("interrupted/new"), "edit\n")
	}
}

func TestALostContainerIsAFaultAndItsEditsAreSaved(t *testing.T) {
	r := newRig(t, readme)
	s := r.sandbox()
	_, err := s.Run(t.Context(), r.job("echo edit >new; kill -KILL $PPID"), job.Streams{})
	equal(t, "fault", work.KindOf(err), work.Broken)
	mentions(t, fmt.Sprint(err), `"test"`, "killed")
	equal(t, "the next job's files", r.sh(s, "ls"), "README")
	equal(t, "the saved edit", r.rescued("interrupted/new"), "edit\n")
}

func TestEditsReachTheCheckoutWhileTheJobRuns(t *testing.T) {
	r := newRig(t, readme)
	j := r.job(`echo edit >new; until [ -e "$CHECKOUT/new" ]; do sleep 0.05; done`)
	j.Env = append(j.Env, "CHECKOUT="+r.Dir)
	result, err := r.sandbox().Run(t.Context(), j, job.Streams{})
	equal(t, "error", err, nil)
	equal(t, "ending", result.Ended, "")
}

func TestAMissingProgramIsAFaultThatNamesIt(t *testing.T) {
	r := newRig(t, readme)
	_, err := r.sandbox().Run(t.Context(), job.Job{Kind: job.Agent, Argv: []string{"no-such-agent"}}, job.Streams{})
	equal(t, "fault", work.KindOf(err), work.Broken)
	mentions(t, fmt.Sprint(err), "no-such-agent")
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestOutputThatCannotBeKeptEndsTheJob(t *testing.T) {
	r := newRig(t, readme)
	_, err := r.sandbox().Run(t.Context(), r.job("echo edit >new; echo ready; await never"), job.Streams{Stdout: fullDisk{}})
	if !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
	equal(t, "the edit", r.Read("new"), "edit\n")
}

func TestTheImageIsDescribedOnce(t *testing.T) {
	r := newRig(t, readme)
	var described []string
	r.setup.Image = func(description string) { described = append(described, description) }
	err := r.call(t.Context(), func(ctx context.Context, s job.Sandbox) {
		for range 2 {
			if _, err := s.Run(ctx, r.job("true"), job.Streams{}); err != nil {
				t.Error(err)
			}
		}
	})
	equal(t, "error", err, nil)
	equal(t, "the descriptions", strings.Join(described, ""), bridgetest.Image)
}
