package setup

import (
	"context"

	issues "ralph/internal/backlog/github"
)

// Issues checks the login, the label and the queue, and says who will close an issue.
func Issues(base string, open func() (*issues.Backlog, error)) Check {
	return Check{"issues", func(ctx context.Context) []Finding {
		backlog, err := open()
		if err != nil {
			return Failed(err)
		}
		seen, err := backlog.Inspect(ctx)
		if err != nil {
			return Failed(err)
		}
		findings := Findingf(OK, "%s has the label %s on %s; `ralph run --dry-run` says which would be taken", seen.Repo, seen.Label, some(seen.Queue))
		if !seen.HasLabel {
			findings = Findingf(Warning, "%s has no label %s, so a run finds nothing; create it with `gh label create`, or change github.label", seen.Repo, seen.Label)
		} else if len(seen.Queue) == 0 {
			findings = Findingf(OK, "%s has the label %s, but no issue with that label is waiting to be built", seen.Repo, seen.Label)
		}
		if seen.DefaultBranch != base {
			findings = append(findings, Findingf(Warning, "GitHub closes an issue only when its pull request is merged into %s; after a merge into %s, the issue stays open until ralph's next run closes it", seen.DefaultBranch, base)...)
		}
		return findings
	}}
}
