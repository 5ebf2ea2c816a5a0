package loop

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// Candidate is a story of the queue, and what a run would do with it.
type Candidate struct {
	Story  work.Story
	Branch string
	// Skip says why the story is passed over. Resume says that it was interrupted and goes on.
	Skip   string
	Resume bool

	claim    journal.Claim
	noQAPlan bool
}

// Queue returns the stories that a run would take, and those that it would skip on the way. It changes nothing.
func (r *Runner) Queue(ctx context.Context) ([]Candidate, error) {
	if err := r.Backlog.Check(ctx); err != nil {
		return nil, err
	}
	if err := r.identify(); err != nil {
		return nil, err
	}
	state, err := r.state()
	if err != nil {
		return nil, err
	}
	keys, err := r.Backlog.Queue(ctx)
	if err != nil {
		return nil, err
	}
	var queue []Candidate
	for _, key := range state.Live() {
		past, err := r.historyOf(key)
		if err != nil {
			return nil, err
		}
		if claim := past.claim(); claim.PRD == r.PRD && (!r.PRD || slices.Contains(keys, key)) {
			queue = append(queue, Candidate{Story: claim.Story, Branch: claim.Branch, Resume: true})
			keys = slices.DeleteFunc(keys, func(k string) bool { return k == key })
		}
	}
	for taken := len(queue); len(keys) > 0 && taken < r.Settings.Loop.Max; keys = keys[1:] {
		past, err := r.historyOf(keys[0])
		if err != nil {
			return nil, err
		}
		choice, err := r.pick(ctx, keys[0], past, false)
		if err != nil {
			return nil, err
		}
		if queue = append(queue, choice); choice.Skip == "" {
			taken++
		}
	}
	return queue, nil
}

// pick reads a story as it is now, and decides whether and from where work on it starts. It changes nothing.
func (r *Runner) pick(ctx context.Context, key string, past *history, restart bool) (Candidate, error) {
	story, err := r.Backlog.Story(ctx, key)
	choice := Candidate{Story: story, Skip: r.unfit(story)}
	if err != nil || choice.Skip != "" {
		return choice, err
	}
	if choice.Skip, err = r.unmergedDependency(ctx, story); err != nil || choice.Skip != "" {
		return choice, err
	}
	branch, err := r.inspectBranch(ctx, story, past)
	if err != nil {
		return choice, err
	}
	brief, err := r.Records.Brief(r.Checkout.FS(branch.base), story)
	if err != nil {
		return choice, err
	}
	if brief.Skip != "" {
		choice.Skip, choice.noQAPlan = "missing QA plan, refine before ready-for-agent ("+brief.Skip+")", true
		return choice, nil
	}
	choice.claim, choice.Skip = branch.decide(restart)
	choice.claim.Story, choice.claim.Checkout, choice.claim.PRD = story, r.id, r.PRD
	choice.Branch = choice.claim.Branch
	if choice.Skip == "" && !restart {
		choice.Skip, err = r.nothingNew(past, choice.claim)
	}
	if choice.Skip == "" && err == nil {
		choice.Skip, err = r.obstacle(choice.claim)
	}
	if choice.Skip == "" && err == nil {
		choice.Skip, err = r.unstartable(ctx, story)
	}
	return choice, err
}

func (r *Runner) unfit(story work.Story) string {
	switch {
	case story.Holder != "" && story.Holder != r.id:
		return "the checkout " + story.Holder + " is at work on it"
	case story.Skip != "":
		return story.Skip
	case len(story.Tasks) == 0:
		return "none of its sub-tasks is ready"
	}
	return ""
}

// unmergedDependency says which finished story that this one builds on has not reached the base.
func (r *Runner) unmergedDependency(ctx context.Context, story work.Story) (string, error) {
	for _, key := range story.After {
		branch, err := r.inspectBranch(ctx, work.Story{Key: key}, &history{})
		switch {
		case err != nil:
			return "", err
		case branch.pull.State == work.PullOpen:
			return fmt.Sprintf("it depends on %s, whose pull request is not merged: %s", key, branch.pull.URL), nil
		case branch.pull.State == work.PullClosed && branch.tip != "" && !branch.inBase:
			return fmt.Sprintf("it depends on %s, whose pull request was closed unmerged: %s; merge or delete its branch", key, branch.pull.URL), nil
		case r.Forge == nil && branch.ours && branch.tip != "" && !branch.inBase:
			return fmt.Sprintf("it depends on %s, whose branch %s is not merged", key, branch.name), nil
		}
	}
	return "", nil
}

// nothingNew keeps a story that waits for a person from being paid for run after run.
func (r *Runner) nothingNew(past *history, claim journal.Claim) (string, error) {
	if r.insist || past.live() || claim.Afresh {
		return "", nil
	}
	draftWaits := func(where string) string {
		return "its draft waits for a person in " + where + "; a comment in Jira or a commit has ralph look again"
	}
	end, ok := last(past.events, journal.Finished, nil)
	if !ok {
		if stands, err := r.draftStands(past, claim); err != nil || !stands {
			return "", err
		}
		return draftWaits(claim.Pull.URL), nil
	}
	if end.Commit != claim.Start || end.Digest != storyDigest(claim.Story) {
		return "", nil
	}
	where := "the branch " + claim.Branch
	if end.Pull != nil {
		where = end.Pull.URL
	} else if r.Forge != nil {
		return "", nil // it was built with no-pr, and can be delivered now
	}
	switch {
	case end.Outcome == journal.Draft && !r.PRD:
		return draftWaits(where), nil
	case end.Outcome == journal.Unchanged, end.Outcome == journal.Delivered && (r.PRD || end.Pull == nil):
		return "it is finished and waits to be merged: " + where, nil
	}
	return "", nil
}

// obstacle says what keeps the claim's branch from being checked out and brought up to date.
func (r *Runner) obstacle(claim journal.Claim) (string, error) {
	if other, err := r.Checkout.CheckedOutElsewhere(claim.Branch); err != nil || other != "" {
		return fmt.Sprintf("its branch %s is checked out in %s", claim.Branch, other), err
	}
	if files := r.Records.Files(); len(files) > 0 && !files[0].Loose && !filepath.IsAbs(files[0].Path) {
		has := func(rev string) bool {
			_, err := fs.Stat(r.Checkout.FS(rev), files[0].Path)
			return err == nil
		}
		if head, _ := r.Checkout.Head(); has("HEAD") && !has(claim.Start) && !has(claim.Base) && head.Branch != claim.Branch {
			return "", work.Faultf(work.Usage, "%s is committed on this branch but not on the base, %s; commit it there, or name this branch with --base",
				files[0].Path, r.Settings.Loop.Base)
		}
	}
	if current, err := r.Checkout.Contains(claim.Start, claim.Base); err != nil || current {
		return "", err
	}
	_, conflicts, err := r.Checkout.MergeTree(claim.Start, claim.Base)
	if len(conflicts) > 0 {
		return fmt.Sprintf("its branch %s conflicts with %s in %s; merge that by hand, and ralph goes on from there",
			claim.Branch, r.Settings.Loop.Base, workspace.List(conflicts)), nil
	}
	return "", err
}
