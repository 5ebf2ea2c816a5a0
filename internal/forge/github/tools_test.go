//go:build tools

package github_test

import (
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ralph/internal/testkit/standin/ghsim"
)

func requireGH(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("gh"); err != nil {
		t.Fatal(err)
	}
}

func TestToolsForgeWithTheRealGH(t *testing.T) {
	requireGH(t)
	contract(t, func(w *world) {
		dir, err := os.MkdirTemp("", "gh") // the test's own folder is too long for a socket's path
		w.ok(err)
		w.t.Cleanup(func() { os.RemoveAll(dir) })
		socket := filepath.Join(dir, "api.sock")
		server := httptest.NewUnstartedServer(w.Server)
		w.ok(server.Listener.Close())
		server.Listener, err = net.Listen("unix", socket)
		w.ok(err)
		server.Start()
		w.t.Cleanup(server.Close)
		w.ok(ghsim.Configure(dir, socket))
		w.env = []string{"GH_CONFIG_DIR=" + dir}
	})
}

// A container cannot always be given a socket, but it can be given a proxy.
func TestToolsTheRealGHReachesTheStandInAsItsProxy(t *testing.T) {
	t.Parallel()
	requireGH(t)
	w := newWorld(t)
	server := httptest.NewServer(w.Server)
	t.Cleanup(server.Close)
	w.env = []string{"HTTP_PROXY=" + server.URL}
	if pull := w.deliver(delivery()); pull.Number != 1 {
		t.Errorf("got %+v", pull)
	}
}
