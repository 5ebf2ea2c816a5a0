package workspace

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"ralph/internal/git"
)

// AgentName is the committer's name in the agent's environment. It tells the agent's commits and moves from a person's.
const AgentName = "ralph-agent"

const stashRef = "refs/stash"

// refsFile holds the refs as they were before the agent's call, for the run after a kill.
const refsFile = "refs.json"

// NoteRefs goes before each call of an agent that can reach the git folder.
func (w *Workspace) NoteRefs() error {
	if w.Isolated {
		return nil
	}
	return store(w, refsFile, w.refs)
}

// UndoKilledAgent does for an agent whose run was killed what Collect would have done.
// The call began on was. The files stay as they are, and so does a HEAD that a person has moved since.
func (w *Workspace) UndoKilledAgent(was git.Head) error {
	if err := w.Adopt(true); err != nil || w.Isolated {
		return err
	}
	head, refs := w.head, w.refs
	if w.refs = nil; !w.Checkout.UserMovedHead() {
		w.head = was
	}
	if err := load(w, refsFile, &w.refs); err != nil {
		return err
	}
	return errors.Join(w.putBack(head, refs), w.Adopt(true))
}

// putBack undoes the agent's own commits, stashes and changes of branch, which led to head and refs.
// The files stay as they are, to be judged against the slice's base.
func (w *Workspace) putBack(head git.Head, refs map[string]git.Ref) (err error) {
	moved := head.Branch != w.head.Branch || head.Commit != w.head.Commit
	if !moved && maps.EqualFunc(refs, w.refs, func(now, was git.Ref) bool { return now.Commit == was.Commit }) {
		return nil
	}
	if moved {
		if head.Commit != "" && head.Commit != w.head.Commit {
			if err := w.RescueCommit(head.Commit, "the commit that the agent had moved HEAD to"); err != nil {
				return err
			}
		}
		if err := w.Checkout.Attach(w.head.Branch, w.head.Commit); err != nil {
			return err
		}
	}
	for name, ref := range refs {
		if err := w.dropStray(name, ref); err != nil {
			return err
		}
	}
	before := w.refs
	if w.refs, _, err = w.Checkout.Branches(); err != nil {
		return err
	}
	// Git keeps no record of who deleted a ref, so it is saved and not put back.
	for name, ref := range before {
		if _, there := w.refs[name]; there || w.pushed(ref.Commit) {
			continue
		}
		if w.Checkout.Private != nil { // most likely its owner did that, who is at work meanwhile
			w.Warn(fmt.Sprintf("%s was deleted during a call; if you did not delete it, you can recreate it at commit %.12s", shortName(name), ref.Commit))
		} else if err := w.RescueCommit(ref.Commit, shortName(name)+", which was deleted during a call"); err != nil {
			return err
		}
	}
	return nil
}

// pushed reports whether a remote has the commit, as it has when a run in another worktree deletes a delivered branch.
func (w *Workspace) pushed(commit string) bool {
	holder, err := w.Checkout.Run("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
	return err == nil && holder != ""
}

// dropStray saves and undoes a ref that the agent has made or moved.
func (w *Workspace) dropStray(name string, ref git.Ref) error {
	old := w.refs[name].Commit
	switch {
	case ref.Commit == old || name == "refs/heads/"+w.head.Branch:
		return nil
	case name == stashRef:
		return w.dropStashes()
	case w.Checkout.MovedBy(name) != AgentName:
		return nil
	case ref.Committer == AgentName:
		if err := w.RescueCommit(ref.Commit, "the agent's own commits on "+shortName(name)); err != nil {
			return err
		}
	}
	return w.Checkout.SetRef(name, old)
}

func (w *Workspace) dropStashes() error {
	for {
		refs, _, err := w.Checkout.Branches()
		if err != nil || refs[stashRef].Committer != AgentName {
			return err
		}
		if err := w.RescueCommit(refs[stashRef].Commit, "a stash that the agent made"); err != nil {
			return err
		}
		if _, err := w.Checkout.Run("stash", "drop", "--quiet"); err != nil {
			return err
		}
	}
}

func shortName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }
