package setup

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/job"
)

// Gate checks that there is a gate, and that the jobs have the programs which it starts. It does not run it.
func Gate(sandbox job.Sandbox, settings config.Settings, isolated bool) Check {
	return Check{"gate", func(ctx context.Context) []Finding {
		if len(settings.Proofs.Gate) == 0 {
			return Findingf(Failure, `there is no gate; put the commands that every commit must pass into ralph.toml, as in gate = ["make test"]`)
		}
		const script = `for program; do command -v "$program" >/dev/null || echo "$program"; done`
		names := programs(slices.Concat(settings.Loop.Prepare, settings.Proofs.Gate, settings.Proofs.Test))
		var missing strings.Builder
		// A tool job has the gate's programs, and cannot disturb a run that is at work in the checkout.
		result, err := sandbox.Run(ctx, job.Job{
			Kind: job.Tool, Label: "look for the gate's programs",
			Argv: append([]string{"sh", "-c", script, "sh"}, names...), Limits: job.Limits{Timeout: time.Minute},
		}, job.Streams{Stdout: &missing})
		switch lacking := some(strings.Fields(missing.String())); {
		case err != nil:
			return Failed(err)
		case result.ExitCode != 0:
			return Findingf(Failure, "a job that only starts sh ended with code %d; see that the jobs have a POSIX shell", result.ExitCode)
		case lacking != "" && isolated:
			return Findingf(Failure, "the containers lack %s; add it with image-setup or image-base in ralph.toml", lacking)
		case lacking != "":
			return Findingf(Failure, "%s is not on your PATH; install it, or change the command in ralph.toml", lacking)
		}
		return Findingf(OK, "%s (not run)", strings.Join(settings.Proofs.Gate, "; "))
	}}
}

var firstWord = regexp.MustCompile(`^\s*(?:\w+=[\w./-]*\s+)*(\w[\w.+-]*)(?:\s|$)`)

// programs names what the commands start from the PATH. One given by its path may be made by a
// prepare command, and ddev has a check of its own.
func programs(commands []string) []string {
	var names []string
	for _, command := range commands {
		if match := firstWord.FindStringSubmatch(command); match != nil && match[1] != "ddev" && !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}
