// Package container owns the containers: the tool image, and the one exec that is a
// job. It is the only package that talks to Dagger, and runs inside the module.
package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"dagger.io/dagger"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/protocol"
)

// Where a job's container has the guest, the socket and the checkout's volume.
const (
	guestPath  = "/ralph/guest"
	socketPath = "/ralph/socket"
	volumePath = "/ralph/volume"
)

// Engine is the module's session.
type Engine struct {
	dag *dagger.Client
	// Socket is the ID of the bridge's socket. Overlay, if set, is that of a folder to copy over each image.
	Socket, Overlay string
	// Terminal gives each job the caller's terminal.
	Terminal bool

	guest func() (*dagger.File, error)
	mu    sync.Mutex
	ready map[string]base
}

// A base is all of a job's container that is the same for the next job.
type base struct {
	container   *dagger.Container
	description string
}

// Connect joins the session that the module runs in.
func Connect(ctx context.Context) (*Engine, error) {
	dag, err := dagger.Connect(ctx)
	e := &Engine{dag: dag, ready: map[string]base{}}
	e.guest = sync.OnceValues(e.copyExecutable)
	return e, err
}

// copyExecutable makes the module's own program, which is static and holds the guest, a file for containers.
func (e *Engine) copyExecutable() (*dagger.File, error) {
	const name = "ralph-guest"
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, self)
	return e.dag.CurrentModule().WorkdirFile(name), errors.Join(err, file.Close())
}

func (e *Engine) withGuest(c *dagger.Container) (*dagger.Container, error) {
	guest, err := e.guest()
	if err != nil {
		return nil, fmt.Errorf("copy the module's program: %w", err)
	}
	return c.WithMountedFile(guestPath, guest), nil
}

func (e *Engine) base(ctx context.Context, image config.Image) (base, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := fmt.Sprintf("%q", image)
	if b, ok := e.ready[key]; ok {
		return b, nil
	}
	ctx, end := fold(ctx, "make the jobs' image", uiEncapsulate)
	defer end()
	tools := e.image(image, "")
	c, err := e.withGuest(tools)
	if err != nil {
		return base{}, err
	}
	// The guest starts as root, and is no longer root when it starts the job.
	c, err = c.WithUser("0").
		WithUnixSocket(socketPath, dagger.Ref[*dagger.Socket](e.dag, dagger.ID(e.Socket)), dagger.ContainerWithUnixSocketOpts{Owner: strconv.Itoa(protocol.User)}).
		WithEnvVariable(protocol.EnvSocket, socketPath).
		Sync(ctx)
	if err != nil {
		return base{}, fmt.Errorf("make the image (settings image, image-base and image-setup): %w", explain(err))
	}
	description, err := e.describe(ctx, image, tools)
	if err != nil {
		return base{}, fmt.Errorf("read the image's digest and versions: %w", explain(err))
	}
	e.ready[key] = base{c, description}
	return e.ready[key], nil
}

// Launch runs one job's container. The token is new each time, so nothing comes from Dagger's cache.
func (e *Engine) Launch(ctx context.Context, launch protocol.Launch, describe func(image string)) error {
	b, err := e.base(ctx, launch.Image)
	if err != nil {
		return err
	}
	describe(b.description)
	c := b.container
	ctx, end := Quietly(ctx)
	defer end()
	if launch.Volume != "" {
		// The lock holds a job back until the container of a killed call has let go.
		c = c.WithMountedCache(volumePath, e.dag.CacheVolume(launch.Volume), dagger.ContainerWithMountedCacheOpts{Sharing: dagger.CacheSharingModeLocked}).
			WithEnvVariable(protocol.EnvVolume, volumePath)
	}
	if len(launch.Hosts) > 0 {
		hosts := "127.0.0.1 localhost " + strings.Join(launch.Hosts, " ") + "\n"
		c = c.WithMountedFile("/etc/hosts", e.dag.File("hosts", hosts))
	}
	c = c.WithEnvVariable(protocol.EnvToken, launch.Token)
	if e.Terminal {
		c = c.Terminal(dagger.ContainerTerminalOpts{Cmd: []string{guestPath, protocol.GuestArg, protocol.GuestTerminal}})
	} else {
		// The guest ignores the label, which is there for whoever reads the trace.
		c = c.WithExec([]string{guestPath, protocol.GuestArg, protocol.GuestContainer, launch.Label})
	}
	_, err = c.Sync(ctx)
	return explain(err)
}

// Exit returns the error that makes `dagger call` print text and exit with code: only a failed exec can set that.
func (e *Engine) Exit(ctx context.Context, code int, text string) error {
	ctx, end := Quietly(ctx)
	defer end()
	c, err := e.withGuest(e.dag.Container())
	if err == nil {
		_, err = c.WithExec([]string{guestPath, protocol.GuestArg, protocol.GuestExit, strconv.Itoa(code)}, dagger.ContainerWithExecOpts{Stdin: text}).Sync(ctx)
	}
	return err
}

// explain adds the end of what a failed command said.
func explain(err error) error {
	failed, ok := errors.AsType[*dagger.ExecError](err)
	if !ok {
		return err
	}
	const most = 2000
	said := strings.TrimSpace(failed.Stdout + "\n" + failed.Stderr)
	return fmt.Errorf("%.200q exited with %d: %s", strings.Join(failed.Cmd, " "), failed.ExitCode, said[max(0, len(said)-most):])
}
