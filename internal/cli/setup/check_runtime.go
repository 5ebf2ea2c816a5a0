package setup

import (
	"context"
	"strings"
	"time"

	"ralph/internal/sandbox/job"
)

// Runtime runs a job that does nothing. In containers that tries the engine, the module and the image.
func Runtime(sandbox job.Sandbox, isolated bool) Check {
	return Check{"runtime", func(ctx context.Context) []Finding {
		var said strings.Builder
		result, err := sandbox.Run(ctx, job.Job{
			Kind: job.Tool, Label: "try the runtime", Argv: []string{"sh", "-c", "uname -sm"}, Limits: job.Limits{Timeout: time.Minute},
		}, job.Streams{Stdout: &said, Stderr: &said})
		switch {
		case err != nil:
			return Failed(err)
		case result.ExitCode != 0:
			return Findingf(Failure, "jobs need a POSIX shell and its tools on their PATH, and `uname` ended with code %d: %s", result.ExitCode, &said)
		case !isolated:
			return Findingf(Warning, `the agent and the gate run directly on this machine, where the agent is not isolated; for containers, run "ralph init" and leave runtime unset`)
		}
		return Findingf(OK, "the engine runs jobs in containers (%s)", strings.TrimSpace(said.String()))
	}}
}
