package cli

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/cli/worktree"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/work"
)

const savedNameHelp = `NAME is a ref that "ralph saved" lists, the last part of that ref, its commit, or its story's key.`

// snapshotSubject starts the subject of a commit that ralph made of uncommitted files.
const snapshotSubject = "Saved by ralph: "

func savedCommand() command {
	var asJSON bool
	list := command{
		name: "list", summary: "List the saved work, newest first", examples: []string{"ralph saved list --json"},
		flags: func(set *flag.FlagSet) { set.BoolVar(&asJSON, "json", false, "print JSON, for scripts") },
		run:   withSaved(func(a *app, s savedWork, _ []string) error { return a.listSaved(s, asJSON) }),
	}
	return command{
		name: "saved", summary: "List, restore or drop the edits and attempts that ralph has saved",
		help: `Before ralph replaces an edit or gives up on an attempt, it saves that work as a commit under refs/ralph/.
With no command, this lists the saved work.`,
		examples: []string{"ralph saved", "ralph saved restore 72bec80e7de6", "ralph saved drop 72bec80e7de6"},
		flags:    list.flags, run: list.run,
		subcommands: []command{list, {
			name: "restore", args: "NAME", summary: "Put saved work on a branch of its own, and switch to that branch",
			help: "It never moves a branch that exists. It does not switch while you have uncommitted changes, or while a run\n" +
				"is unfinished. The work stays saved, so you can restore it again.\n" + savedNameHelp,
			examples: []string{"ralph saved restore refs/ralph/attempts/SHOP-12/72bec80e7de6"},
			run:      withSaved((*app).restoreSaved),
		}, {
			name: "drop", args: "NAME...", summary: "Delete saved work, and print the command that undoes this",
			help:     "It refuses work that a running or interrupted run still needs.\n" + savedNameHelp,
			examples: []string{"ralph saved drop 72bec80e7de6"},
			run:      withSaved((*app).dropSaved),
		}},
	}
}

// savedWork is all that a repository has under refs/ralph/, which its worktrees share.
type savedWork struct {
	repo  *git.Repo
	items []report.Saved
	// runs has the present checkout first.
	runs []checkoutRuns
}

// checkoutRuns is what the journal of one checkout says.
type checkoutRuns struct {
	dir     string
	running bool
	state   journal.State
	// unreadable is why the journal could not be read.
	unreadable error
}

func readRuns(dir string, home journal.Home) checkoutRuns {
	runs := checkoutRuns{dir: dir}
	if _, runs.running, runs.unreadable = home.Running(); runs.unreadable == nil {
		runs.state, runs.unreadable = home.State()
	}
	return runs
}

func withSaved(run func(*app, savedWork, []string) error) func(context.Context, *app, []string) error {
	return func(_ context.Context, a *app, args []string) error {
		saved, err := a.savedWork()
		if err != nil {
			return err
		}
		return run(a, saved, args)
	}
}

func (a *app) savedWork() (savedWork, error) {
	repo, home, err := a.checkout()
	if err != nil {
		return savedWork{}, err
	}
	s := savedWork{repo: repo, runs: []checkoutRuns{readRuns(repo.Dir, home)}}
	trees, err := repo.Worktrees()
	if err != nil {
		return s, err
	}
	for _, tree := range trees {
		other, err := journal.HomeOf(a.getenv, tree.Dir)
		if err == nil && other != home && worktree.HomeAround(tree.Dir) == "" {
			s.runs = append(s.runs, readRuns(tree.Dir, other))
		}
	}
	// A commit describes itself where no journal does.
	out, err := repo.Run("for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix) %(subject)", report.SavedRefs)
	refs, rescues := map[string]string{}, []journal.Rescue{}
	for line := range strings.Lines(out) {
		parts := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)
		seconds, _ := strconv.ParseInt(parts[2], 10, 64)
		refs[parts[0]] = parts[1]
		rescues = append(rescues, journal.Rescue{Ref: parts[0], Time: time.Unix(seconds, 0).UTC(), What: strings.TrimPrefix(parts[3], snapshotSubject)})
	}
	for _, runs := range s.runs {
		rescues = append(rescues, runs.state.Rescues...)
	}
	s.items = report.SavedWork(rescues, refs)
	return s, err
}

// find takes a ref, its last parts, the start of its commit, or its story's key.
func (s savedWork) find(name string) (report.Saved, error) {
	const shortestCommit = 7
	var found []string
	var item report.Saved
	for _, candidate := range s.items {
		if candidate.Ref == name {
			return candidate, nil
		}
		ofStory := strings.Contains(strings.TrimPrefix(candidate.Ref, report.SavedRefs), "/"+name+"/")
		if strings.HasSuffix(candidate.Ref, "/"+name) || ofStory || len(name) >= shortestCommit && strings.HasPrefix(candidate.Commit, name) {
			item, found = candidate, append(found, candidate.Ref)
		}
	}
	switch len(found) {
	case 0:
		return item, usagef("no saved work is called %q; `ralph saved` lists what there is", name)
	case 1:
		return item, nil
	}
	return item, usagef("%q could mean %s; give the whole ref", name, strings.Join(found, " or "))
}

func (a *app) listSaved(s savedWork, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(s.items)
	}
	if len(s.items) == 0 {
		a.println("ralph has saved no work in this repository.")
		return nil
	}
	for _, item := range s.items {
		a.println(item.Text())
	}
	a.println("\nTo look at one:   git show REF\nTo get it back:   ralph saved restore REF\nTo delete it:     ralph saved drop REF")
	return nil
}

func (a *app) restoreSaved(s savedWork, args []string) error {
	item, err := s.find(args[0])
	if err != nil {
		return err
	}
	branch, err := branchFor(s.repo, item)
	if err != nil {
		return err
	}
	a.println(fmt.Sprintf("The branch %s has the saved work: %s.", branch, item.What))
	before, err := s.repo.Head()
	if err != nil {
		return err
	}
	if before.Branch == branch {
		a.println("You are on that branch already.")
	} else if why := s.switchTo(branch); why != "" {
		a.println("Your files are unchanged, because " + why + "\nTo switch to it later: git switch " + shellescape.Quote(branch))
	} else {
		a.println("You are on that branch now. To go back: git switch " + wayBack(before))
	}
	subject, err := s.repo.Run("log", "-1", "--no-show-signature", "--format=%s", item.Commit)
	advice := "To see its changes: git show %.12s\nTo copy them to another branch, run there: git cherry-pick --no-commit %.12[1]s"
	if !strings.HasPrefix(subject, snapshotSubject) { // a stash, or the last of several commits
		advice = "To see its commits: git log --patch --first-parent %.12s\nTo copy all of it that another branch lacks, run there: git merge --ff --squash %.12[1]s"
	}
	a.println(fmt.Sprintf(advice, item.Commit))
	return err
}

func wayBack(to git.Head) string {
	if to.Branch == "" {
		return "--detach " + to.Commit
	}
	return shellescape.Quote(to.Branch)
}

// branchFor returns a branch that holds the work. It makes one under a free name unless an earlier restore has.
func branchFor(repo *git.Repo, item report.Saved) (string, error) {
	refs, err := repo.Refs("refs/heads/")
	if err != nil {
		return "", err
	}
	first := item.Branch()
	for ref := range refs { // git cannot have both "saved" and "saved/x"
		if strings.HasPrefix("refs/heads/"+first, ref+"/") {
			first = strings.ReplaceAll(first, "/", "-")
		}
	}
	for n, branch := 2, first; ; n, branch = n+1, fmt.Sprint(first, "-", n) {
		tip := refs["refs/heads/"+branch]
		if tip == "" {
			_, err := repo.Run("branch", "--no-track", branch, item.Commit)
			return branch, err
		}
		if holds, err := repo.Contains(tip, item.Commit); holds || err != nil {
			return branch, err
		}
	}
}

// switchTo returns why the checkout stays as it is, or "".
func (s savedWork) switchTo(branch string) string {
	if here := s.runs[0]; here.running {
		return "a run is in progress in this checkout."
	} else if live := here.state.Live(); len(live) > 0 {
		return "the run on " + strings.Join(live, ", ") + " is not finished."
	}
	dirty, err := s.repo.Dirty()
	if len(dirty) > 0 {
		return "you have uncommitted changes."
	}
	if err == nil {
		_, err = s.repo.Run("switch", "--quiet", "--no-overwrite-ignore", branch)
	}
	if err != nil {
		return "git refused to switch: " + err.Error()
	}
	return ""
}

// dropSaved checks every name before it drops any.
func (a *app) dropSaved(s savedWork, names []string) error {
	var items []report.Saved
	for _, name := range names {
		item, err := s.find(name)
		if err != nil {
			return err
		}
		for _, runs := range s.runs {
			if err := runs.needs(item.Ref); err != nil {
				return err
			}
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	for _, item := range items {
		if _, err := s.repo.Run("update-ref", "--no-deref", "-d", item.Ref, item.Commit); err != nil {
			return err
		}
		a.println("Dropped " + item.Ref + ". To undo this, until git prunes the commit:\n  " + shellescape.QuoteCommand([]string{"git", "update-ref", item.Ref, item.Commit}))
	}
	return nil
}

// needs refuses a ref of an unfinished story. Only a run that is at work reads a rescue again.
func (r checkoutRuns) needs(ref string) error {
	if r.unreadable != nil {
		return work.Faultf(work.Broken, "cannot tell whether a run still needs %s: %w", ref, r.unreadable)
	}
	kind, name, _ := strings.Cut(strings.TrimPrefix(ref, report.SavedRefs), "/")
	for _, key := range r.state.Live() {
		switch {
		case !strings.HasPrefix(name+"/", key+"/"):
		case r.running:
			return work.Faultf(work.Broken, "the run in %s is working on %s and still needs %s; drop it when that story is finished", r.dir, key, ref)
		case kind != "rescue":
			return work.Faultf(work.Broken, "the interrupted run on %s still needs %s; finish that story first: `ralph status` in %s says how", key, ref, r.dir)
		}
	}
	return nil
}
