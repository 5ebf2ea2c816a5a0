package workspace

import (
	"errors"
	"slices"
)

// pendingRescue is saved under a ref, but may yet turn out to be nobody's work. People hear of it when the run ends.
type pendingRescue struct {
	ref, commit, tree, what string
	// existed says that an earlier rescue made the ref, so that it is not this one's to drop.
	existed bool
	// unless names what the project's commands must add again for it to be their output.
	unless []string
	// resumes says that it is an interrupted attempt, which is needless once the run has taken it up.
	resumes bool
}

func (w *Workspace) saveQuietly(tree, what string) (*pendingRescue, error) {
	p := &pendingRescue{ref: w.ref("rescue", tree), tree: tree, what: what}
	var err error
	p.commit, p.existed, err = w.keep(p.ref, tree, what)
	return p, err
}

func (w *Workspace) announce(p *pendingRescue) error {
	w.pending = slices.DeleteFunc(w.pending, func(other *pendingRescue) bool { return other == p })
	return w.Rescued(p.ref, p.commit, p.what)
}

// dropNeedless removes the pending rescues that hold only the commands' output, or the tree that the run has taken up.
func (w *Workspace) dropNeedless(takenUp string) (err error) {
	w.pending = slices.DeleteFunc(w.pending, func(p *pendingRescue) bool {
		needless := p.tree == takenUp
		if !p.resumes {
			needless = !slices.ContainsFunc(p.unless, func(name string) bool { return !slices.Contains(w.generated.Added, name) })
		}
		if needless && !p.existed {
			err = errors.Join(err, w.Checkout.SetRef(p.ref, ""))
		}
		return needless
	})
	return err
}

// Close ends a run's hold on the checkout, and tells of what it saved in case and still holds.
func (w *Workspace) Close() (err error) {
	for len(w.pending) > 0 {
		if p := w.pending[0]; p.resumes && w.stillPinned(p.tree) && !p.existed {
			w.pending, err = w.pending[1:], errors.Join(err, w.Checkout.SetRef(p.ref, ""))
		} else {
			err = errors.Join(err, w.announce(p))
		}
	}
	if w.ignored != nil {
		err = errors.Join(err, w.ignored.Close())
	}
	return err
}

func (w *Workspace) stillPinned(tree string) bool {
	pinned, _ := w.Checkout.Resolve(w.PinRef() + "^{tree}")
	return pinned == tree
}
