package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"text/tabwriter"

	"ralph/internal/cli/worktree"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/report"
	"ralph/internal/work"
)

func worktreeCommand() command {
	return command{
		name:        "worktree",
		summary:     "Build a story in a separate git worktree, with a DDEV site of its own",
		examples:    []string{"ralph worktree spawn SHOP-12", "ralph worktree list", "ralph worktree cleanup SHOP-12"},
		subcommands: []command{spawnCommand(), worktreeListCommand(), cleanupCommand()},
	}
}

func spawnCommand() command {
	var prompt string
	return command{
		name:    "spawn",
		args:    "KEY",
		summary: "Create ../<repo>-worktrees/KEY, set up its site, and start a run there in the background",
		help:    "Settings that you give as flags apply to that run. If the worktree exists already, its run continues where it stopped.",
		examples: []string{
			"ralph worktree spawn SHOP-12",
			`ralph worktree spawn footer --prompt "Show the year in the footer" --no-pr`,
		},
		flags: func(set *flag.FlagSet) {
			set.StringVar(&prompt, "prompt", "", "build what this `TEXT` asks for instead of a story from the backlog; KEY then only names the worktree")
		},
		inProject: func(ctx context.Context, a *app, p *project, args []string) error {
			return runSpawn(ctx, a, p, args[0], prompt)
		},
	}
}

func runSpawn(ctx context.Context, a *app, p *project, key, prompt string) error {
	set, err := worktree.Open(p.Repo, a.Environ)
	if err != nil {
		return err
	}
	args, branch := []string{"story", key}, p.Settings.Loop.BranchPrefix+key
	if prompt != "" {
		args, branch = []string{"run", "--task=" + prompt}, ""
	}
	tree, err := set.Add(key, branch, p.Settings.Loop)
	if err != nil {
		return err
	}
	if holder, running, err := tree.Home.Running(); err != nil || running {
		return cmp.Or(err, work.Faultf(work.Broken, "a run for %s is already in progress (process %d); see `ralph worktree list`", key, holder.PID))
	}
	a.println("The worktree is " + tree.Dir + ". Run `ralph logs`, `status` and `stop` for it in that folder.")
	repo, err := git.Open(tree.Dir, a.Environ)
	if err != nil {
		return err
	}
	if _, err := worktree.CopyIgnored(p.Repo, repo, p.Settings.CopyIgnored, a.warn); err != nil {
		return err
	}
	if err := a.bootstrapTree(ctx, p, tree); err != nil {
		return fmt.Errorf("%w. The worktree stays: spawn it again, or run `ralph worktree cleanup %s`", err, key)
	}
	// Dagger's wiring is not committed, so left to itself the worktree would fall back to the host runtime.
	args = append(append(args, a.flags.Args()...), "--detach", "--runtime="+a.runtime(p), "--workspace="+config.WorkspaceCheckout)
	if a.configFile != "" {
		args = append(args, "--config="+a.path(a.configFile))
	}
	return a.runIn(ctx, tree, args...)
}

// bootstrapTree sets the site up, unless there is none or a run has begun to use it.
func (a *app) bootstrapTree(ctx context.Context, p *project, tree worktree.Tree) error {
	state, err := tree.Home.State()
	if err != nil || !hasSite(p.Base) || len(state.Runs) > 0 {
		return err
	}
	there, err := a.in(p, tree.Dir)
	if err != nil {
		return err
	}
	return a.bootstrap(ctx, there, false)
}

// runIn runs another command in the worktree. That command reports its own failure.
func (a *app) runIn(ctx context.Context, tree worktree.Tree, args ...string) error {
	call := Invocation{Args: args, Environ: a.Environ, Dir: tree.Dir, Stdout: a.Stdout, Stderr: a.Stderr}
	if code := Run(ctx, call); code != work.ExitOK {
		return exitCode(code)
	}
	return nil
}

func worktreeListCommand() command {
	return command{
		name:     "list",
		summary:  "Show each worktree's process, branch, cost and last log line",
		examples: []string{"ralph worktree list"},
		run:      runWorktreeList,
	}
}

func runWorktreeList(ctx context.Context, a *app, _ []string) error {
	repo, _, err := a.checkout()
	if err != nil {
		return err
	}
	set, err := worktree.Open(repo, a.Environ)
	if err != nil {
		return err
	}
	trees, err := set.List()
	if err != nil {
		return err
	}
	if len(trees) == 0 {
		a.println("There are no worktrees. `ralph worktree spawn KEY` makes one.")
		return nil
	}
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tPROCESS\tBRANCH\tCOST\tLAST LINE")
	for _, tree := range trees {
		status, err := tree.Status(ctx)
		if err != nil {
			a.warn(tree.Key + ": " + err.Error())
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", tree.Key, status.Process, cmp.Or(tree.Branch, "(detached)"), status.Spent(), report.Plain(status.LastLine))
	}
	return table.Flush()
}
