package loop

import (
	"context"
	"slices"

	"ralph/internal/journal"
)

// turns takes tasks one by one. One that needs a person is set aside, with those that depend on it, and the others go on.
type turns struct {
	log    *journal.Replay
	branch *branch
	ready  *preparer
	talk   *talk
	// maxBlocked tasks in a row point at the set-up, and end the round.
	maxBlocked, blockedInARow int

	left stalled
}

// notWaiting returns the tasks that can be worked on with no answer to an earlier question.
func (s *turns) notWaiting(tasks []*task) (free []*task, err error) {
	for _, t := range tasks {
		if s.depends(t) {
			continue
		}
		out, err := s.talk.stillWaits(t.Key, t)
		if err != nil {
			return nil, err
		}
		if wait, ok := out.(*waiting); ok {
			s.left.waiting = append(s.left.waiting, wait)
		} else {
			free = append(free, t)
		}
	}
	return free, nil
}

// depends sets a task aside if it needs one that is.
func (s *turns) depends(t *task) bool {
	aside := s.left.tasks()
	if !slices.ContainsFunc(t.After, func(key string) bool { return slices.Contains(aside, key) }) {
		return false
	}
	s.left.dependent = append(s.left.dependent, t.Key)
	return true
}

// each takes the steps for one task after the other.
func (s *turns) each(tasks []*task, steps ...func(...*task) step) step {
	return func(ctx context.Context) (outcome, error) {
		for _, t := range tasks {
			if s.depends(t) {
				continue
			}
			if out, err := s.take(ctx, t, steps); stops(out, err) {
				return out, err
			}
		}
		return done, nil
	}
}

func (s *turns) take(ctx context.Context, t *task, steps []func(...*task) step) (out outcome, err error) {
	if err := s.ready.betweenSlices(); err != nil {
		return done, err
	}
	for _, next := range steps {
		if out, err = next(t)(ctx); stops(out, err) {
			break
		}
	}
	stuck, isBlocked := out.(*blocked)
	wait, isWaiting := out.(*waiting)
	switch {
	case err != nil:
		return out, err
	case isWaiting:
		s.left.waiting = append(s.left.waiting, wait)
		return done, s.setAside(t, "")
	case !isBlocked:
		s.blockedInARow = 0
		return out, nil
	}
	s.left.blocked, s.blockedInARow = append(s.left.blocked, stuck), s.blockedInARow+1
	if err := s.setAside(t, stuck.reason); err != nil || s.blockedInARow < s.maxBlocked {
		return done, err
	}
	return &s.left, nil
}

// setAside keeps a task's last attempt under a ref, and takes it out of the work.
func (s *turns) setAside(t *task, reason string) error {
	b := s.branch
	aside, err := journal.Do(s.log, t.step().Sub("aside"), journal.InputsOf(b.tree, reason), func() (*journal.SetAside, error) {
		ref, commit, err := b.saveEdits("the last attempt at " + t.Key)
		if err != nil {
			return nil, err
		}
		return &journal.SetAside{Reason: reason, Ref: ref, Commit: commit}, b.ws.Lay(b.headTree)
	})
	if err != nil {
		return err
	}
	if aside.Ref != "" {
		s.left.attempts = append(s.left.attempts, savedAttempt{aside.Ref, aside.Commit})
	}
	b.edit(b.headTree)
	s.ready.resetSite()
	return nil
}

// end is the round's outcome if any task was set aside.
func (s *turns) end(context.Context) (outcome, error) {
	if len(s.left.tasks()) == 0 {
		return done, nil
	}
	return &s.left, nil
}
