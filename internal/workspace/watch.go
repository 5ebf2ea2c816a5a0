package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
)

// Job says who was at work in the checkout.
type Job int

// The kinds of job.
const (
	NoJob Job = iota
	Commands
	Agent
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

// Collect takes in what a job did, which the sandbox ended with jobErr. It puts HEAD
// and the loose files back, and returns those that the job changed.
func (w *Workspace) Collect(after Job, jobErr error) (loose []string, err error) {
	if err := w.Guard.Verify(); err != nil {
		return nil, err
	}
	loose, err = w.RestoreLoose()
	if err := errors.Join(err, w.look(after)); err != nil {
		return loose, err
	}
	if fault, ok := errors.AsType[*work.Fault](jobErr); ok && len(fault.Edited) > 0 {
		return loose, w.pause("edited " + List(fault.Edited))
	}
	return loose, nil
}

// Sweep lays a tree again after a job that was not meant to change it. A person may
// have made those changes, so they are saved, unless commands make them on the base too.
func (w *Workspace) Sweep(tree string, after Job, onBase bool) error {
	if w.tree == tree {
		return nil
	}
	changes, err := w.Checkout.Changes(tree, w.tree)
	if err != nil {
		return err
	}
	paths := git.Paths(changes)
	if after != Commands || slices.ContainsFunc(paths, func(path string) bool { return !w.generated[path] }) {
		what := "changes made during a step that may not change files: "
		if after == Commands {
			what = "changes made while the gate or prepare ran (if those write them, have git ignore them): "
		}
		if _, err := w.Rescue(what + List(paths)); err != nil {
			return err
		}
	}
	if onBase {
		if w.generated == nil {
			w.generated = map[string]bool{}
		}
		for _, change := range changes {
			// An edit of a tracked file is worth saving every time.
			w.generated[change.Path] = change.Status == 'A'
		}
	}
	return w.Lay(tree)
}

// look reads the refs and the working tree, and deals with a HEAD that has moved.
func (w *Workspace) look(after Job) error {
	// This follows every job, so the two readings run side by side.
	snapshot := make(chan error)
	go func() {
		_, err := w.Take()
		snapshot <- err
	}()
	refs, current, err := w.Checkout.Branches()
	if err := errors.Join(err, <-snapshot); err != nil {
		return err
	}
	head := git.Head{Branch: strings.TrimPrefix(current, "refs/heads/"), Commit: refs[current].Commit}
	if current == "" {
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
	w.paused = work.Faultf(work.Paused, "somebody %s while ralph was at work; the checkout is left as it is, with a copy in %s; run again to go on", what, ref)
	return w.paused
}
