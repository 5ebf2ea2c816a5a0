package worktree

import (
	"context"
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// Status is where a worktree's run stands.
type Status struct {
	Process string // such as "running (4711)" or "exited 0"
	work.Cost
	LastLine string
}

// Status reads the worktree's lock, journal and log.
func (t Tree) Status(ctx context.Context) (Status, error) {
	holder, running, err := t.Home.Running()
	if err != nil {
		return Status{}, err
	}
	state, err := t.Home.State()
	if err != nil {
		return Status{}, err
	}
	status := Status{Process: process(holder, running, state.Runs), Cost: state.Cost}
	if len(state.Runs) > 0 {
		log := clip.Tail{Limit: 4096}
		err = report.Logs(ctx, &log, t.Home, "", false)
		status.LastLine = lastLine(log.Words())
	}
	if t.Missing() {
		status.Process = "folder gone"
	}
	return status, err
}

func process(holder journal.Holder, running bool, runs []journal.Run) string {
	switch {
	case running:
		return fmt.Sprintf("running (%d)", holder.PID)
	case len(runs) == 0:
		return "not started"
	case runs[len(runs)-1].Ended.IsZero():
		return "killed"
	default:
		return fmt.Sprintf("exited %d", runs[len(runs)-1].Exit)
	}
}

func lastLine(text string) string { return clip.Line(text[strings.LastIndexByte(text, '\n')+1:]) }

// LiveClaims returns the claims that a checkout still has in a backlog.
func LiveClaims(home journal.Home, backlog string) ([]journal.Claim, error) {
	state, err := home.State()
	if err != nil {
		return nil, err
	}
	var claims []journal.Claim
	for _, key := range state.Live() {
		past, err := home.History(state, key)
		if err != nil {
			return nil, err
		}
		if claim := past.Claim(); claim.Backlog == backlog {
			claims = append(claims, claim)
		}
	}
	return claims, nil
}
