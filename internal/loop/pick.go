package loop

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/git"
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

	earlier  earlierWork
	noQAPlan bool
	// asks says that it is skipped for want of an answer.
	asks bool
}

// picker decides whether and from where work on a story starts. It changes nothing.
type picker struct {
	flow     Flow
	to       destination
	repo     *git.Checkout
	home     journal.Home
	settings config.Loop
	command  storyCommand
	// checkout is the name by which claims know this checkout.
	checkout string
	// insist is set when a person has named the story, so that it is taken even with nothing new.
	insist bool
}

// pick reads a story as it is now. With restart, nothing that was done for it counts.
func (p *picker) pick(ctx context.Context, past *journal.History, restart bool) (Candidate, error) {
	story, err := p.flow.backlog.Story(ctx, past.Story)
	if err == nil {
		story.Decisions, err = p.home.Decisions(story.Key)
	}
	choice := Candidate{Story: story, Skip: p.unfit(story, past)}
	if err != nil || choice.Skip != "" {
		return choice, err
	}
	for _, key := range story.After {
		other, err := p.inspect(ctx, work.Story{Key: key}, nil)
		if choice.Skip = other.awaited(key); err != nil || choice.Skip != "" {
			return choice, err
		}
	}
	facts, err := p.inspect(ctx, story, past.All())
	if err != nil {
		return choice, err
	}
	if brief, err := p.flow.records.Brief(p.repo.FS(facts.base), story); err != nil {
		return choice, err
	} else if brief.Skip != "" {
		choice.Skip, choice.noQAPlan = "missing QA plan, refine before ready-for-agent ("+brief.Skip+")", true
		return choice, nil
	}
	claim, skip := p.claim(story, facts, restart)
	if choice.Branch, choice.Skip = claim.Branch, skip; skip != "" {
		return choice, nil
	}
	if !restart && leftNoCommit(past) {
		claim.Afresh = false
	}
	if choice.earlier, err = newEarlierWork(p.repo, claim, past.All()); err != nil {
		return choice, err
	}
	if q := choice.earlier.openQuestion(); q != nil && !past.Live() && !restart {
		choice.Skip, choice.asks = fmt.Sprintf("%s waits for an answer; give it with `%s`. The question: %s", q.Task, howToAnswer(q.Task), oneLine(q.Text, 500)), true
	} else if !p.insist && !past.Live() && !claim.Afresh {
		choice.Skip = p.waits(choice.earlier, facts)
	}
	if choice.Skip == "" {
		choice.Skip, err = p.obstacle(claim)
	}
	if choice.Skip == "" && err == nil {
		choice.Skip, err = p.conflict(claim)
	}
	// A story that this checkout has claimed before is left to the claim, which puts back what it has moved.
	if choice.Skip == "" && err == nil && story.Holder == "" {
		choice.Skip, err = p.flow.claims.Startable(ctx, story)
	}
	return choice, err
}

// leftNoCommit reports whether the last round stopped for a person with nothing on its branch.
// That branch looks merged once the base moves, but the round's plans, questions and findings still count.
func leftNoCommit(past *journal.History) bool {
	end := journal.InRound[*journal.Finished](past)
	return end != nil && end.Commit == past.Claim().Base && slices.Contains([]journal.Outcome{journal.Blocked, journal.Asking, journal.OnlyPlanned}, end.Outcome)
}

// pickForRevision returns the claim on a story's open pull request, still with no feedback.
func (p *picker) pickForRevision(ctx context.Context, story work.Story, past *journal.History) (journal.Claim, error) {
	facts, err := p.inspect(ctx, story, past.All())
	if err != nil {
		return journal.Claim{}, err
	}
	if facts.pull.State != work.PullOpen {
		return journal.Claim{}, work.Faultf(work.Broken, "%s has no open pull request from %s to revise", story.Key, facts.name)
	}
	// Only the last revision's own commits stand in the way. Entering the branch saves them.
	if end := journal.InRound[*journal.Finished](past); facts.diverged && end != nil && end.Commit == facts.tip && revisesPushed(past.Claim()) {
		facts.tip, facts.diverged = facts.pushed, false
	}
	claim, refusal := p.claim(story, facts, false)
	if claim.Pull, refusal = facts.pull, cmp.Or(p.heldByOther(story), refusal); refusal == "" {
		refusal, err = p.obstacle(claim)
	}
	if err == nil && refusal != "" {
		err = work.Faultf(work.Broken, "cannot revise %s: %s", story.Key, refusal)
	}
	return claim, err
}

// revisesPushed reports whether a round is a revision that began with no local commit, which might be a person's.
func revisesPushed(claim journal.Claim) bool {
	return isRevision(claim) && claim.Start == claim.Pull.Head
}

func (p *picker) claim(story work.Story, facts branchFacts, restart bool) (claim journal.Claim, skip string) {
	claim, skip = facts.decide(restart)
	claim.Story, claim.Checkout, claim.Backlog = story, p.checkout, p.flow.backlog.Name()
	claim.Lean, claim.PlanOnly, claim.InTurn = p.settings.Lean, p.settings.PlanOnly, true
	return claim, skip
}

func (p *picker) heldByOther(story work.Story) string {
	if story.Holder == "" || story.Holder == p.checkout {
		return ""
	}
	return "the checkout " + story.Holder + " is working on it"
}

func (p *picker) unfit(story work.Story, past *journal.History) string {
	told := p.flow.reopens && len(undone(story.Decisions, past.All())) > 0
	if why := cmp.Or(p.heldByOther(story), story.Skip); why != "" || len(story.Tasks) > 0 || told {
		return why
	}
	return "none of its tasks is ready"
}

// inspect gathers the facts on a story's branch, with the base freshly fetched.
func (p *picker) inspect(ctx context.Context, story work.Story, past []journal.Event) (branchFacts, error) {
	first := cmp.Or(story.Branch, p.settings.BranchPrefix+story.Key)
	if first == p.settings.Base {
		return branchFacts{}, work.Faultf(work.Usage, "%s names the base branch, %s, as its branch, and ralph never commits there; give it a branch of its own", story.Key, first)
	}
	if err := p.repo.CheckBranchName(first); err != nil {
		return branchFacts{}, err
	}
	refs, _, err := p.repo.Branches()
	if err != nil {
		return branchFacts{}, err
	}
	local := func(branch string) string { return refs["refs/heads/"+branch].Commit }
	facts, err := p.to.inspect(ctx, first, local)
	if err != nil {
		return branchFacts{}, err
	}
	facts.restartCommand = p.command.of(story.Key, "--restart")
	facts.ours = story.Branch != "" // what is on a branch that the story itself names is the story's work
	if err := facts.compare(p.repo, local(facts.name), past); err != nil {
		return facts, err
	}
	return facts, p.refuseSharedBranch(story, facts, local(facts.name), past)
}

// waits keeps a story that waits for a person from being paid for run after run.
func (p *picker) waits(earlier earlierWork, facts branchFacts) string {
	end := earlier.lastEnd()
	// What was built with no-pr can be delivered now.
	if end != nil && (!earlier.sameAs(end) && !p.sameOnBranch(earlier, end) || end.Pull == nil && !facts.staysLocal) {
		end = nil
	}
	return p.flow.progress.waits(earlier, end, p.command)
}

func (p *picker) inUse(branch string) (string, error) {
	other, err := p.repo.CheckedOutElsewhere(branch)
	if other == "" {
		return "", err
	}
	return fmt.Sprintf("its branch %s is checked out in %s; switch to another branch there", branch, other), err
}

// obstacle says what keeps the claim's branch from being checked out and worked on.
func (p *picker) obstacle(claim journal.Claim) (string, error) {
	if why, err := p.inUse(claim.Branch); err != nil || why != "" {
		return why, err
	}
	if files := p.flow.records.Files(); len(files) > 0 && !files[0].Loose && !filepath.IsAbs(files[0].Path) {
		has := func(rev string) bool {
			_, err := fs.Stat(p.repo.FS(rev), files[0].Path)
			return err == nil
		}
		if head, _ := p.repo.Head(); has("HEAD") && !has(claim.Start) && !has(claim.Base) && head.Branch != claim.Branch {
			return "", work.Faultf(work.Usage, "%s is committed on this branch but not on the base, %s; commit it there, or name this branch with --base",
				files[0].Path, p.settings.Base)
		}
	}
	commits, err := p.repo.Log(claim.Base, claim.Start)
	return unfinishedMerge(claim.Branch, commits), err
}

// conflict says why the base cannot be merged into the claim's branch before a story goes on.
func (p *picker) conflict(claim journal.Claim) (string, error) {
	paths, err := p.conflicts(claim)
	if len(paths) == 0 {
		return "", err
	}
	advice := "merge that by hand"
	if claim.Pull.Number > 0 {
		advice += " or with " + p.command.revise(claim.Story.Key)
	}
	return fmt.Sprintf("its branch %s conflicts with %s in %s; %s, and ralph goes on from there", claim.Branch, p.settings.Base, workspace.List(paths), advice), nil
}

// conflicts returns the paths in which the claim's branch conflicts with the base.
func (p *picker) conflicts(claim journal.Claim) ([]string, error) {
	if current, err := p.repo.Contains(claim.Start, claim.Base); err != nil || current {
		return nil, err
	}
	merge, err := p.repo.Merge(claim.Start, claim.Base)
	return merge.Paths(), err
}
