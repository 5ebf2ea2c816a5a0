package cli

import (
	"context"
	"flag"

	"ralph/internal/journal"
	"ralph/internal/sandbox/job"
)

func shellCommand() command {
	var line string
	return command{
		name: "shell", summary: "Run a shell as a phase's job, for `dagger call shell`", hidden: true,
		examples: []string{`ralph bridge shell --command "ddev describe"`},
		flags:    func(set *flag.FlagSet) { set.StringVar(&line, "command", "", "run this instead of reading a terminal") },
		run: func(ctx context.Context, a *app, _ []string) error {
			argv := []string{"bash"}
			if line != "" {
				argv = []string{"sh", "-c", line}
			}
			return a.inRuntime(ctx, func(ctx context.Context, p *project) error { return a.shell(ctx, p, argv) })
		},
	}
}

// shell holds the lock and arms the guard as a run does, since its job can do all that the agent's can.
func (a *app) shell(ctx context.Context, p *project, argv []string) error {
	lock, err := journal.Open(p.Home, "dagger call shell", p.Redactor.String)
	if err != nil {
		return err
	}
	defer lock.Close()
	checkout, err := p.Repo.Checkout(p.Home.Path("git"))
	if err != nil {
		return err
	}
	ignored, err := p.Repo.Ignored()
	if err != nil {
		return err
	}
	checkout.Keep(ignored)
	site, err := a.site(p, a.printed())
	if err != nil {
		return err
	}
	defer site.Close()
	if err := site.Arm(); err != nil {
		return err
	}
	agents, err := p.agent(nil, true, false)
	if err != nil {
		return err
	}
	j, err := agents.LogIn(ctx, job.Job{Kind: job.Agent, Label: "shell", Argv: argv})
	if err != nil {
		return err
	}
	result, err := a.sandbox(p, site, checkout.Kept, a.printed()).Run(ctx, j, job.Streams{Stdout: a.Stdout, Stderr: a.Stderr})
	if err == nil && result.ExitCode != 0 {
		return exitCode(result.ExitCode)
	}
	return err
}
