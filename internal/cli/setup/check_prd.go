package setup

import (
	"context"
	"os"

	"ralph/internal/backlog/prd"
	"ralph/internal/config"
)

// PRD checks the file that a run would work from. To have none is no failure, since a run can draft one.
func PRD(root string, settings config.PRD, open func() (*prd.Backlog, error)) Check {
	return Check{"prd", func(ctx context.Context) []Finding {
		if settings.Task != "" {
			return Findingf(OK, "the run will draft a PRD from --task")
		}
		usual, err := prd.Find(os.DirFS(root), settings.Session)
		if err != nil {
			return Failed(err)
		}
		backlog, err := open()
		if err != nil && settings.Path == "" && usual == "" {
			return Findingf(Warning, "%v", err)
		}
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
		return Findingf(OK, "%s has %d of %d tasks done, for the branch %s", backlog.Path(), document.Count(prd.Done), len(document.Stories), backlog.Branch)
	}}
}
