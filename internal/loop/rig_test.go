package loop_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ralph/internal/backlog/hub"
	"ralph/internal/backlog/prd"
	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// secret is the one made-up credential that the rig's runs know.
const secret = "made-up-key-of-the-model"

// rig runs the loop in this process, on a real checkout with a real journal and real records.
// All else is in memory. Fields may be changed between runs. Methods fail the test on an error.
type rig struct {
	*checkout
	home     journal.Home
	settings config.Settings
	hooks    loop.Hooks
	agent    *agent
	tracker  *tracker
	forge    *forge
	site     *site
	// flow chooses the kind of work. It starts as the tracker's; see usePRD.
	flow func(context.Context, *loop.Run) (loop.Flow, error)
	// onEvent, if set, hears each event once it is stored. It may call kill.
	onEvent func(journal.Event)
	// beforeEach, if set, is called before each of the loop's git calls and commands.
	beforeEach func()
}

// newRig starts a parallel test, with an empty tracker and an agent that works honestly.
func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{checkout: newCheckout(t), settings: config.Defaults(), tracker: &tracker{name: work.JiraBacklog}}
	r.settings.Loop.Base, r.settings.Proofs.Gate, r.settings.Budget.RetryWait = "develop", []string{gate}, 0
	r.forge = &forge{origin: r.checkout}
	r.settle()
	return r
}

// oneStory is newRig with the story SHOP-1 and its task SHOP-2.
func oneStory(t *testing.T) *rig {
	r := newRig(t)
	r.tracker.add("SHOP-1", "SHOP-2")
	return r
}

// clone returns a second checkout with no journal and an agent of its own, as on another machine.
func (r *rig) clone() *rig {
	other := &rig{checkout: r.checkout.clone(), settings: r.settings, tracker: r.tracker, forge: r.forge}
	other.settle()
	return other
}

func (r *rig) settle() {
	r.home, r.agent, r.site = journal.Home(r.t.TempDir()), &agent{checkout: r.checkout}, &site{}
	r.useTracker()
}

func (r *rig) hub() *hub.Records { return hub.New(r.dir, r.settings.Memory) }

func (r *rig) useTracker() {
	r.flow = func(context.Context, *loop.Run) (loop.Flow, error) {
		return loop.TrackerFlow(r.tracker, r.hub(), r.settings.Jira.StatusReview != ""), nil
	}
}

func (r *rig) prdOptions() prd.Options {
	return prd.Options{Repo: r.repo, Base: "develop", Remote: "origin", MaxDiscovered: r.settings.PRD.MaxDiscovered}
}

// usePRD has the following runs work from a file, whose name may be relative to the checkout.
func (r *rig) usePRD(name string) {
	r.flow = func(_ context.Context, run *loop.Run) (loop.Flow, error) {
		if run != nil {
			if err := run.Recover(); err != nil {
				return loop.Flow{}, err
			}
		}
		file, err := prd.Load(r.path(name), r.prdOptions())
		return loop.FileFlow(file, file, r.settings), err
	}
}

// useTask has the following runs work from a PRD that is drafted for the words.
func (r *rig) useTask(words string) {
	r.flow = func(ctx context.Context, run *loop.Run) (loop.Flow, error) {
		if err := errors.Join(run.Recover(), run.CheckDelivery(ctx, prd.DraftBranch(words))); err != nil {
			return loop.Flow{}, err
		}
		draft, err := run.Draft(ctx, words)
		if err != nil {
			return loop.Flow{}, err
		}
		file, err := prd.FromDraft("", words, draft, r.prdOptions())
		return loop.FileFlow(file, file, r.settings), err
	}
}

func (r *rig) loseJournal() { r.must(os.RemoveAll(string(r.home))) }

func (r *rig) project() *loop.Project {
	r.t.Helper()
	checkout, err := r.repo.BeforeEachCall(r.beforeEach).Checkout(r.home.Path("git"))
	r.must(err)
	p := &loop.Project{
		Agent: r.agent, Site: r.site, Sandbox: shell{r.dir, r.home.Path("jobs"), r.beforeEach}, Checkout: checkout, Home: r.home, Settings: r.settings,
		Protected: hub.Protected(r.settings.Memory), Redactor: redact.New(secret),
	}
	if !r.settings.Loop.NoPR {
		p.Forge = r.forge
	}
	return p
}

// run works through the backlog.
func (r *rig) run() result {
	r.t.Helper()
	return r.drive(func(ctx context.Context, run *loop.Run, flow loop.Flow) error { return run.Backlog(ctx, flow) })
}

func (r *rig) story(key string, restart bool) result {
	r.t.Helper()
	return r.drive(func(ctx context.Context, run *loop.Run, flow loop.Flow) error {
		return run.Story(ctx, flow, key, restart)
	})
}

func (r *rig) revise(key string) result {
	r.t.Helper()
	return r.drive(func(ctx context.Context, run *loop.Run, flow loop.Flow) error { return run.Revise(ctx, flow, key) })
}

// killed is the exit code of a run that kill ended.
const killed = -1

type killSignal struct{}

// kill ends the run where it stands, with no further word in the journal.
func kill() { panic(killSignal{}) }

// drive makes one run, as the command line does.
func (r *rig) drive(do func(context.Context, *loop.Run, loop.Flow) error) (res result) {
	r.t.Helper()
	p := r.project()
	log, err := journal.Open(r.home, "ralph", p.Redactor.String)
	r.must(err)
	res = result{t: r.t, code: killed}
	log.Observe = func(e journal.Event) {
		if res.text += told(e); r.onEvent != nil {
			r.onEvent(e)
		}
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (killSignal{}) {
			panic(cause)
		}
		r.must(log.Close())
	}()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	r.agent.interrupt = cancel
	run, err := p.Start(log, r.hooks)
	if err == nil {
		var flow loop.Flow
		if flow, err = r.flow(ctx, run); err == nil {
			err = do(ctx, run, flow)
		}
	}
	if res.code, err = run.Finish(ctx, err); err != nil {
		res.text += err.Error()
	}
	return res
}

// queue returns a line for each story of a dry run: "take KEY", "resume KEY" or "skip KEY: why".
func (r *rig) queue() (text string) {
	r.t.Helper()
	flow, err := r.flow(r.t.Context(), nil)
	r.must(err)
	queue, err := r.project().Queue(r.t.Context(), flow)
	r.must(err)
	for _, c := range queue {
		switch {
		case c.Skip != "":
			text += "skip " + c.Story.Key + ": " + c.Skip + "\n"
		case c.Resume:
			text += "resume " + c.Story.Key + "\n"
		default:
			text += "take " + c.Story.Key + "\n"
		}
	}
	return text
}

// result is how a run ended. Its text has a line for each event that people are told of, and then the error.
type result struct {
	t    *testing.T
	code int
	text string
}

func told(e journal.Event) string {
	switch body := e.Body.(type) {
	case *journal.Note:
		return body.Text + "\n"
	case *journal.Warning:
		return body.Text + "\n"
	case *journal.Rescued:
		return "saved " + body.What + "\n"
	case *journal.Skipped:
		return e.Story + " skipped: " + body.Reason + "\n"
	case *journal.TaskDone:
		return e.Task + " done\n"
	case *journal.Finished:
		return fmt.Sprintf("%s %s: %s\n", e.Story, body.Outcome, body.Reason)
	default:
		return ""
	}
}

// want ends the test unless the run exited with the code and told each of the texts.
func (res result) want(code int, texts ...string) result {
	res.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(res.text, text) })
	if res.code != code || len(missing) > 0 {
		res.t.Fatalf("got exit code %d, want %d; not told: %q\n%s", res.code, code, missing, res.text)
	}
	return res
}

// shell is a sandbox that runs jobs as plain processes.
type shell struct {
	dir, state string
	before     func()
}

func (s shell) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if s.before != nil {
		s.before()
	}
	folders, err := host.NewFolders(s.state, j)
	defer folders.Remove()
	if err != nil {
		return job.Result{}, err
	}
	folders.Out = streams.OutDir
	cmd := exec.CommandContext(ctx, j.Argv[0], j.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, slices.Concat(gittest.Environ(), folders.Environ(s.dir), j.Env), streams.Stdout, streams.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return job.Result{ExitCode: exit.ExitCode()}, ctx.Err()
	}
	return job.Result{}, err
}
