package setup

import (
	"context"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
)

// Gate checks that there is a gate, and that the jobs have the programs which it starts. It does not run it.
func Gate(sandbox job.Sandbox, settings config.Settings, isolated bool) Check {
	return Check{"gate", func(ctx context.Context) []Finding {
		if len(settings.Proofs.Gate) == 0 {
			return Findingf(Failure, `there is no gate; put the commands that every commit must pass into ralph.toml, as in gate = ["make test"]`)
		}
		var names []string
		for _, command := range slices.Concat(settings.Loop.Prepare, settings.Proofs.Gate, settings.Proofs.Test) {
			name, err := firstProgram(command)
			if err != nil {
				return Findingf(Failure, "the shell cannot read `%s` (%v); fix that command in ralph.toml", command, err)
			}
			// One given by its path may be made by a prepare command, and ddev has a check of its own.
			if name != "" && name != "ddev" && !strings.Contains(name, "/") && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		const script = `for program; do command -v "$program" >/dev/null || echo "$program"; done`
		var missing strings.Builder
		// A tool job has the gate's programs, and cannot disturb a run that is at work in the checkout.
		_, err := sandbox.Run(ctx, job.Job{
			Kind: job.Tool, Label: "look for the gate's programs",
			Argv: append([]string{"sh", "-c", script, "sh"}, names...), Limits: job.Limits{Timeout: time.Minute},
		}, job.Streams{Stdout: &missing})
		switch lacking := some(strings.Fields(missing.String())); {
		case err != nil:
			return Failed(err)
		case lacking != "" && isolated:
			return Findingf(Failure, "the containers lack %s; add it with image-setup or image-base in ralph.toml", lacking)
		case lacking != "":
			return Findingf(Failure, "%s is not on your PATH; install it, or change the command in ralph.toml", lacking)
		}
		return Findingf(OK, "the programs of these commands are installed: %s", strings.Join(settings.Proofs.Gate, "\n"))
	}}
}

// firstProgram names what a command line starts first, after any cd. What comes later may
// depend on what ran before it. It returns "" where only the shell can tell.
func firstProgram(line string) (string, error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return "", err
	}
	name, decided := "", false
	syntax.Walk(script, func(node syntax.Node) bool {
		if decided {
			return false
		}
		switch node := node.(type) {
		case *syntax.FuncDecl, *syntax.DeclClause, *syntax.CmdSubst:
			decided = true
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() == "cd" {
				return false
			}
			decided = true
			if len(node.Args) > 0 && !slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" }) {
				name = node.Args[0].Lit()
			}
		}
		return !decided
	})
	return name, nil
}
