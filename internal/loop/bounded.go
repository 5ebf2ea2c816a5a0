package loop

import (
	"context"
	"slices"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// What the journal holds of an issue, in bytes and in comments. It is more than a prompt takes.
const (
	maxStoredTitle       = 4 << 10
	maxStoredDescription = 128 << 10
	maxStoredComment     = 32 << 10
	maxStoredComments    = 50
)

// boundedBacklog keeps only the start and the end of a backlog's long texts. What is shortened carries the digest of its whole text.
type boundedBacklog struct{ Backlog }

func (b boundedBacklog) Story(ctx context.Context, key string) (work.Story, error) {
	whole, err := b.Backlog.Story(ctx, key)
	story := whole
	story.Title, story.Description = clip.Middle(whole.Title, maxStoredTitle), clip.Middle(whole.Description, maxStoredDescription)
	story.Comments, story.Tasks = boundedComments(whole.Comments), slices.Clone(whole.Tasks)
	for i, t := range story.Tasks {
		story.Tasks[i] = boundedTask(t)
	}
	if sum := storyDigest(whole); sum != storyDigest(story) {
		story.WholeDigest = sum
	}
	return story, err
}

func boundedTask(whole work.Task) work.Task {
	t := whole
	t.Title, t.Description, t.Comments = clip.Middle(t.Title, maxStoredTitle), clip.Middle(t.Description, maxStoredDescription), boundedComments(t.Comments)
	if t.Title != whole.Title || t.Description != whole.Description {
		t.WholeDigest = taskDigest(whole)
	}
	return t
}

func boundedComments(comments []work.Comment) []work.Comment {
	comments = slices.Clone(comments[max(0, len(comments)-maxStoredComments):])
	for i := range comments {
		comments[i].Text = clip.Middle(comments[i].Text, maxStoredComment)
	}
	return comments
}
