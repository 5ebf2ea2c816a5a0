package cli

import (
	"cmp"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/backlog/prd"
	"ralph/internal/journal"
)

// explainNoPullRequest is for a PRD that was built with --no-pr and lies outside git. It is marked as done
// in the only copy that there is, so a run finds no story in it, while a committed PRD is still open on the base.
func (a *app) explainNoPullRequest(p *project, backlog *prd.Backlog) error {
	settings := p.Settings.Loop
	if settings.NoPR || !backlog.Loose() {
		return nil
	}
	d, err := backlog.Document()
	if err != nil || d.Unfinished() > 0 {
		return err
	}
	state, err := p.Home.State()
	story := state.Stories[backlog.Key]
	if story == nil || story.Outcome != journal.Delivered || story.PullURL != "" {
		return err
	}
	tip, err := p.Repo.Tip(story.Branch)
	if tip == "" {
		return err
	}
	if merged, err := p.Repo.Contains(cmp.Or(p.baseCommit, tip), tip); merged || err != nil {
		return err
	}
	a.println(fmt.Sprintf("%s was built with --no-pr. All its tasks are done, and ralph opens a pull request only for a PRD with open tasks.\nTo open one yourself: %s && %s",
		backlog.Path(), shellescape.QuoteCommand([]string{"git", "push", settings.Remote, story.Branch}),
		shellescape.QuoteCommand([]string{"gh", "pr", "create", "--fill", "--base", settings.Base, "--head", story.Branch})))
	return nil
}
