package loop

import (
	"errors"
	"path/filepath"
	"slices"
	"syscall"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// branch alone owns where the round stands in git. While finished steps are replayed, the checkout is further on.
type branch struct {
	ws        *workspace.Workspace
	repo      *git.Checkout
	log       *journal.Replay
	committer git.Committer
	redact    func(string) string
	// name is "" when a phase runs alone on the developer's own work. base is the commit that the story's diff starts from.
	name, base string
	// head is the commit that the steps so far have reached, headTree its files, and tree those files with the edits since.
	head, headTree, tree string
	// found is what no commit could carry when the branch was entered, and so is none of the story's doing.
	found []string
	// merging is set while head is a stand-in that holds a merge with its conflicts. The next commit takes its place.
	merging *git.Merge
}

// moveTo stands on a commit, with no edits.
func (b *branch) moveTo(commit, tree string) { b.head, b.headTree, b.tree = commit, tree, tree }

func (b *branch) moveToCommit(commit string) error {
	tree, err := b.repo.TreeOf(commit)
	b.moveTo(commit, tree)
	return err
}

// adoptCheckout stands on what is checked out, with its uncommitted edits.
func (b *branch) adoptCheckout() {
	b.moveTo(b.ws.Head().Commit, b.ws.Head().Tree)
	b.edit(b.ws.Tree())
}

// edit takes a tree as the work so far.
func (b *branch) edit(tree string) { b.tree = tree }

func (b *branch) edited() bool { return b.tree != b.headTree }

// edits returns the changes since the head.
func (b *branch) edits() ([]git.Change, error) { return b.repo.Changes(b.headTree, b.tree) }

// commits returns what the branch adds to the base, oldest first.
func (b *branch) commits() ([]git.Commit, error) { return b.repo.Log(b.base, b.head) }

// lay makes the checkout's files equal to the work so far.
func (b *branch) lay() error { return b.ws.Lay(b.tree) }

// uncommittable returns the repositories within the checkout that hold work of the story's. What else
// a clone would not have, it takes away: new empty folders, and line endings that git changes.
func (b *branch) uncommittable() ([]string, error) {
	if _, err := b.repo.Normalize(b.headTree); err != nil {
		return nil, err
	}
	paths, err := b.repo.Uncommittable()
	return slices.DeleteFunc(without(paths, b.found), func(path string) bool {
		dir := path
		for dir != "." && syscall.Rmdir(filepath.Join(b.repo.Dir, dir)) == nil {
			dir = filepath.Dir(dir)
		}
		b.ws.Unprepared = b.ws.Unprepared || dir != path // prepare may have made it
		return dir != path
	}), err
}

// write lays the work, lets the runner change its own files, and takes those changes in.
func (b *branch) write(own func(path string) bool, change func() error) error {
	if err := b.lay(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	tree, err := b.ws.Take(own)
	b.edit(tree)
	return err
}

// beforeCall notes what the agent must not change, and stages the work, so that its git diff shows new files too.
func (b *branch) beforeCall(phase work.Phase) error {
	if b.name != "" { // else the index is the developer's
		if err := b.ws.Stage(); err != nil {
			return err
		}
	}
	// What a person saves after this look cannot be told from the edits of an agent on the host.
	// In a container nothing keeps check from writing over a save that came before it.
	if phase.Writes() || phase == work.PhaseCheck && b.ws.Isolated {
		if err := b.ws.Expect(); err != nil {
			return err
		}
	}
	return b.ws.Before(workspace.Agent)
}

// afterCall takes in the edits of a call that may write, and undoes those of any other.
// It returns the runner's own files that a writing call changed.
func (b *branch) afterCall(call work.Call, reply work.Reply, callErr error) ([]string, error) {
	writes := call.Phase.Writes()
	own, err := b.ws.Collect(workspace.Agent, callErr)
	if err == nil && (!writes || b.name != "") {
		err = b.ws.DropOutput(b.tree)
	}
	if err == nil && call.Phase == work.PhaseCheck {
		err = dropScratch(b.ws, b.tree, reply.Wrote, call.Dir, b.redact)
	}
	switch {
	case err != nil:
		return nil, err
	case !writes:
		return nil, b.ws.Sweep(b.tree)
	case b.tree == b.ws.Tree():
		return own, nil
	}
	if b.edit(b.ws.Tree()); callErr != nil && b.name != "" { // so that the next run finds nothing that is only staged
		err = b.ws.Stage()
	}
	return own, errors.Join(err, b.ws.Pin())
}

// undo takes the edits to some paths back. pick chooses them from all that were edited.
func (b *branch) undo(pick func(paths []string) []string) error {
	back, err := b.repo.Changes(b.tree, b.headTree)
	paths := pick(git.Paths(back))
	if err != nil || len(paths) == 0 {
		return err
	}
	slices.Sort(paths)
	tree, err := b.repo.Apply(b.tree, slices.DeleteFunc(back, func(c git.Change) bool {
		_, picked := slices.BinarySearch(paths, c.Path)
		return !picked
	}))
	b.edit(tree)
	return err
}

// saveEdits keeps the edits under a ref. With none the ref is "".
func (b *branch) saveEdits(what string) (ref, commit string, err error) {
	if !b.edited() {
		return "", "", nil
	}
	return b.ws.Save("attempts", b.tree, what)
}

// revert drops the edits of a step that was refused, and keeps them under a ref.
func (b *branch) revert(at journal.Step, why *journal.AttemptFailed) error {
	_, err := journal.Do(b.log, at, journal.InputsOf(b.tree), func() (*journal.AttemptFailed, error) {
		if _, _, err := b.saveEdits("the " + string(why.Phase) + " pass that was reverted"); err != nil {
			return nil, err
		}
		return why, b.ws.Lay(b.headTree)
	})
	b.edit(b.headTree)
	return err
}

// commit runs a step that may end in a commit of the work, which it asks for by returning a message.
// The journal hears of the commit before the branch moves, so a kill between the two loses nothing.
func (b *branch) commit(at journal.Step, run func() (*message, error)) (*journal.Committed, error) {
	var isNew bool
	made, err := journal.Do(b.log, at, "", func() (*journal.Committed, error) {
		m, err := run()
		if m == nil || err != nil {
			return nil, err
		}
		if err := b.lay(); err != nil {
			return nil, err
		}
		parents := []string{b.head}
		if b.merging != nil {
			parents = []string{b.merging.Ours, b.merging.Theirs}
		}
		commit, err := b.committer.Commit(b.tree, b.redact(m.String()), parents...)
		if isNew = true; m.built != nil {
			m.built.Commit, m.built.Subject = commit, m.firstLine()
		}
		return &journal.Committed{Commit: commit, Tree: b.tree, Subject: m.firstLine(), Built: m.built}, err
	})
	if made == nil {
		return nil, err
	}
	b.merging = nil
	if b.moveTo(made.Commit, made.Tree); isNew {
		err = b.ws.Advance(b.name, made.Commit)
	}
	return made, err
}

// merge brings the base in, if the branch lacks it. A merge with conflicts is left to the resolver.
func (b *branch) merge(subject string) error {
	var isNew bool
	made, err := journal.Do(b.log, journal.Step{Name: "merge"}, "", func() (*journal.Committed, error) {
		if current, err := b.repo.Contains(b.head, b.base); err != nil || current {
			return nil, err
		}
		merge, err := b.repo.Merge(b.head, b.base)
		if err != nil || len(merge.Conflicts) > 0 {
			return nil, err
		}
		commit, err := b.committer.Commit(merge.Tree, subject+"\n", b.head, b.base)
		isNew = true
		return &journal.Committed{Commit: commit, Tree: merge.Tree, Subject: subject}, err
	})
	if made == nil {
		return err
	}
	if b.moveTo(made.Commit, made.Tree); isNew {
		err = b.ws.Switch(b.name, made.Commit)
	}
	return err
}

// enter checks the branch out at the commit that the round starts from. It reports whether an earlier run did that.
func (b *branch) enter(start string) (resumed bool, err error) {
	resumed = true
	_, err = journal.Do(b.log, journal.Step{}, "", func() (*journal.Branched, error) {
		resumed = false
		old, err := b.repo.Tip(b.name)
		if err != nil {
			return nil, err
		}
		if kept, err := b.repo.Contains(start, old); err != nil {
			return nil, err
		} else if old != "" && !kept {
			if err := b.ws.RescueCommit(old, "the branch "+b.name+" as it was before ralph started over"); err != nil {
				return nil, err
			}
		}
		return &journal.Branched{Branch: b.name, Commit: start}, b.ws.Switch(b.name, start)
	})
	if err == nil && !resumed {
		b.found, err = b.repo.Uncommittable()
	}
	if err != nil {
		return resumed, err
	}
	return resumed, b.moveToCommit(start)
}
