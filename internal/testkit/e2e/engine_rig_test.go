//go:build engine || drupal

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/testkit/standin/claudesim"
)

// engineWorld is a World that is wired for a bare `dagger call`, as `ralph init` leaves a project.
// Its containers are RALPH_TEST_IMAGE with the stand-ins laid over it.
type engineWorld struct {
	*World
	overlay string
}

func onEngine(t *testing.T, options Options) engineWorld {
	w := unwired(t, options)
	w.Ralph("bridge", "install").Want(0)
	return w
}

// unwired leaves the wiring to the test.
func unwired(t *testing.T, options Options) engineWorld {
	image := os.Getenv("RALPH_TEST_IMAGE")
	if _, err := exec.LookPath("dagger"); err != nil || image == "" {
		t.Fatal("this test needs dagger on the PATH, an engine, and in RALPH_TEST_IMAGE an image with git, bash and curl")
	}
	w := engineWorld{New(t, options), t.TempDir()}
	w.Env = append(w.Env, EngineEnviron()...)
	w.Setenv("RALPH_IMAGE", image)
	// A loopback address in a variable that jobs get is forwarded into their containers.
	github, err := os.ReadFile(filepath.Join(w.Bin, "gh.address"))
	w.must(err)
	w.Setenv("GITHUB_STAND_IN", string(github))
	w.Setenv("RALPH_PASS_ENV", "GITHUB_STAND_IN")

	build := exec.Command("go", "build", "-o", filepath.Join(w.overlay, "standins", "program"), "./standins")
	build.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the stand-ins: %v\n%s", err, out)
	}
	w.must(os.Chmod(filepath.Join(w.overlay, "standins"), 0o777)) // they log their calls there
	w.lay("standins/gh.address", string(github))
	for _, program := range []string{"claude", "gh"} {
		w.must(os.Symlink("program", filepath.Join(w.overlay, "standins", program)))
		w.lay("usr/local/bin/"+program, fmt.Sprintf("#!/bin/sh\nexec /standins/%s \"$@\"\n", program))
	}
	w.script()

	w.Repo.Write(map[string]string{".env": "SITE_PASSWORD=password-of-the-site\nRALPH_OVERLAY=" + w.overlay + "\n"})
	return w
}

func (w engineWorld) lay(name, text string) {
	name = filepath.Join(w.overlay, name)
	w.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)))
}

// script sets the rules for the stand-in in the container, and for the scripted API.
func (w engineWorld) script(rules ...claudesim.Rule) {
	w.Script(rules...)
	w.must(claudesim.Save(filepath.Join(w.overlay, "standins"), claudesim.Script{Rules: append(rules, Honest())}))
}

// useRealClaude takes RALPH_TEST_IMAGE_FULL, which has Claude Code and the browser, or else builds the tool image.
func (w engineWorld) useRealClaude() {
	w.must(os.Remove(filepath.Join(w.overlay, "usr/local/bin/claude")))
	w.Setenv("RALPH_IMAGE", os.Getenv("RALPH_TEST_IMAGE_FULL"))
	w.Setenv("ANTHROPIC_BASE_URL", w.serve(claudesim.NewAPI(w.Bin)))
	w.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
}

func (w engineWorld) startCall(args ...string) *Process {
	return w.startDagger(append([]string{"call"}, args...)...)
}

func (w engineWorld) startDagger(args ...string) *Process {
	dagger := *w.World
	dagger.options.Binary = "dagger"
	return dagger.Start(args...)
}

func (w engineWorld) call(args ...string) Result {
	return waitLong(w.startCall(args...))
}

// waitLong allows for a first call, which builds the module and may build the image, and for a real site.
func waitLong(p *Process) Result {
	select {
	case <-p.ended:
	case <-time.After(20 * time.Minute):
	}
	return p.Wait()
}

// artifact returns the text of the newest artifact whose path ends so.
func (w *World) artifact(name string) (text string) {
	w.t.Helper()
	var newest string
	for path, content := range w.Artifacts() {
		if strings.HasSuffix(path, name) && path > newest {
			newest, text = path, content
		}
	}
	if newest == "" {
		w.t.Fatalf("there is no artifact %s", name)
	}
	return text
}

// tell returns the end of a pipeline that brings its input to the host, where told reads it.
// The ddev stand-in's container is a process on the host.
func (w engineWorld) tell(name string) string {
	return fmt.Sprintf(" 2>&1 | ddev exec --raw tee '%s'", filepath.Join(w.Bin, name))
}

func (w engineWorld) told(name string) string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.Bin, name))
	w.must(err)
	return string(text)
}

func (w engineWorld) awaitNoRun() {
	w.Await("the run's end", func() bool {
		_, running, err := w.Home().Running()
		return err == nil && !running
	})
}
