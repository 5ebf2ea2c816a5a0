package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ralph/internal/cli/worktree"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/proof"
	"ralph/internal/report"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// asRalph lets the proofs make their throwaway commits where git knows no user, as in CI.
var asRalph = []string{"GIT_AUTHOR_NAME=ralph", "GIT_AUTHOR_EMAIL=ralph@localhost", "GIT_COMMITTER_NAME=ralph", "GIT_COMMITTER_EMAIL=ralph@localhost"}

// makeProofs fills in the branch's result. Its journal and its lock are not those of the checkout's runs.
func (a *app) makeProofs(ctx context.Context, b *provenBranch) error {
	home := journal.Home(b.Home.Path("prove"))
	if holder, running, _ := home.Running(); running {
		return work.Faultf(work.Broken, "another `ralph prove` is running in this checkout (process %d); wait for it", holder.PID)
	}
	log, err := journal.Open(home, a.commandLine(), b.Redactor.String)
	if err != nil {
		return err
	}
	defer log.Close()
	log.Observe = a.showStep
	if err := os.RemoveAll(home.Artifacts("")); err != nil {
		return err
	}
	defer host.KeepAwake(a.Environ)()
	err = a.inRuntime(ctx, func(ctx context.Context, _ *project) error {
		if b.inCheckout {
			return a.proveInCheckout(ctx, b, log)
		}
		return a.proveInCopy(ctx, b, log)
	})
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return work.Faultf(work.Paused, "stopped, with nothing proven%s", besideStop(err))
	}
	r := &b.result
	r.Settings, r.Gate, r.Prepare, r.Result = b.Source, b.Settings.Proofs.Gate, b.Settings.Loop.Prepare, work.Proven
	if len(proof.Failed(r.Proofs)) > 0 {
		r.Result = work.NotProven
	}
	return err
}

// besideStop returns what else went wrong on the way out, such as a database that is not back.
func besideStop(err error) (text string) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			text += besideStop(part)
		}
	} else if !errors.Is(err, context.Canceled) {
		text = "\n" + err.Error()
	}
	return text
}

// showStep keeps progress off standard output, which has the result alone.
func (a *app) showStep(e journal.Event) {
	if note, ok := e.Body.(*journal.Note); ok {
		fmt.Fprintln(a.Stderr, report.Plain(note.Text))
	} else if warning, ok := e.Body.(*journal.Warning); ok {
		a.warn(warning.Text)
	}
}

// proveInCopy only reads the checkout, so a run or a person may be at work in it.
func (a *app) proveInCopy(ctx context.Context, b *provenBranch, log *journal.Journal) (err error) {
	scratch := worktree.Scratch{Owner: b.Repo, Dir: log.Home.Path("scratch"), Environ: a.Environ}
	there := *b.project
	there.Home, there.Settings.Runtime = journal.Home(scratch.StateDir()), a.runtime(b.project)
	if err := host.Reap(there.jobsDir()); err != nil {
		return err
	}
	defer func() {
		if err := scratch.Remove(); err != nil {
			a.warn("cannot remove the copy: " + err.Error())
		}
	}()
	if there.Repo, err = scratch.Make(b.subject.Base, b.result.Commit); err != nil {
		return err
	}
	there.Root = there.Repo.Dir
	// What was installed on this machine may not run in a container.
	onHost := there.Settings.Runtime == config.RuntimeHost
	borrowed, err := scratch.Borrow(ctx, there.Repo, worktree.Needs{Installed: onHost, Folders: b.Settings.DDEV.Dependencies, Patterns: b.Settings.CopyIgnored}, a.warn)
	if err != nil {
		return err
	}
	if len(borrowed) > 0 {
		b.note("Ignored files copied from your checkout: %s.", workspace.List(borrowed))
	}
	if b.guessedPrepare && onHost {
		b.Settings.Loop.Prepare = slices.DeleteFunc(b.Settings.Loop.Prepare, func(command string) bool { return worktree.Installs(command, borrowed) })
	}
	there.Settings.Loop.Prepare, there.Settings.DDEV.Dependencies = b.Settings.Loop.Prepare, borrowed
	inCopy := *a
	if onHost {
		if inCopy.Environ, err = scratch.Redirect(there.Repo); err != nil {
			return err
		}
	}
	err = inCopy.withProject(&there, journalMessages(log), func(project *loop.Project) error {
		return loop.BranchProver{Project: project, Log: log}.Prove(ctx, b.subject, &b.result)
	})
	if lacking := there.Repo.Lacks(b.Repo); b.result.FailsOnBase != "" && len(proof.Failed(b.result.Proofs)) > 0 && len(lacking) > 0 {
		b.note("The proofs ran in a copy, which lacks these files that git ignores: %s. If the gate needs one, pass `--copy-ignored PATH`.", workspace.List(lacking))
	}
	return err
}

// proveInCheckout holds the runs' lock, and writes nothing to their journal.
func (a *app) proveInCheckout(ctx context.Context, b *provenBranch, log *journal.Journal) error {
	lock, err := b.lock(a.commandLine())
	if err != nil {
		return err
	}
	defer lock.Close()
	if live := lock.Live(); len(live) > 0 {
		return work.Faultf(work.Broken, "nothing was proven, since %s is unfinished in this checkout; finish it with `%s`", live[0], report.Resume(b.Home, lock.State(), live[0]))
	}
	ctx, release := stopWatch{b.Home, lock.Run}.context(ctx)
	defer release()
	return a.withProject(b.project, journalMessages(log), func(project *loop.Project) error {
		return loop.BranchProver{Project: project, Log: log, InCheckout: true}.Prove(ctx, b.subject, &b.result)
	})
}

// giveCheckoutBack undoes what a killed `ralph prove` left in the checkout and its database, if anything.
func (a *app) giveCheckoutBack(ctx context.Context, repo *git.Repo, home journal.Home) error {
	if _, lent, err := workspace.Lender(repo); err != nil || !lent {
		return err
	}
	p := &project{Root: repo.Dir, Repo: repo, Home: home, Settings: config.Defaults(), Credentials: a.credentials, Redactor: a.redactor}
	if found, err := (settingsReader{repo: repo}).fromBase(); err == nil {
		p.Settings = found.settings
	}
	lock, err := p.lock(a.commandLine())
	if err != nil {
		return err
	}
	defer lock.Close()
	a.warn("an earlier `ralph prove` was interrupted before it had restored your checkout, so ralph restores it now")
	return a.withProject(p, messages{note: a.warn, warn: a.warn}, func(project *loop.Project) error { return project.GiveBack(ctx, a.warn) })
}

// withProject is assemble for the proofs alone.
func (a *app) withProject(p *project, say messages, use func(*loop.Project) error) error {
	site, err := a.site(p, say)
	if err != nil {
		return err
	}
	defer site.Close()
	checkout, err := p.Repo.WithEnv(asRalph...).Checkout(p.Home.Path("git"))
	if err != nil {
		return err
	}
	return use(&loop.Project{
		Site: site, Sandbox: a.sandbox(p, site, checkout.Kept, say), Checkout: checkout, Home: p.Home, Settings: p.Settings,
		Isolated: a.runtime(p) == config.RuntimeDagger, Redactor: p.Redactor,
	})
}
