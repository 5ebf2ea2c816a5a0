package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	issues "ralph/internal/backlog/github"
	"ralph/internal/backlog/hub"
	"ralph/internal/work"
)

func hubCommand() command {
	var collect bool
	return command{
		name:    "hub",
		summary: "Check the stories' QA plans, and list the refactorings that the agent has suggested",
		help: `A hub is a story's HTML page in your repository, with its QA plan and ralph's notes.
The refactoring pool collects what the agent found worth improving outside the story that it was building.`,
		examples: []string{"ralph hub check SHOP-12", "ralph hub pool"},
		subcommands: []command{{
			name: "check", args: "[KEY|FILE...]", settings: []string{"hubs"},
			summary: "Show the QA plan that ralph reads in each hub, or why it would skip the story",
			help: `It reads the hubs in your working tree, so you can check one before it is merged. A run reads those on the base branch.
With no argument it checks every hub. It exits 1 when a run could not use one of them.`,
			examples:  []string{"ralph hub check", "ralph hub check SHOP-12", "ralph hub check docs/stories/SHOP-12-cart.html"},
			inProject: runHubCheck,
		}, {
			name: "pool", settings: []string{"refactoring-pool"},
			summary:  "Print the refactorings that the agent has suggested, or copy them into the pool's page",
			examples: []string{"ralph hub pool", "ralph hub pool --collect  # on the base branch; then commit the page"},
			flags: func(set *flag.FlagSet) {
				set.BoolVar(&collect, "collect", false, "add the suggestions that are not on the pool's page yet")
			},
			inProject: func(_ context.Context, a *app, p *project, _ []string) error { return runHubPool(a, p, collect) },
		}},
	}
}

func runHubCheck(_ context.Context, a *app, p *project, args []string) (err error) {
	records, files := p.hubs(), os.DirFS(p.Root)
	if len(args) == 0 {
		if args, err = records.Keys(files); err != nil {
			return err
		} else if len(args) == 0 {
			a.println("There is no hub in " + p.Settings.Memory.Hubs + ". `ralph run --dry-run` says which descriptions lack a QA plan.")
		}
	}
	var outcome error
	for _, arg := range args {
		var h hub.Hub
		if name := a.path(arg); filepath.Ext(arg) != "" {
			h, err = hub.Read(os.DirFS(filepath.Dir(name)), filepath.Base(name))
		} else if ref, ok := issues.ParseReference(arg); ok && p.onGitHub() {
			h, err = records.Find(files, ref.Key())
		} else {
			h, err = records.Find(files, arg)
		}
		if err != nil {
			return err
		}
		if h.Unfit != "" {
			a.println("unfit  " + h.Unfit)
			outcome = exitCode(work.ExitError)
			continue
		}
		a.println("ok     " + h.Path)
		for i, row := range h.QAPlan {
			a.println(fmt.Sprintf("  %3d. %s | %s | %s", i+1, row.URL, row.Action, row.Expected))
		}
		for _, why := range h.Ignored {
			a.println("       left out: " + why)
		}
	}
	return outcome
}

func runHubPool(a *app, p *project, collect bool) error {
	records := hub.New(p.Root, p.Settings.Memory)
	if collect {
		added, err := records.Collect()
		if err == nil {
			a.println(fmt.Sprintf("Entries added to %s: %d.", p.Settings.Memory.Pool, added))
		}
		return err
	}
	finds, err := records.Finds(os.DirFS(p.Root))
	if err == nil && len(finds) == 0 {
		a.println("No story has added anything to the refactoring pool.")
	}
	for _, text := range finds {
		a.println(text + "\n")
	}
	return err
}
