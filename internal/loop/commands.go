package loop

import (
	"context"
	"io"
	"time"

	"ralph/internal/sandbox/job"
	"ralph/internal/workspace"
)

// commandRunner runs the project's own commands in the workspace, for the proofs.
type commandRunner struct {
	ws      *workspace.Workspace
	sandbox job.Sandbox
	timeout time.Duration
	// onBase says that the base is checked out, so what the commands change is none of the story's doing.
	onBase bool
	laid   string
}

func (c *commandRunner) Lay(tree string) error {
	c.laid = tree
	return c.ws.Lay(tree)
}

func (c *commandRunner) Run(ctx context.Context, command string, output io.Writer) (job.Result, error) {
	if err := c.ws.CopyLoose(); err != nil {
		return job.Result{}, err
	}
	return c.sandbox.Run(ctx, job.Job{
		Kind: job.Gate, Label: command, Argv: []string{"sh", "-c", command}, Env: []string{"RALPH_LOOP=1"}, Limits: job.Limits{Timeout: c.timeout},
	}, job.Streams{Stdout: output, Stderr: output})
}

func (c *commandRunner) Sweep(runErr error) error {
	if _, err := c.ws.Collect(workspace.Commands, runErr); err != nil {
		return err
	}
	return c.ws.Sweep(c.laid, workspace.Commands, c.onBase)
}
