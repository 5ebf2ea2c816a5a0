// Package agent owns one call to a coding agent: its prompt, and through a driver for each
// agent its login, its command line and what its output means. Retries, waiting and budgets are the loop's.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// grace is how long a program may stay after it has given its result.
const grace = 3 * time.Second

// Options are what an Agent needs.
type Options struct {
	Sandbox  job.Sandbox
	Settings config.Agent
	// Budget has the prices, and says whether tokens are limited.
	Budget config.Budget
	// Critic is the reviewer that the run's calls will name, if any.
	Critic string
	// Root is the checkout.
	Root string
	// Gate holds the commands that the agent may run on the host.
	Gate []string
	// DDEV says that the project is a DDEV site.
	DDEV bool
	// Isolated says that jobs run in containers, where nothing needs permission.
	Isolated bool
	// Files is the base's tree, which holds the prompt overrides and AGENTS.md, and shows the project's toolchain.
	Files fs.FS
	// Drivers may be left out, and then know no login.
	Drivers Drivers
	// StateDir is a folder on the host for the links to personal skills.
	StateDir string
	// Redactor masks the artifacts, and learns the keys that are fetched for a call.
	Redactor *redact.Redactor
}

// Agent runs each phase with the coding agent that the settings choose for it.
type Agent struct {
	opts      Options
	templates map[string]string
	// gate has the parts of the gate's commands, and toolchain what a phase that writes may run besides.
	gate, toolchain []string
	standings       map[string]standing
	// filtered says that the last call ended in a filtered reply.
	filtered bool
}

// New reads the prompts, so that a mistake in an override shows before anything is spent.
func New(opts Options) (*Agent, error) {
	opts.Redactor = cmp.Or(opts.Redactor, redact.New())
	if opts.Drivers == nil {
		opts.Drivers = NewDrivers(Machine{Repo: &git.Repo{}, Base: opts.Files, Isolated: opts.Isolated})
	}
	a := &Agent{opts: opts, templates: map[string]string{}, standings: map[string]standing{}}
	for _, line := range opts.Gate {
		a.gate = append(a.gate, simpleCommands(line)...)
	}
	a.toolchain = projectCommands(opts.Files, a.gate, opts.DDEV)
	return a, a.loadPrompts()
}

// ending is how a call's job ended.
type ending struct {
	job.Result
	limits job.Limits
	stderr string
}

// failure says why there is no answer, if a limit ended the job.
func (e ending) failure() string {
	switch e.Ended {
	case job.TimedOut:
		return fmt.Sprintf("the agent was stopped at its time limit of %s (phase-timeout)", e.limits.Timeout)
	case job.Idled:
		return fmt.Sprintf("the agent was stopped after %s without output (idle-timeout)", e.limits.Idle)
	default:
		return ""
	}
}

// unanswered says why a job gave no result at all.
func (r request) unanswered(reply work.Reply, end ending, started bool) (work.Reply, error) {
	if end.failure() == "" && !started {
		return reply, work.Faultf(work.Broken, "%s exited with %d before it began: %s; run ralph doctor", r.role.command[0], end.ExitCode, brief(end.stderr))
	}
	reply.Failure = cmp.Or(end.failure(), fmt.Sprintf("%s exited with %d and no result: %s", r.role.command[0], end.ExitCode, brief(end.stderr)))
	return reply, nil
}

func (a *Agent) request(call work.Call) (request, error) {
	if call.Activity == nil {
		call.Activity = func(string) {}
	}
	role, err := a.opts.Drivers.role(a.opts.Settings, call)
	return request{Agent: a, role: role, call: call}, err
}

// commandTimeout is for one of the agent's commands. A gate may take far longer than the two minutes that it would get.
func (a *Agent) commandTimeout() time.Duration {
	return max(a.opts.Settings.PhaseTimeout, 10*time.Minute)
}

// Priced reports whether the call will count in dollars.
func (a *Agent) Priced(call work.Call) bool {
	r, _ := a.request(call) // Ask reports that
	return r.priced()
}

// LogIn gives a job the credential that the builder gets.
func (a *Agent) LogIn(ctx context.Context, j job.Job) (job.Job, error) {
	r, err := a.request(work.Call{Phase: work.PhaseImplement})
	if err != nil {
		return j, err
	}
	return r.role.login(r.role.model).apply(ctx, j, a.opts.Redactor)
}

// Ask makes one call. An error is a fault of the surroundings, and the Reply still holds the cost.
func (a *Agent) Ask(ctx context.Context, call work.Call) (work.Reply, error) {
	prompt, err := a.Render(call)
	if err != nil {
		return work.Reply{}, err
	}
	running, abort := context.WithCancel(ctx)
	defer abort()
	finished, finish := context.WithCancel(context.Background())
	defer finish()

	j, r, err := a.start(ctx, call, finish, abort)
	if err != nil {
		return work.Reply{}, err
	}
	j.Kind, j.Label, j.Stdin = job.Agent, strings.TrimSpace(string(call.Phase)+" "+call.Inputs.TaskKey), []byte(prompt)
	j = withAttachments(j, call.Attachments)
	// The committer's name shows later which commits the agent made, and which a person.
	j.Env = slices.Concat(j.Env, callVariables(call), []string{"GIT_COMMITTER_NAME=ralph-agent"})
	j.Limits = job.Limits{Timeout: a.opts.Settings.PhaseTimeout, Idle: a.opts.Settings.IdleTimeout, Grace: grace}

	streams := job.Streams{Finished: finished.Done()}
	if call.Browser {
		streams.OutDir = filepath.Join(call.Dir, "screenshots")
		err = os.MkdirAll(streams.OutDir, 0o700)
	}
	if err := errors.Join(err, a.save(call.Dir, "prompt.md", j.Stdin)); err != nil {
		return work.Reply{}, err
	}
	var end ending
	runErr := a.write(call.Dir, "transcript.jsonl", func(transcript io.Writer) (err error) {
		output, stderr := &lines{each: r.line}, &clip.Tail{Limit: maxTail}
		streams.Stdout, streams.Stderr = io.MultiWriter(output, transcript), stderr
		end.Result, err = a.opts.Sandbox.Run(running, j, streams)
		output.flush()
		end.limits, end.stderr = j.Limits, stderr.Words()
		return err
	})
	reply, err := a.retryOneFilteredReply(r.reply(end))
	// When the reader stopped the call, its reason is reported in place of the cancellation that followed.
	if aborted := running.Err() != nil && ctx.Err() == nil; runErr != nil && !aborted {
		reply.Answer, reply.Failure, reply.Capped, err = nil, "", false, runErr
	}
	if end.stderr != "" {
		err = cmp.Or(err, a.save(call.Dir, "stderr.log", []byte(end.stderr+"\n")))
	}
	if reply.Answer != nil {
		err = cmp.Or(err, a.save(call.Dir, "answer.json", reply.Answer))
	}
	return reply, err
}

// start has the call's driver make its job, and logs that in.
func (a *Agent) start(ctx context.Context, call work.Call, finish, abort func()) (job.Job, reader, error) {
	r, err := a.request(call)
	if err = cmp.Or(err, r.bounded()); err != nil {
		return job.Job{}, nil, err
	}
	r.finish, r.abort = finish, abort
	j, output, err := r.role.start(r)
	if err == nil {
		j, err = r.role.login(r.role.model).apply(ctx, j, a.opts.Redactor)
	}
	return j, output, err
}

// retryOneFilteredReply lets the first filtered reply be tried again for free, since the filter also strikes
// by chance. When the next call ends the same way, the story's content is the cause.
func (a *Agent) retryOneFilteredReply(reply work.Reply, err error) (work.Reply, error) {
	again := a.filtered
	if a.filtered = reply.Failure == filteredReply; a.filtered && !again {
		reply.Failure, err = "", work.Faultf(work.Transient, filteredReply)
	}
	return reply, err
}

func (a *Agent) save(dir, name string, data []byte) error {
	return a.write(dir, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// write makes an artifact of what fill writes.
func (a *Agent) write(dir, name string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("save the call's artifacts: %w", err)
	}
	w := a.opts.Redactor.Writer(file)
	return errors.Join(fill(w), w.Close(), file.Close())
}

// throughShell returns a command that runs the script with argv as "$@".
func throughShell(script string, argv []string) []string {
	return append([]string{"sh", "-c", script, "sh"}, argv...)
}
