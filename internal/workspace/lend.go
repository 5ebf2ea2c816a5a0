package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
)

// lentSubject starts the subject of the commit that HEAD stands on while a person's own branch is proven.
// The branch follows, and the commit's parent is where it was. So git alone knows the way back after a kill.
const lentSubject = "ralph prove has this checkout, and gives it back to:"

// Borrow takes HEAD off a clean checkout's branch, to a commit of the tree that the proofs start from. The files stay. GiveBack must follow.
func (w *Workspace) Borrow(tree string) error {
	commit, err := w.Checkout.CommitUnsigned(tree, lentSubject+w.head.Branch, w.head.Commit)
	if err != nil {
		return err
	}
	if _, err := w.Checkout.Run("update-ref", "--no-deref", "-m", "ralph: proving", "HEAD", commit, w.head.Commit); err != nil {
		return err
	}
	w.head = git.Head{Commit: commit, Tree: tree}
	return store(w, keptFile, w.kept)
}

// Lender returns the HEAD that Borrow took a checkout from, if it has not been given back.
func Lender(repo *git.Repo) (lender git.Head, lent bool, err error) {
	head, err := repo.Head()
	if err != nil || head.Branch != "" {
		return lender, false, err
	}
	out, err := repo.Run("log", "-2", "--first-parent", "--no-show-signature", "--format=%P%x00%s", head.Commit, "--")
	for line := range strings.Lines(out) {
		parent, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		if branch, ok := strings.CutPrefix(subject, lentSubject); ok {
			return git.Head{Branch: branch, Commit: parent}, true, nil
		}
		if !strings.HasPrefix(subject, strings.TrimSpace(provingSubject)) {
			break
		}
	}
	return lender, false, err
}

// GiveBack undoes Borrow, also that of a killed process. Edits that were made meanwhile are saved first.
// It does nothing unless the checkout is borrowed.
func (w *Workspace) GiveBack() error {
	lender, lent, err := Lender(w.Checkout.Repo)
	if err != nil || !lent {
		return err
	}
	w.paused, w.proving = nil, git.Head{}
	if err := w.Adopt(true); err != nil {
		return err
	}
	if tip, err := w.Checkout.Tip(lender.Branch); err != nil {
		return err
	} else if tip == "" {
		lender.Branch = ""
	} else {
		lender.Commit = tip
	}
	if lender.Tree, err = w.Checkout.TreeOf(lender.Commit); err != nil {
		return err
	}
	if w.tree != w.head.Tree && w.tree != lender.Tree {
		if _, err := w.Rescue("edits that were made while ralph prove had the checkout"); err != nil {
			return err
		}
	}
	if err := w.Lay(lender.Tree); err != nil {
		return err
	}
	if err := w.Stage(); err != nil {
		return err
	}
	w.head = lender
	return errors.Join(w.Checkout.Attach(lender.Branch, lender.Commit), w.Guard.Accept())
}

// Leftovers returns the ignored files and folders that the gate or an agent has made.
func (w *Workspace) Leftovers() []string { return w.ignored.Leftovers() }

// MoveLeftovers takes all but the earlier ones out of the checkout. A person may have made one during a job, so they are kept in dir.
func (w *Workspace) MoveLeftovers(earlier []string, dir string) {
	var stuck []string
	for _, name := range w.Leftovers() {
		if _, gone := os.Lstat(w.abs(name)); gone != nil || slices.Contains(earlier, name) {
			continue
		}
		to := filepath.Join(dir, name)
		if errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(w.abs(name), to)) != nil {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) > 0 {
		w.Warn("the gate has left these ignored files, which could not be moved to " + dir + ": " + List(stuck))
	}
}
