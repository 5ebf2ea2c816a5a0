package loop

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// surveyor finds the tasks that need building, and how far earlier rounds got with each.
type surveyor struct {
	log      *journal.Replay
	story    *story
	progress progress
	earlier  earlierWork
	repo     *git.Checkout
	// own are the files of the story's records.
	own []work.OwnFile
}

// openTasks adds the tasks that the round has not seen to the story, and returns those of them that need building.
func (s *surveyor) openTasks(ctx context.Context, batch int) ([]*task, error) {
	surveyed, err := journal.Do(s.log, journal.Step{Name: fmt.Sprintf("survey/%d", batch)}, "", func() (*journal.Surveyed, error) {
		survey, err := s.progress.survey(ctx, s.story.Key)
		return &journal.Surveyed{Survey: survey}, err
	})
	if err != nil {
		return nil, err
	}
	found := s.story.Tasks
	if surveyed.Survey != nil {
		found = surveyed.Survey.Tasks
	}
	var open []*task
	for _, source := range found {
		if s.story.task(source.Key) != nil {
			continue
		}
		t := &task{Task: source, name: source.Key}
		if s.story.tasks = append(s.story.tasks, t); !source.Built && !s.progress.inherit(t, s.earlier) {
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
			fixed = slices.ContainsFunc(changes, func(c git.Change) bool { return !slices.Contains(s.own, work.OwnFile{Path: c.Path}) })
		}
	}
	if !fixed {
		return "", nil
	}
	return base, nil
}
