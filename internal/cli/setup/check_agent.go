package setup

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
)

// Agent is what the phases would run with.
type Agent struct {
	Sandbox  job.Sandbox
	Isolated bool
	Settings config.Settings
	Repo     *git.Repo
	// Base holds the base branch's files.
	Base    fs.FS
	Environ []string
}

// Check looks at Claude Code, the credential, the prompts and the skills. It asks no model.
func (a Agent) Check() Check {
	return Check{"agent", func(ctx context.Context) []Finding {
		findings := a.program(ctx, "claude", "@anthropic-ai/claude-code")
		login, err := agent.ReadLogin(a.Environ, a.Repo, a.Base, a.Isolated)
		switch {
		case err != nil:
			findings = append(findings, Failed(err)...)
		case findings[0].Level == OK:
			findings = append(findings, a.credential(ctx, login)...)
		}
		if warning := login.Warning(); warning != "" {
			findings = append(findings, Findingf(Warning, "%s", warning)...)
		}
		if a.Settings.PRD.Critic == "codex" {
			findings = append(findings, a.program(ctx, "codex", "@openai/codex")...)
		}
		if _, err := agent.New(agent.Options{Settings: a.Settings.Agent, Files: a.Base}); err != nil {
			findings = append(findings, Failed(err)...)
		}
		return append(findings, a.skills(login)...)
	}}
}

// ask runs a command with no secrets, and reports whether it exited 0.
func (a Agent) ask(ctx context.Context, argv ...string) (string, bool, error) {
	j := job.Job{
		Kind: job.Tool, Label: strings.Join(argv, " "), Argv: append([]string{"sh", "-c", `exec "$@"`, "sh"}, argv...),
		Env: []string{"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}, Limits: job.Limits{Timeout: 2 * time.Minute},
	}
	if dir := config.Getenv(a.Environ, "CLAUDE_CONFIG_DIR"); dir != "" && !a.Isolated {
		j.Env = append(j.Env, "CLAUDE_CONFIG_DIR="+dir)
	}
	var said strings.Builder
	result, err := a.Sandbox.Run(ctx, j, job.Streams{Stdout: &said})
	return strings.TrimSpace(said.String()), result.ExitCode == 0, err
}

func (a Agent) program(ctx context.Context, name, npmPackage string) []Finding {
	version, ok, err := a.ask(ctx, name, "--version")
	switch {
	case err != nil:
		return Failed(err)
	case !ok && a.Isolated:
		return Findingf(Failure, "%s does not start in the containers; add %s to your image, or leave the setting image out", name, npmPackage)
	case !ok:
		return Findingf(Failure, "%s does not start; install it with `npm install --global %s`", name, npmPackage)
	}
	return Findingf(OK, "%s %s", name, version)
}

// credential says who will be billed.
func (a Agent) credential(ctx context.Context, login agent.Login) []Finding {
	const mend = "set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`, or a gateway's or cloud provider's variables"
	if _, err := login.Apply(ctx, job.Job{}, redact.New()); err != nil {
		return Failed(err)
	}
	switch {
	case login.Payer() != "":
		return Findingf(OK, "%s", login.Payer())
	case a.Isolated:
		return Findingf(Failure, "there is no model credential, and Claude Code's own login does not reach a container; %s", mend)
	}
	_, loggedIn, err := a.ask(ctx, "claude", "auth", "status")
	switch {
	case err != nil:
		return Failed(err)
	case !loggedIn:
		return Findingf(Failure, "there is no model credential; log in with `claude auth login`, or %s", mend)
	}
	return Findingf(OK, "Claude Code's own login will be billed; `claude auth status` names the account")
}

func (a Agent) skills(login agent.Login) []Finding {
	s := a.Settings.Agent
	named := slices.Concat(s.Draft.Skills, s.Plan.Skills, s.Contract.Skills, s.ContractEval.Skills,
		s.Implement.Skills, s.Check.Skills, s.Review.Skills, s.Fix.Skills, s.Deslop.Skills)
	var findings []Finding
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		switch {
		case agent.InProject(a.Base, name) || login.HasSkill(name):
			findings = append(findings, Findingf(OK, "the skill %s is there", name)...)
		case strings.Contains(name, ":"):
			findings = append(findings, Findingf(Warning, "the skill %s belongs to a plugin that was not found here; a run stops at its first use if it is missing", name)...)
		default:
			findings = append(findings, Findingf(Failure, "the skill %s was not found; commit .claude/skills/%[1]s/SKILL.md on the base or take it out of ralph.toml", name)...)
		}
	}
	return findings
}
