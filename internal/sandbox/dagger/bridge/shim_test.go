package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

func TestTheShimCarriesStreamsExitCodeAndFiles(t *testing.T) {
	onBothRuntimes(t, gittest.Files{"web/old": "x\n"}, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		r.setup.Site = shellSite{root: r.Dir}
		got := r.sh(sandbox(), `cd web; echo edit >new
			echo input | ddev exec 'cat - new; echo complaint >&2; echo exported >config.yml; rm old; exit 42' 2>"$SIGNALS/stderr" || echo "exit $?"
			cat "$SIGNALS/stderr" config.yml; ls
			ddev exec 'echo piped; echo 1 >first' | ddev exec 'cat; echo 2 >second'; cat first second`)
		equal(t, "output", got, "input\nedit\nexit 42\ncomplaint\nexported\nconfig.yml\nnew\npiped\n1\n2")
	})
}

func TestARunningCallIsNotSilenceAndEndsWithItsJob(t *testing.T) {
	onBothRuntimes(t, readme, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		r.setup.Site = shellSite{root: r.Dir}
		j := r.job("ddev exec 'exec sleep 600'")
		j.Limits = job.Limits{Idle: 1500 * time.Millisecond, Timeout: 3500 * time.Millisecond}
		result, err := sandbox().Run(t.Context(), j, job.Streams{})
		equal(t, "error", err, nil)
		equal(t, "ending", result.Ended, job.TimedOut)
	})
}

func TestAFaultOfTheSiteEndsTheJob(t *testing.T) {
	onBothRuntimes(t, readme, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		for _, kind := range []work.FaultKind{work.Tampered, work.SiteDown} {
			r.setup.Site = shellSite{fault: work.Faultf(kind, "trouble")}
			result, err := sandbox().Run(t.Context(), r.job("echo "+string(kind)+" >new; ddev exec true || await never"), job.Streams{})
			equal(t, "fault", work.KindOf(err), kind)
			equal(t, "ending", result.Ended, "")
			equal(t, "the edit", r.Read("new"), string(kind)+"\n")
		}
	})
}

// withSite returns a sandbox whose ddev calls reach the stand-in.
func (r *rig) withSite(sandbox func() job.Sandbox) job.Sandbox {
	t := r.t
	bin := t.TempDir()
	if err := ddevsim.Install(bin, ddevsim.Config{}); err != nil {
		t.Fatal(err)
	}
	r.environ = append(r.environ, "PATH="+bin+":"+config.Getenv(r.environ, "PATH"))
	site, err := ddev.Open(ddev.Options{Root: r.Dir, StateDir: t.TempDir(), LockDir: t.TempDir(), Environ: r.environ, DDEV: r.setup.Settings.DDEV})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = site.Close() })
	if err := site.Arm(); err != nil {
		t.Fatal(err)
	}
	r.setup.Site = site
	return site.Watch(sandbox())
}

func TestOnlyListedVerbsOnThisProjectReachDDEV(t *testing.T) {
	onBothRuntimes(t, ddevsim.Files("shop"), func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		s := r.withSite(sandbox)
		equal(t, "an allowed call", r.sh(s, "echo edit >new; ddev exec cat new"), "edit")
		for _, call := range []string{"ddev delete -Oy", "ddev describe other", "cd /; ddev exec true"} {
			mentions(t, r.sh(s, "if ("+call+"); then exit 1; fi"), "refused")
		}
		_, err := s.Run(t.Context(), r.job("mkdir -p .ddev/commands/host; echo true >.ddev/commands/host/drush; ddev drush cr || await never"), job.Streams{})
		equal(t, "fault", work.KindOf(err), work.Tampered)
	})
}

func TestTheSocketServesOnlyARunningJob(t *testing.T) {
	onBothRuntimes(t, readme, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		r.setup.Site = shellSite{root: r.Dir}
		s := sandbox()
		mentions(t, r.sh(s, `cp "$(command -v ddev)" "$SIGNALS/old"; sed "s/TOKEN='/&x/" "$SIGNALS/old" >"$SIGNALS/wrong"
			if sh "$SIGNALS/wrong" exec 'touch ran'; then exit 1; fi`), "refused")
		out, err := exec.Command("sh", filepath.Join(r.signals, "old"), "exec", "touch ran").CombinedOutput()
		if err == nil {
			t.Errorf("a call with no job running: %s", out)
		}
		r.sh(s, `if sh "$SIGNALS/old" exec 'touch ran'; then exit 1; fi`)
		equal(t, "status", r.Git("status", "--short"), "")
	})
}

func TestAJobReachesOnlyItsPortsAndCannotPoseAsItsSupervisor(t *testing.T) {
	r := newRig(t, readme)
	serve := func(text string) int {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().(*net.TCPAddr).Port
	}
	site, model, other := serve("the site"), serve("the model"), serve("something else")
	r.setup.Site = shellSite{description: ddev.Description{HTTPPort: site}}
	r.environ = append(r.environ, fmt.Sprint("ANTHROPIC_BASE_URL=http://127.0.0.1:", model))

	var shim strings.Builder
	probe := func() {
		defer r.signal("probed")
		found := regexp.MustCompile(`SOCKET='(.*?)' \w+TOKEN='(.*?)'`).FindStringSubmatch(shim.String())
		for _, c := range []struct {
			hello protocol.Hello
			want  string
		}{
			{protocol.Hello{Role: protocol.RoleTunnel, Port: site}, "the site"},
			{protocol.Hello{Role: protocol.RoleTunnel, Port: model}, "the model"},
			{protocol.Hello{Role: protocol.RoleTunnel, Port: other}, "refused"},
			{protocol.Hello{Role: protocol.RoleJob}, "refused"},
			{protocol.Hello{Role: protocol.RoleFiles}, "refused"},
			{protocol.Hello{Role: protocol.RoleTicket, Version: protocol.Version()}, "refused"},
		} {
			c.hello.Token = found[2]
			mentions(t, get(t.Context(), found[1], c.hello), c.want)
		}
	}
	_, err := r.sandbox().Run(t.Context(), r.job(`cat "$(command -v ddev)"; await probed`), job.Streams{Stdout: io.MultiWriter(&shim, onOutput(probe))})
	equal(t, "error", err, nil)
}

// get returns the answer to an HTTP request through the socket, or the error.
func get(ctx context.Context, socket string, hello protocol.Hello) string {
	conn, err := protocol.Dial(ctx, "unix", socket, hello)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	near, far := net.Pipe()
	go conn.Splice(far)
	fmt.Fprint(near, "GET / HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(near)
	return string(answer)
}
