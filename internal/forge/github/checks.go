package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/forge/gh"
)

// checkRun is a check, or a job of Actions, which has its check's id and name.
type checkRun struct {
	ID         int64              `json:"id"`
	Name       string             `json:"name"`
	Conclusion string             `json:"conclusion"`
	URL        string             `json:"html_url"`
	Suite      struct{ ID int64 } `json:"check_suite"`
	App        struct{ Slug string }
	Output     struct{ Title, Summary, Text string }
}

const actionsApp = "github-actions"

func (c checkRun) ofActions() bool { return c.App.Slug == actionsApp }

func (c checkRun) notFailed() bool { return c.Conclusion != "failure" && c.Conclusion != "timed_out" }

// commitStatus is how CI services that predate checks report.
type commitStatus struct {
	Context, State, Description string
	URL                         string `json:"target_url"`
}

type workflowRun struct {
	ID                int64
	Workflow          int64  `json:"workflow_id"`
	Suite             int64  `json:"check_suite_id"`
	Branch            string `json:"head_branch"`
	Event, Conclusion string
}

// results is any of the lists. They are read through REST, since GraphQL fails a whole query over one check that the token may not see.
type results struct {
	Checks   []checkRun     `json:"check_runs"`
	Statuses []commitStatus `json:"statuses"`
	Runs     []workflowRun  `json:"workflow_runs"`
	Jobs     []checkRun     `json:"jobs"`
}

// resultList is a list that takes a permission of its own. Its value is the warning for a token without that.
type resultList string

const (
	checkList resultList = "the token cannot read checks, so ralph sees only failures of GitHub Actions and commit statuses, and none of other apps. " +
		`A fine-grained token cannot be given that permission; a workflow's own needs "checks: read"`
	statusList resultList = `the token cannot read commit statuses, so ralph misses those that failed; give it the permission "Commit statuses: read"`
	runList    resultList = `the token cannot read the runs and logs of GitHub Actions, so ralph may miss why or that they failed; give it the permission "Actions: read"`
)

// list reads all pages of a path that ends in ? or &. A list that the token may not read is empty, and is not asked for again.
func (f *Forge) list(ctx context.Context, which resultList, path string) (all results, err error) {
	const perPage = 100
	for n := 1; n <= gh.MaxPages && !f.refused[which]; n++ {
		var page results
		if err := f.gh.Get(ctx, fmt.Sprintf("%sper_page=%d&page=%d", path, perPage, n), &page); gh.IsRefused(err) {
			f.refused[which] = true
			f.gh.Warn(string(which))
		} else if err != nil {
			return all, err
		}
		all = results{append(all.Checks, page.Checks...), append(all.Statuses, page.Statuses...), append(all.Runs, page.Runs...), append(all.Jobs, page.Jobs...)}
		if len(page.Checks)+len(page.Statuses)+len(page.Runs)+len(page.Jobs) < perPage {
			break
		}
	}
	return all, nil
}

// ci is what the checks say of a commit. running says that one has no result yet.
type ci struct {
	failed  []checkRun
	running bool
}

// checks gives a commit's failures by name. A workflow that runs for both the push and the pull request fails twice under one.
func (f *Forge) checks(ctx context.Context, commit string) (state ci, err error) {
	found, err := f.list(ctx, checkList, "commits/"+commit+"/check-runs?")
	state.running = slices.ContainsFunc(found.Checks, func(c checkRun) bool { return c.Conclusion == "" })
	state.failed = slices.DeleteFunc(found.Checks, checkRun.notFailed)
	if err == nil && (f.refused[checkList] || slices.ContainsFunc(state.failed, checkRun.ofActions)) {
		err = f.addActions(ctx, commit, &state)
	}
	if err != nil {
		return state, err
	}
	found, err = f.list(ctx, statusList, "commits/"+commit+"/status?")
	for _, status := range found.Statuses {
		state.running = state.running || status.State == "pending"
		if status.State == "failure" || status.State == "error" {
			check := checkRun{Name: status.Context, URL: status.URL}
			check.Output.Summary = status.Description
			state.failed = append(state.failed, check)
		}
	}
	slices.SortFunc(state.failed, func(a, b checkRun) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(b.ID, a.ID)) })
	state.failed = slices.CompactFunc(state.failed, func(a, b checkRun) bool { return a.Name == b.Name })
	return state, err
}

// addActions takes out the checks of workflow runs that do not count. For a token that cannot read checks it adds the failed jobs of those that do.
func (f *Forge) addActions(ctx context.Context, commit string, state *ci) error {
	found, err := f.list(ctx, runList, "actions/runs?head_sha="+commit+"&")
	if err != nil {
		return err
	}
	for _, run := range found.Runs {
		state.running = state.running || run.Conclusion == ""
		if run.Conclusion == "success" || run.Conclusion == "skipped" || slices.ContainsFunc(found.Runs, run.replacedBy) {
			state.failed = slices.DeleteFunc(state.failed, func(check checkRun) bool { return check.ofActions() && check.Suite.ID == run.Suite })
		} else if f.refused[checkList] {
			latest, err := f.list(ctx, runList, fmt.Sprintf("actions/runs/%d/jobs?filter=latest&", run.ID))
			if err != nil {
				return err
			}
			for _, job := range slices.DeleteFunc(latest.Jobs, checkRun.notFailed) {
				job.App.Slug = actionsApp
				state.failed = append(state.failed, job)
			}
		}
	}
	return nil
}

// replacedBy reports whether the same event has started the workflow again on the commit, as reopening a pull request does.
func (r workflowRun) replacedBy(later workflowRun) bool {
	return later.ID > r.ID && later.Workflow == r.Workflow && later.Event == r.Event && later.Branch == r.Branch &&
		later.Conclusion != "skipped" && later.Conclusion != "cancelled"
}
