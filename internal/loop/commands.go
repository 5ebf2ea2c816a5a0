package loop

import (
	"context"
	"slices"

	"ralph/internal/sandbox/job"
	"ralph/internal/workspace"
)

// shell runs the project's own commands in the workspace: the gate and the tests, or prepare.
type shell struct {
	site *site
	kind workspace.Job
	// onCommit says that the tree holds no attempt, so what the commands change is none of the agent's doing.
	onCommit bool
}

func (s shell) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if err := s.site.ws.Before(s.kind); err != nil {
		return job.Result{}, err
	}
	j.Prepares, j.Fresh, s.site.fresh = s.kind == workspace.Prepare, s.site.fresh, false
	return s.site.sandbox.Run(ctx, j, streams)
}

func (s shell) Sweep(runErr error) (changed []string, added bool, err error) {
	ws := s.site.ws
	laid := ws.Tree()
	if _, err := ws.Collect(s.kind, runErr); err != nil {
		return nil, false, err
	}
	swept, err := ws.SweepCommands(laid, s.onCommit)
	// A formatter may well reach the runner's own notes, and no attempt could mend that.
	return slices.DeleteFunc(swept.Changed, s.site.isRecord), swept.Added, err
}
