package loop_test

import (
	"context"
	"io/fs"
	"slices"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/work"
)

// list is a backlog and its records, kept in memory. It knows nothing of trackers or PRDs.
type list struct {
	story   work.Story
	entries []work.Entry
}

func newList() *list {
	return &list{story: work.Story{Key: "LIST-1", Title: "A list", Tasks: []work.Task{{Key: "ITEM-1", Title: "An item", Criteria: []string{"It shows"}}}}}
}

func (*list) Name() string                           { return "list" }
func (*list) Check(context.Context) error            { return nil }
func (*list) Files() []work.OwnFile                  { return nil }
func (*list) Open(context.Context, work.Story) error { return nil }
func (*list) Brief(fs.FS, work.Story) (work.Brief, error) {
	return work.Brief{Notes: "From the list."}, nil
}

func (l *list) Queue(context.Context) ([]string, error)           { return []string{l.story.Key}, nil }
func (l *list) Story(context.Context, string) (work.Story, error) { return l.story, nil }

func (l *list) Write(_ context.Context, _ work.Story, entry work.Entry) error {
	l.entries = append(l.entries, entry)
	l.story.Tasks = slices.DeleteFunc(slices.Clone(l.story.Tasks), func(t work.Task) bool { return slices.Contains(entry.Approved, t.Key) })
	return nil
}

func (r *rig) useList(l *list) {
	r.flow = func(context.Context, *loop.Run) (loop.Flow, error) { return loop.FileFlow(l, l, r.settings), nil }
}

func TestABacklogThatNoStepKnowsIsResumedAndDelivered(t *testing.T) {
	r, l := newRig(t), newList()
	r.useList(l)
	r.script(stopAt(work.PhaseCheck))
	r.run().want(4)
	r.script()

	r.run().want(0, "continuing from the last run", "LIST-1 delivered")

	r.wantPaid(firstCallsInTurn + " check " + lastCalls)
	equal(t, "the backlog in the claim", recorded[*journal.Claiming](r)[0].Claim.Backlog, "list")
	equal(t, "the notes", r.last(work.PhaseImplement).Notes, "From the list.")
	equal(t, "the commits", r.pushed(r.pull().says.Branch), []string{"feat(ITEM-1): build ITEM-1"})
	equal(t, "the criteria on record as verified", l.entries[0].Verified, []string{"It shows"})
	r.run().want(0, "LIST-1 skipped")
}

func TestAnotherBacklogsInterruptedStoryIsSetAsideAndTakenUpLater(t *testing.T) {
	r := oneStory(t)
	r.script(twoSlices, rule{phase: work.PhaseImplement, slice: 2, build: "half done", stop: true})
	r.run().want(4)
	writes := r.tracker.writes
	r.script()
	r.useList(newList())
	equal(t, "the other backlog's queue", r.queue(), "take LIST-1\n")

	r.run().want(0, "SHOP-1 withdrawn: set aside", "LIST-1 delivered")

	equal(t, "the writes to the tracker", r.tracker.writes, writes)
	lacks(t, "the other backlog's branch", r.originGit("ls-tree", "-r", "feature/LIST-1"), "SHOP-2")
	contains(t, "what was saved", r.saved(), "half done")
	r.forgetPaid()
	r.useTracker()

	r.run().want(0, "SHOP-1 delivered")

	r.wantPaid("implement check " + lastCalls)
	equal(t, "the commits", r.pushed(storyBranch), []string{"feat(SHOP-2): part 1", "feat(SHOP-2): part 2"})
}
