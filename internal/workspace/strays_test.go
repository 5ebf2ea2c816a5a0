package workspace

import (
	"maps"
	"slices"
	"testing"
)

func (f *fixture) wantOnlyTheStoryAndItsBase() {
	f.t.Helper()
	f.equal("the refs", f.repo.Git("for-each-ref", "--format=%(HEAD)%(refname:short) %(objectname)", "refs/heads", "refs/stash"),
		" develop "+f.base+"\n*"+storyBranch+" "+f.base)
}

func TestTheAgentsOwnCommitsStashesAndBranchesAreSavedAndUndone(t *testing.T) {
	f := onStory(t)
	f.agent(`echo cart >cart.txt; git add -A; git commit -qm 'My own commit'
		echo first-stash >>shop.txt; git stash -q; echo second-stash >>shop.txt; git stash -q
		git checkout -qb side; echo side-line >side.txt; git add -A; git commit -qm Side; git rm -q side.txt; git commit -qm Undo
		git branch -f develop HEAD; git branch idle HEAD~3`)

	f.must(f.collect(Agent))

	f.wantOnlyTheStoryAndItsBase()
	f.equal("the files to be judged", f.files(f.Tree()), ".gitignore cart.txt shop.txt")
	f.contains("what was saved", f.saved(), "My own commit", "first-stash", "second-stash", "side-line")
	f.must(f.Expect())
}

func TestAPersonsBranchAndStashOutlastTheAgentsCall(t *testing.T) {
	f := onStory(t)
	f.person("echo mine >>shop.txt; git stash -q; git branch mine")
	stash := f.repo.Git("rev-parse", "stash")
	f.agent("echo theirs >>shop.txt; git stash -q")

	f.must(f.collect(Agent))

	f.equal("the stashes", f.repo.Git("stash", "list", "--format=%H"), stash)
	f.equal("the branch", f.repo.Git("rev-parse", "mine"), f.base)
}

func TestADeletedBranchIsSavedOnlyWhenNoRemoteHasIt(t *testing.T) {
	f := onStory(t)
	f.person("git update-ref refs/remotes/origin/pushed HEAD; git branch pushed; git branch mine $(git commit-tree -m 'Only here' HEAD:)")
	f.must(f.Expect())
	f.agent("git branch -qD pushed mine")

	f.must(f.collect(Agent))

	f.equal("what was reported", slices.Collect(maps.Values(f.rescued)), []string{"mine, which was deleted during a call"})
	f.contains("what was saved", f.saved(), "Only here")
}

func TestTheRunAfterAKillUndoesTheAgentsRefsAndKeepsItsFiles(t *testing.T) {
	f := onStory(t)
	was := f.Head()
	f.must(f.NoteRefs())
	f.agent("git commit -q --allow-empty -m 'My own commit'; git checkout -qb side; echo half-done >draft.txt")
	f.restart(f.StateDir)

	f.must(f.UndoKilledAgent(was))

	f.wantOnlyTheStoryAndItsBase()
	f.equal("the files", f.files(f.Tree()), ".gitignore draft.txt shop.txt")
	f.contains("what was saved", f.saved(), "My own commit")
}

func TestAfterAKillAHeadThatTheAgentDidNotMoveStays(t *testing.T) {
	for who, isolated := range map[string]bool{"developer": false, AgentName: true} {
		t.Run(who, func(t *testing.T) {
			f := onStory(t)
			was := f.Head()
			f.Isolated = isolated
			f.must(f.NoteRefs())
			f.shell(who, "git switch -qc other")
			f.restart(f.StateDir)
			f.Isolated = isolated

			f.must(f.UndoKilledAgent(was))

			f.equal("the branch", f.repo.Git("branch", "--show-current"), "other")
		})
	}
}
