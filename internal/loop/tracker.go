package loop

import (
	"context"

	"ralph/internal/work"
)

// Tracker is a Backlog whose issues go through a workflow and carry files, as Jira's do and a PRD's do not.
type Tracker interface {
	// Startable says why the workflow is sure to refuse a claim on the story, or returns "". It changes nothing.
	Startable(ctx context.Context, story work.Story) (string, error)
	// Attachments returns the files on the story and its tasks.
	Attachments(ctx context.Context, story work.Story) ([]work.Attachment, error)
	// Unblocking says what a person does to a blocked task to have it taken again, as in "remove its flag".
	Unblocking() string
}

// unstartable leaves a story that this checkout has claimed before to the claim, which puts back what it has moved.
func (r *Runner) unstartable(ctx context.Context, story work.Story) (string, error) {
	if tracker, ok := r.Backlog.(Tracker); ok && story.Holder == "" {
		return tracker.Startable(ctx, story)
	}
	return "", nil
}

// attachments fetches the story's files once in a run. They are kept in memory only.
func (s *round) attachments(ctx context.Context) ([]work.Attachment, error) {
	if tracker, ok := s.Backlog.(Tracker); ok && s.files == nil && s.claim.Story.Key != "" {
		files, err := tracker.Attachments(ctx, s.claim.Story)
		if err != nil {
			return nil, err
		}
		s.files = append([]work.Attachment{}, files...)
	}
	return s.files, nil
}

// howToGoOn tells a person how to get a blocked task going again.
func (s *round) howToGoOn() string {
	text := "To go on, add a comment with what ralph should know, or commit a fix to the branch."
	if tracker, ok := s.Backlog.(Tracker); ok {
		text += " Then " + tracker.Unblocking() + ", and the next run takes it up again."
	}
	return text
}
