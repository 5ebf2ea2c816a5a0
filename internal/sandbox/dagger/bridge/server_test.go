package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
	"ralph/internal/work"
)

type served struct {
	address install.Address
	stopped chan struct{}
}

func socketFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "ralph-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func serve(t *testing.T, command bridge.Command) served {
	t.Parallel()
	s := served{install.Address{Socket: filepath.Join(socketFolder(t), "jobs")}, make(chan struct{})}
	listeners, err := bridge.Listen(s.address)
	if err != nil {
		t.Fatal(err)
	}
	s.address.Port = listeners.Port()
	go func() {
		defer close(s.stopped)
		bridge.NewServer(command, listeners).Serve(t.Context())
	}()
	return s
}

func (s served) ticket(t *testing.T, environ ...string) protocol.Ticket {
	t.Helper()
	ticket, err := bridge.AskTicket(t.Context(), s.address, protocol.Caller{Dir: "/shop", Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	return ticket
}

func (s served) worker(ticket protocol.Ticket, out io.Writer) worker.Worker {
	encoded, _ := json.Marshal(ticket)
	return worker.Worker{Address: fmt.Sprint("127.0.0.1:", s.address.Port), Ticket: string(encoded), Stdout: out, Stderr: out}
}

func echo(_ context.Context, call bridge.Call) int {
	fmt.Fprintln(call.Stdout, call.Dir, call.Args, call.Environ)
	return work.ExitAttention
}

func TestEachCommandHasItsOwnCallersEnvironmentAndTheBridgeThenStops(t *testing.T) {
	s := serve(t, echo)
	first, second := s.ticket(t, "RALPH_MAX=1"), s.ticket(t, "RALPH_MAX=2")
	var out strings.Builder
	code, err := s.worker(second, &out).Run(t.Context(), protocol.Request{Args: []string{"run"}, Credentials: []string{"GH_TOKEN=made-up"}})
	equal(t, "error", err, nil)
	equal(t, "exit code", code, work.ExitAttention)

	for name, ticket := range map[string]protocol.Ticket{"used": second, "wrong": {Token: "guess", Version: protocol.Version()}} {
		_, err := s.worker(ticket, &out).Run(t.Context(), protocol.Request{})
		mentions(t, fmt.Sprint(name, err), "does not know this token")
	}
	_, err = s.worker(first, &out).Run(t.Context(), protocol.Request{Args: []string{"doctor"}})
	equal(t, "error", err, nil)
	equal(t, "output", out.String(), "/shop [run] [RALPH_MAX=2 GH_TOKEN=made-up]\n/shop [doctor] [RALPH_MAX=1]\n")
	<-s.stopped
}

func TestBothSidesCheckTheVersion(t *testing.T) {
	s := serve(t, func(context.Context, bridge.Call) int {
		t.Error("the command ran")
		return 0
	})
	forBridge, forModule := s.ticket(t), s.ticket(t)
	_, err := protocol.Dial(t.Context(), "tcp", s.worker(forBridge, nil).Address, protocol.Hello{Role: protocol.RoleWorker, Token: forBridge.Token, Version: "older"})
	equal(t, "the bridge's refusal", work.KindOf(err), work.Usage)
	mentions(t, fmt.Sprint(err), `"older"`, "ralph bridge install")

	forModule.Version = "newer"
	_, err = s.worker(forModule, nil).Run(t.Context(), protocol.Request{})
	equal(t, "the module's refusal", work.KindOf(err), work.Usage)
	mentions(t, fmt.Sprint(err), `"newer"`)
	<-s.stopped
}

func TestACommandsFilesReachTheModule(t *testing.T) {
	s := serve(t, func(_ context.Context, call bridge.Call) int {
		if os.WriteFile(filepath.Join(call.Args[2], "summary.md"), []byte(call.Args[1]), 0o600) != nil {
			return 1
		}
		return 0
	})
	w := s.worker(s.ticket(t), io.Discard)
	w.CollectDir = t.TempDir()
	_, err := w.Run(t.Context(), protocol.Request{Args: []string{"artifacts"}, Collect: true})
	equal(t, "error", err, nil)
	summary, _ := os.ReadFile(filepath.Join(w.CollectDir, "summary.md"))
	equal(t, "the file", string(summary), "--out")
}

func TestABridgeThatCannotStartSaysWhyThroughItsTicket(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	open := socketFolder(t)
	if err := os.Chmod(open, 0o777); err != nil {
		t.Fatal(err)
	}
	for want, dir := range map[string]string{"another port": socketFolder(t), "only you can access": open} {
		s := served{address: install.Address{Port: busy.Addr().(*net.TCPAddr).Port, Socket: filepath.Join(dir, "jobs")}}
		_, err = s.worker(bridge.Ticket(t.Context(), s.address, protocol.Caller{}, nil), nil).Run(t.Context(), protocol.Request{})
		mentions(t, fmt.Sprint(err), want)
	}
}

func TestHandOverSaysInOneMessageWhyDaggerDidNotStart(t *testing.T) {
	t.Parallel()
	for want, script := range map[string]string{
		"dagger is not on the PATH":         "",
		"the Dagger engine does not answer": "echo 'Error: start engine: driver for scheme \"image\" was not available' >&2; exit 1",
		"RUNNER_HOST does not answer":       "sleep 600",
		"module requires dagger":            "echo 'Error: module requires dagger v0.21.8, but you have v0.9.0' >&2; exit 1",
	} {
		bin := t.TempDir()
		if script != "" {
			if err := os.WriteFile(filepath.Join(bin, "dagger"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		environ := append(gittest.Environ(), "PATH="+bin, "XDG_CACHE_HOME="+t.TempDir())
		if strings.HasPrefix(script, "sleep") {
			environ = append(environ, "_EXPERIMENTAL_DAGGER_RUNNER_HOST=unix://"+filepath.Join(bin, "none"))
		}
		_, err := bridge.HandOver(t.Context(), echo, bridge.Call{Environ: environ, Stderr: io.Discard})
		mentions(t, fmt.Sprint(err), want)
	}
}
