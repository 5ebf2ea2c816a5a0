package loop

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// maxEarlierFindings bounds, in bytes, what a task is told of each earlier attempt.
const maxEarlierFindings = 4000

// lastAttempt is the work that a task had when it was stuck, blocked or had to wait.
type lastAttempt struct {
	// commit is what it was made on, and tree its files.
	commit, tree string
	// kept says that the work goes on from its edits.
	kept bool
}

// planAgain has a task planned once more, with the code so far. It keeps its criteria, unless no plan gave it those.
func (b *builder) planAgain(ctx context.Context, t *task, reason string) (outcome, error) {
	if t.replanned {
		return &blocked{tasks: []string{t.Key}, slice: t.committed + 1, reason: "it is stuck, also with a second plan: " + reason}, nil
	}
	if err := b.takeBackForbidden(); err != nil {
		return done, err
	}
	b.ready.resetSite()
	t.findings = append(t.findings, "Implement was stuck on the last plan: "+reason+"\nThat plan was:\n"+planText(t.plan))
	criteria := t.active()
	if len(t.Criteria) > 0 {
		t.Criteria = criteria
	} else if t.plan.Slices[0].Type == "" {
		criteria = nil
	}
	t.name, t.last = t.step().Sub("again").Name, lastAttempt{commit: b.branch.head, tree: b.branch.tree, kept: true}
	t.plan, t.committed, t.handFixBase, t.needsPlan, t.replanned = work.Plan{Criteria: criteria}, 0, "", true, true
	return b.replan(ctx, t)
}

// halts reports whether an event says that a task cannot go on as it was planned.
func halts(e journal.Event) bool {
	switch body := e.Body.(type) {
	case *journal.Asked:
		return !body.Again
	case *journal.Finished:
		return body.Outcome == journal.Blocked
	}
	return journal.Is[*journal.SetAside](e) || journal.Is[*journal.Stuck](e)
}

// sinceBuilt returns the earlier events on a task that came after its last commit, and in its last round with a call.
func (e earlierWork) sinceBuilt(key string) []journal.Event {
	_, called := journal.Last(e.events, func(h journal.Header, _ *journal.CallStarted) bool { return h.Task == key })
	_, claimed := journal.Last[*journal.Claiming](e.events[:called+1], nil)
	_, built := journal.Last(e.events, func(h journal.Header, c *journal.Committed) bool { return h.Task == key && c.Built != nil })
	return slices.DeleteFunc(slices.Clone(e.events[max(claimed, built)+1:]), func(event journal.Event) bool { return event.Task != key })
}

// rejection returns the findings of a review that sent work back, if that round stopped for a person before it came to an end.
func (e earlierWork) rejection() []work.Finding {
	_, ended := journal.Last[*journal.Reviewed](e.events, nil)
	call, _ := journal.Last(e.events[ended+1:], func(h journal.Header, c *journal.CallEnded) bool {
		return c.Phase == work.PhaseReview && strings.HasPrefix(h.Name, "review-") && len(c.Reply.Answer) > 0
	})
	var review work.Review
	if call == nil || json.Unmarshal(call.Reply.Answer, &review) != nil || !rejects(review) {
		return nil
	}
	return review.Findings
}

// learn tells a task why an earlier round had to leave it, so that it does not go the same way again.
func (e earlierWork) learn(t *task) {
	for _, line := range findingLines(slices.DeleteFunc(e.rejection(), func(f work.Finding) bool { return f.Task != t.Key })) {
		t.findings = append(t.findings, "A review found: "+line)
	}
	events := e.sinceBuilt(t.Key)
	if !slices.ContainsFunc(events, halts) {
		return
	}
	add := func(text string) {
		if text = shorten(text, maxEarlierFindings); !slices.Contains(t.findings, text) {
			t.findings = append(t.findings, text)
		}
	}
	for _, event := range events {
		switch body := event.Body.(type) {
		case *journal.AttemptFailed:
			add("In an earlier run, " + string(body.Phase) + " was refused:\n" + bullets(body.Findings))
		case *journal.Stuck:
			add("In an earlier run, implement was stuck: " + body.Reason)
			t.plan, t.committed, t.needsPlan = work.Plan{}, 0, true
		case *journal.SetAside:
			if body.Reason != "" {
				add("An earlier run ended blocked: " + body.Reason)
			}
		case *journal.Finished:
			if body.Outcome == journal.Blocked && !slices.ContainsFunc(events, journal.Is[*journal.SetAside]) {
				add("An earlier run ended blocked: " + body.Reason)
			}
		case *journal.CallEnded:
			if body.Phase == work.PhaseImplement && body.Tree != "" {
				t.last = lastAttempt{commit: body.Commit, tree: body.Tree}
			}
		}
	}
}

// keepPlan gives a task the plan that an earlier round made and never used, unless people have said something since.
func (e earlierWork) keepPlan(t *task) {
	planned, at := journal.Last(e.events, func(h journal.Header, _ *journal.Planned) bool { return h.Task == t.Key })
	if planned == nil || planned.Lean || len(t.plan.Slices) > 0 || planned.Digest != taskDigest(t.Task) || saidSince(e.claim.Story, t.Key, e.events[at].Time) {
		return
	}
	if !slices.ContainsFunc(e.events[at:], func(later journal.Event) bool {
		return later.Task == t.Key && (halts(later) || journal.Is[*journal.Committed](later))
	}) {
		t.plan = planned.Plan
	}
}

// lastAttempt adds a task's last attempt to a prompt, unless git has pruned it.
func (d *describer) lastAttempt(in *work.Inputs, t *task) {
	if t.last.tree == "" {
		return
	}
	var last work.Inputs
	if changed, err := d.diffTo(&last, t.last.commit, t.last.tree); err != nil || len(changed) == 0 {
		return
	}
	note := "DIFF is the last attempt. Its edits are no longer in the working tree."
	if t.last.kept {
		note = "DIFF is the code so far. Its edits are in the working tree, and the first slice goes on from them."
	}
	in.Diff, in.Changed, in.Findings = last.Diff, last.Changed, in.Findings+"\n- "+note
}
