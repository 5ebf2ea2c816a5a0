//go:build tools

package github_test

import (
	"net/http/httptest"
	"os/exec"
	"testing"
)

func requireGH(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("gh"); err != nil {
		t.Fatal(err)
	}
}

func TestToolsForgeWithTheRealGH(t *testing.T) {
	requireGH(t)
	contract(t, func(w *world) { w.env = []string{w.ForRealGH(w.t)} })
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
