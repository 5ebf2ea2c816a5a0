package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// Backlog finishes an interrupted story, follows pull requests up if the settings say so, and then works through
// a flow's backlog, up to the settings' max. Last it lists the pull requests that still need work.
func (r *Run) Backlog(ctx context.Context, flow Flow) error {
	d, claimed, err := dispatch(ctx, r, flow)
	if err != nil {
		return err
	}
	if len(claimed) > 1 {
		return work.Faultf(work.Broken, "this checkout has a claim on several stories (%s); finish each with `ralph story KEY`", strings.Join(claimed, ", "))
	}
	if err := d.reopenUnbuilt(ctx, false); err != nil {
		return err
	}
	queue, err := r.project.queue(ctx, flow, r.journal.State())
	if err != nil {
		return err
	}
	if queue = without(queue, claimed); len(claimed)+len(queue) > 0 {
		if err := r.to.check(ctx); err != nil {
			return err
		}
		if err := r.journal.Add("", &journal.Queued{Stories: slices.Concat(claimed, queue), Max: r.project.Settings.Loop.Max}); err != nil {
			return err
		}
	}
	if err := d.takeEach(ctx, claimed); err != nil {
		return err
	}
	if err := d.followUp(ctx); err != nil {
		return err
	}
	if err := d.takeEach(ctx, queue); err != nil {
		return err
	}
	return d.listPending(ctx)
}

// takeEach takes stories until the run has had as many as it may.
func (d *dispatcher) takeEach(ctx context.Context, queue []string) error {
	r, settings := d.run, d.run.project.Settings.Loop
	for ; len(queue) > 0 && d.taken < settings.Max && !r.stopRequested(); queue = queue[1:] {
		if r.tally.blockedInARow >= settings.MaxBlocked {
			return work.Faultf(work.Broken, "%d stories in a row were blocked, which suggests a problem with the set-up and not with the stories; "+
				"see why in `ralph report` before you spend more", r.tally.blockedInARow)
		}
		if worked, err := d.take(ctx, queue[0], false); err != nil {
			return err
		} else if worked {
			d.taken++
		}
	}
	return nil
}

// Story takes one story through the loop. With restart, nothing that was done for it counts.
func (r *Run) Story(ctx context.Context, flow Flow, key string, restart bool) error {
	d, story, err := dispatchOne(ctx, r, flow, key)
	if err == nil {
		err = d.reopenUnbuilt(ctx, restart)
	}
	if err == nil {
		_, err = d.take(ctx, story.Key, restart)
	}
	return err
}

var errNoPull = work.Faultf(work.Usage, "revise works on a pull request, so it cannot be used with --no-pr")

// Revise works through the conflicts, reviews and failed checks of a story's open pull request.
func (r *Run) Revise(ctx context.Context, flow Flow, key string) error {
	if r.project.Forge == nil {
		return errNoPull
	}
	if r.project.Settings.Loop.PlanOnly {
		return work.Faultf(work.Usage, "revise builds what the feedback asks for, so it cannot be used with --plan-only")
	}
	d, story, err := dispatchOne(ctx, r, flow, key)
	if err != nil {
		return err
	}
	return d.revise(ctx, story, false)
}

// dispatch does what comes before any work. It also returns the stories on which this checkout has a claim.
func dispatch(ctx context.Context, r *Run, flow Flow) (*dispatcher, []string, error) {
	if err := r.project.requireGate(); err != nil {
		return nil, nil, err
	}
	if err := flow.backlog.Check(ctx); err != nil {
		return nil, nil, err
	}
	picker, err := r.project.newPicker(flow, true)
	if err != nil {
		return nil, nil, err
	}
	d := &dispatcher{run: r, flow: flow, picker: picker}
	// The records are known only now. What the gate showed on the base before a draft still counts.
	r.site.rules.Protected = r.project.rules(flow.records.Files()).Protected
	r.ws.SetLoose(r.project.guarded(flow.records))
	for _, next := range []func() error{r.Recover, d.setOthersAside, r.adoptCleanCheckout} {
		if err := next(); err != nil {
			return nil, nil, err
		}
	}
	claimed, err := flow.claims.Claimed(ctx, picker.checkout)
	return d, slices.Compact(slices.Sorted(slices.Values(append(claimed, r.journal.Live()...)))), err
}

// dispatchOne is dispatch for the one story that a person named.
func dispatchOne(ctx context.Context, r *Run, flow Flow, key string) (*dispatcher, work.Story, error) {
	d, _, err := dispatch(ctx, r, flow)
	if err != nil {
		return nil, work.Story{}, err
	}
	d.picker.insist, r.model.insist = true, true
	story, err := flow.backlog.Story(ctx, key)
	if err != nil {
		return nil, story, err
	}
	if live := r.journal.Live(); len(live) > 0 && !slices.Contains(live, story.Key) {
		return nil, story, d.unfinished(live[0])
	}
	return d, story, r.to.check(ctx)
}

func (d *dispatcher) unfinished(key string) error {
	return work.Faultf(work.Broken, "%s is unfinished in this checkout; finish it first with %s", key, d.picker.command.of(key))
}
