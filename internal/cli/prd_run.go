package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/backlog/hub"
	"ralph/internal/backlog/prd"
	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// withPRD calls do with the flow of the PRD that the settings name or ask for. run is nil on a dry run.
func (a *app) withPRD(ctx context.Context, p *project, run *loop.Run, do func(loop.Flow) error) error {
	request, err := prd.Decide(p.Settings.PRD)
	if err != nil {
		return err
	}
	dryRun := run == nil
	if !dryRun {
		if err := run.Recover(); err != nil {
			return err
		}
	}
	if request.ArtifactOnly { // the goal's own loop works in the checkout
		p = a.at(p, p.Repo.Main())
		p.Settings.PRD.NoRecords, p.Settings.Loop.PlanOnly = false, false
	}
	backlog, err := a.prdFor(ctx, p, run, request)
	if err == nil && !dryRun {
		backlog, err = backlog.ForBuilding()
	}
	switch {
	case err != nil:
		return err
	case backlog == nil:
		a.println(fmt.Sprintf("A PRD would be drafted for the task, on the branch %s.\nThis was a dry run. Nothing was changed.", prd.DraftBranch(request.Task)))
		return nil
	case request.ArtifactOnly:
		a.println(fmt.Sprintf("The goal policy is artifact_only, so nothing runs. The PRD is %s.", backlog.Path()))
		if dryRun {
			return nil
		}
		return backlog.LeaveForGoal(p.Settings.PRD.Goal)
	}
	if !dryRun {
		a.sayWhereRecordsAre(backlog)
	}
	if err := a.warnIfStale(p, backlog, true); err != nil {
		return err
	}
	if d, _, err := backlog.Latest(); err == nil {
		a.sayHowItWasRead(backlog, d)
	}
	if backlog.Loose() {
		a.loaded.loosePRD = backlog.Key
	}
	if err := a.explainNoPullRequest(p, backlog); err != nil {
		return err
	}
	err = do(loop.FileFlow(backlog, backlog, p.Settings))
	if !dryRun && backlog.PlanOnly && work.ExitCode(err) != work.ExitUsage {
		a.println(whereToEdit(backlog))
	}
	if !dryRun && ctx.Err() == nil {
		_ = a.warnIfStale(p, backlog, work.ExitCode(err) == work.ExitError) // the run's own outcome matters more
	}
	return err
}

// sayHowItWasRead goes before anything is paid for.
func (a *app) sayHowItWasRead(backlog *prd.Backlog, d *prd.Document) {
	if backlog.SidePath() != "" {
		a.println(fmt.Sprintf("%s is read as %s. %s", backlog.Path(), clip.Line(d.Format), prdCounts(d)))
	}
	a.warnOfRemarks(backlog, d, 5)
}

func (a *app) sayWhereRecordsAre(backlog *prd.Backlog) {
	switch {
	case !backlog.NoRecords:
	case backlog.Loose():
		a.println("The PRD and its progress file are not committed. The PRD is " + backlog.Path())
	default:
		a.warn(backlog.Path() + " is tracked by git, so --no-records does not apply: it and its progress file are committed with the work")
	}
}

func whereToEdit(backlog *prd.Backlog) string {
	const next = "\nThe same command without --plan-only then builds it."
	if backlog.Loose() {
		return "You may edit the PRD: " + backlog.Path() + next
	}
	if _, branch, _ := backlog.Latest(); branch != "" { // the run has reported what keeps it from being read
		return "You may edit " + backlog.Path() + " on the branch " + branch + ", and commit that." + next
	}
	return "You may edit " + backlog.Path() + ", and commit that." + next
}

// prdFor finds the PRD, or has one drafted. It returns nil when a dry run would have to draft.
func (a *app) prdFor(ctx context.Context, p *project, run *loop.Run, request prd.Request) (*prd.Backlog, error) {
	name := p.Settings.PRD.Path
	if name != "" {
		name = a.path(name)
	}
	_, missing := os.Stat(name)
	switch {
	case request.Task == "" && p.namedPRD != "":
		return a.namedPRD(ctx, p, run)
	case request.Task == "":
		return a.openPRD(p)
	case missing == nil:
		backlog, err := prd.Load(name, p.prdOptions())
		if err == nil && backlog.Branch != prd.DraftBranch(request.Task) {
			a.warn(backlog.Path() + " exists, so it is used and no PRD is drafted for the task")
		}
		return backlog, err
	case run == nil:
		return prd.OnBranch(prd.DraftBranch(request.Task), p.prdOptions())
	case name == "":
		if backlog, err := prd.Kept(prd.DraftBranch(request.Task), p.prdOptions()); err != nil || backlog != nil {
			return backlog, err
		}
	}
	if err := run.CheckDelivery(ctx, prd.DraftBranch(request.Task)); err != nil {
		return nil, err
	}
	draft, err := run.Draft(ctx, request.Task)
	if err != nil {
		return nil, err
	}
	return prd.FromDraft(name, request.Task, draft, p.prdOptions())
}

func (p *project) prdOptions() prd.Options {
	s := p.Settings
	return prd.Options{
		Repo: p.Repo, Base: s.Loop.Base, Remote: s.Loop.Remote, MaxDiscovered: s.PRD.MaxDiscovered,
		Drafts: p.Home.Path("prds"), NoRecords: s.PRD.NoRecords, PlanOnly: s.Loop.PlanOnly, Redact: p.Redactor.String,
		Calibration: func(files fs.FS) (string, error) { return hub.Calibration(files, s.Memory) },
	}
}

// openPRD loads the PRD that is named, else the one in a usual place, else the newest that was drafted.
func (a *app) openPRD(p *project) (*prd.Backlog, error) {
	if name := p.Settings.PRD.Path; name != "" {
		return prd.Load(a.path(name), p.prdOptions())
	}
	if task := p.Settings.PRD.Task; task != "" {
		if backlog, err := prd.OnBranch(prd.DraftBranch(task), p.prdOptions()); err != nil || backlog != nil {
			return backlog, err
		}
	}
	state, err := p.Home.State()
	if err != nil {
		return nil, err
	}
	// A draft under another name than prd.json would be missed by the look-up when its run is resumed.
	for _, key := range state.Live() {
		if backlog, err := prd.OnBranch(state.Stories[key].Branch, p.prdOptions()); err != nil || backlog != nil && backlog.Key == key {
			return backlog, err
		}
	}
	name, err := p.usualPRD()
	if err != nil {
		return nil, err
	}
	if name != "" {
		return prd.Load(name, p.prdOptions())
	}
	if newest := newestStory(state); newest != nil {
		if backlog, err := prd.OnBranch(newest.Branch, p.prdOptions()); err != nil || backlog != nil {
			return backlog, err
		}
	}
	return nil, usagef("there is no prd.json or .omc/prd.json; name a PRD with --prd, have one drafted with --task, " +
		`or set jira.url and jira.project to work from Jira, or backlog = "github" to work from issues`)
}

// usualPRD looks in the checkout, and for a private worktree then on the base, which the checkout need not be on.
func (p *project) usualPRD() (string, error) {
	root, session := p.Repo.Main().Dir, p.Settings.PRD.Session
	name, err := prd.Find(os.DirFS(root), session)
	if name == "" && err == nil && p.Repo.Private != nil {
		name, err = prd.Find(p.Repo.FS(p.Repo.Private.Start), session)
	}
	if name == "" {
		return "", err
	}
	return filepath.Join(root, name), err
}

func newestStory(state journal.State) (newest *journal.Story) {
	for _, story := range state.Stories {
		if story.Branch != "" && (newest == nil || story.Updated.After(newest.Updated)) {
			newest = story
		}
	}
	return newest
}

// staleness asks the journal how the PRD's last run ended. A story that is still
// being worked on was left by a run that ended abnormally, if over says that it ended and it was not paused.
func (p *project) staleness(backlog *prd.Backlog, over bool) (prd.Staleness, error) {
	state, err := p.Home.State()
	if err != nil {
		return prd.Staleness{}, err
	}
	var last prd.LastRun
	if story := state.Stories[backlog.Key]; story != nil && story.Outcome != "" {
		past, err := p.Home.History(state, backlog.Key)
		if err != nil {
			return prd.Staleness{}, err
		}
		last = prd.LastRun{Begun: true, Abnormal: over && story.Outcome == journal.Working && !wasPaused(state, past), Base: past.Claim().Base}
	}
	return backlog.Watch(last)
}

// wasPaused reports whether the last run that worked on a story was paused in good order. A run that only tidies up after it does not count.
func wasPaused(state journal.State, past *journal.History) bool {
	for _, e := range slices.Backward(past.All()) {
		if !journal.Is[*journal.Rescued](e) && !journal.Is[*journal.Warning](e) {
			return slices.ContainsFunc(state.Runs, func(run journal.Run) bool { return run.ID == e.Run && run.Exit == work.ExitPaused })
		}
	}
	return false
}

func (a *app) warnIfStale(p *project, backlog *prd.Backlog, over bool) error {
	stale, err := p.staleness(backlog, over)
	if err == nil && stale.Stale() {
		a.warn(backlog.Warning(stale))
	}
	return err
}
