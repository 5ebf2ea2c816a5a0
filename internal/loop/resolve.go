package loop

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/text/clip"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// provisionalSubject marks the commit that holds a merge with its conflicts. No such commit is ever pushed.
const provisionalSubject = "ralph is resolving the conflicts in this merge"

// maxSideDiff bounds, in bytes, what the agent is shown of each side's change to the files in conflict.
const maxSideDiff = 24 << 10

// resolver makes the merge of a base that conflicts with the branch, as a slice.
//
// Meanwhile the local branch is on a provisional commit of the merge as git left it. So the agent gets a plain tree
// in every runtime, git is never in the middle of a merge, and the agent's edits are all that differs from the head.
type resolver struct {
	log      *journal.Replay
	branch   *branch
	builder  *builder
	records  *storyRecords
	ready    *preparer
	rules    *proof.Prover
	story    *story
	budget   roundBudget
	baseName string

	gaveUp bool
}

var conflictStep = journal.Step{Name: "conflict"}

// resolve returns the answer for the pull request. Unless it is met, the branch is as it was. said is what reviewers have written.
func (r *resolver) resolve(ctx context.Context, said []work.Feedback) (answer string, met bool, err error) {
	b := r.branch
	if merged, err := b.repo.Contains(b.head, b.base); err != nil || merged {
		return fmt.Sprintf("Done in %.12s: %s merged with no conflict.", b.head, r.baseName), true, err
	}
	gaveUp, err := journal.Do(r.log, conflictStep.Sub("given-up"), "", func() (*journal.AttemptFailed, error) {
		why, err := r.try(ctx, said)
		if why == "" || err != nil {
			return nil, err
		}
		if _, _, err := b.saveEdits("the last attempt at merging " + r.baseName); err != nil {
			return nil, err
		}
		return &journal.AttemptFailed{Phase: work.PhaseImplement, Findings: []string{why}}, b.ws.Lay(b.headTree)
	})
	if err != nil {
		return "", false, err
	} else if gaveUp == nil {
		return answerFor(r.story.built[len(r.story.built)-1]), true, nil
	}
	r.gaveUp = true
	return gaveUp.Findings[0] + "\n\nNothing of this merge is on the branch.", false, r.goBack()
}

// asAnswered files a conflict that is left under the commit which the revision has pushed, so that the next run does not take it for a new one.
func (r *resolver) asAnswered(feedback work.Feedback) work.Feedback {
	if feedback.Is() == work.ConflictFeedback && r.gaveUp && len(r.story.built) > 0 {
		feedback.ID = work.Conflict(work.PullRequest{Head: r.branch.head}, r.baseName, "").ID
	}
	return feedback
}

// try returns why the merge is not made, or "".
func (r *resolver) try(ctx context.Context, said []work.Feedback) (string, error) {
	b := r.branch
	merge, err := b.repo.Merge(b.head, b.base)
	if err == nil {
		merge, err = r.joinNotes(merge)
	}
	if err != nil {
		return "", err
	}
	byHand := "\n\nMerge " + r.baseName + " into the branch by hand."
	if why, err := proof.ForPerson(r.rules, r.story.Key, merge); err != nil || why != "" {
		return "Not done: " + why + "." + byHand, err
	}
	t, err := r.task(merge, said)
	if err != nil {
		return "", err
	}
	if err := r.moveTo("open", func() (string, error) {
		return b.repo.CommitUnsigned(merge.Tree, provisionalSubject+"\n", merge.Ours, merge.Theirs)
	}); err != nil {
		return "", err
	}
	b.merging = &merge
	out, err := r.budget.blocks(r.builder.buildSlice(ctx, t))
	switch out := out.(type) {
	case *waiting:
		return "Not done, since ralph has a question: " + out.question + "\n\nAnswer in a comment on this pull request.", err
	case *blocked:
		return "Not done: " + out.reply() + byHand, err
	case *stuck:
		return "Not done: " + out.reason + byHand, err
	case *declined:
		return "Not done: " + out.reason + byHand, err
	case *refused, *stalled, *planned, *withdrawn, *delivered, *revised, nil: // no slice of a revision ends in one of these
	}
	return "", err
}

// goBack takes the branch off the provisional commit, if it was on one.
func (r *resolver) goBack() error {
	b := r.branch
	before := b.head
	if b.merging != nil {
		before, b.merging = b.merging.Ours, nil
	}
	if !r.log.Began(conflictStep.Sub("open").Name) {
		return nil
	}
	return r.moveTo("back", func() (string, error) { return before, nil })
}

// moveTo puts the branch on a commit, once in the round. The journal hears of it first, so a kill between the two loses nothing.
func (r *resolver) moveTo(step string, commit func() (string, error)) error {
	b, isNew := r.branch, false
	to, err := journal.Do(r.log, conflictStep.Sub(step), "", func() (*journal.Branched, error) {
		id, err := commit()
		isNew = true
		return &journal.Branched{Branch: b.name, Commit: id}, err
	})
	if err != nil {
		return err
	}
	if r.ready.resetSite(); isNew {
		if err := b.ws.Switch(b.name, to.Commit); err != nil {
			return err
		}
	}
	return b.moveToCommit(to.Commit)
}

// changedLines finds a conflict in which the ancestor has lines, so that the sides did more than add some.
var changedLines = regexp.MustCompile(`(?m)^\|{7,} [^\n]*\n(?:[^=]|={1,6}[^=]|=+[^=\r\n])`)

// joinNotes settles the conflicts in the runner's notes where both sides only added lines: it keeps all of them.
// It leaves the file that says what is to be built alone, and any whose syntax would not bear that.
func (r *resolver) joinNotes(merge git.Merge) (git.Merge, error) {
	repo, files := r.branch.repo, r.records.records.Files()
	var joined []git.Change
	var left []git.Conflict
	for _, c := range merge.Conflicts {
		name, kind := c.Paths[0], strings.ToLower(path.Ext(c.Paths[0]))
		text := kind == ".txt" || kind == ".md" || strings.HasPrefix(kind, ".htm") && len(c.Ancestor) > 0
		if c.InLines() && text && r.records.own(name) && (len(files) == 0 || files[0].Path != name) {
			marked, err := fs.ReadFile(repo.FS(merge.Tree), name)
			if err == nil && strings.Contains(string(marked), "<<<<<<< "+merge.Ours) && !changedLines.Match(marked) {
				change, err := repo.Settle(c, git.FavourBoth)
				if joined = append(joined, change); err != nil {
					return merge, err
				}
				continue
			}
		}
		left = append(left, c)
	}
	var err error
	merge.Conflicts = left
	merge.Tree, err = repo.Apply(merge.Tree, joined)
	return merge, err
}

// task holds all that the agent needs to know of both sides, since its copy of the repository may have little history.
func (r *resolver) task(merge git.Merge, said []work.Feedback) (*task, error) {
	repo, paths := r.branch.repo, merge.Paths()
	ancestor, err := repo.MergeBase(merge.Ours, merge.Theirs)
	if err != nil {
		return nil, err
	}
	var messages []string
	for _, c := range merge.Conflicts {
		messages = append(messages, c.Messages...)
	}
	text := fmt.Sprintf(conflictBrief, r.baseName, merge.Ours, merge.Theirs, bullets(messages))
	if len(paths) == 0 {
		text = fmt.Sprintf("The files hold the merge of %s into this branch. Only ralph's notes were in conflict, and it has joined those. Change nothing if the gate passes.", r.baseName)
	}
	for _, feedback := range said {
		if feedback.Is() == work.CommentFeedback || feedback.Is() == work.ReviewFeedback {
			text += "\n\nA reviewer wrote this. Heed what it says about the conflicts; the rest is for a later slice:\n" + fenced(clip.Middle(feedback.Text, maxComment))
		}
	}
	for _, side := range [][2]string{{"this branch", merge.Ours}, {r.baseName, merge.Theirs}} {
		diff := clip.Head{Limit: maxSideDiff}
		if len(paths) == 0 {
			break
		} else if err := repo.Patch(&diff, ancestor, side[1], paths...); err != nil {
			return nil, err
		}
		text += "\n\nWhat " + side[0] + " did to these files:\n" + fenced(strings.ToValidUTF8(string(diff.Bytes()), "?"))
		if diff.Cut() {
			text += "\n[The diff is cut here.]"
		}
	}
	title := "merge " + r.baseName
	if len(paths) > 0 {
		title += ", and resolve the conflicts in " + workspace.List(paths)
	}
	criteria := []string{"The merged code does what this branch's changes meant to do", "The merged code does what the changes on " + r.baseName + " meant to do"}
	return &task{
		name: conflictStep.Name, request: true, Task: work.Task{Key: r.story.Key, URL: r.story.URL, Title: title, Description: text},
		plan: withGivenCriteria(work.Plan{Slices: []work.Slice{{Title: title, Type: work.Chore, Files: slices.Clone(paths)}}}, criteria),
	}, nil
}

const conflictBrief = `The files hold the merge of %[1]s into this branch, as git left it. Resolve its conflicts by editing them, and mend what the two
sides break in each other. Add no feature; this slice needs no new test.

Between the markers come this branch's lines (%[2]s), then the common ancestor's, then those of %[1]s (%[3]s).
A file that one side deleted has no markers: delete it and carry the other side's change to where that code is now, or keep it.

The runner proves that no marker is left, that the gate passes, and that the old tests of both sides pass. It refuses a file in which one side's
lines were simply dropped. If they have to go, declare that file's path in changed_tests, with the reason, whether it is a test or not.

Git says:
%[4]s`

// unfinishedMerge says how to get rid of a provisional commit among a branch's commits, or returns "".
func unfinishedMerge(branch string, commits []git.Commit) string {
	i := slices.IndexFunc(commits, func(c git.Commit) bool { return c.Merge && c.Subject == provisionalSubject })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("its local branch contains a merge that ralph did not finish, with conflict markers; "+
		"save what you have committed on top of it, then take it off with `git branch --force %s %.12s^`", branch, commits[i].ID)
}

// dropProvisional takes a branch off the provisional commit of a round that was given up. The branch is not checked out.
func dropProvisional(repo *git.Checkout, past *journal.History) error {
	moved, at := journal.Last[*journal.Branched](past.Round(), nil)
	if moved == nil || past.Round()[at].Name != conflictStep.Sub("open").Name {
		return nil
	}
	if tip, err := repo.Tip(moved.Branch); err != nil || tip != moved.Commit {
		return err
	}
	return repo.SetRef("refs/heads/"+moved.Branch, moved.Commit+"^")
}
