package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/job"
	"ralph/internal/journal"
	"ralph/internal/redact"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// Runner makes one run: Start, then Run, Story, Revise or Phase, then Finish.
// Queue and PhaseCall change nothing, and need neither those two nor a Journal.
type Runner struct {
	Backlog Backlog
	Records Records
	Agent   Agent
	// Forge is nil when the run stops at the local branch.
	Forge    Forge
	Site     Site
	Sandbox  job.Sandbox
	Checkout *git.Checkout
	Home     journal.Home
	Journal  *journal.Journal
	Settings config.Settings
	// Protected holds patterns of paths that the agent must not change, beyond the built-in ones and the settings'.
	Protected []string
	// PRD says that the backlog is a file, and Isolated that jobs run in containers.
	PRD, Isolated bool
	Redactor      *redact.Redactor

	// Observe hears each event, and Activity each thing that the agent does.
	Observe  func(journal.Event)
	Activity func(line string)
	// StopRequested is asked between slices and between stories.
	StopRequested func() bool
	// Slept returns how long the machine has slept since the process began. It is set only by tests.
	Slept func() time.Duration

	ws        *workspace.Workspace
	committer git.Committer
	id        string // names this checkout in claims
	site      siteState
	round     *round // the one at work
	recovered bool
	// insist is set when a person has named the story, which overrides the circuit breaker.
	insist bool

	spentUSD      float64
	waited        time.Duration
	blockedInARow int
	attention     bool // a story ended blocked or in draft
}

// Start opens the run in the journal, and closes the call that a killed run left open.
func (r *Runner) Start() error {
	if _, err := r.record(journal.Event{Kind: journal.RunStarted, Text: r.Journal.Command}); err != nil {
		return err
	}
	if err := r.Site.Arm(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.Home.Path("workspace"), 0o700); err != nil {
		return err
	}
	r.ws = r.newWorkspace()
	if _, err := r.ws.RestoreLoose(); err != nil {
		return err
	}
	var err error
	if r.committer, err = r.Checkout.Committer(); err != nil {
		return err
	}
	return r.closeKilledCall()
}

func (r *Runner) newWorkspace() *workspace.Workspace {
	return &workspace.Workspace{
		Checkout: r.Checkout, Guard: r.Site, StateDir: r.Home.Path("workspace"), Isolated: r.Isolated, Warn: r.warn,
		Rescued: func(ref, commit, what string) error {
			_, err := r.record(journal.Event{Kind: journal.Rescued, Story: r.ws.Story, Ref: ref, Commit: commit, Text: what})
			return err
		},
	}
}

// Finish gives the developer's site back and closes the run, which ended in err. It returns the exit code and the error to show.
func (r *Runner) Finish(ctx context.Context, err error) (int, error) {
	if errors.Is(err, context.Canceled) {
		err = work.Faultf(work.Paused, "stopped; the work so far is kept, and the same command goes on from here")
	}
	if work.KindOf(err) != work.Tampered {
		err = errors.Join(err, r.leaveSite(ctx))
	}
	end := journal.Event{Kind: journal.RunEnded, Exit: work.ExitCode(err), Fault: work.KindOf(err)}
	if err != nil {
		end.Text = err.Error()
		if runs := r.runsEndedBy(end.Text); runs > 0 && end.Exit == work.ExitError {
			err = fmt.Errorf("%w\n%d runs in a row have now ended this way, so another will not help until that is mended", err, runs+1)
		}
	} else if r.attention {
		end.Exit = work.ExitAttention
	}
	if _, failed := r.record(end); failed != nil && err == nil {
		return work.ExitError, failed
	}
	return end.Exit, err
}

// runsEndedBy counts the runs just before this one that ended with the same error.
func (r *Runner) runsEndedBy(text string) int {
	runs, count := r.Journal.State().Runs, 0
	for i := len(runs) - 2; i >= 0 && runs[i].Error == r.Redactor.String(text); i-- {
		count++
	}
	return count
}

// record stores an event, and returns it as stored: with no secret in it.
func (r *Runner) record(e journal.Event) (journal.Event, error) {
	e, err := r.Journal.Append(e)
	if err != nil {
		return e, err
	}
	if r.round != nil && e.Story == r.round.key {
		r.round.history.add(e)
	}
	if r.Observe != nil {
		r.Observe(e)
	}
	return e, nil
}

// note and warn tell people. If the journal cannot take that, the next event that matters stops the run.
func (r *Runner) note(text string) { _, _ = r.record(journal.Event{Kind: journal.Note, Text: text}) }

func (r *Runner) warn(text string) { _, _ = r.record(journal.Event{Kind: journal.Warning, Text: text}) }

func (r *Runner) state() (journal.State, error) {
	if r.Journal != nil {
		return r.Journal.State(), nil
	}
	return r.Home.State()
}

func (r *Runner) stopRequested() bool { return r.StopRequested != nil && r.StopRequested() }
