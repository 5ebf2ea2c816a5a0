package host

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin"
)

func TestMain(m *testing.M) {
	standin.Programs{
		// daemon leaves a process in a session of its own that holds stdout, and prints its number.
		"daemon": func() int {
			cmd := exec.Command("/bin/sh", "-c", `trap "" INT TERM; echo $$; echo >&2; exec sleep 600`)
			cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
			r, w, _ := os.Pipe()
			cmd.Stderr = w
			if cmd.Start() != nil {
				return 1
			}
			_, _ = r.Read(make([]byte, 1))
			return 0
		},
		"runner": func() int {
			p := Process{Argv: []string{"sh", "-c", os.Args[2]}, Env: os.Environ(), StateDir: os.Args[1]}
			_, _ = Supervise(context.Background(), p, job.Streams{Stdout: os.Stdout})
			return 0
		},
		"caffeinate": func() int {
			dir, _ := standin.Dir()
			_ = os.WriteFile(filepath.Join(dir, "awake"), []byte(strconv.Itoa(os.Getpid())), 0o600)
			_, _ = io.Copy(io.Discard, os.Stdin)
			return 0
		},
	}.Dispatch()
	os.Exit(m.Run())
}

func programs(t *testing.T) (dir string, env []string) {
	dir = t.TempDir()
	for _, name := range []string{"daemon", "runner"} {
		if err := standin.Install(dir, name); err != nil {
			t.Fatal(err)
		}
	}
	return dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
}

func alive(t *testing.T, number string) bool {
	pid, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil {
		t.Fatal(err)
	}
	p, ok := lookup(pid)
	return ok && !p.zombie
}

func TestLimitsEndAJob(t *testing.T) {
	t.Parallel()
	const short = 100 * time.Millisecond
	finished := make(chan struct{})
	close(finished)
	for name, c := range map[string]struct {
		limits job.Limits
		active func() time.Time
		want   job.Ending
	}{
		"time":                        {job.Limits{Timeout: short}, nil, job.TimedOut},
		"silence":                     {job.Limits{Idle: short}, nil, job.Idled},
		"staying after the result":    {job.Limits{Grace: short}, nil, job.Lingered},
		"outside activity isn't idle": {job.Limits{Idle: short, Timeout: 5 * short}, time.Now, job.TimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := Process{Argv: []string{"sleep", "600"}, Env: os.Environ(), Limits: c.limits, Active: c.active}
			if got, err := Supervise(t.Context(), p, job.Streams{Finished: finished}); err != nil || got.Ended != c.want || got.ExitCode < 128 {
				t.Errorf("got %+v, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestNoProcessOutlivesItsJob(t *testing.T) {
	t.Parallel()
	_, env := programs(t)
	for _, script := range []string{"daemon", "daemon | head -n 1", "env -i /bin/sleep 600 >/dev/null 2>&1 & echo $!"} {
		var out bytes.Buffer
		got, err := Supervise(t.Context(), Process{Argv: []string{"sh", "-c", script + "; exit 3"}, Env: env}, job.Streams{Stdout: &out})
		if err != nil || got.ExitCode != 3 || alive(t, out.String()) {
			t.Errorf("%s: got %+v, %v, with process %s", script, got, err, &out)
		}
	}
}

func TestReapEndsOnlyWhatAKilledRunnerLeft(t *testing.T) {
	t.Parallel()
	dir, env := programs(t)
	runner := exec.Command(filepath.Join(dir, "runner"), dir, "daemon; sleep 600")
	runner.Env = env
	out, _ := runner.StdoutPipe()
	stranger := exec.Command("sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for _, cmd := range []*exec.Cmd{runner, stranger} {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	}
	daemon, _ := bufio.NewReader(out).ReadString('\n')
	reused := `{"family":{"root":{"pid":` + strconv.Itoa(stranger.Process.Pid) + `,"start":1}},"boot":"` + bootID() + `"}`
	if err := os.WriteFile(filepath.Join(recordsDir(dir), "OLD.json"), []byte(reused), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = runner.Process.Kill()
	_ = runner.Wait()
	if err := Reap(dir); err != nil || alive(t, daemon) {
		t.Errorf("the daemon is left: %v", err)
	}
	if !alive(t, strconv.Itoa(stranger.Process.Pid)) {
		t.Error("a process that only has an old job's number was ended")
	}
}

func TestAJobDiesWithAKilledRunner(t *testing.T) {
	t.Parallel()
	dir, env := programs(t)
	// The runner has set its watchdog once it has recorded the job's process.
	runner := exec.Command(filepath.Join(dir, "runner"), dir, `trap "" INT TERM; until grep -q "\"pid\":$$," `+recordsDir(dir)+`/*; do sleep 0.01; done; echo $$; exec sleep 600`)
	runner.Env = env
	out, _ := runner.StdoutPipe()
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	number, _ := bufio.NewReader(out).ReadString('\n')
	_ = runner.Process.Kill()
	_ = runner.Wait()
	eventually(t, "the job's end", func() bool { return !alive(t, number) })
}

func TestAJobThatIgnoresSignalsIsKilled(t *testing.T) {
	t.Parallel()
	finished := make(chan struct{})
	p := Process{Argv: []string{"sh", "-c", `trap "" INT TERM; echo deaf; sleep 600`}, Env: os.Environ(), Limits: job.Limits{Grace: time.Millisecond}}
	got, err := Supervise(t.Context(), p, job.Streams{Stdout: closer(finished), Finished: finished})
	if err != nil || got.ExitCode != 128+int(syscall.SIGKILL) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// closer is closed by the one write that it gets.
type closer chan struct{}

func (c closer) Write(p []byte) (int, error) {
	close(c)
	return len(p), nil
}

func TestSleepIsHeldOffUntilTheRelease(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := standin.Install(dir, "caffeinate"); err != nil {
		t.Fatal(err)
	}
	release := KeepAwake([]string{"PATH=" + dir})
	var number []byte
	eventually(t, "caffeinate", func() bool {
		number, _ = os.ReadFile(filepath.Join(dir, "awake"))
		return len(number) > 0
	})
	held := alive(t, string(number))
	if release(); !held || alive(t, string(number)) {
		t.Errorf("held = %v; after the release: %v", held, alive(t, string(number)))
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestAJobGetsOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	s := Sandbox{
		Root: t.TempDir(), PassEnv: []string{"MY_*", "GH_TOKEN"}, Credentials: config.Credentials{GHToken: "gh", AnthropicAPIKey: "key"},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "GOFLAGS=go", "MY_VAR=mine", "GH_TOKEN=gh", "AWS_SECRET=aws"},
	}
	const script = `echo "$GOFLAGS,$MY_VAR,$GH_TOKEN,$AWS_SECRET,$ANTHROPIC_API_KEY,$(cat),$(cat "$RALPH_JOB_IN/f")" >"$RALPH_JOB_OUT/seen"`
	out := t.TempDir()
	_, err := s.Run(t.Context(), job.Job{
		Kind: job.Agent, Argv: []string{"sh", "-c", script}, Stdin: []byte("input"),
		Secrets: []string{config.AnthropicAPIKey}, Files: []job.File{{Name: "f", Data: []byte("file")}},
	}, job.Streams{OutDir: out})
	if seen, _ := os.ReadFile(filepath.Join(out, "seen")); err != nil || string(seen) != "go,mine,,,key,input,file\n" {
		t.Errorf("the job saw %q, %v", seen, err)
	}
}
