package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"ralph/internal/git"
)

func (w *Workspace) ref(kind, object string) string {
	return path.Join("refs/ralph", kind, w.Story, fmt.Sprintf("%.12s", object))
}

// Rescue saves the working tree under refs/ralph/rescue/ and returns the ref.
func (w *Workspace) Rescue(what string) (string, error) {
	ref, _, err := w.Save("rescue", w.tree, what)
	return ref, err
}

// RescueLeftovers saves what an interrupted run left uncommitted on the story's branch.
// Edits on another branch are the developer's, and are refused. known are the commits that the run may have laid.
func (w *Workspace) RescueLeftovers(branch string, known []string) error {
	if w.tree == w.head.Tree {
		return nil
	}
	// A kill in the middle of a change of branch leaves one commit's files under another's HEAD.
	for _, commit := range known {
		if tree, _ := w.Checkout.Resolve(commit + "^{tree}"); commit != "" && tree == w.tree {
			return nil
		}
	}
	if what := "edits that were in the checkout when " + w.Story + " was taken up again"; w.head.Branch == branch {
		saved, err := w.saveQuietly(w.tree, what)
		if err != nil {
			return err
		}
		if !w.stillPinned(w.tree) {
			return w.announce(saved)
		}
		saved.resumes, w.pending = true, append([]*pendingRescue{saved}, w.pending...)
		return nil
	}
	if saved, err := w.Checkout.Resolve(w.ref("rescue", w.tree)); err != nil || saved != "" {
		return err
	}
	return w.RefuseDirty()
}

// Save keeps a tree as a commit on top of HEAD, under refs/ralph/KIND/. The same tree is saved once.
func (w *Workspace) Save(kind, tree, what string) (ref, commit string, err error) {
	ref = w.ref(kind, tree)
	if commit, _, err = w.keep(ref, tree, what); err != nil {
		return "", "", err
	}
	if kind == "rescue" { // the ref is this rescue's now
		w.pending = slices.DeleteFunc(w.pending, func(p *pendingRescue) bool { return p.ref == ref })
	}
	return ref, commit, errors.Join(w.dropNeedless(tree), w.Rescued(ref, commit, what))
}

func (w *Workspace) keep(ref, tree, what string) (commit string, existed bool, err error) {
	if commit, err = w.Checkout.Resolve(ref); err != nil || commit != "" {
		return commit, true, err
	}
	commit, err = w.Checkout.Save(ref, tree, cmp.Or(w.proving, w.head).Commit, "Saved by ralph: "+what)
	return commit, false, err
}

// RescueCommit keeps a commit that is about to lose its branch.
func (w *Workspace) RescueCommit(commit, what string) error {
	ref := w.ref("rescue", commit)
	if err := w.Checkout.SetRef(ref, commit); err != nil {
		return err
	}
	return w.Rescued(ref, commit, what)
}

// Pin keeps the working tree from git's garbage collection while only the journal knows of it.
// It replaces the story's last pin.
func (w *Workspace) Pin() error {
	if w.Story == "" { // a phase that runs alone leaves its edits in the checkout
		return nil
	}
	_, err := w.Checkout.Save(w.PinRef(), w.tree, w.head.Commit, "Saved by ralph: work in progress")
	return err
}

// PinRef is where Pin keeps the story's work in progress.
func (w *Workspace) PinRef() string { return path.Join("refs/ralph/work", w.Story) }

// TreeAsOf returns a tree with those of the working tree's changes to it that were made up to a moment.
func (w *Workspace) TreeAsOf(tree string, moment time.Time) (string, error) {
	changes, err := w.Checkout.Changes(tree, w.tree)
	if err != nil {
		return "", err
	}
	return w.Checkout.Apply(tree, slices.DeleteFunc(changes, func(c git.Change) bool {
		info, err := os.Lstat(w.abs(c.Path))
		return err == nil && info.ModTime().After(moment)
	}))
}
