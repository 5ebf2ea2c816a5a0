package cli

import (
	"strings"

	"ralph/internal/backlog/prd"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/workspace"
)

// leftWorkspace is what the last run left of its workspace.
func (a *app) leftWorkspace(p *project) *workspace.Workspace {
	ws := (&loop.Project{Checkout: &git.Checkout{Repo: p.Repo}, Home: p.Home}).Workspace()
	ws.Warn = a.warn
	return ws
}

// refuseEditedPRD goes before a run puts an interrupted story's files back as the last one left them.
func (a *app) refuseEditedPRD(p *project, state journal.State) error {
	ws := a.leftWorkspace(p)
	for _, key := range state.Live() {
		if ws.Story = key; strings.HasPrefix(key, prd.KeyPrefix) {
			if err := a.refuseUnknownEdit(p); err != nil {
				return err
			}
			if err := p.prdOptions().RefuseUncommitted(key, state.Stories[key].Branch, ws.PinRef()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *app) refuseUnknownEdit(p *project) error {
	copies, file, err := a.leftWorkspace(p).LooseCopies()
	if err != nil {
		return err
	}
	return p.prdOptions().RefuseUnknownEdit(copies, file)
}

// settleLoosePRD does for a loose PRD what the run after a kill would do, so that this run does not undo a command's edit.
func (a *app) settleLoosePRD(p *project, backlog *prd.Backlog) error {
	if !backlog.Loose() {
		return nil
	}
	if seen, err := a.projectForPreview(p); err == nil { // a workspace that no run accepts is no reason to refuse an edit
		p = seen
	}
	if err := a.refuseUnknownEdit(p); err != nil {
		return err
	}
	_, err := a.leftWorkspace(p).RestoreLoose()
	return err
}
