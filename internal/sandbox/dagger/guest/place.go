package guest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
)

// place is a job's folders and environment.
type place struct {
	scratch, in, out, bin, dir string
	environ                    []string
}

// inherited drops what Dagger and the worker have added to the image's environment.
func inherited(environ []string) []string {
	return slices.DeleteFunc(environ, func(pair string) bool {
		return slices.ContainsFunc([]string{"DAGGER_", "_DAGGER_", "OTEL_", "TRACEPARENT=", "BAGGAGE=", "RALPH_JOB_"}, func(prefix string) bool {
			return strings.HasPrefix(pair, prefix)
		})
	})
}

func newPlace(j job.Job, environ []string) (*place, error) {
	scratch, err := os.MkdirTemp("", "ralph-job-")
	if err != nil {
		return nil, err
	}
	p := &place{scratch: scratch, environ: environ}
	var errs []error
	for name, dir := range map[string]*string{"in": &p.in, "out": &p.out, "bin": &p.bin, "work": &p.dir} {
		*dir = filepath.Join(scratch, name)
		errs = append(errs, os.Mkdir(*dir, 0o700))
	}
	return p, errors.Join(append(errs, host.WriteFiles(p.in, j.Files))...)
}

// enter makes the checkout's copy the job's folder, and gives the job ddev.
func (p *place) enter(checkout string) error {
	p.dir = checkout
	return InstallShim(p.bin, os.Getenv(protocol.EnvSocket), os.Getenv(protocol.EnvToken), checkout)
}

func (p *place) process(j job.Job) host.Process {
	own := []string{"PATH=" + p.bin + ":" + os.Getenv("PATH"), "PWD=" + p.dir, job.EnvIn + "=" + p.in, job.EnvOut + "=" + p.out}
	return host.Process{Argv: j.Argv, Dir: p.dir, Env: slices.Concat(p.environ, j.Env, own), Stdin: j.Stdin, Limits: j.Limits}
}

func (p *place) remove() { _ = os.RemoveAll(p.scratch) }
