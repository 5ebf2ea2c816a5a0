package bridge_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/bridge/bridgetest"
	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/ddevsim"
)

func TestMain(m *testing.M) {
	guest.Dispatch()
	standin.Programs{"ddev": ddevsim.Main}.Dispatch()
	os.Exit(m.Run())
}

// rig is a checkout whose jobs go over the whole protocol.
type rig struct {
	gittest.Repo
	t       *testing.T
	setup   bridge.Setup
	environ []string
	volumes string
	// signals is a folder through which a test and its job wait for each other.
	signals  string
	warnings strings.Builder
}

func newRig(t *testing.T, files gittest.Files) *rig {
	t.Parallel()
	r := &rig{Repo: gittest.New(t, files), t: t, volumes: t.TempDir(), signals: t.TempDir(), environ: gittest.Environ()}
	r.setup = bridge.Setup{
		Repo: r.Repo.Repo, Settings: config.Defaults(), StateDir: t.TempDir(),
		Warn: func(text string) { r.warnings.WriteString(text + "\n") },
	}
	return r
}

// call is one `dagger call`, which the end of ctx kills.
func (r *rig) call(ctx context.Context, use func(context.Context, job.Sandbox)) error {
	_, err := bridgetest.Run(ctx, r.volumes, func(ctx context.Context, call bridge.Call) int {
		use(ctx, call.Sandbox(r.setup))
		return 0
	}, bridge.Call{Dir: r.Dir, Environ: r.environ, Stdout: io.Discard, Stderr: io.Discard})
	return err
}

// sandbox returns one whose call lasts as long as the test.
func (r *rig) sandbox() job.Sandbox {
	sandboxes, done := make(chan job.Sandbox), make(chan error)
	go func() {
		done <- r.call(context.Background(), func(_ context.Context, s job.Sandbox) {
			sandboxes <- s
			<-r.t.Context().Done()
		})
	}()
	select {
	case s := <-sandboxes:
		r.t.Cleanup(func() {
			if err := <-done; err != nil {
				r.t.Error(err)
			}
		})
		return s
	case err := <-done:
		r.t.Fatal(err)
		return nil
	}
}

// onBothRuntimes runs the test over the bridge and on the host.
func onBothRuntimes(t *testing.T, files gittest.Files, test func(t *testing.T, r *rig, sandbox func() job.Sandbox)) {
	t.Parallel()
	t.Run("bridge", func(t *testing.T) {
		r := newRig(t, files)
		test(t, r, r.sandbox)
	})
	t.Run("host", func(t *testing.T) {
		r := newRig(t, files)
		test(t, r, func() job.Sandbox { return bridge.Local(host.Sandbox{Root: r.Dir, Environ: r.environ}, r.setup.Site) })
	})
}

func (r *rig) job(script string) job.Job {
	const await = `await() { until [ -e "$SIGNALS/$1" ]; do sleep 0.01; done; }; `
	return job.Job{
		Kind: job.Agent, Label: "test", Argv: []string{"sh", "-ec", await + script},
		Env: []string{"SIGNALS=" + r.signals}, Limits: job.Limits{Timeout: 2 * time.Minute},
	}
}

func (r *rig) signal(name string) { _ = os.WriteFile(filepath.Join(r.signals, name), nil, 0o600) }

// sh runs a script that must succeed, and returns its output.
func (r *rig) sh(s job.Sandbox, script string) string {
	r.t.Helper()
	var out bytes.Buffer
	result, err := s.Run(r.t.Context(), r.job(script), job.Streams{Stdout: &out, Stderr: &out})
	if err != nil || result.ExitCode != 0 {
		r.t.Fatalf("%s: exit %d, %v\n%s", script, result.ExitCode, err, &out)
	}
	return strings.TrimSpace(out.String())
}

// rescued returns the text of the one saved file whose path ends so.
func (r *rig) rescued(name string) string {
	r.t.Helper()
	found, _ := filepath.Glob(filepath.Join(r.setup.StateDir, "rescued", "*", name))
	if len(found) != 1 || !strings.Contains(r.warnings.String(), name) {
		r.t.Fatalf("saved as %s: %q; the warnings were %q", name, found, &r.warnings)
	}
	data, _ := os.ReadFile(found[0])
	return string(data)
}

// onOutput is a writer that acts once, when the job first says something.
func onOutput(act func()) io.Writer { return trigger(sync.OnceFunc(act)) }

type trigger func()

func (act trigger) Write(p []byte) (int, error) {
	act()
	return len(p), nil
}

// shellSite runs `ddev exec SCRIPT` in the host's checkout.
type shellSite struct {
	root        string
	description ddev.Description
	fault       error
}

func (s shellSite) Describe(context.Context) (ddev.Description, error) { return s.description, nil }

func (s shellSite) Forward(ctx context.Context, r ddev.Request) (int, error) {
	if s.fault != nil {
		return 0, s.fault
	}
	cmd := exec.CommandContext(ctx, "sh", "-ec", r.Args[1])
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = filepath.Join(s.root, r.Dir), r.Stdin, r.Stdout, r.Stderr, time.Second
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode(), ctx.Err()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func mentions(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %q", want, text)
		}
	}
}
