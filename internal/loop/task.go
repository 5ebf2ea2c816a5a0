package loop

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// story is the claimed story, with what the round's steps have made of it so far.
type story struct {
	work.Story
	tasks    []*task
	contract work.Contract
	built    []work.Built
	review   work.Reviewed
}

func (s *story) task(key string) *task {
	for _, t := range s.tasks {
		if t.Key == key {
			return t
		}
	}
	return nil
}

// blockedBy blocks all of the story's tasks for a red gate.
func (s *story) blockedBy(gate work.Proof, reason string) *blocked {
	keys := taskKeys(s.Tasks)
	if len(keys) == 0 {
		keys = []string{s.Key}
	}
	return &blocked{tasks: keys, slice: 1, reason: reason, tries: []*refused{refusalBy([]work.Proof{gate}).(*refused)}}
}

// task is one of the story's tasks, with what the round knows of it.
type task struct {
	work.Task
	// name is its step: its key, unless it is reopened or answers a review thread.
	name string
	// findings are why it was reopened, stuck or blocked, and last the work that it had then.
	findings []string
	last     lastAttempt
	// needsPlan is set once it has been stuck, and replanned if that was in this round.
	needsPlan, replanned bool
	// request marks a reviewer's request. The agent may decline it, and the records have no such task.
	request bool
	// lean spares it the call for a plan, as for a comment that may ask for nothing.
	lean bool
	// handFixBase is ralph's last commit, when a person's commits since may have done the next slice's work.
	handFixBase string

	plan work.Plan
	// committed counts its slices that are committed.
	committed int
}

func (t *task) step() journal.Step { return journal.Step{Name: t.name, Task: t.Key} }

func (t *task) sliceStep(n int) journal.Step {
	at := t.step().Sub(fmt.Sprintf("slice-%d", n))
	at.Slice = n
	return at
}

// active returns the task's criteria. In its plan a superseded one leaves a gap, so that the others keep their numbers.
func (t *task) active() []string {
	if len(t.plan.Criteria) == 0 {
		return t.Criteria
	}
	return slices.DeleteFunc(slices.Clone(t.plan.Criteria), func(text string) bool { return text == "" })
}

// amended returns a copy of the task with the amendments that an attempt at a slice proposes, or why one is refused.
func (t *task) amended(slice work.Slice, amendments []work.Amendment) (*task, error) {
	next := *t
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

// adopt puts amendments in force. It changes no list that the task shares with another.
func (t *task) adopt(amendments []work.Amendment) {
	t.plan.Criteria = slices.Clone(t.plan.Criteria)
	for _, amendment := range amendments {
		for i, text := range t.plan.Criteria {
			if text == amendment.Original {
				t.plan.Criteria[i] = amendment.Replacement
			}
		}
	}
	t.Amendments = slices.Concat(t.Amendments, amendments)
}

func keysOf(tasks []*task) []string {
	return mapped(tasks, func(_ int, t *task) string { return t.Key })
}

func taskKeys(tasks []work.Task) []string {
	return mapped(tasks, func(_ int, t work.Task) string { return t.Key })
}

// digest is stored in commits, records and journals, so its result for a value never changes.
func digest[T any](value T) string {
	data, _ := json.Marshal(value) // plain values always encode
	return fmt.Sprintf("%x", sha256.Sum256(data))[:12]
}

// taskDigest changes when what the task asks for does.
func taskDigest(t work.Task) string {
	if t.WholeDigest != "" {
		return t.WholeDigest
	}
	return digest(slices.Concat([]string{t.Title, t.Description}, t.Criteria))
}

// storyDigest changes when a person has given ralph something new to go on.
func storyDigest(story work.Story) string {
	parts := []string{story.Title, story.Description, digest(story.Comments)}
	for _, t := range story.Tasks {
		parts = append(parts, t.Key, taskDigest(t), digest(t.Comments))
	}
	if len(story.Decisions) > 0 {
		parts = append(parts, fmt.Sprint(len(story.Decisions)))
	}
	return digest(parts)
}

// taskInputs stands for what some tasks ask for and how they are planned.
func taskInputs(tasks ...*task) string {
	return joinLines(tasks, func(_ int, t *task) string {
		return t.Key + " " + taskDigest(t.Task) + "\n" + criteriaText(t) + "\n" + planText(t.plan)
	})
}
