package loop

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// surveyor finds the tasks that need building, and how far earlier rounds got with each.
type surveyor struct {
	log      *journal.Replay
	story    *story
	progress progress
	earlier  earlierWork
	repo     *git.Checkout
	records  *storyRecords
	talk     *talk
	// reopens says that the records can open a finished task again.
	reopens bool

	// undone are the tasks with a decision that no commit had taken up at the last survey.
	undone []string
}

// survey returns the story's unfinished tasks as they are now.
func (s *surveyor) survey(ctx context.Context, name string) ([]work.Task, error) {
	surveyed, err := journal.Do(s.log, journal.Step{Name: name}, "", func() (*journal.Surveyed, error) {
		decisions, err := s.talk.decisions()
		if err != nil {
			return nil, err
		}
		survey, err := s.progress.survey(ctx, s.story.Key)
		return &journal.Surveyed{Survey: survey, Undone: undone(decisions, s.talk.history.All())}, err
	})
	if err != nil {
		return nil, err
	}
	if s.undone = surveyed.Undone; surveyed.Survey != nil {
		return surveyed.Survey.Tasks, nil
	}
	return s.story.Tasks, nil
}

// reopenTold returns the built tasks on which a person has decided something since, to be planned and built again.
func (s *surveyor) reopenTold(ctx context.Context, batch int) (open []*task, err error) {
	keys, at := s.undone, journal.Step{Name: fmt.Sprintf("told-%d", batch)}
	if len(keys) == 0 {
		return nil, nil
	}
	if s.reopens {
		err := s.records.commit(at, work.Docs, "reopen "+workspace.List(keys)+" for a person's decision", func() error {
			return s.records.write(ctx, at, work.Entry{Phase: work.PhaseImplement, Reopened: keys})
		})
		if err != nil {
			return nil, err
		}
	}
	found, err := s.survey(ctx, at.Sub("survey").Name)
	for _, source := range found {
		if slices.Contains(keys, source.Key) {
			t := &task{Task: source, name: at.Sub(source.Key).Name}
			t.findings = []string{"This task is built already, and a person has since made a decision on it: see DECISIONS. Change only what that calls for."}
			s.story.tasks = append(slices.DeleteFunc(s.story.tasks, func(old *task) bool { return old.Key == t.Key }), t)
			open = append(open, t)
		}
	}
	return open, err
}

// openTasks adds the tasks that the round has not seen to the story, and returns those of them that need building.
func (s *surveyor) openTasks(ctx context.Context, batch int) ([]*task, error) {
	found, err := s.survey(ctx, fmt.Sprintf("survey/%d", batch))
	if err != nil {
		return nil, err
	}
	var open []*task
	for _, source := range found {
		if s.story.task(source.Key) != nil {
			continue
		}
		t := &task{Task: source, name: source.Key}
		if s.story.tasks = append(s.story.tasks, t); !source.Built && !s.progress.inherit(t, s.earlier) {
			s.earlier.learn(t)
			s.earlier.keepPlan(t)
			open = append(open, t)
		}
	}
	if batch == 1 && len(open) > 0 {
		open[0].handFixBase, err = s.handFixBase()
	}
	return open, err
}

// handFixBase returns ralph's last commit if a person has changed the product since, or "".
// Advice that they wrote into the records, such as a PRD's notes, is no fix.
func (s *surveyor) handFixBase() (string, error) {
	base, fixed := s.earlier.claim.Base, false
	for _, commit := range s.earlier.commits {
		if byRalph(commit) {
			base, fixed = commit.ID, false
		} else if byPerson(commit) && !fixed {
			changes, err := s.repo.Changes(commit.ID+"^", commit.ID)
			if err != nil {
				return "", err
			}
			fixed = slices.ContainsFunc(changes, func(c git.Change) bool {
				return !slices.Contains(s.records.records.Files(), work.OwnFile{Path: c.Path})
			})
		}
	}
	if !fixed {
		return "", nil
	}
	return base, nil
}
