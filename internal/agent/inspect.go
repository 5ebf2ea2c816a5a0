package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// account is what a login comes to.
type account struct {
	payer, warning string
	// unpriced says that the program knows no price for the model.
	unpriced bool
}

// A probe runs an agent's program outside the checkout, among the job's files. The job's Argv has only the arguments.
type probe func(ctx context.Context, j job.Job) (said, error)

type said struct {
	stdout, stderr string
	ok             bool
}

// unsure is a fault for doctor to report. It stops no run, since the program gave no clear answer and the call may yet work.
type unsure struct{ error }

// Finding is one result of Inspect: a fault, or else a text.
type Finding struct {
	Text    string
	Warning bool
	Err     error
}

// Require refuses a run whose calls could only fail, or would spend without a bound. installed tells whether a job would find a command.
// If a phase is named, the run calls no other.
func (a *Agent) Require(ctx context.Context, only work.Phase, installed func(command string) bool) error {
	return a.eachRole(only, func(r request) error {
		switch command := r.role.command[0]; {
		case installed(command):
		case r.role.wrapped:
			return work.Faultf(work.Usage, "%s does not exist, or cannot be run; commit it, or correct agent-command", command)
		default:
			return work.Faultf(work.Usage, "%s is not on the PATH; install %s, or pass --runtime dagger", command, r.role.title)
		}
		_, err := r.account(ctx)
		if _, vague := errors.AsType[unsure](err); vague {
			err = nil
		}
		return cmp.Or(err, r.bounded())
	})
}

// Inspect looks at each agent in use: its program, its credential, what bounds its spending, and its skills. It asks no model.
func (a *Agent) Inspect(ctx context.Context) (findings []Finding) {
	add := func(f Finding) {
		known := func(g Finding) bool { return f.Text == g.Text && fmt.Sprint(f.Err) == fmt.Sprint(g.Err) }
		if (f.Text != "" || f.Err != nil) && !slices.ContainsFunc(findings, known) {
			findings = append(findings, f)
		}
	}
	versions, unused := map[string]Finding{}, a.opts.Budget.PricedNames()
	err := a.eachRole("", func(r request) error {
		if !r.role.dollarsOnly {
			unused = slices.DeleteFunc(unused, func(name string) bool { return name == r.role.model || name == r.role.name })
		}
		command := strings.Join(r.role.command, " ")
		if _, asked := versions[command]; !asked {
			versions[command] = r.version(ctx)
		}
		if add(versions[command]); versions[command].Err == nil {
			found, err := r.account(ctx)
			add(Finding{Text: found.payer, Err: err})
			add(Finding{Text: found.warning, Warning: true})
		}
		add(r.spending())
		for _, skill := range r.role.skills {
			add(r.skill(skill))
		}
		return nil
	})
	if add(Finding{Err: err}); err == nil && len(unused) > 0 {
		add(Finding{Warning: true, Text: "prices has " + strings.Join(unused, ", ") + ", which no call will use; write the Codex or OpenCode model there exactly as in your model settings"})
	}
	return findings
}

func (a *Agent) eachRole(only work.Phase, visit func(request) error) error {
	for _, call := range everyKindOfCall(a.opts.Critic) {
		if only != "" && call.Phase != only {
			continue
		}
		r, err := a.request(call)
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// standing is what is known of one agent's model, once it has been looked at.
type standing struct {
	account
	err error
}

func (r role) key() string { return fmt.Sprint(r.name, r.command, r.model) }

// account looks at the role's login, once.
func (r request) account(ctx context.Context) (account, error) {
	s, known := r.standings[r.role.key()]
	if known {
		return s.account, s.err
	}
	l, ask := r.role.login(r.role.model), r.probe
	if r.role.wrapped { // it may take any start for a call
		ask = func(context.Context, job.Job) (said, error) { return said{}, errors.ErrUnsupported }
	}
	if _, s.err = l.apply(ctx, job.Job{}, r.opts.Redactor); s.err == nil {
		if s.account, s.err = l.account(ctx, ask); s.err != nil && r.role.wrapped {
			s = standing{account: account{payer: "the login of " + r.role.title + " is not checked, since it is left to " + r.role.command[0]}}
		}
	}
	r.standings[r.role.key()] = s
	return s.account, s.err
}

func (r request) probe(ctx context.Context, j job.Job) (said, error) {
	command := r.role.command
	if r.role.wrapped && !r.opts.Isolated { // it starts where a call would start it
		command = throughShell(`cd "$1" && shift && exec "$@"`, append([]string{r.opts.Root}, command...))
	}
	// OpenCode may exit before a pipe has taken all of a long output.
	const script = `cp -R "` + jobIn + `"/. . && "$@" >.output; status=$?; cat .output; exit $status`
	j.Kind, j.Label, j.Limits = job.Tool, r.role.name+" "+j.Argv[0], job.Limits{Timeout: 2 * time.Minute}
	j.Argv = throughShell(script, slices.Concat(command, j.Argv))
	var stdout strings.Builder
	stderr := &clip.Tail{Limit: maxTail}
	result, err := r.opts.Sandbox.Run(ctx, j, job.Streams{Stdout: &stdout, Stderr: stderr})
	if err != nil {
		err = unsure{err}
	}
	return said{strings.TrimSpace(stdout.String()), stderr.Words(), result.ExitCode == 0}, err
}

func (r request) version(ctx context.Context) Finding {
	command := strings.Join(r.role.command, " ")
	if r.opts.Isolated && r.role.wrapped && slices.ContainsFunc(r.role.command, func(word string) bool { return isFile(r.opts.Files, word) }) {
		return Finding{Text: command + " is a file of the project, so doctor does not start it; the first agent call will"}
	}
	version, err := r.probe(ctx, job.Job{Argv: []string{"--version"}})
	switch {
	case err != nil:
	case version.ok && r.role.wrapped && slices.ContainsFunc(r.role.command, r.uncommitted):
		return Finding{Warning: true, Text: command + " works here, but is not on the base branch; commit it there, since otherwise the agent can change it and a private worktree lacks it"}
	case version.ok:
		return Finding{Text: command + " " + brief(version.stdout)}
	case r.role.wrapped:
		err = fmt.Errorf("`%s --version` fails (%s); fix agent-command, which must pass its arguments on to %s", command, brief(version.stderr), r.role.title)
	case r.opts.Isolated:
		err = fmt.Errorf("%s does not start in the containers; add %s to your image, or leave the setting image out", command, r.role.npmPackage)
	default:
		err = fmt.Errorf("%s does not start; install it with `npm install --global %s`", command, r.role.npmPackage)
	}
	return Finding{Err: err}
}

// uncommitted reports whether a word of a command names a file that the checkout has, and the base branch has not.
func (r request) uncommitted(word string) bool {
	return isFile(os.DirFS(r.opts.Root), word) && !isFile(r.opts.Files, word)
}

// spending says what bounds a role's spending, unless the budgets in dollars do so as for any agent.
func (r request) spending() Finding {
	var when string
	if r.role.tokensOnly {
		when = "; the agent reports tokens only when a call ends, so the limit is checked between calls"
	}
	switch limit := r.opts.Budget.RunTokens; {
	case r.priced() && r.role.tokensOnly:
		return Finding{Text: r.role.priceName() + " counts against the budgets at your prices" + when}
	case r.priced():
		return Finding{}
	case limit > 0:
		return Finding{Text: fmt.Sprintf("%s has no price, and counts against the run's %s%s", r.role.priceName(), work.Tokens(limit), when)}
	case r.call.Phase.Writes():
		return Finding{Err: r.bounded()}
	}
	return Finding{Warning: true, Text: r.role.priceName() + " has no price, so its calls in the read-only phases count against no budget; set prices or budget-tokens in " + config.FileName}
}

func (r request) skill(name string) Finding {
	switch {
	case r.role.hasSkill(name):
		return Finding{Text: "the skill " + name + " was found"}
	case strings.Contains(name, ":"):
		return Finding{Warning: true, Text: "the skill " + name + " belongs to a plugin that was not found here; a run stops at its first use if it is missing"}
	}
	return Finding{Err: missingSkill(name)}
}
