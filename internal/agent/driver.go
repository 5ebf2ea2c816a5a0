package agent

import (
	"context"
	"io/fs"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// A driver is all that differs between the agents.
type driver interface {
	// model returns the model for a call, given the one that the settings name, if any. "" leaves the choice to the program.
	model(named string, scrutiny work.Scrutiny) (string, error)
	login(model string) login
	hasSkill(name string) bool
	brief(r request) briefing
	// start returns the call's job, with no login and no prompt yet, and what reads its output.
	start(r request) (job.Job, reader, error)
}

// A login is how an agent reaches one model.
type login interface {
	// apply gives a job the credential, and no other.
	apply(ctx context.Context, j job.Job, redactor *redact.Redactor) (job.Job, error)
	// secrets returns the variables that no other job may get, and the values to mask.
	secrets() (names, values []string)
	// account says who pays, or why no call could work. It asks no model.
	account(ctx context.Context, ask probe) (account, error)
}

// A reader makes sense of one call's output. The model's text decides nothing but the answer, since it may quote any error.
type reader interface {
	line(data []byte)
	reply(end ending) (work.Reply, error)
}

// briefing is what a prompt must say for one agent.
type briefing struct {
	// head stands before the phase's template. allowed is the input ALLOWED.
	head, allowed string
}

// Machine is where the drivers look for logins and settings.
type Machine struct {
	Environ []string
	Repo    *git.Repo
	// Base holds the base branch's files.
	Base fs.FS
	// Isolated says that jobs run in containers.
	Isolated bool
}

// program is a driver, with the plain facts about what it drives. Its name in the settings is that of its command.
type program struct {
	driver
	title, npmPackage string
	// tokensOnly says that it never reports dollars, and dollarsOnly that the settings' prices do not count for it.
	tokensOnly, dollarsOnly bool
}

// Drivers holds a driver for each agent.
type Drivers map[string]program

// NewDrivers reads the agents' own settings. A fault in those shows only once that agent is used.
func NewDrivers(m Machine) Drivers {
	return Drivers{
		config.AgentClaude:   {driver: newClaude(m), title: "Claude Code", npmPackage: "@anthropic-ai/claude-code", dollarsOnly: true},
		config.AgentCodex:    {driver: newCodex(m), title: "Codex", npmPackage: "@openai/codex", tokensOnly: true},
		config.AgentOpenCode: {driver: newOpenCode(m), title: "OpenCode", npmPackage: "opencode-ai"},
	}
}

// Secrets returns the variables that log in the agents in use, which no other job may get, and the values to mask.
func (d Drivers) Secrets(s config.Agent, critic string) (names, values []string) {
	for _, call := range everyKindOfCall(critic) {
		r, _ := d.role(s, call) // a run stops for that, and says why
		n, v := r.login(r.model).secrets()
		names, values = append(names, n...), append(values, v...)
	}
	return names, values
}

// request is one call, as a driver gets it.
type request struct {
	*Agent
	role role
	call work.Call
	// finish says that the reader has all it needs, and abort ends the job at once.
	finish, abort func()
}
