package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// listTimeout keeps a forge that does not answer, or a wait for its rate limit, from holding a run up.
const listTimeout = 5 * time.Minute

// Pending returns ralph's open pull requests that need work, oldest first. Without a forge there are none.
func (p *Project) Pending(ctx context.Context, flow Flow, state journal.State) ([]work.PendingPull, error) {
	if p.Forge == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	open, err := p.Forge.Open(ctx)
	if err == nil {
		err = p.findConflicts(ctx, open)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell which of ralph's pull requests need work: %w", err)
	}
	var pending []work.PendingPull
	for _, pull := range open {
		if len(needsOf(pull)) == 0 {
			continue
		}
		past, err := p.Home.History(state, pull.Key)
		if err != nil {
			return nil, err
		}
		pending = append(pending, work.PendingPull{
			Key: pull.Key, Number: pull.Number, URL: pull.URL, Needs: needsOf(pull), Conflicts: pull.Merge == work.MergeConflicts,
			Held: heldBack(pull, flow.backlog.Name(), p.Settings, past), Command: p.reviseCommand(pull),
		})
	}
	return pending, nil
}

func (p *Project) reviseCommand(pull work.OpenPull) string {
	if p.ReviseCommand == nil {
		return "ralph revise " + pull.Key
	}
	return p.ReviseCommand(pull)
}

// findConflicts asks git where the forge has not yet worked out whether a pull request can be merged.
func (p *Project) findConflicts(ctx context.Context, open []work.OpenPull) error {
	var branches []string
	for _, pull := range open {
		if pull.Merge == work.MergeUnknown {
			branches = append(branches, pull.Base, pull.Branch)
		}
	}
	if len(branches) == 0 {
		return nil
	}
	tips, err := p.Checkout.Fetch(ctx, p.Settings.Loop.Remote, branches...)
	for i, pull := range open {
		if head, base := tips[pull.Branch], tips[pull.Base]; pull.Merge == work.MergeUnknown && head != "" && base != "" {
			// Where git cannot merge at all, as in a shallow clone, the forge will know by the next run.
			if merge, err := p.Checkout.Merge(head, base); err == nil && len(merge.Conflicts) > 0 {
				open[i].Merge = work.MergeConflicts
			}
		}
	}
	return err
}

func needsOf(pull work.OpenPull) (needs []string) {
	if pull.Merge == work.MergeConflicts {
		needs = append(needs, "a conflict with "+pull.Base)
	}
	if n := len(pull.FailedChecks); n == 1 {
		needs = append(needs, "a failed check ("+oneLine(pull.FailedChecks[0], 200)+")")
	} else if n > 1 {
		needs = append(needs, fmt.Sprintf("%d failed checks (%s)", n, oneLine(strings.Join(pull.FailedChecks, ", "), 200)))
	}
	if pull.Unanswered == 1 {
		needs = append(needs, "an unanswered review comment")
	} else if pull.Unanswered > 1 {
		needs = append(needs, fmt.Sprintf("%d unanswered review comments", pull.Unanswered))
	}
	return needs
}

// heldBack says why follow-up leaves a pull request alone, or returns "".
func heldBack(pull work.OpenPull, backlog string, settings config.Settings, past *journal.History) string {
	// The answers on the pull request count for every checkout. The journal also knows of rounds that never came to answer.
	begun := 0
	for _, e := range past.All() {
		if c, ok := e.Body.(*journal.Claiming); ok && isRevision(*c.Claim) && c.Claim.Pull.Number == pull.Number {
			begun++
		}
	}
	end := journal.InRound[*journal.Finished](past)
	asked := isRevision(past.Claim()) && journal.InRound[*journal.Asked](past) != nil && end != nil && end.Commit == pull.Head
	base, maxRounds := settings.Loop.Base, settings.Loop.FollowUpRounds
	switch rounds := max(pull.Rounds, begun); {
	case work.BacklogOf(pull.Key, settings.Jira.Project) != backlog:
		return "its story is not from this run's backlog"
	case pull.Base != base:
		return "it goes to " + pull.Base + ", and this run's base is " + base
	case rounds >= maxRounds:
		return fmt.Sprintf("it has had %d of %d rounds (follow-up-rounds sets the limit)", rounds, maxRounds)
	case pull.ChecksRunning && pull.Unanswered == 0 && (pull.Merge != work.MergeConflicts || pull.ConflictAnswered): // a status may stay pending for good
		return "some of its checks are still running"
	case pull.Unanswered == 0 && asked:
		return "ralph has asked a question on it, and waits for the answer"
	case pull.Unanswered+len(pull.FailedChecks) == 0 && pull.ConflictAnswered:
		return "ralph could not resolve the conflict, and its comment there says why"
	}
	return ""
}

// followUp gives each pull request that needs it one round. One that cannot be mended stops nothing.
func (d *dispatcher) followUp(ctx context.Context) error {
	r := d.run
	if settings := r.project.Settings.Loop; !settings.FollowUp || settings.PlanOnly || r.stopRequested() {
		return nil
	}
	pending, err := d.pending(ctx)
	if err != nil {
		return err
	}
	for _, pull := range slices.DeleteFunc(pending, func(pull work.PendingPull) bool { return pull.Held != "" }) {
		if r.stopRequested() {
			break
		}
		if err := d.getPast(ctx, pull.Key, d.reviseListed(ctx, pull)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (d *dispatcher) reviseListed(ctx context.Context, pull work.PendingPull) error {
	story, err := d.flow.backlog.Story(ctx, pull.Key)
	if err != nil {
		return err
	} else if story.Key != pull.Key {
		return work.Faultf(work.Broken, "it is now a part of %s", story.Key)
	}
	past, err := d.run.history(story.Key)
	if err != nil {
		return err
	}
	return d.revise(ctx, withWordsOnRecord(story, past), pull.Conflicts)
}

// withWordsOnRecord is for a story whose words the tracker holds back, such as an issue with no label that a person once named.
func withWordsOnRecord(story work.Story, past *journal.History) work.Story {
	for _, e := range slices.Backward(past.All()) {
		if c, ok := e.Body.(*journal.Claiming); ok && story.Title == "" {
			story.Title, story.Description = c.Claim.Story.Title, c.Claim.Story.Description
		}
	}
	return story
}

// getPast turns a fault that is one pull request's own into a skip or a blocked round. It returns any other.
func (d *dispatcher) getPast(ctx context.Context, key string, fault error) error {
	r := d.run
	if kind := work.KindOf(fault); fault == nil || ctx.Err() != nil || kind != work.Broken && kind != work.Usage {
		return fault
	}
	past, err := r.history(key)
	switch {
	case err != nil:
		return err
	case !past.Live():
		return r.journal.Add(key, &journal.Skipped{Reason: "its pull request was not followed up: " + fault.Error()})
	case !errors.Is(fault, errUnprepared):
		return fault // the next run goes on with this round
	}
	claim := past.Claim()
	end := &journal.Finished{Title: claim.Story.Title, Branch: claim.Branch, Outcome: journal.Blocked, Reason: fault.Error(), Digest: storyDigest(claim.Story)}
	if err := journal.Once(r.journal.Replay(past), journal.Step{Task: key, Slice: 1}, "", end); err != nil {
		return err
	}
	_, err = r.play(ctx, d.flow, past)
	return err
}

// pending is Project.Pending for a run, which goes on if they cannot be listed.
func (d *dispatcher) pending(ctx context.Context) ([]work.PendingPull, error) {
	r := d.run
	pending, err := r.project.Pending(ctx, d.flow, r.journal.State())
	if work.KindOf(err) == work.Tampered {
		return nil, err
	} else if err != nil && ctx.Err() == nil {
		r.journal.Warn(err.Error())
	}
	return pending, nil
}

// listPending ends a run with the pull requests that still need work.
func (d *dispatcher) listPending(ctx context.Context) error {
	if d.run.stopRequested() {
		return nil
	}
	pending, err := d.pending(ctx)
	if len(pending) == 0 {
		return err
	}
	return d.run.journal.Add("", &journal.Pending{Pulls: pending})
}

// OpenPull returns the open pull request of a story of any backlog, with its commits fetched.
func (r *Run) OpenPull(ctx context.Context, key string) (work.OpenPull, error) {
	if r.project.Forge == nil {
		return work.OpenPull{}, errNoPull
	}
	open, err := r.project.Forge.Open(ctx)
	if err != nil {
		return work.OpenPull{}, err
	}
	for _, pull := range slices.Backward(open) {
		if pull.Key == key {
			_, err := r.project.Checkout.Fetch(ctx, r.project.Settings.Loop.Remote, pull.Branch)
			return pull, err
		}
	}
	return work.OpenPull{}, work.Faultf(work.Broken, "%s has no open pull request to revise", key)
}

// withConflict puts a conflict with the base before a revision's other feedback. The forge may see one where this git does not.
func (d *dispatcher) withConflict(ctx context.Context, claim journal.Claim, listed bool) ([]work.Feedback, error) {
	paths, err := d.picker.conflicts(claim)
	if err != nil || len(paths) == 0 && !listed {
		return claim.Feedback, err
	}
	conflict := work.Conflict(claim.Pull, d.picker.settings.Base, "")
	open, err := d.run.project.Forge.Open(ctx)
	if err != nil {
		return nil, err
	}
	// Each piece of feedback is answered once, so a further try at the same conflict needs a name of its own.
	if i := slices.IndexFunc(open, func(pull work.OpenPull) bool { return pull.Number == claim.Pull.Number }); i >= 0 && open[i].ConflictAnswered {
		conflict.ID += fmt.Sprint("-", open[i].Rounds)
	}
	// No resolution could pass the gate on a base that does not.
	return append([]work.Feedback{conflict}, claim.Feedback...), d.run.proveBase(ctx, claim.Base)
}
