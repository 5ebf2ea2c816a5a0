package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/report"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// GateTrial runs prepare and the gate as a run would, but on the checkout and the database as they are.
// It puts both back afterwards, apart from the files that git ignores.
type GateTrial struct {
	Repo     *git.Repo
	Home     journal.Home
	JobsDir  string
	Site     *ddev.Site
	Settings config.Settings
	Redactor *redact.Redactor
	Sandbox  job.Sandbox
	// Say gets a line for people before each slow step.
	Say func(string)
}

// Check makes the trial.
func (t GateTrial) Check() Check {
	return Check{"gate", func(ctx context.Context) []Finding {
		// An open journal is the checkout's lock. Nothing is written to it.
		lock, err := journal.Open(t.Home, "ralph doctor --gate", t.Redactor.String)
		if err != nil {
			return Failed(err)
		}
		defer lock.Close()
		shell, err := t.begin(lock.State())
		if err != nil {
			return Failed(err)
		}
		var findings []Finding
		if err = t.Site.Borrow(ctx); err == nil {
			findings, err = t.run(ctx, shell)
		}
		if len(shell.changed) > 0 {
			findings = append(findings, Findingf(Warning, "these files changed while the commands ran: %s. ralph has undone the changes, and saved a copy in %s. "+
				"If the commands write these files, add them to .gitignore; otherwise they may end up in the agent's commits", some(shell.changed), some(shell.saved))...)
		}
		if work.KindOf(err) != work.Tampered { // after tampering ddev is not safe to run
			endErr := t.Site.End(context.WithoutCancel(ctx))
			if endErr != nil && ctx.Err() != nil { // the findings of an interrupted check are not shown
				t.Say(endErr.Error())
			}
			err = errors.Join(err, endErr)
		}
		if err != nil {
			findings = append(findings, Failed(err)...)
		}
		return findings
	}}
}

// begin refuses a checkout that an interrupted run still needs, and notes what it holds.
func (t GateTrial) begin(state journal.State) (*trialShell, error) {
	if live := state.Live(); len(live) > 0 {
		return nil, fmt.Errorf("the gate was not run, since %s is unfinished in this checkout; finish it with `%s`", live[0], report.Resume(t.Home, state, live[0]))
	}
	if saved, err := t.Site.Unrestored(); err != nil || saved != "" {
		return nil, cmp.Or(err, errors.New("the gate was not run, since an earlier run has not restored your own database yet; run `ralph site restore` first"))
	}
	if err := errors.Join(host.Reap(t.JobsDir), os.RemoveAll(t.logPath()), t.Site.Arm()); err != nil {
		return nil, err
	}
	checkout, err := t.Repo.Checkout(t.Home.Path("git"))
	if err != nil {
		return nil, err
	}
	ignored, err := checkout.Ignored()
	if err != nil {
		return nil, err
	}
	checkout.Keep(ignored)
	b := &trialShell{checkout: checkout, sandbox: t.Sandbox, say: t.Say}
	if b.head, err = checkout.Head(); err != nil {
		return nil, err
	}
	b.tree, err = checkout.Snapshot()
	return b, err
}

func (t GateTrial) logPath() string { return t.Home.Path("doctor-gate.log") }

func (t GateTrial) run(ctx context.Context, shell *trialShell) ([]Finding, error) {
	prover := proof.Prover{Shell: shell, Settings: t.Settings.Proofs, Redactor: t.Redactor}
	failure := func(step string, outcome proof.Outcome) []Finding {
		return Findingf(Failure, "%s fails: %s. Fix the project, or the command in ralph.toml. The whole output is in %s\n%s",
			step, outcome.Failure, t.logPath(), outcome.Log)
	}
	started := time.Now()
	outcome, err := prover.Commands(ctx, t.Settings.Loop.Prepare, t.logPath())
	if err != nil {
		return nil, err
	} else if outcome.Failure != "" {
		return failure("prepare", outcome), nil
	}
	if err := t.Site.Prepared(ctx, t.Settings.Loop.Prepare); err != nil {
		return nil, err
	}
	// A test command that fails here would make every new test look red.
	gate := t.Settings.Proofs.Gate
	tests := slices.DeleteFunc(slices.Clone(t.Settings.Proofs.Test), func(command string) bool { return slices.Contains(gate, command) })
	if outcome, err = prover.Commands(ctx, slices.Concat(gate, tests), t.logPath()); err != nil {
		return nil, err
	} else if outcome.Failure != "" {
		return failure("the gate", outcome), nil
	}
	return Findingf(OK, "prepare and the gate pass on this checkout, in %s", time.Since(started).Round(time.Second)), nil
}

// trialShell runs commands in the developer's checkout, and undoes what they change.
type trialShell struct {
	checkout *git.Checkout
	sandbox  job.Sandbox
	say      func(string)

	head git.Head
	tree string
	// changed are the paths that were put back, and saved the refs that hold their other versions.
	changed []string
	saved   []string
}

func (b *trialShell) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	b.say("running " + j.Label)
	return b.sandbox.Run(ctx, j, streams)
}

// Sweep saves the changes before it undoes them, since a person may have made them.
func (b *trialShell) Sweep(error) ([]string, bool, error) { return nil, false, b.undo() }

func (b *trialShell) undo() error {
	head, err := b.checkout.Head()
	if err != nil || head != b.head {
		return cmp.Or(err, errors.New("HEAD moved while the commands ran, so ralph left the checkout as it is; run doctor again, and do not use the checkout until it ends"))
	}
	tree, err := b.checkout.Snapshot()
	if err != nil || tree == b.tree {
		return err
	}
	changes, err := b.checkout.Changes(b.tree, tree)
	if err != nil {
		return err
	}
	ref := fmt.Sprintf("refs/ralph/rescue/%.12s", tree)
	if _, err := b.checkout.Save(ref, tree, head.Commit, "Saved by ralph: changes made while doctor ran the gate"); err != nil {
		return err
	}
	b.changed, b.saved = slices.Compact(slices.Sorted(slices.Values(append(b.changed, git.Paths(changes)...)))), append(b.saved, ref)
	return b.checkout.Move(b.tree)
}
