package setup

import (
	"cmp"
	"context"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/work"
)

// Delivery checks that a commit can be signed and a story's branch pushed, and says when git hooks will be passed over.
// What Git and Base report, it leaves to them.
func Delivery(repo *git.Repo, settings config.Settings) Check {
	return Check{"delivery", func(ctx context.Context) []Finding {
		var findings []Finding
		if signs, err := repo.CheckSigning(ctx); signs && err != nil {
			findings = Failed(err)
		} else if signs {
			findings = Findingf(OK, "commits are signed")
		}
		if hooks := repo.Hooks(); len(hooks) > 0 {
			findings = append(findings, Findingf(Warning, "ralph does not run your git hooks (%s); add what they check to the gate", some(hooks))...)
		}
		loop := settings.Loop
		if loop.NoPR {
			return findings
		}
		if tips, _ := repo.Fetch(ctx, loop.Remote, loop.Base); tips[loop.Base] == "" {
			return append(findings, Findingf(Skipped, "pushing cannot be tested until the base branch can be fetched")...)
		}
		branch := loop.BranchPrefix + cmp.Or(settings.Jira.Project, "RALPH") + "-1"
		if settings.Backlog == work.GitHubBacklog {
			branch = loop.BranchPrefix + work.GitHubKeyPrefix + "1"
		}
		switch warning, err := repo.CheckPush(ctx, loop.Remote, loop.Base, branch); {
		case err != nil:
			return append(findings, Failed(err)...)
		case warning != "":
			return append(findings, Findingf(Warning, "%s", warning)...)
		}
		return append(findings, Findingf(OK, "%s did not refuse a trial push of %s", loop.Remote, branch)...)
	}}
}
