package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// family is an issue with those of its open sub-issues that are built with it.
type family struct {
	issue
	approval approval
	members  []member
	// leftOut says, for each other open sub-issue, why it stays with people.
	leftOut []string
}

// member is an issue that is approved as a task.
type member struct {
	issue
	approval approval
}

// Story reads one story as it is now. The key of a task gives its story.
// A story that is not approved holds nothing that anybody wrote.
func (b *Backlog) Story(ctx context.Context, key string) (work.Story, error) {
	number, err := b.number(key)
	if err != nil {
		return work.Story{}, err
	}
	f, err := b.familyAround(ctx, number)
	switch {
	case errors.Is(err, errNotFound) && b.queued[number]:
		return work.Story{Key: key, Skip: "it was deleted"}, nil
	case err != nil:
		return work.Story{}, err
	case f.Number != number && b.queued[number]:
		return work.Story{Key: key, Skip: "it is a sub-issue, and is built as a part of " + f.key()}, nil
	}
	return b.storyOf(ctx, f)
}

// familyAround returns the parent's family if the issue is a member of that. Otherwise a sub-issue is a story like any other.
func (b *Backlog) familyAround(ctx context.Context, number int) (family, error) {
	now, err := b.read(ctx, number)
	if err != nil {
		return family{}, err
	}
	above, ok := now.openParent()
	if ok && len(now.claims) == 0 && !now.hasOpenSubIssues() &&
		(above.labelled(b.opts.Label) || above.labelled(inProgressLabel) || now.lastRecord().Story == above.Number) {
		parent, err := b.read(ctx, above.Number)
		if err != nil {
			return family{}, err
		}
		if f, err := b.familyOf(ctx, parent); err != nil || slices.ContainsFunc(f.members, func(m member) bool { return m.Number == number }) {
			return f, err
		}
	}
	return b.familyOf(ctx, now)
}

func (b *Backlog) familyOf(ctx context.Context, story issue) (f family, err error) {
	f.issue = story
	var subIssues []issue
	for _, sub := range story.subIssues {
		if sub.closed() {
			continue
		} else if !story.beside(sub.identity) {
			f.leftOut = append(f.leftOut, story.nameOf(sub.identity)+" is in another repository")
		} else if now, err := b.read(ctx, sub.Number); err == nil {
			subIssues = append(subIssues, now)
		} else if unlessGone(err) != nil {
			return f, err
		}
	}
	b.noteNaming(story, subIssues)
	if f.approval, err = b.storyApproval(ctx, story); err != nil || !f.approval.given() {
		return f, err
	}
	if len(story.subIssues) == 0 {
		f.members = []member{{story, f.approval}}
	}
	for _, sub := range subIssues {
		switch approved, err := b.taskApproval(ctx, story, f.approval.at, sub); {
		case err != nil:
			return f, err
		case !approved.given():
			f.leftOut = append(f.leftOut, sub.key()+" is not approved: "+approved.refusal)
		case sub.labelled(deliveredLabel) && cmp.Or(sub.lastRecord().Story, story.Number) != story.Number:
			f.leftOut = append(f.leftOut, sub.key()+" is delivered in another pull request")
		default:
			f.members = append(f.members, member{sub, approved})
		}
	}
	return f, nil
}

// ready returns the members that are still to be built, in the order to build them.
func (f family) ready() []member {
	var keys []string
	byKey := map[string]member{}
	for _, m := range f.members {
		if !m.closed() && !m.labelled(deliveredLabel) && !m.labelled(blockedLabel) {
			keys, byKey[m.key()] = append(keys, m.key()), m
		}
	}
	return tracker.InOrder(keys, byKey, func(m member) (blockers []string) {
		for _, blocker := range m.blockers {
			blockers = append(blockers, f.nameOf(blocker.identity))
		}
		return blockers
	})
}

// closes returns the issues that the pull request closes. The story is among them unless a part of it stays with people.
func (f family) closes() (numbers []int) {
	if len(f.leftOut) == 0 {
		numbers = []int{f.Number}
	}
	for _, m := range f.members {
		if m.Number != f.Number {
			numbers = append(numbers, m.Number)
		}
	}
	return numbers
}

func (b *Backlog) storyOf(ctx context.Context, f family) (work.Story, error) {
	story := work.Story{Key: f.key(), URL: f.URL, Tracker: work.TrackerOf(b.Name()), Holder: f.holder().Checkout, Skip: f.approval.refusal}
	if !f.approval.given() {
		return story, nil
	}
	whole, lost, err := b.taskOf(ctx, member{f.issue, f.approval})
	if story.Skip = lost; err != nil || lost != "" {
		return story, err
	}
	story.Title, story.Description, story.Comments, story.Questions, story.Closes = whole.Title, whole.Description, whole.Comments, f.questions(), f.closes()

	tasks := map[string]work.Task{story.Key: whole}
	for i := range f.members {
		m := &f.members[i]
		if m.Number != f.Number && !m.labelled(deliveredLabel) {
			if tasks[m.key()], lost, err = b.taskOf(ctx, *m); err != nil || lost != "" {
				story.Skip = lost
				return story, err
			}
			story.Questions = append(story.Questions, m.questions()...)
		}
		if err := b.addWrittenBlockers(ctx, &m.issue, tasks[m.key()].Description); err != nil {
			return story, err
		}
	}
	if len(f.subIssues) > 0 {
		if err := b.addWrittenBlockers(ctx, &f.issue, story.Description); err != nil {
			return story, err
		}
	}
	for _, m := range f.ready() {
		story.Tasks = append(story.Tasks, tasks[m.key()])
	}
	var waits string
	story.After, waits = f.dependencies()
	if story.Skip = cmp.Or(b.holdReason(f), b.takenReason(f), waits); story.Skip == "" {
		for _, why := range f.leftOut {
			b.warnf("%s stays open, since its sub-issue %s", f.key(), why)
		}
	}
	return story, nil
}

// taskOf returns an issue in its approved words, or says that those are lost.
func (b *Backlog) taskOf(ctx context.Context, m member) (task work.Task, lost string, err error) {
	w, lost, err := b.approvedWords(ctx, m.issue, m.approval.at)
	if err != nil || lost != "" {
		return task, lost, err
	}
	task = work.Task{Key: m.key(), Title: w.title, Description: w.body, Criteria: checklist(w.body), URL: m.URL}
	task.Comments, err = b.writersComments(ctx, m.issue)
	return task, "", err
}

// holdReason says how the story or a sub-issue is marked as not to be worked on, or "".
func (b *Backlog) holdReason(f family) string {
	switch {
	case f.closed():
		return "the issue is closed"
	case f.labelled(blockedLabel):
		return "it is blocked; to have it taken again, " + b.Unblocking()
	}
	for _, sub := range f.subIssues {
		if !sub.closed() && sub.labelled(blockedLabel) {
			return fmt.Sprintf("its sub-issue %s is blocked; to have it taken again, %s", f.nameOf(sub.identity), b.Unblocking())
		}
	}
	for _, m := range f.ready() {
		if m.hasOpenSubIssues() {
			return fmt.Sprintf("its sub-issue %s has open sub-issues of its own, and ralph builds only one level of sub-issues; give that sub-issue the label %s instead", m.key(), b.opts.Label)
		}
	}
	switch {
	case len(f.ready()) > 0:
		return ""
	case len(f.members) > 0:
		return "it is delivered; to have an issue built again, remove its label `" + deliveredLabel + "`"
	case len(f.leftOut) > 0:
		return "its sub-issue " + f.leftOut[0]
	}
	return "all of its sub-issues are closed"
}

// takenReason names who else is at work on the story or a task, or "". Whoever names a story knows whose it is.
func (b *Backlog) takenReason(f family) string {
	_, named := b.namedAt[f.Number]
	if who := f.takenBy(b.me); who != "" && !named && !f.holder().WasTaken {
		return "it is assigned to " + who
	}
	for _, m := range f.ready() {
		if m.Number == f.Number {
			continue
		} else if who := m.takenBy(b.me); who != "" {
			return fmt.Sprintf("its sub-issue %s is assigned to %s", m.key(), who)
		} else if len(m.claims) > 0 {
			return fmt.Sprintf("the checkout %s is working on its sub-issue %s", m.holder().Checkout, m.key())
		}
	}
	return ""
}
