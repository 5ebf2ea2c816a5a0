// Package workspace owns the checkout while a run is at work in it. It knows
// what the runner left there, so it can tell when somebody else has changed it,
// and it saves whatever it is about to replace under refs/ralph/.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/text/clip"
	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
	"ralph/internal/workspace/ignored"
)

// Guard watches the files that make git or DDEV run code.
type Guard interface {
	Accept() error
	Verify() error
}

// Workspace is the checkout under the runner's control. Adopt comes first.
type Workspace struct {
	Checkout *git.Checkout
	Guard    Guard
	// StateDir holds what must outlast a kill.
	StateDir string
	// Isolated says that jobs cannot reach the checkout's git folder.
	Isolated bool
	// Rescued is told of each ref that was saved, and Warn of each file.
	Rescued func(ref, commit, what string) error
	Warn    func(text string)
	// Story goes into the names of those refs.
	Story string
	// LongestJob is the longest time limit of a job.
	LongestJob time.Duration
	// Unprepared is set when the agent has changed large ignored folders, such as the dependencies.
	Unprepared bool

	head    git.Head
	tree    string
	refs    map[string]git.Ref
	kept    []string
	loose   []string
	ignored *ignored.Files // nil outside a run
	// fresh is set from LayFresh to LeaveFresh, and proving is where HEAD goes back to then, if it has moved.
	fresh   bool
	proving git.Head
	// agentStaged says that the index may hold the agent's staging, which is nobody's work.
	agentStaged bool
	generated   generated
	pending     []*pendingRescue
	paused      error // set once a person is seen at work; from then on no file is touched
}

// Head returns what is checked out.
func (w *Workspace) Head() git.Head { return w.head }

// Tree returns what the working tree holds.
func (w *Workspace) Tree() string { return w.tree }

// Adopt takes the checkout as it is. After an interrupted story what was ignored
// at its claim counts too, since the agent may have left .gitignore edited.
func (w *Workspace) Adopt(interrupted bool) error {
	err := w.loadKept(interrupted)
	if err != nil {
		return err
	}
	if w.head, err = w.Checkout.Head(); err != nil {
		return err
	}
	if w.head.Commit == "" {
		return work.Faultf(work.Usage, "this repository has no commit yet; make one, and run again")
	}
	if w.refs, _, err = w.Checkout.Branches(); err != nil {
		return err
	}
	if w.tree, err = w.Checkout.Snapshot(); err != nil {
		return err
	}
	return w.lookAtIgnored(NoJob)
}

// RefuseDirty fails when the checkout holds uncommitted work, and lists it.
func (w *Workspace) RefuseDirty() error {
	dirty, err := w.Checkout.Dirty()
	if dirty = slices.DeleteFunc(dirty, w.Checkout.Kept); err != nil || len(dirty) == 0 {
		return errors.Join(err, w.RefuseHalfDone())
	}
	return work.Faultf(work.Broken, "the checkout has uncommitted work, which ralph leaves alone; commit or stash it, and run again: %s", List(dirty))
}

// RefuseHalfDone fails while a person's merge, rebase or the like is under way.
func (w *Workspace) RefuseHalfDone() error {
	for _, mark := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "BISECT_LOG"} {
		if _, err := os.Stat(filepath.Join(w.Checkout.GitDir, mark)); err == nil {
			return work.Faultf(work.Broken, "a git operation is unfinished (%s); finish or abort that, and run again", mark)
		}
	}
	return nil
}

// Lay makes the working tree equal to a tree. It never replaces a file that has changed
// since the last look: the run pauses instead. Other such edits stay, for the next look to find.
func (w *Workspace) Lay(tree string) error {
	if w.paused != nil {
		return w.paused
	}
	if err := w.Checkout.Move(tree); errors.Is(err, git.ErrEdited) {
		return cmp.Or(w.Expect(), err)
	} else if err != nil {
		return err
	}
	w.tree = tree
	if len(w.pending) == 0 || !w.pending[0].resumes {
		return nil
	}
	return w.dropNeedless(tree)
}

// Stage makes the index show the working tree. A version that a person had only staged is saved first.
func (w *Workspace) Stage() error {
	if !w.agentStaged {
		staged, err := w.Checkout.Staged()
		if err == nil && staged != "" {
			_, _, err = w.Save("rescue", staged, "what was staged in the index")
		}
		if err != nil {
			return err
		}
	}
	w.agentStaged = false
	return w.Checkout.Stage()
}

// Switch checks a commit out as the tip of a branch. With no branch HEAD is detached.
// What the working tree held beyond its commit is gone, so the caller has saved it.
func (w *Workspace) Switch(branch, commit string) error {
	if err := w.Expect(); err != nil {
		return err
	}
	if w.head.Branch == branch && w.head.Commit == commit && w.head.Tree == w.tree {
		return errors.Join(w.Stage(), store(w, keptFile, w.kept))
	}
	tree, err := w.Checkout.TreeOf(commit)
	if err != nil {
		return err
	}
	if err := w.rescueDetached(); err != nil {
		return err
	}
	// Each branch has its own ignore rules, and what either one ignores is not the story's.
	if err := errors.Join(w.keepIgnored(), store(w, keptFile, w.kept)); err != nil {
		return err
	}
	if err := w.Lay(tree); err != nil {
		return err
	}
	if err := errors.Join(w.Stage(), w.Checkout.Attach(branch, commit), w.Checkout.UpdateSubmodules(context.Background()), w.Guard.Accept()); err != nil {
		return err
	}
	if err := errors.Join(w.Adopt(true), store(w, keptFile, w.kept)); err != nil || w.tree == tree {
		return err
	}
	// Going on would commit the difference as the agent's work.
	changes, err := w.Checkout.Changes(tree, w.tree)
	return cmp.Or(err, work.Faultf(work.Broken, "after the change to %s, git shows %s as changed; commit or stash what you saved just now, "+
		"run `git submodule update` for a submodule, or fix the file's line endings or attributes, and run again", nameOf(w.head), List(git.Paths(changes))))
}

// rescueDetached saves the commits of a detached HEAD that no ref holds, before HEAD leaves them.
func (w *Workspace) rescueDetached() error {
	if w.head.Branch != "" {
		return nil
	}
	holder, err := w.Checkout.Run("for-each-ref", "--count=1", "--contains", w.head.Commit)
	if err != nil || holder != "" {
		return err
	}
	return w.RescueCommit(w.head.Commit, "commits that were on no branch")
}

// Advance moves the branch, which is checked out, to a new commit of the working tree.
func (w *Workspace) Advance(branch, commit string) error {
	ref := "refs/heads/" + branch
	if _, err := w.Checkout.Run("update-ref", "-m", "ralph: commit", ref, commit, w.head.Commit); err != nil {
		return err
	}
	w.head.Commit, w.head.Tree = commit, w.tree
	w.refs[ref] = git.Ref{Commit: commit}
	return w.Stage()
}

// Take accepts the runner's own edits, and returns the tree with them. A change to another file is a person's, and pauses the run.
func (w *Workspace) Take(own func(path string) bool) (tree string, err error) {
	before := w.tree
	if w.tree, err = w.Checkout.Snapshot(); err != nil {
		return "", err
	}
	changes, err := w.Checkout.Changes(before, w.tree)
	if others := slices.DeleteFunc(git.Paths(changes), own); len(others) > 0 {
		return "", w.pause("edited " + List(others))
	}
	return w.tree, err
}

// List names a few paths, with many folded into their folders.
func List(paths []string) string { return strings.Join(clip.Paths(paths, 20), ", ") }

// store spares the disk a write when nothing has changed.
func store[T any](w *Workspace, name string, value T) error {
	var old T
	if path := filepath.Join(w.StateDir, name); jsonfile.Read(path, &old) != nil || !reflect.DeepEqual(old, value) {
		return jsonfile.Write(path, value, 0o600)
	}
	return nil
}

// load leaves value as it is when nothing is stored.
func load[T any](w *Workspace, name string, value *T) error {
	return jsonfile.ReadIfThere(filepath.Join(w.StateDir, name), value)
}
