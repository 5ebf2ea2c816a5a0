package bridge

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
)

// Local gives the host runtime's jobs the same ddev as a container has, so
// that the same verbs and the same guard hold. With no site it is the sandbox itself.
func Local(sandbox host.Sandbox, site Site) job.Sandbox {
	if site == nil {
		return sandbox
	}
	return local{sandbox, site}
}

type local struct {
	sandbox host.Sandbox
	site    Site
}

func (l local) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if j.Kind == job.Tool {
		return l.sandbox.Run(ctx, j, streams)
	}
	dir, err := socketDir()
	if err != nil {
		return job.Result{}, err
	}
	defer os.RemoveAll(dir)
	socket, token := filepath.Join(dir, "socket"), rand.Text()
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return job.Result{}, err
	}
	defer listener.Close()
	if err := guest.InstallShim(dir, socket, token, l.sandbox.Root); err != nil {
		return job.Result{}, fmt.Errorf("install the ddev shim: %w", err)
	}

	running := newJobContext(ctx)
	noSync := func(bool) error { return nil }
	g := &gateway{ctx: running.ctx, end: running.end, site: l.site, before: noSync, after: noSync}
	var jobs router
	defer jobs.register(token, g.serve)()
	go protocol.Accept(listener, jobs.serve)

	withShim := l.sandbox
	withShim.PathDir, withShim.Active = dir, g.active
	result, err := withShim.Run(running.ctx, j, streams)
	running.cancel()
	g.close()
	return result, running.explain(err)
}

// socketDir makes a private folder whose path leaves room for a socket's name: macOS allows 104 bytes in all.
func socketDir() (string, error) {
	parent := os.TempDir()
	if len(parent) > 64 {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "ralph-")
}
