package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// Hooks connect a run to whoever watches it. Each may be left out.
type Hooks struct {
	// Activity hears each thing that the agent does, and each of the project's commands that ralph runs.
	Activity func(line string)
	// StopRequested is asked between slices and between stories.
	StopRequested func() bool
	// Slept returns how long the machine has slept since the process began. Only tests set it.
	Slept func() time.Duration
}

// Run is one run in a project: Start, then Backlog, Story, Revise or Phase, then Finish.
type Run struct {
	project       *Project
	journal       *journal.Journal
	to            destination
	ws            *workspace.Workspace
	committer     git.Committer
	site          *site
	model         *model
	stopRequested func() bool

	recovered bool
	tally     tally
}

// Start opens a run in the journal, and closes the call that a killed run left open. Finish must follow, also after an error.
func (p *Project) Start(log *journal.Journal, hooks Hooks) (*Run, error) {
	if hooks.StopRequested == nil {
		hooks.StopRequested = func() bool { return false }
	}
	if hooks.Slept == nil {
		hooks.Slept = machineSlept
	}
	ws := p.Workspace()
	ws.Warn = log.Warn
	ws.Rescued = func(ref, commit, what string) error {
		return log.Add(ws.Story, &journal.Rescued{Ref: ref, Commit: commit, What: what})
	}
	r := &Run{
		project: p, journal: log, to: p.destination(), ws: ws, stopRequested: hooks.StopRequested,
		site: &site{Site: p.Site, ws: ws, sandbox: p.Sandbox, journal: log, rules: p.rules(nil), settings: p.Settings.Loop, green: map[string]int{}},
		model: &model{
			agent: p.Agent, journal: log, budget: budget{Budget: p.Settings.Budget}, command: p.storyCommand(),
			redact: p.Redactor.Bytes, activity: hooks.Activity, slept: hooks.Slept,
		},
	}
	r.site.rules.Activity = hooks.Activity
	return r, r.start()
}

func (r *Run) start() (err error) {
	limits := r.project.Settings.Budget
	budget := journal.Budget{USD: limits.RunUSD, StoryUSD: limits.StoryUSD, Tokens: limits.RunTokens}
	if err := r.journal.Add("", &journal.RunStarted{Command: r.journal.Command, Budget: budget}); err != nil {
		return err
	}
	if err := r.site.Arm(); err != nil {
		return err
	}
	if err := r.ws.Open(); err != nil {
		return err
	}
	if r.committer, err = r.project.Checkout.Committer(); err != nil {
		return err
	}
	return closeKilledCall(r.journal, r.ws, r.project.Redactor.String)
}

// Finish gives the developer's site back and closes the run, which ended in err. It returns the exit code and the error to show.
func (r *Run) Finish(ctx context.Context, err error) (int, error) {
	if errors.Is(err, context.Canceled) {
		err = work.Faultf(work.Paused, "stopped; the work so far is kept, and the same command continues from here")
	}
	if work.KindOf(err) != work.Tampered {
		err = errors.Join(err, r.site.leave(ctx), r.ws.Close())
	}
	end := &journal.RunEnded{Exit: work.ExitCode(err), Fault: work.KindOf(err)}
	if err != nil {
		end.Error = err.Error()
		if runs := runsEndedBy(r.journal.State().Runs, r.project.Redactor.String(end.Error)); runs > 0 && end.Exit == work.ExitError {
			err = fmt.Errorf("%w\n%d runs in a row have now ended this way, so running again will not help until the cause is fixed", err, runs+1)
		}
	} else if r.tally.attention {
		end.Exit = work.ExitAttention
	}
	if failed := r.journal.Add("", end); failed != nil && err == nil {
		return work.ExitError, failed
	}
	return end.Exit, err
}

// runsEndedBy counts the runs just before the last that ended with the same error.
func runsEndedBy(runs []journal.Run, text string) (count int) {
	for i := len(runs) - 2; i >= 0 && runs[i].Error == text; i-- {
		count++
	}
	return count
}

// tally follows how a run's stories came out, for the exit code and the limit on blocked stories.
type tally struct {
	blockedInARow int
	attention     bool // a story is blocked, in draft or waits for an answer
}

// add takes in a round's outcome. That of a revision says nothing of the set-up: a reviewer may ask for anything.
func (t *tally) add(outcome journal.Outcome, claim journal.Claim) {
	t.attention = t.attention || outcome == journal.Blocked || outcome == journal.Draft || outcome == journal.Asking
	if isRevision(claim) {
		return
	} else if outcome == journal.Blocked {
		t.blockedInARow++
	} else if outcome != journal.Withdrawn {
		t.blockedInARow = 0
	}
}

// history returns what the journal holds on a story, which the workspace's rescues are filed under from now on.
func (r *Run) history(key string) (*journal.History, error) {
	r.ws.Story = key
	return r.project.Home.History(r.journal.State(), key)
}

// adoptCleanCheckout takes the checkout as it is, unless it holds uncommitted work.
func (r *Run) adoptCleanCheckout() error {
	if err := r.ws.Adopt(len(r.journal.Live()) > 0); err != nil {
		return err
	}
	return r.ws.RefuseDirty()
}

// CheckDelivery finds a signer that cannot sign, and a remote that refuses the branch, before a call is paid for.
func (r *Run) CheckDelivery(ctx context.Context, branch string) error {
	if _, err := r.project.Checkout.CheckSigning(ctx); err != nil {
		return err
	}
	warning, err := r.to.checkBranch(ctx, branch)
	if warning != "" {
		r.journal.Warn(warning)
	}
	return err
}
