package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/cli/setup"
	"ralph/internal/cli/worktree"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/site/ddev"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

func uninitCommand() command {
	var dryRun bool
	return command{
		name:    "uninit",
		summary: "Remove what init added to this repository, and list what stays",
		help: `Removes the files that "ralph init" wrote, unless they were edited since, and takes ralph's lines out of
.env and .git/info/exclude. It keeps all work: branches, saved work, worktrees, database snapshots and the journal.
It lists each of those with the command that removes it. It commits nothing, and is safe to run again.`,
		examples: []string{"ralph uninit --dry-run", "ralph uninit"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&dryRun, "dry-run", false, "show what would be removed and what kept; change nothing")
		},
		run: func(_ context.Context, a *app, _ []string) error { return a.uninit(dryRun) },
	}
}

func (a *app) uninit(dryRun bool) error {
	repo, home, err := a.checkout()
	if err != nil {
		return err
	}
	if worktree.HomeAround(repo.Dir) != "" {
		return usagef("this is ralph's private worktree; run `ralph uninit` in your own checkout, which `git worktree list` shows")
	}
	for _, locked := range []journal.Home{home, journal.Home(home.Path("prove"))} {
		holder, running, err := locked.Running()
		if err != nil {
			return err
		}
		if !running {
			continue
		}
		refusal := work.Faultf(work.Broken, "uninit removes nothing while %q is running in this checkout (process %d); wait for it, or end a run with `ralph stop`", holder.Command, holder.PID)
		if !dryRun {
			return refusal
		}
		a.warn(refusal.Error())
	}
	left := leftovers{repo: repo, home: home, environ: a.Environ}
	if err := left.find(); err != nil {
		return err
	}
	removal, err := setup.Uninit(repo, dryRun)
	if here, _ := filepath.EvalSymlinks(a.Dir); here != repo.Dir {
		a.println("The paths and commands below are for the repository's root. To go there:\n  cd " + shellescape.Quote(repo.Dir) + "\n")
	}
	a.println(removalText(removal, left.kept, dryRun))
	if removal.Exposed {
		a.warn("git no longer ignores .env, since the only rule that hid it was ralph's; if it contains secrets, add it to .gitignore")
	}
	for _, warning := range left.warnings {
		a.warn(warning)
	}
	if err != nil {
		return fmt.Errorf("not everything could be removed; fix this and run `ralph uninit` again: %w", err)
	}
	return nil
}

func removalText(r setup.Removal, others []setup.Kept, dryRun bool) string {
	removed, none, kept := "Removed:", "Nothing was removed.", "Kept:"
	if dryRun {
		removed, none, kept = "Would remove:", "Nothing would be removed.", "Would keep:"
	}
	lines := []string{removed}
	for _, name := range r.Removed {
		lines = append(lines, "  "+name)
	}
	for _, name := range r.Edited {
		lines = append(lines, "  ralph's lines in "+name)
	}
	var stays []setup.Kept
	if len(r.Shared) > 0 {
		stays = append(stays, setup.Kept{
			What: "the set-up that is in git", Why: "your colleagues and your CI may use it; a commit removes it for everyone",
			How: "git rm --ignore-unmatch " + shellescape.QuoteCommand(r.Shared),
		})
	}
	if stays = slices.Concat(stays, r.Kept, others); len(lines) == 1 {
		if lines[0] = none; len(stays) == 0 {
			lines[0] = "There is nothing to remove."
		}
	}
	for i, k := range stays {
		if i == 0 {
			lines = append(lines, "", kept)
		}
		lines = append(lines, "  "+k.What+": "+k.Why, "    to remove: "+k.How)
	}
	if dryRun {
		lines = append(lines, "", "This was a dry run. Nothing was changed.")
	} else if len(r.Tracked) > 0 {
		lines = append(lines, "", "git still tracks some of the removed files. Run this, and then commit:",
			"  git rm --cached --ignore-unmatch "+shellescape.QuoteCommand(r.Tracked))
	}
	return strings.Join(lines, "\n")
}

// leftovers is what runs have made, as opposed to init. uninit names it and never touches it.
type leftovers struct {
	repo    *git.Repo
	home    journal.Home
	environ []string

	kept     []setup.Kept
	warnings []string
}

func (l *leftovers) keep(what, why, how string) {
	l.kept = append(l.kept, setup.Kept{What: what, Why: why, How: how})
}

// path keeps a file or a folder if it is there.
func (l *leftovers) path(name, why string) {
	if _, err := os.Lstat(name); err == nil {
		name = strings.TrimPrefix(name, l.repo.Dir+"/")
		l.keep(name, why, "rm -r "+shellescape.Quote(name))
	}
}

// find lists them in an order in which they can be removed.
func (l *leftovers) find() error {
	runs := readRuns(l.repo.Dir, l.home)
	if runs.unreadable != nil {
		l.warnings = append(l.warnings, "cannot tell whether a run is unfinished: "+runs.unreadable.Error())
	}
	l.claims(runs.state)
	l.databases()
	err := errors.Join(l.worktrees(), l.refs(runs.state))
	l.path(filepath.Join(l.repo.Dir, config.Defaults().Agent.Prompts), "your own versions of the prompts")
	l.path(filepath.Join(l.repo.GitDir, "ralph-aside"), "ignored files that an interrupted run moved out of the checkout; the next run puts them back")
	l.path(filepath.Join(l.repo.GitDir, "ralph-checkout"), "this checkout's ID, by which ralph recognises the issues that it has claimed")
	l.path(string(l.home), "this checkout's journal, transcripts, reports and drafted PRDs")
	if cache, unknown := install.CacheDir(l.environ); unknown == nil {
		l.path(cache, "copies of the Dagger module, which all your projects share")
	}
	return err
}

func (l *leftovers) claims(state journal.State) {
	for _, key := range state.Live() {
		warning := "the run on " + key + " is not finished"
		if past, err := l.home.History(state, key); err == nil && inTracker(past) {
			where := work.TrackerOf(past.Claim().Backlog)
			warning += ", and it is still claimed in " + where
			l.keep("the claim on "+key+" in "+where, "its run is not finished", "finish the run, or reset the issue's status, labels and assignee there")
		}
		l.warnings = append(l.warnings, warning+"; its work is kept. To finish it, run `ralph init` again and follow `ralph status`")
	}
}

func (l *leftovers) databases() {
	unrestored, snapshots, err := ddev.Left(l.repo.Dir, l.home.Path("site"))
	if err != nil {
		l.warnings = append(l.warnings, err.Error())
	} else if unrestored != "" {
		l.warnings = append(l.warnings, "a run has not restored your own database yet; it is in the snapshot "+unrestored+". Run `ralph site restore` before you delete any snapshot or the journal")
	}
	for _, name := range snapshots {
		l.path(filepath.Join(l.repo.Dir, name), "a snapshot of the database")
	}
}

func (l *leftovers) worktrees() error {
	all, err := l.repo.Worktrees()
	if err != nil {
		return err
	}
	for _, tree := range all {
		if worktree.HomeAround(tree.Dir) == l.home {
			l.keep(tree.Dir, "the private worktree; git refuses to remove it while it has uncommitted work", "git worktree remove "+shellescape.Quote(tree.Dir))
		} else if filepath.Dir(tree.Dir) == l.repo.Dir+"-worktrees" {
			l.keep(tree.Dir, "a story's worktree, with its site", "ralph worktree cleanup "+shellescape.Quote(filepath.Base(tree.Dir)))
		}
	}
	return nil
}

// restoredBranch matches the names that `ralph saved restore` gives.
var restoredBranch = regexp.MustCompile(`^saved[/-](rescue|attempts|work)[/-]`)

func (l *leftovers) refs(state journal.State) error {
	refs, err := l.repo.Refs("refs/heads/", report.SavedRefs)
	ofStories := map[string]bool{}
	for _, story := range state.Stories {
		ofStories[story.Branch] = true
	}
	var saved, branches []string
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); !ok {
			saved = append(saved, ref)
		} else if ofStories[branch] || restoredBranch.MatchString(branch) {
			branches = append(branches, branch)
		}
	}
	if len(branches) > 0 {
		l.keep("branches", "ralph's work is on "+clip.List(branches, 5)+"; git refuses to delete one that is not merged", "git branch -d "+shellescape.QuoteCommand(branches))
	}
	if len(saved) > 0 {
		l.keep(fmt.Sprintf("saved work (%d)", len(saved)), "edits and attempts, which `ralph saved` lists", "ralph saved drop NAME, or without ralph: git update-ref -d REF")
	}
	return err
}
