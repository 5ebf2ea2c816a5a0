package workspace

import (
	"errors"
	"fmt"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
	"ralph/internal/workspace/ignored"
)

// Job says who was at work in the checkout.
type Job ignored.Author

// The kinds of job.
const (
	NoJob   = Job(ignored.Person)
	Prepare = Job(ignored.Prepare)
	Gate    = Job(ignored.Gate)
	Agent   = Job(ignored.Agent)
)

// Expect pauses the run when the checkout is not as the runner left it. With no job
// running, that can only be a person's doing, so their work is saved and left in place.
func (w *Workspace) Expect() error {
	before := w.tree
	if err := w.look(NoJob); err != nil || w.tree == before {
		return err
	}
	changes, err := w.Checkout.Changes(before, w.tree)
	if err != nil {
		return err
	}
	return w.pause("edited " + List(git.Paths(changes)))
}

// Before notes what a job must not change.
func (w *Workspace) Before(next Job) error {
	err := w.CopyLoose()
	if next == Agent {
		err = errors.Join(err, w.NoteRefs())
	}
	if w.ignored == nil {
		return err
	}
	return errors.Join(err, w.ignored.Before(ignored.Author(next)))
}

// Collect takes in what a job did, which the sandbox ended with jobErr. It puts HEAD
// and the loose files back, and returns those that the job changed.
func (w *Workspace) Collect(after Job, jobErr error) (loose []string, err error) {
	if err := w.Guard.Verify(); err != nil {
		return nil, err
	}
	loose, err = w.RestoreLoose()
	if after == Agent && !w.Isolated {
		w.agentStaged = true
	}
	if err := errors.Join(err, w.look(after), w.lookAtIgnored(after)); err != nil {
		return loose, err
	}
	if fault, ok := errors.AsType[*work.Fault](jobErr); ok && len(fault.Edited) > 0 {
		return loose, w.pause("edited " + List(fault.Edited))
	}
	return loose, nil
}

// look reads the refs and the working tree, and deals with a HEAD that has moved.
func (w *Workspace) look(after Job) error {
	// This follows every job, so the two readings run side by side.
	snapshot := make(chan error)
	go func() {
		var err error
		w.tree, err = w.Checkout.Snapshot()
		snapshot <- err
	}()
	refs, current, err := w.Checkout.Branches()
	if err := errors.Join(err, <-snapshot); err != nil {
		return err
	}
	head := git.Head{Branch: strings.TrimPrefix(current, "refs/heads/"), Commit: refs[current].Commit}
	if w.Checkout.DetachedAt(w.head.Commit) { // as during the proofs
		head = git.Head{Commit: w.head.Commit, Tree: w.head.Tree}
	} else if current == "" {
		if head, err = w.Checkout.Head(); err != nil {
			return err
		}
	}
	moved := head.Branch != w.head.Branch || head.Commit != w.head.Commit
	if moved && (after != Agent || w.Isolated || w.Checkout.UserMovedHead()) {
		if head.Branch != w.head.Branch {
			return w.pause("switched to " + nameOf(head))
		}
		return w.pause("moved the branch " + nameOf(head))
	}
	if after == Agent && !w.Isolated {
		return w.putBack(head, refs)
	}
	w.refs = refs
	return nil
}

func nameOf(head git.Head) string {
	if head.Branch == "" {
		return fmt.Sprintf("commit %.12s", head.Commit)
	}
	return head.Branch
}

func (w *Workspace) pause(what string) error {
	ref, err := w.Rescue("the checkout after somebody " + what)
	if err != nil {
		return err
	}
	w.paused = work.Faultf(work.Paused, "somebody %s while ralph was working; the checkout is left as it is, with a copy in %s; run again to go on", what, ref)
	return w.paused
}
