package loop

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// replyFile holds a call's reply from the moment that it is known. Taking in the
// agent's edits comes before the journal hears of the call's end, and that takes time.
const replyFile = "reply.json"

// closeKilledCall ends the call that was running when its run was killed. With no reply it counts at its cap.
func (r *Runner) closeKilledCall() error {
	call := r.Journal.State().Call
	if call == nil {
		return nil
	}
	r.ws.Story = call.Story
	if err := r.ws.UndoKilledAgent(git.Head{Branch: call.Branch, Commit: call.Commit}); err != nil {
		return err
	}
	end := *call
	end.Kind, end.Reply = journal.CallEnded, &work.Reply{CostUnknown: true}
	end.Fault, end.Text = work.Broken, "the run was killed during this call"

	var reply work.Reply
	path := filepath.Join(r.Home.Artifacts(call.Run), call.Dir, replyFile)
	data, _ := os.ReadFile(path)
	if saved, err := os.Stat(path); err == nil && json.Unmarshal(data, &reply) == nil {
		end.Reply, end.CostUSD = &reply, counted(reply, call.CostUSD)
		// The edits are the agent's only if nobody has moved HEAD since.
		if !call.Phase.Writes() || r.ws.Head().Commit == call.Commit {
			end.Fault, end.Text = "", ""
			if call.Phase.Writes() {
				if end.Tree, err = r.ws.TreeAsOf(call.Tree, saved.ModTime()); err != nil {
					return err
				}
			}
		}
	}
	_, err := r.record(end)
	return err
}

// Recover puts an interrupted story's branch back as the runner last left it,
// and saves whatever else the checkout holds. Run, Story and Revise call it too.
func (r *Runner) Recover() error {
	state := r.Journal.State()
	live := state.Live()
	if r.recovered || len(live) != 1 {
		return nil
	}
	r.recovered = true
	past, err := r.historyOf(live[0])
	if err != nil {
		return err
	}
	s := r.newRound(live[0], past)
	if err := r.ws.Adopt(true); err != nil {
		return err
	}
	if err := r.ws.RefuseHalfDone(); err != nil {
		return err
	}
	tip, err := s.tip()
	if err != nil {
		return err
	}
	if err := s.saveLeftovers(tip); err != nil {
		return err
	}
	if tip == "" || len(past.heads()) == 0 || past.has(journal.Finished, "") {
		return r.ws.Switch(r.ws.Head().Branch, r.ws.Head().Commit)
	}
	return r.ws.Switch(s.claim.Branch, tip)
}

// tip returns where the round's branch stands, counting a commit that was recorded but had not reached it.
func (s *round) tip() (string, error) {
	tip, err := s.Checkout.Tip(s.claim.Branch)
	heads, events := s.history.heads(), s.history.round()
	if n := len(heads); n > 1 && tip == heads[n-2] && events[len(events)-1].Kind == journal.Committed {
		return heads[n-1], err
	}
	return tip, err
}

// saveLeftovers rescues what an interrupted round left uncommitted. Edits on another branch are the developer's, and are refused.
func (s *round) saveLeftovers(tip string) error {
	head, tree := s.ws.Head(), s.ws.Tree()
	if tree == head.Tree {
		return nil
	}
	// A kill in the middle of a change of branch leaves one commit's files under another's HEAD.
	for _, commit := range slices.Concat(s.history.heads(), []string{tip, s.claim.Start, s.claim.Base, "refs/heads/" + s.Settings.Loop.Base}) {
		if known, _ := s.Checkout.Resolve(commit + "^{tree}"); commit != "" && known == tree {
			return nil
		}
	}
	if head.Branch != s.claim.Branch {
		if saved, err := s.ws.IsRescued(); err != nil || saved {
			return err
		}
		return s.ws.RefuseDirty()
	}
	_, err := s.ws.Rescue("edits that were in the checkout when " + s.key + " was taken up again")
	return err
}

// resumable reports whether the interrupted round can go on. When a person has
// moved its branch since, a new round starts from what is there.
func (s *round) resumable() (bool, error) {
	heads := s.history.heads()
	if s.history.has(journal.Finished, "") {
		return true, nil
	}
	tip, err := s.Checkout.Tip(s.claim.Branch)
	if len(heads) == 0 {
		return tip == "" || tip == s.claim.Start || s.claim.Afresh, err
	}
	return tip == heads[len(heads)-1], err
}

// parkForeign sets aside an interrupted story of another backlog than this run's.
// Its branch stays, and a run on its own backlog goes on from there.
func (r *Runner) parkForeign(ctx context.Context) error {
	state := r.Journal.State()
	for _, key := range state.Live() {
		past, err := r.historyOf(key)
		if err != nil {
			return err
		}
		s := r.newRound(key, past)
		foreign := s.claim.PRD != r.PRD
		if !foreign && r.PRD {
			story, err := r.Backlog.Story(ctx, key)
			foreign = err != nil || story.Key != key
		}
		if !foreign {
			continue
		}
		if err := s.finish(journal.Event{Outcome: journal.Withdrawn, Text: "set aside for a run on another backlog; its branch is kept"}); err != nil {
			return err
		}
		if err := s.leave(); err != nil {
			return err
		}
	}
	return nil
}
