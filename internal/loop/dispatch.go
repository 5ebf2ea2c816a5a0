package loop

import (
	"context"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// dispatcher takes a flow's stories up: it resumes a round, begins one, or skips the story.
type dispatcher struct {
	run    *Run
	flow   Flow
	picker *picker
	// taken counts the stories towards max.
	taken int
}

// take works on a story, and reports whether it counts towards max.
func (d *dispatcher) take(ctx context.Context, key string, restart bool) (bool, error) {
	past, err := d.run.history(key)
	if err != nil {
		return false, err
	}
	if past.Live() && !restart {
		if isRevision(past.Claim()) && d.run.project.Forge == nil {
			return false, work.Faultf(work.Usage, "the revision of %s is unfinished, and cannot go on with --no-pr; finish it with %s", key, d.picker.command.revise(key))
		}
		if d.picker.settings.PlanOnly && !past.Claim().PlanOnly {
			return false, work.Faultf(work.Usage, "%s is half built, so it is too late for --plan-only; finish it with %s", key, d.picker.command.of(key))
		}
		if resumable, err := d.resumable(ctx, past); err != nil {
			return false, err
		} else if resumable {
			worked, err := d.resume(ctx, past)
			if isRevision(past.Claim()) && d.picker.settings.FollowUp {
				return false, d.getPast(ctx, key, err)
			}
			return worked, err
		}
	}
	choice, err := d.picker.pick(ctx, past, restart)
	if err != nil {
		return false, err
	}
	if choice.Skip != "" {
		return false, d.skip(ctx, past, choice)
	}
	if err := d.flow.progress.refuses(choice.earlier, d.picker.command); err != nil && !d.picker.insist {
		return false, err
	}
	claim := choice.earlier.claim
	if err := d.run.CheckDelivery(ctx, claim.Branch); err != nil {
		return false, err
	}
	if err := d.run.proveBase(ctx, claim.Base); err != nil {
		return false, err
	}
	// The gate takes long enough for somebody to check the branch out meanwhile.
	if choice.Skip, err = d.picker.inUse(claim.Branch); err != nil {
		return false, err
	} else if choice.Skip != "" {
		return false, d.skip(ctx, past, choice)
	}
	return d.begin(ctx, past, claim)
}

// revise begins or resumes a revision. conflicts says that the forge sees one.
func (d *dispatcher) revise(ctx context.Context, story work.Story, conflicts bool) error {
	past, err := d.run.history(story.Key)
	if err != nil {
		return err
	}
	if past.Live() {
		if !isRevision(past.Claim()) {
			return d.unfinished(story.Key)
		}
		if resumable, err := d.resumable(ctx, past); err != nil {
			return err
		} else if resumable {
			_, err = d.resume(ctx, past)
			return err
		}
	}
	claim, err := d.picker.pickForRevision(ctx, story, past)
	if err != nil {
		return err
	}
	if claim.Feedback, err = d.run.project.Forge.Feedback(ctx, claim.Pull); err != nil {
		return err
	}
	if claim.Feedback, err = d.withConflict(ctx, claim, conflicts); err != nil {
		return err
	}
	if len(claim.Feedback) == 0 {
		return d.skip(ctx, past, Candidate{Story: story, Skip: claim.Pull.URL + " has no open review thread, comment or failed check that ralph has not answered, and no conflict"})
	}
	if err := d.run.CheckDelivery(ctx, claim.Branch); err != nil {
		return err
	}
	_, err = d.begin(ctx, past, claim)
	return err
}

// begin records the intent to claim, which opens a round, and plays that.
func (d *dispatcher) begin(ctx context.Context, past *journal.History, claim journal.Claim) (bool, error) {
	if _, err := d.run.journal.Replay(past).Add(journal.Step{}, &journal.Claiming{Title: claim.Story.Title, Branch: claim.Branch, Claim: &claim}); err != nil {
		return false, err
	}
	return d.run.play(ctx, d.flow, past)
}

func (d *dispatcher) resume(ctx context.Context, past *journal.History) (bool, error) {
	claim := past.Claim()
	if isRevision(claim) && journal.InRound[*journal.Finished](past) == nil {
		if why, err := whyOver(ctx, d.run.project.Forge, claim); err != nil {
			return false, err
		} else if why != "" {
			if err := endEarly(d.run.journal.Replay(past), claim, why); err != nil {
				return false, err
			}
			_, err := d.run.play(ctx, d.flow, past)
			return false, err
		}
	}
	if err := d.run.CheckDelivery(ctx, claim.Branch); err != nil {
		return false, err
	}
	if err := d.run.journal.Add(past.Story, &journal.Note{Title: claim.Story.Title, Branch: claim.Branch, Text: "continuing from the last run"}); err != nil {
		return false, err
	}
	return d.run.play(ctx, d.flow, past)
}

// resumable reports whether the interrupted round can go on. When a person has moved
// its branch since, or changed what a task asks for, a new round starts from what is there.
func (d *dispatcher) resumable(ctx context.Context, past *journal.History) (bool, error) {
	if journal.InRound[*journal.Finished](past) != nil {
		return true, nil
	}
	claim, heads := past.Claim(), past.Heads()
	tip, err := d.run.project.Checkout.Tip(claim.Branch)
	if len(heads) == 0 {
		return tip == "" || tip == claim.Start || claim.Afresh, err
	}
	if err != nil || tip != heads[len(heads)-1] || isRevision(claim) || claim.ByFirstRelease {
		return tip == heads[len(heads)-1], err
	}
	change, err := d.changeSince(ctx, past)
	if change != "" {
		d.run.journal.Note(change)
	}
	return change == "", err
}

// skip leaves a story as it is and says why. A claim that this checkout still has on it ends.
func (d *dispatcher) skip(ctx context.Context, past *journal.History, choice Candidate) error {
	if d.run.tally.attention = d.run.tally.attention || choice.asks; past.Live() {
		choice.Story.Holder = "" // the round ends its own claim
	}
	if err := d.flow.claims.skipped(ctx, choice, d.picker.checkout); err != nil {
		return err
	}
	if err := d.run.journal.Add(past.Story, &journal.Skipped{Title: choice.Story.Title, Reason: choice.Skip}); err != nil || !past.Live() {
		return err
	}
	if err := endEarly(d.run.journal.Replay(past), past.Claim(), choice.Skip); err != nil {
		return err
	}
	_, err := d.run.play(ctx, d.flow, past)
	return err
}

// setOthersAside ends the interrupted rounds of other backlogs. Their branches stay, and a run on such a backlog goes on from there.
func (d *dispatcher) setOthersAside() error {
	for _, key := range d.run.journal.Live() {
		past, err := d.run.history(key)
		if err != nil {
			return err
		}
		if past.Claim().Backlog == d.flow.backlog.Name() {
			continue
		}
		log := d.run.journal.Replay(past)
		if err := endEarly(log, past.Claim(), "set aside because this run takes its work from another backlog; its branch is kept"); err != nil {
			return err
		}
		if err := d.run.leave(log, past); err != nil {
			return err
		}
	}
	return nil
}
