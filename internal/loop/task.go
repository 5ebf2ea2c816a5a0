package loop

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// task is a sub-task with what the round knows of it.
type task struct {
	work.Task
	// name is its place in the round: its key, unless it is reopened or answers a review thread.
	name string
	// findings are why it was reopened.
	findings []string
	plan     work.Plan
	// done counts its slices that are committed. finished says that all are.
	done     int
	finished bool
}

func (t *task) spot() spot { return spot{name: t.name, task: t.Key} }

// active returns the task's criteria. In its plan a superseded one leaves a gap, so that the others keep their numbers.
func (t *task) active() []string {
	if len(t.plan.Criteria) == 0 {
		return t.Criteria
	}
	return slices.DeleteFunc(slices.Clone(t.plan.Criteria), func(text string) bool { return text == "" })
}

func digest[T any](value T) string {
	data, _ := json.Marshal(value) // plain values always encode
	return fmt.Sprintf("%x", sha256.Sum256(data))[:12]
}

// taskDigest changes when what the task asks for does.
func taskDigest(t work.Task) string {
	return digest(slices.Concat([]string{t.Title, t.Description}, t.Criteria))
}

// storyDigest changes when a person has given ralph something new to go on.
func storyDigest(story work.Story) string {
	parts := []string{story.Title, story.Description, digest(story.Comments)}
	for _, t := range story.Tasks {
		parts = append(parts, t.Key, taskDigest(t), digest(t.Comments))
	}
	return digest(parts)
}

// survey adds the tasks that the round has not seen to it, and returns those of them that need building.
func (s *round) survey(ctx context.Context, batch int) ([]*task, error) {
	found, err := s.openTasks(ctx, fmt.Sprintf("survey/%d", batch))
	if err != nil {
		return nil, err
	}
	var open []*task
	for _, source := range found {
		if s.task(source.Key) != nil {
			continue
		}
		t := &task{Task: source, name: source.Key, finished: source.Built}
		if !t.finished {
			s.inherit(t)
		}
		if s.tasks = append(s.tasks, t); !t.finished {
			open = append(open, t)
		}
	}
	return open, nil
}

// openTasks returns the story's tasks. A PRD changes with the work, so what it said at this step is recorded.
func (s *round) openTasks(ctx context.Context, step string) ([]work.Task, error) {
	if !s.PRD {
		return s.claim.Story.Tasks, s.logOnce(journal.Event{Kind: journal.Surveyed, Step: step})
	}
	e, ok := s.history.step(journal.Surveyed, step)
	if !ok {
		story, err := s.Backlog.Story(ctx, s.key)
		if err != nil {
			return nil, err
		}
		if e, err = s.log(journal.Event{Kind: journal.Surveyed, Step: step, Survey: &journal.Survey{Tasks: story.Tasks}}); err != nil {
			return nil, err
		}
	}
	return e.Survey.Tasks, nil
}

func (s *round) task(key string) *task {
	for _, t := range s.tasks {
		if t.Key == key {
			return t
		}
	}
	return nil
}

func clonePlan(plan work.Plan) work.Plan {
	plan.Criteria, plan.Slices = slices.Clone(plan.Criteria), slices.Clone(plan.Slices)
	return plan
}

// amended returns a copy of the task with the amendments that an attempt at a slice proposes, or why one is refused.
func (t *task) amended(slice work.Slice, amendments []work.Amendment) (*task, error) {
	next := *t
	next.plan, next.Amendments = clonePlan(t.plan), slices.Clone(t.Amendments)
	for _, amendment := range amendments {
		if _, err := amendment.Apply(next.active(), next.Amendments); err != nil {
			return nil, err
		}
		// Check verifies this slice's criteria only, so no other may change under it.
		if !slices.Contains(slice.Covers, slices.Index(next.plan.Criteria, amendment.Original)+1) {
			return nil, fmt.Errorf("%q is not a criterion of this slice", amendment.Original)
		}
		next.adopt([]work.Amendment{amendment})
	}
	return &next, nil
}

func (t *task) adopt(amendments []work.Amendment) {
	for _, amendment := range amendments {
		for i, text := range t.plan.Criteria {
			if text == amendment.Original {
				t.plan.Criteria[i] = amendment.Replacement
			}
		}
	}
	t.Amendments = slices.Concat(t.Amendments, amendments)
}
