package loop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// closeKilledCall ends the call that was running when its run was killed. With no reply it counts at its cap.
func closeKilledCall(log *journal.Journal, ws *workspace.Workspace, redact func(string) string) error {
	open := log.State().Call
	if open == nil {
		return nil
	}
	call := open.Body.(*journal.CallStarted)
	ws.Story = open.Story
	if err := ws.UndoKilledAgent(git.Head{Branch: call.Branch, Commit: call.Commit}); err != nil {
		return err
	}
	end := &journal.CallEnded{Call: call.Call, Reply: work.Reply{CostUnknown: true}, Fault: work.Broken, Error: "the run was killed during this call"}
	var reply work.Reply
	path := filepath.Join(log.Home.Artifacts(open.Run), call.Dir, replyFile)
	data, _ := os.ReadFile(path)
	if saved, err := os.Stat(path); err == nil && json.Unmarshal(data, &reply) == nil {
		end.Reply = reply
		if !call.Phase.Writes() {
			end.Fault, end.Error = "", ""
		} else if ws.Head().Commit == call.Commit { // the edits are the agent's only if nobody has moved HEAD since
			end.Fault, end.Error = "", ""
			if end.Tree, err = ws.TreeAsOf(call.Tree, saved.ModTime()); err != nil {
				return err
			}
		}
	}
	if call.Phase == work.PhaseCheck && ws.Head().Commit == call.Commit {
		if tree, _ := ws.Checkout.Resolve(call.Tree + "^{tree}"); tree != "" { // git may have pruned it since
			if err := dropScratch(ws, tree, nil, filepath.Dir(path), redact); err != nil {
				return err
			}
		}
	}
	end.CostUSD, end.Tokens = counted(end.Reply, call)
	_, err := log.Append(journal.Event{Header: open.Header, Body: end})
	return err
}

// Recover puts an interrupted story's branch back as the runner last left it,
// and saves whatever else the checkout holds. Backlog, Story and Revise call it too.
func (r *Run) Recover() error {
	live, ws := r.journal.Live(), r.ws
	if r.recovered || len(live) != 1 {
		return nil
	}
	r.recovered = true
	past, err := r.history(live[0])
	if err != nil {
		return err
	}
	if err := ws.Adopt(true); err != nil {
		return err
	}
	if err := ws.RefuseHalfDone(); err != nil {
		return err
	}
	claim, heads, events := past.Claim(), past.Heads(), past.Round()
	if err := ws.ReturnFromProof(claim.Branch); err != nil {
		return err
	}
	tip, err := ws.Checkout.Tip(claim.Branch)
	if err != nil {
		return err
	}
	// A commit is recorded before the branch moves to it, and so is each end of a merge with conflicts.
	if n, last := len(heads), events[len(events)-1]; n > 1 && tip == heads[n-2] && (journal.Is[*journal.Committed](last) || journal.Is[*journal.Branched](last)) {
		tip = heads[n-1]
	}
	known := slices.Concat(heads, []string{tip, claim.Start, claim.Base, "refs/heads/" + r.project.Settings.Loop.Base})
	if err := ws.RescueLeftovers(claim.Branch, known); err != nil {
		return err
	}
	if tip == "" || len(heads) == 0 || journal.InRound[*journal.Finished](past) != nil {
		return ws.Switch(ws.Head().Branch, ws.Head().Commit)
	}
	if other, err := ws.Checkout.CheckedOutElsewhere(claim.Branch); err != nil {
		return err
	} else if other != "" {
		return work.Faultf(work.Broken, "%s is unfinished, and its branch %s is checked out in %s; switch to another branch there, and run again", live[0], claim.Branch, other)
	}
	return ws.Switch(claim.Branch, tip)
}
