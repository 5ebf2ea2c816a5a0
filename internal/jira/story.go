package jira

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/jira/adf"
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
	tasks, err := b.readyTasks(ctx, parent)
	if err != nil {
		return work.Story{}, err
	}
	story := work.Story{
		Key: parent.Key, Title: parent.Fields.Summary, Description: adf.Markdown(parent.Fields.Description),
		URL: b.browse(parent.Key), Comments: remarks(parent), Skip: b.obstacle(parent, tasks), Holder: holder(parent).Checkout,
	}
	for _, task := range tasks {
		story.Tasks = append(story.Tasks, work.Task{
			Key: task.Key, Title: task.Fields.Summary, Description: adf.Markdown(task.Fields.Description),
			URL: b.browse(task.Key), Comments: remarks(task),
		})
	}
	story.After, err = b.after(ctx, parent, tasks)
	return story, err
}

func (b *Backlog) browse(key string) string { return b.site + "/browse/" + key }

// ready reports whether a sub-task is ralph's and still to be built.
func (b *Backlog) ready(task issue) bool {
	return task.labelled(b.cfg.Label) && !b.flow.finished(task.Fields.Status) && !b.flow.blocked.has(task.Fields.Status)
}

// readyTasks returns the story's ready sub-tasks in the order to build them.
func (b *Backlog) readyTasks(ctx context.Context, parent issue) ([]issue, error) {
	var keys []string
	byKey := map[string]issue{}
	for _, child := range parent.Fields.Subtasks {
		if b.flow.finished(child.Fields.Status) {
			continue
		}
		task, err := b.read(ctx, child.Key)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		if b.ready(task) {
			keys, byKey[task.Key] = append(keys, task.Key), task
		}
	}
	keys, err := b.ranked(ctx, keys, "parent = "+quote(parent.Key))
	if err != nil {
		return nil, fmt.Errorf("rank the sub-tasks of %s: %w", parent.Key, err)
	}
	// A sub-task comes after the siblings that block it. In a circle, one link gives way.
	var tasks []issue
	var add func(key string)
	add = func(key string) {
		task, waiting := byKey[key]
		if !waiting {
			return
		}
		delete(byKey, key)
		for _, blocker := range task.blockers(b.cfg.BlockingLink) {
			add(blocker.Key)
		}
		tasks = append(tasks, task)
	}
	for _, key := range keys {
		add(key)
	}
	return tasks, nil
}

// obstacle says why the story cannot be taken now, or "".
func (b *Backlog) obstacle(parent issue, tasks []issue) string {
	switch status := parent.Fields.Status; {
	case b.flow.closed(status):
		return fmt.Sprintf("the story is closed (%s)", status.Name)
	case b.flow.blocked.has(status):
		return "the story is blocked"
	case status.Category.Key != "new" && parent.foreign(b.me) && !holder(parent).leftUnassigned(parent.Key):
		return fmt.Sprintf("the story is in progress and assigned to %s", parent.Fields.Assignee)
	}
	for _, child := range parent.Fields.Subtasks {
		if b.flow.blocked.has(child.Fields.Status) {
			return fmt.Sprintf("sub-task %s is blocked", child.Key)
		}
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
	return unique(stories), nil
}
