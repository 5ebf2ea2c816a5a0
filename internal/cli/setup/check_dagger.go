package setup

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/host"
)

// Dagger checks the CLI's version and the checkout's wiring.
func Dagger(repo *git.Repo, environ []string) Check {
	return Check{"dagger", func(ctx context.Context) []Finding {
		findings := daggerVersion(ctx, environ)
		if !install.Installed(repo.Dir) {
			return append(findings, Findingf(Skipped, "`dagger call run` is not set up in this checkout; `ralph init` sets it up, and `ralph run` works without it")...)
		}
		plan, err := install.Plan(repo, environ)
		if err != nil {
			return append(findings, Failed(err)...)
		}
		problems := plan.Check()
		for _, problem := range problems {
			findings = append(findings, Failed(problem)...)
		}
		for _, warning := range plan.Warnings(environ) {
			findings = append(findings, Findingf(Warning, "%s", warning)...)
		}
		if len(problems) == 0 {
			findings = append(findings, Findingf(OK, "`%s run` is set up, and uses the module of this version of ralph", plan.Command())...)
		}
		return findings
	}}
}

func daggerVersion(ctx context.Context, environ []string) []Finding {
	program, err := host.LookPath(environ, "dagger")
	if err != nil {
		return nil // the runtime's check says so, and what to do
	}
	cmd := exec.CommandContext(ctx, program, "version")
	cmd.Env = environ
	output, err := cmd.Output()
	if err != nil {
		return Findingf(Failure, "`dagger version` failed (%v); install Dagger %s again", err, install.DaggerVersion)
	}
	return judgeDaggerVersion(string(output))
}

func judgeDaggerVersion(output string) []Finding {
	var version string
	if _, err := fmt.Sscanf(output, "dagger %s", &version); err != nil || version != install.DaggerVersion {
		first, _, _ := strings.Cut(output, "\n")
		return Findingf(Warning, "found %q, and ralph is tested with %s; install that version if a run fails to start", first, install.DaggerVersion)
	}
	return Findingf(OK, "dagger %s", version)
}
