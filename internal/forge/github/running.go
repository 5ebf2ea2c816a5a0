package github

import (
	"context"
	"slices"
)

// checksRunning reports whether a check, a run of Actions or a status on the commit has no result yet.
func (f *Forge) checksRunning(ctx context.Context, commit string) (bool, error) {
	checks, err := f.list(ctx, checkList, "commits/"+commit+"/check-runs?")
	if err == nil && f.refused[checkList] {
		checks, err = f.list(ctx, runList, "actions/runs?head_sha="+commit+"&")
	}
	if err != nil {
		return false, err
	}
	statuses, err := f.list(ctx, statusList, "commits/"+commit+"/status?")
	return slices.ContainsFunc(checks.Checks, func(c checkRun) bool { return c.Conclusion == "" }) ||
		slices.ContainsFunc(checks.Runs, func(r workflowRun) bool { return r.Conclusion == "" }) ||
		slices.ContainsFunc(statuses.Statuses, func(s commitStatus) bool { return s.State == "pending" }), err
}
