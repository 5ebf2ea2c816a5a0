package cli

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"

	issues "ralph/internal/backlog/github"
	"ralph/internal/backlog/jira"
	"ralph/internal/backlog/prd"
	"ralph/internal/cli/setup"
	"ralph/internal/config"
	"ralph/internal/forge/github"
	"ralph/internal/loop"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/site/mittwald"
	"ralph/internal/work"
)

// gateFlag is doctor's --gate. Alone it asks for the gate to be run. With a command it sets the gate, as it does for a run.
type gateFlag struct {
	set        *flag.FlagSet
	alone, run bool
}

// IsBoolFlag is asked once the flag itself has left the arguments, so it can see whether a command follows.
func (g *gateFlag) IsBoolFlag() bool {
	g.alone = g.set.NArg() == 0 || strings.HasPrefix(g.set.Arg(0), "-")
	return g.alone
}

func (g *gateFlag) String() string { return "" }

func (g *gateFlag) Set(value string) error {
	if g.alone && (value == "true" || value == "false") {
		g.run = value == "true"
		return nil
	}
	return g.set.Set("set", "gate="+value)
}

func doctorCommand() command {
	var gate gateFlag
	return command{
		name:    "doctor",
		summary: "Check that a run has all it needs; this costs nothing",
		help: `Checks git, the settings, Dagger, the agents and the accounts that they would bill, Jira, GitHub, DDEV
and mittwald, and says how to fix each problem. It calls no model and changes nothing.
With --gate it also runs the prepare commands and the gate. Afterwards it restores your database, and
any file that they changed, unless git ignores that file.
Give it the flags that you will give the run. It exits 1 when a check fails.`,
		examples: []string{"ralph doctor", "ralph doctor --gate", "ralph doctor --prd prd.json --no-pr", "dagger call doctor"},
		settings: []string{"runtime", "workspace", "backlog", "agent", "prd", "no-pr"},
		flags: func(set *flag.FlagSet) {
			gate.set = set
			set.Var(&gate, "gate", "also run the prepare commands and the gate; --gate COMMAND only sets the gate, as it does for a run")
		},
		run: func(ctx context.Context, a *app, _ []string) error { return runDoctor(ctx, a, gate.run) },
	}
}

func runDoctor(ctx context.Context, a *app, runGate bool) error {
	p, uncommitted, err := a.projectOrUncommitted()
	if err != nil {
		return err
	}
	checker := setup.Checker{Out: a.Stdout, RanGate: runGate}
	own := p
	if p, err = a.projectForPreview(own); err != nil {
		checker.Run(ctx, setup.Known("checkout", setup.Failed(err)))
		runGate = false
	}
	checker.Run(ctx, setup.Settings(p.Source, p.Settings.Loop.Base, uncommitted),
		setup.Git(p.Repo), setup.Checkout(p.Repo, p.Home, a.loosePRD(p)...), setup.Base(p.Repo, p.Settings.Loop), setup.Delivery(p.Repo, p.Settings))
	if a.runtime(p) == config.RuntimeDagger {
		checker.Run(ctx, setup.Dagger(own.Repo, a.Environ))
	}
	if runGate && p.Repo.Private != nil {
		there, err := a.enterForTrial(ctx, own)
		if runGate = err == nil; runGate {
			p = there
		} else {
			checker.Run(ctx, setup.Known("gate", setup.Failed(err)))
		}
	}
	site, err := a.site(p, a.printed())
	if err != nil {
		return err
	}
	defer site.Close()

	var sandbox job.Sandbox
	err = a.inRuntime(ctx, func(ctx context.Context, _ *project) error {
		working := a.sandbox(p, site, nil, a.printed())
		if checker.Run(ctx, setup.Runtime(working, a.Sandbox != nil)) {
			sandbox = working
			hasGate := checker.Run(ctx, setup.Gate(sandbox, p.Settings, a.Sandbox != nil))
			checker.Run(ctx, a.jobChecks(p, sandbox)...)
			checker.Run(ctx, a.backlogChecks(p, sandbox)...)
			if runGate && hasGate {
				a.tryGate(ctx, &checker, p, site, sandbox)
			}
		}
		return nil
	})
	if err != nil {
		checker.Run(ctx, setup.Known("runtime", setup.Failed(err)))
	}
	if sandbox == nil {
		checker.Run(ctx, setup.Known("runtime", setup.Findingf(setup.Skipped, "the gate, the agent, GitHub and mittwald cannot be checked until the runtime works")))
		if !p.trackerRunsJobs() {
			checker.Run(ctx, a.backlogChecks(p, nil)...)
		}
	}
	checker.Run(ctx, setup.Site(site), setup.PersonalData(site))
	if err := ctx.Err(); err != nil {
		return err
	}
	if !checker.Conclude() {
		return exitCode(work.ExitError)
	}
	return nil
}

func (a *app) tryGate(ctx context.Context, checker *setup.Checker, p *project, site *ddev.Site, sandbox job.Sandbox) {
	green := checker.Run(ctx, setup.GateTrial{
		Repo: p.Repo, Home: p.Home, JobsDir: p.jobsDir(), Site: site, Sandbox: sandbox,
		Settings: p.Settings, Redactor: p.Redactor, Say: a.printed().note,
	}.Check())
	if advice := loop.CopyAdvice(p.Repo); !green && advice != "" {
		checker.Run(ctx, setup.Known("gate", setup.Findingf(setup.Warning, "%s", advice)))
	}
}

// projectOrUncommitted falls back on a ralph.toml that is not committed yet, so that doctor is of use straight after init.
func (a *app) projectOrUncommitted() (p *project, uncommitted bool, err error) {
	if p, err = a.project(); err != nil || p.Source != "" {
		return p, false, err
	}
	file := filepath.Join(p.Root, config.FileName)
	if info, _ := os.Stat(file); info == nil {
		return p, false, nil
	}
	a.loaded, a.configFile = nil, file
	p, err = a.project()
	return p, true, err
}

// loosePRD names the PRD's files that a run does not need committed. A PRD that cannot be read is another check's finding.
func (a *app) loosePRD(p *project) (paths []string) {
	if !p.prdMode() || (p.Settings.PRD.Task != "" && p.Settings.PRD.Path == "") {
		return nil
	}
	backlog, err := a.openPRD(p)
	if err != nil {
		return nil
	}
	for _, file := range backlog.Files() {
		if file.Loose {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func (a *app) jobChecks(p *project, sandbox job.Sandbox) []setup.Check {
	isolated := a.Sandbox != nil
	agent := setup.Agent{Sandbox: sandbox, Isolated: isolated, Settings: p.Settings, Repo: p.Repo.Main(), Base: p.Base, Environ: a.Environ}
	checks := []setup.Check{agent.Check()}
	if !p.Settings.Loop.NoPR {
		checks = append(checks, setup.GitHub(func() (*github.Forge, error) { return p.forge(p.github(sandbox, a.printed())) }))
	}
	if p.Settings.DB.Source == config.SourceMittwald {
		checks = append(checks, setup.Production(mittwald.New(p.Settings.Mittwald, sandbox)))
	}
	return checks
}

func (a *app) backlogChecks(p *project, sandbox job.Sandbox) []setup.Check {
	if p.prdMode() {
		return []setup.Check{setup.PRD(p.Repo.Main().Dir, p.Settings.PRD, func() (*prd.Backlog, error) { return a.openPRD(p) })}
	}
	tracker := setup.Jira(func() (*jira.Backlog, error) { return p.jira(sandbox, a.printed()) })
	if p.onGitHub() {
		tracker = setup.Issues(p.Settings.Loop.Base, func() (*issues.Backlog, error) { return p.issues(p.github(sandbox, a.printed())) })
	}
	return []setup.Check{tracker, setup.Hubs(p.hubs(), p.Base, p.memory())}
}
