package setup

import (
	"context"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/prd"
)

// PRD checks the file that a run would work from. path is absolute, or empty to look in the usual places.
func PRD(repo *git.Repo, settings config.Settings, path string) Check {
	return Check{"prd", func(ctx context.Context) []Finding {
		if settings.PRD.Task != "" {
			return Findingf(OK, "the run drafts one from --task")
		}
		path, err := findPRD(repo, settings.PRD, path)
		if err != nil {
			return Failed(err)
		}
		if path == "" {
			return Findingf(Warning, "there is no Jira and no prd.json, so a run needs --task or --prd; for Jira, set url and project under [jira]")
		}
		backlog, err := prd.Load(path, prd.Options{Repo: repo, Base: settings.Loop.Base, Remote: settings.Loop.Remote})
		if err == nil {
			err = backlog.Check(ctx)
		}
		if err != nil {
			return Failed(err)
		}
		document, _, err := backlog.Latest()
		if err != nil {
			return Failed(err)
		}
		return Findingf(OK, "%s has %d of %d stories done, for the branch %s", backlog.Path(), document.Count(prd.Done), len(document.Stories), backlog.Branch)
	}}
}

func findPRD(repo *git.Repo, settings config.PRD, path string) (string, error) {
	if path != "" {
		return path, nil
	}
	return prd.Find(repo.Dir, settings.Session)
}
