package setup

import (
	"context"
	"strings"

	"ralph/internal/backlog/jira"
)

// Jira checks the login, the statuses, the fields and a sample of the transitions.
func Jira(open func() (*jira.Backlog, error)) Check {
	return Check{"jira", func(ctx context.Context) []Finding {
		backlog, err := open()
		if err != nil {
			return Failed(err)
		}
		seen, err := backlog.Inspect(ctx)
		if err != nil {
			return Failed(err)
		}
		findings := Findingf(OK, "logged in as %s; the statuses exist", seen.Account)
		if seen.Blocking != "" && seen.MissingStatus != "" {
			findings = append(Findingf(OK, "logged in as %s", seen.Account), Findingf(Warning,
				`the project has no status %s, so an issue that needs a person is %s; set jira.status-blocked to "", or to one of: %s`,
				seen.MissingStatus, seen.Blocking, seen.Statuses)...)
		} else if seen.Blocking != "" {
			findings = append(findings, Findingf(OK, "jira.status-blocked is empty, so an issue that needs a person is %s", seen.Blocking)...)
		}
		for _, route := range seen.Routes {
			findings = append(findings, Findingf(OK, "%s can go from %s to: %s", route.Issue, route.From, strings.Join(route.Reachable, ", "))...)
		}
		if len(seen.Routes) == 0 {
			findings = append(findings, Findingf(Skipped, "there is no issue to check the workflow's transitions with; a run will tell you if a transition is missing")...)
		}
		for _, doubt := range seen.Doubts {
			findings = append(findings, Findingf(Warning, "%s", doubt)...)
		}
		for _, problem := range seen.Problems {
			findings = append(findings, Findingf(Failure, "%s; change the issue or the workflow, or name another status under [jira]", problem)...)
		}
		return findings
	}}
}
