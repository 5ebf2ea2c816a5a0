package ddev

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// ExitRefused is the exit code of a call that is not allowed. Shells use it for "found, but cannot be run".
const ExitRefused = 126

// Request is a job's call of ddev. Each stream may be left out.
type Request struct {
	Args           []string
	Dir            string // the caller's folder, relative to the checkout
	Start          string // a file in the web container, which the command's shell reads first
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Forward runs a job's call on the site and returns its exit code. By then the checkout holds
// what the command changed. A refusal is ExitRefused with the reason on Stderr; an error is a
// Tampered or SiteDown fault, or the end of ctx.
func (s *Site) Forward(ctx context.Context, r Request) (int, error) {
	args, err := s.allowed(r)
	if err != nil {
		if r.Stderr != nil {
			fmt.Fprintf(r.Stderr, "ralph refused this ddev call: %v\n", err)
		}
		return ExitRefused, nil
	}
	var code int
	err = s.guard.during(func() error {
		code, err = s.forward(ctx, call{args: args, stdin: r.Stdin, stdout: r.Stdout, stderr: r.Stderr})
		return err
	})
	if kind := work.KindOf(err); kind == work.Tampered || kind == work.SiteDown {
		s.jobFault.Store(&err)
	}
	return code, err
}

func (s *Site) allowed(r Request) ([]string, error) {
	if !s.exists {
		return nil, fmt.Errorf("the project has no %s", filepath.Join(".ddev", "config.yaml"))
	}
	p := policy{verbs: s.opts.DDEV.Verbs}
	commands, _ := os.ReadDir(filepath.Join(s.opts.Root, ".ddev", "commands", "web")) // most projects have none
	for _, command := range commands {
		p.webCommands = append(p.webCommands, command.Name())
	}
	args, err := p.translate(r.Args, r.Dir)
	if err != nil || r.Start == "" {
		return args, err
	}
	return p.startWith(r.Start, args)
}

func (s *Site) forward(ctx context.Context, c call) (int, error) {
	if err := s.flush(ctx); err != nil {
		return 0, err
	}
	code, err := s.runTagged(ctx, c)
	if err == nil && code == 1 {
		// DDEV reports its own failures with 1 too, and those must not count against the story.
		err = s.Healthy(ctx)
	}
	if err != nil {
		return code, err
	}
	return code, s.flush(ctx)
}

// Watch returns a sandbox whose agent and gate jobs run under the guard. A job's error is
// also the fault that one of its ddev calls met, whatever the job made of that.
func (s *Site) Watch(sandbox job.Sandbox) job.Sandbox { return watched{s, sandbox} }

type watched struct {
	site    *Site
	sandbox job.Sandbox
}

func (w watched) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if j.Kind == job.Tool {
		return w.sandbox.Run(ctx, j, streams)
	}
	w.site.guard.inGate.Store(j.Kind == job.Gate)
	defer w.site.guard.inGate.Store(false)
	var result job.Result
	err := w.site.guard.during(func() (err error) {
		result, err = w.sandbox.Run(ctx, j, streams)
		if fault := w.site.jobFault.Swap(nil); fault != nil {
			return *fault
		}
		return err
	})
	return result, err
}

// flush waits until Mutagen has carried all changes in both directions. `ddev exec` never does.
func (s *Site) flush(ctx context.Context) error {
	d, err := s.known(ctx)
	if err != nil || !d.mutagen {
		return err
	}
	_, err = s.ask(ctx, call{args: []string{"mutagen", "sync", skipHooks}})
	if failed(err) {
		return work.Faultf(work.SiteDown, "the site's files are not in sync; try `ddev mutagen reset`. %w", err)
	}
	return err
}
