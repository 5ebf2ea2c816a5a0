package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// Story reads one story as it is now. The key of a sub-task gives its story.
func (b *Backlog) Story(ctx context.Context, key string) (work.Story, error) {
	parent, err := b.read(ctx, key)
	if errors.Is(err, errNotFound) && b.queued[key] {
		return work.Story{Key: key, Skip: "it was deleted"}, nil
	}
	if err == nil && parent.storyKey() != parent.Key {
		parent, err = b.read(ctx, parent.storyKey())
	}
	if err != nil {
		return work.Story{}, err
	}
	open, err := b.openSubtasks(ctx, parent)
	if err != nil {
		return work.Story{}, err
	}
	tasks, err := b.readyTasks(ctx, parent, open)
	if err != nil {
		return work.Story{}, err
	}
	story := work.Story{
		Key: parent.Key, Title: parent.Fields.Summary, Description: b.describe(parent), URL: b.browse(parent.Key), Comments: peoplesComments(parent),
		Skip: cmp.Or(b.holdReason(parent, open), b.waitReason(parent, tasks), b.uselessLabel(parent, tasks)), Holder: holder(parent).Checkout,
	}
	story.Questions = questions(parent)
	for _, task := range tasks {
		if task.Key != parent.Key {
			story.Questions = append(story.Questions, questions(task)...)
		}
		story.Tasks = append(story.Tasks, work.Task{
			Key: task.Key, Title: task.Fields.Summary, Description: b.describe(task), Criteria: listed(b.custom.criteriaText(task)),
			URL: b.browse(task.Key), Comments: peoplesComments(task),
		})
	}
	story.After, err = b.after(ctx, parent, tasks)
	return story, err
}

func (b *Backlog) browse(key string) string { return b.site + "/browse/" + key }

// describe returns the issue's description, followed by what jira.criteria-field holds.
func (b *Backlog) describe(i issue) string {
	text := adf.Markdown(i.Fields.Description)
	if criteria := b.custom.criteriaText(i); criteria != "" {
		return strings.TrimSpace(text + "\n\n# Acceptance criteria\n\n" + criteria)
	}
	return text
}

// ready reports whether an issue is a task of ralph's that is still to be built: a sub-task, or a story that has none.
func (b *Backlog) ready(task issue) bool {
	status := task.Fields.Status
	return task.labelled(b.cfg.Label) && (task.Fields.Type.Subtask || task.single()) && b.flagged(task) == "" &&
		!b.flow.finished(status) && !b.flow.blocked.has(status) && !b.flow.delivered(task).has(status)
}

// openSubtasks reads the story's sub-tasks that are not finished.
func (b *Backlog) openSubtasks(ctx context.Context, parent issue) ([]issue, error) {
	var open []issue
	for _, child := range parent.Fields.Subtasks {
		if b.flow.finished(child.Fields.Status) {
			continue
		}
		if task, err := b.read(ctx, child.Key); err == nil {
			open = append(open, task)
		} else if !errors.Is(err, errNotFound) {
			return nil, err
		}
	}
	return open, nil
}

// readyTasks returns the story's tasks in the order to build them.
func (b *Backlog) readyTasks(ctx context.Context, parent issue, open []issue) ([]issue, error) {
	var keys []string
	byKey := map[string]issue{}
	for _, task := range append([]issue{parent}, open...) {
		if b.ready(task) {
			keys, byKey[task.Key] = append(keys, task.Key), task
		}
	}
	keys, err := b.ranked(ctx, keys, "parent = "+quote(parent.Key))
	if err != nil {
		return nil, fmt.Errorf("rank the sub-tasks of %s: %w", parent.Key, err)
	}
	return tracker.InOrder(keys, byKey, func(task issue) (blockers []string) {
		for _, blocker := range task.blockers(b.cfg.BlockingLink) {
			blockers = append(blockers, blocker.Key)
		}
		return blockers
	}), nil
}

// holdReason says how the story or a sub-task is marked as not to be worked on, or "".
func (b *Backlog) holdReason(parent issue, open []issue) string {
	switch status := parent.Fields.Status; {
	case b.flow.closed(status):
		return fmt.Sprintf("the story is closed (%s)", status.Name)
	case b.flow.blocked.has(status):
		return "the story is blocked"
	case b.flagged(parent) != "":
		return "the story is " + b.flagged(parent)
	case parent.single() && parent.labelled(b.cfg.Label) && !b.ready(parent):
		return fmt.Sprintf("the story is delivered (%s); move it back to have it built again", status.Name)
	}
	for _, child := range open {
		if b.flow.blocked.has(child.Fields.Status) {
			return fmt.Sprintf("sub-task %s is blocked", child.Key)
		}
		// Where the flag stands in for the status, it holds up the story as that would.
		if how := b.flagged(child); how != "" && (child.labelled(b.cfg.Label) || !b.HasBlockedStatus()) {
			return fmt.Sprintf("sub-task %s is %s", child.Key, how)
		}
	}
	return ""
}

// uselessLabel says why the story's own label selects nothing, or "".
func (b *Backlog) uselessLabel(parent issue, tasks []issue) string {
	switch {
	case len(tasks) > 0 || !parent.labelled(b.cfg.Label):
		return ""
	case parent.epic():
		return fmt.Sprintf("the label %s has no effect on an epic; put it on the issues that ralph should build", b.cfg.Label)
	}
	return fmt.Sprintf("the label %s has no effect on a story that has sub-tasks; put it on the sub-tasks that ralph should build", b.cfg.Label)
}

// waitReason names the assignee or the open issue that keeps the story from being taken now, or "".
func (b *Backlog) waitReason(parent issue, tasks []issue) string {
	if parent.Fields.Status.Category.Key != "new" && parent.foreign(b.me) && !holder(parent).leftUnassigned(parent.Key) {
		return fmt.Sprintf("the story is in progress and assigned to %s", parent.Fields.Assignee)
	}
	own := append([]issue{parent}, tasks...)
	for _, item := range own {
		if item.Key != parent.Key && item.foreign(b.me) {
			return fmt.Sprintf("sub-task %s is assigned to %s", item.Key, item.Fields.Assignee)
		}
		for _, blocker := range item.blockers(b.cfg.BlockingLink) {
			builtHere := slices.ContainsFunc(own, func(i issue) bool { return i.Key == blocker.Key })
			if !builtHere && !b.flow.finished(blocker.Fields.Status) {
				return fmt.Sprintf("%s is blocked by %s, which is still open", item.Key, blocker.Key)
			}
		}
	}
	return ""
}

// after returns the other stories whose finished issues this one builds on.
func (b *Backlog) after(ctx context.Context, parent issue, tasks []issue) ([]string, error) {
	var stories []string
	for _, item := range append([]issue{parent}, tasks...) {
		for _, blocker := range item.blockers(b.cfg.BlockingLink) {
			if !b.flow.finished(blocker.Fields.Status) {
				continue
			}
			if blocker.Fields.Type.Subtask { // a link does not name the parent
				var err error
				if blocker, err = b.read(ctx, blocker.Key); err != nil {
					return nil, err
				}
			}
			if key := blocker.storyKey(); key != parent.Key {
				stories = append(stories, key)
			}
		}
	}
	return work.Unique(stories), nil
}
