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

// Runtime runs a job that does nothing. In containers that tries the engine, the module and the image.
func Runtime(sandbox job.Sandbox, isolated bool) Check {
	return Check{"runtime", func(ctx context.Context) []Finding {
		var said strings.Builder
		result, err := sandbox.Run(ctx, job.Job{
			Kind: job.Tool, Label: "try the runtime", Argv: []string{"sh", "-c", "uname -sm"}, Limits: job.Limits{Timeout: time.Minute},
		}, job.Streams{Stdout: &said, Stderr: &said})
		switch {
		case err != nil:
			return Failed(err)
		case result.ExitCode != 0:
			return Findingf(Failure, "jobs need a POSIX shell and its tools on their PATH, and `uname` ended with code %d: %s", result.ExitCode, &said)
		case !isolated:
			return Findingf(Warning, `jobs run on this machine, where the agent is not isolated; for containers, run "ralph init" and leave runtime unset`)
		}
		return Findingf(OK, "the engine runs jobs in containers (%s)", strings.TrimSpace(said.String()))
	}}
}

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
