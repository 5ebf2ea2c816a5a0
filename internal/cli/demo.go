package cli

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"

	"ralph/internal/cli/demo"
	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
)

type demoOptions struct{ live, keep bool }

func demoCommand() command {
	var o demoOptions
	return command{
		name:    "demo",
		summary: "Watch ralph work on a sample project; needs no accounts",
		help:    "It works in a temporary folder, against scripted stand-ins for Jira, GitHub and the model, and needs only git.",
		examples: []string{
			"ralph demo",
			"ralph demo --keep  # and look at the repository and the report",
			"ralph demo --live --model haiku",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&o.live, "live", false, "use your own agent in place of the scripted model; this spends up to $5")
			set.BoolVar(&o.keep, "keep", false, "keep the folder, with the run's HTML report")
		},
		run: func(ctx context.Context, a *app, _ []string) error { return runDemo(ctx, a, o) },
	}
}

const (
	scriptedIntro = `This is ralph's real loop on a sample project: real git, real tests, real proofs.
Jira, GitHub and the model are scripted stand-ins. Nothing leaves this machine, and the costs shown are made up.
The script has one story that needs a second attempt, one with no QA plan, and one on which the agent tries to cheat.

A slice is the work of one commit. After each attempt at one, ralph runs its own checks, the proofs:
  change           a file has changed
  protected-paths  no file has changed that the agent must leave alone
  gate             the project's test and lint commands pass
  kept-tests       the old tests still pass as they were written
  red              a new test fails without the change
  mutants          the tests notice small faults that ralph puts into the new code
A proof is "excused" when it could not be made or is not needed.
`
	liveIntro = `This is ralph's real loop on a sample project, with your own agent. Its calls are billed to you, within the
project's budget-usd. Jira and GitHub are scripted stand-ins.
`
)

func runDemo(ctx context.Context, a *app, o demoOptions) error {
	flags, err := a.flags.Layer()
	if err != nil {
		return err
	}
	intro, agents := scriptedIntro, config.Merge(flags).Agent
	if o.live {
		if _, err := host.LookPath(a.Environ, "claude"); err != nil && agents.Name == config.AgentClaude {
			return usagef("--live needs Claude Code or another --agent, and claude is not on the PATH; `ralph demo` runs without it")
		}
		intro = liveIntro
	}
	for _, phase := range work.Phases() {
		own := agents.Phase(phase)
		if !o.live && (cmp.Or(own.Agent, agents.Name) != config.AgentClaude || own.Command+agents.Command != "") {
			return usagef("the demo has a scripted stand-in only for Claude Code; another agent would really run and spend money, so add --live to allow that")
		}
	}
	dir, err := os.MkdirTemp("", "ralph-demo-")
	if err != nil {
		return err
	}
	if !o.keep {
		defer os.RemoveAll(dir)
	}
	sample, err := demo.Open(dir, a.Environ, o.live)
	if err != nil {
		return err
	}
	defer sample.Close()
	inSample := func(args ...string) int {
		return Run(ctx, Invocation{Args: args, Environ: sample.Environ, Dir: sample.Project, Stdout: a.Stdout, Stderr: a.Stderr})
	}

	a.println(intro)
	// The script blocks one story on purpose.
	if code := inSample(append([]string{"run"}, a.flags.Args()...)...); code != work.ExitOK && code != work.ExitAttention {
		return exitCode(code)
	}
	a.println(sample.Outcome())
	if !o.keep {
		a.println("The demo's folder is removed now. `ralph demo --keep` keeps it, with an HTML report; `ralph init` sets up your own project.")
		return nil
	}
	a.println("The project is in " + sample.Project + ".")
	return exitCode(inSample("report", "--out", filepath.Join(dir, "report.html")))
}
