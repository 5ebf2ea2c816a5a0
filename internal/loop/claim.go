package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// claims is how a flow takes stories from people and hands them back.
type claims interface {
	Claimed(ctx context.Context, checkout string) ([]string, error)
	Startable(ctx context.Context, story work.Story) (string, error)
	Claim(ctx context.Context, story work.Story, checkout string) (bool, error)
	Withdrawn(ctx context.Context, story work.Story) (string, error)
	// skipped tells people of a story that was passed over, and ends the checkout's claim on it.
	skipped(ctx context.Context, choice Candidate, checkout string) error
	// handBack tells people how the round came out. It returns the story as the backlog shows it from then on.
	handBack(ctx context.Context, c *claim, out outcome, commit string) (work.Story, error)
	release(ctx context.Context, c *claim) error
}

// claim is a round's hold on its story.
type claim struct {
	journal.Claim
	log    *journal.Replay
	claims claims
	// run names the run that made the claim.
	run string
	// held says that the story was this checkout's at some point of the round.
	held bool
}

func (c *claim) take(ctx context.Context) (outcome, error) {
	claimed, err := journal.Do(c.log, journal.Step{}, "", func() (*journal.Claimed, error) {
		if won, err := c.claims.Claim(ctx, c.Story, c.Checkout); !won {
			return nil, err
		}
		return &journal.Claimed{}, nil
	})
	if errors.Is(err, work.ErrCannotStart) {
		_, logErr := c.log.Add(journal.Step{}, &journal.Skipped{Title: c.Story.Title, Reason: err.Error()})
		return &withdrawn{how: err.Error()}, logErr
	}
	if c.held = claimed != nil; !c.held && err == nil {
		return &withdrawn{how: "another checkout took it first"}, nil
	}
	return done, err
}

// stillHeld asks whether a person has taken the story away.
func (c *claim) stillHeld(ctx context.Context) (outcome, error) {
	how, err := c.claims.Withdrawn(ctx, c.Story)
	if err != nil || how == "" {
		return done, err
	}
	return &withdrawn{how: how}, nil
}

// noClaims is for work that nobody else can take: the checkout's lock keeps other runs out.
type noClaims struct{}

func (noClaims) Claimed(context.Context, string) ([]string, error)       { return nil, nil }
func (noClaims) Startable(context.Context, work.Story) (string, error)   { return "", nil }
func (noClaims) Claim(context.Context, work.Story, string) (bool, error) { return true, nil }
func (noClaims) Withdrawn(context.Context, work.Story) (string, error)   { return "", nil }
func (noClaims) skipped(context.Context, Candidate, string) error        { return nil }
func (noClaims) release(context.Context, *claim) error                   { return nil }
func (noClaims) handBack(_ context.Context, c *claim, _ outcome, _ string) (work.Story, error) {
	return c.Story, nil
}

// trackerClaims moves a story's issues and comments on them.
type trackerClaims struct {
	Tracker
	moveToReview bool
}

func (t trackerClaims) skipped(ctx context.Context, choice Candidate, checkout string) error {
	if choice.noQAPlan {
		if err := t.Comment(ctx, choice.Story.Key, "missing-qa-plan", choice.Skip); err != nil {
			return err
		}
	}
	if choice.Story.Holder != checkout {
		return nil
	}
	return t.Release(ctx, choice.Story, checkout)
}

func (t trackerClaims) release(ctx context.Context, c *claim) error {
	return c.log.Effect("release", "release the claim", func() error { return t.Release(ctx, c.Story, c.Checkout) })
}

func (t trackerClaims) handBack(ctx context.Context, c *claim, out outcome, commit string) (work.Story, error) {
	w, left := &issueWriter{ctx: ctx, tracker: t, log: c.log}, c.Story
	switch end, ok := out.(*delivered); {
	case !ok:
		t.reopen(w, c, out)
	case end.pull != nil:
		t.announce(w, c.Story.Key, end, commit)
		left.Tasks = slices.DeleteFunc(slices.Clone(left.Tasks), func(task work.Task) bool { return !slices.Contains(end.unfinished, task.Key) })
	case len(end.tasks) > 0:
		w.comment(c.Story.Key, "built-"+commit, "ralph has built this story on the local branch "+code(c.Branch)+". Nothing is pushed yet.")
	}
	return left, w.err
}

// reopen puts the story's issues back as they were, except that blocked tasks are marked so and told why. A question is posted.
func (t trackerClaims) reopen(w *issueWriter, c *claim, out outcome) {
	keys := append(taskKeys(c.Story.Tasks), c.Story.Key)
	left, ok := out.(*stalled)
	if !ok {
		left = &stalled{}
	}
	for _, stuck := range left.blocked {
		text := "ralph is blocked on this task:\n" + fenced(stuck.reason) + "\n\n" + left.where +
			"\n\nTo go on, add a comment with what ralph should know, or commit a fix to the branch. Then " + t.Unblocking() +
			", and the next run takes it up again." + stuck.account()
		for _, key := range stuck.tasks {
			w.comment(key, "blocked-"+c.run, text)
			w.settle("blocked/"+key, key, work.StatusBlocked)
		}
		keys = without(keys, stuck.tasks)
	}
	for _, wait := range left.waiting {
		w.comment(wait.task, "question-"+wait.id, work.QuestionHeading+":\n"+fenced(wait.question)+"\n\nReply in a comment, and the next run goes on. "+left.where)
	}
	for _, key := range keys {
		w.settle("open/"+key, key, work.StatusOpen)
	}
}

func doneStep(key string) string { return "done/" + key }

// announce moves the finished tasks to done, and comments the link on each task and on the story.
func (t trackerClaims) announce(w *issueWriter, story string, end *delivered, commit string) {
	id, text := fmt.Sprintf("delivered-%d-%.12s", end.pull.Number, commit), "ralph has delivered this in "+end.pull.URL
	drafted := "ralph has opened a draft: " + end.pull.URL + "\n\nIt lists what is left open. Comment here or commit to its branch, and ralph looks again."
	for _, key := range end.tasks {
		if slices.Contains(end.unfinished, key) {
			w.comment(key, id, drafted)
			continue
		}
		w.settle(doneStep(key), key, work.StatusDone)
		w.comment(key, id, text)
	}
	if len(end.unfinished) > 0 {
		text = drafted
	} else if t.moveToReview {
		w.settle("in-review", story, work.StatusInReview)
	}
	w.comment(story, id, text)
}

// issueWriter makes a series of changes in the tracker, and stops at the first error. Each is made once
// in the round, so a story that is its own task gets one comment.
type issueWriter struct {
	ctx     context.Context
	tracker Tracker
	log     *journal.Replay
	err     error
}

func (w *issueWriter) comment(key, id, text string) {
	if w.err == nil {
		w.err = w.log.Effect("comment/"+key, "comment on "+key, func() error { return w.tracker.Comment(w.ctx, key, id, text) })
	}
}

// settlings say what a change of status means, in words that hold for Jira's statuses and GitHub's labels alike.
var settlings = map[work.Status]string{
	work.StatusOpen: "hand %s back to the backlog", work.StatusBlocked: "mark %s as blocked",
	work.StatusDone: "mark the task %s as delivered", work.StatusInReview: "mark the story %s as delivered",
}

func (w *issueWriter) settle(step, key string, to work.Status) {
	if w.err == nil {
		w.err = w.log.Effect(step, fmt.Sprintf(settlings[to], key), func() error { return w.tracker.Settle(w.ctx, key, to) })
	}
}
