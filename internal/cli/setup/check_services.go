package setup

import (
	"context"
	"io/fs"
	"strings"

	"ralph/internal/backlog/hub"
	"ralph/internal/config"
	"ralph/internal/forge/github"
	"ralph/internal/site/ddev"
	"ralph/internal/site/mittwald"
)

// Hubs checks the story hubs on the base. A story can do without one.
func Hubs(records *hub.Records, base fs.FS, memory config.Memory) Check {
	return Check{"hubs", func(context.Context) []Finding {
		keys, err := records.Keys(base)
		switch {
		case err != nil:
			return Failed(err)
		case len(keys) == 0 && memory.QAPlan == config.QAPlanOptional:
			return Findingf(OK, "%s has no story hub on the base branch; a story can have a QA plan in its description instead", memory.Hubs)
		case len(keys) == 0:
			return Findingf(OK, `%s has no story hub on the base branch, so each story needs a "QA Plan" in its description, unless qa-plan = "optional"`, memory.Hubs)
		}
		return Findingf(OK, "%s has hubs for %s; `ralph hub check` reads their QA plans", memory.Hubs, some(keys))
	}}
}

// GitHub checks the login and its rights.
func GitHub(open func() (*github.Forge, error)) Check {
	return Check{"github", func(ctx context.Context) []Finding {
		forge, err := open()
		if err != nil {
			return Failed(err)
		}
		rights, err := forge.Rights(ctx)
		if err != nil {
			return Failed(err)
		}
		findings := Findingf(OK, "%s has %s rights on %s", rights.Account, strings.ToLower(rights.Permission), rights.Repo)
		if rights.Permission == "" {
			findings = Findingf(Warning, "GitHub does not report an app's permissions on %s; make sure that the app has write access to contents and pull requests", rights.Repo)
		}
		if len(rights.UnknownLabels) > 0 {
			findings = append(findings, Findingf(Warning, "%s has no label %s; create it with `gh label create`, or change pr.labels", rights.Repo, some(rights.UnknownLabels))...)
		}
		return findings
	}}
}

// Site checks that DDEV answers, and looks for secrets that the agent could read through it.
func Site(site *ddev.Site) Check {
	return Check{"ddev", func(ctx context.Context) []Finding {
		if !site.Exists() {
			return Findingf(Skipped, "this is not a DDEV project")
		}
		if err := site.Healthy(ctx); err != nil {
			return Failed(err)
		}
		about, err := site.Describe(ctx)
		if err != nil {
			return Failed(err)
		}
		findings := Findingf(OK, "%s is running at %s", about.Name, about.URL)
		if saved, err := site.Unrestored(); err != nil {
			findings = append(findings, Failed(err)...)
		} else if saved != "" {
			findings = append(findings, Findingf(Warning, "your own database is still in the snapshot %s; `ralph site restore` or the end of the next run brings it back", saved)...)
		}
		exposed, err := site.ExposedSecrets(ctx)
		if err != nil {
			return append(findings, Failed(err)...)
		}
		if len(exposed) > 0 {
			return append(findings, Findingf(Warning, "the agent can read these through `ddev exec`; remove them, or use test values:\n%s", strings.Join(exposed, "\n"))...)
		}
		return append(findings, Findingf(OK, "no secret was found in the site's environment or its .env files")...)
	}}
}

// Production logs in at mittwald, and dumps nothing.
func Production(production *mittwald.Production) Check {
	return Check{"mittwald", func(ctx context.Context) []Finding {
		if err := production.Check(ctx); err != nil {
			return Failed(err)
		}
		return Findingf(OK, "mw reaches %s", production.Origin())
	}}
}
