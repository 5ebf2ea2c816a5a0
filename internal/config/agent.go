package config

import (
	"time"

	"ralph/internal/work"
)

// The values of the agent settings.
const (
	AgentClaude   = "claude"
	AgentCodex    = "codex"
	AgentOpenCode = "opencode"
)

// Agent says which coding agent is called, and how.
type Agent struct {
	Name          string        `key:"agent" help:"the coding agent, unless a phase names its own: claude, codex or opencode"`
	Command       string        `key:"agent-command" help:"a wrapper command, with its arguments, to start instead of the agent's program"`
	Model         string        `key:"model" help:"the agent's model, unless a phase names its own (default: sonnet for claude, else the agent's default)"`
	ModelLow      string        `key:"model-low" help:"the model that writes the code of slices that the plan rates as easy"`
	ModelMedium   string        `key:"model-medium" help:"the model that writes the code of slices that the plan rates as moderately hard"`
	ModelHigh     string        `key:"model-high" help:"the model that writes the code of slices that the plan rates as hard"`
	MaxTurns      int           `key:"max-turns" help:"the maximum number of turns in one agent call"`
	PhaseTimeout  time.Duration `key:"phase-timeout" help:"the time limit of one agent call"`
	IdleTimeout   time.Duration `key:"idle-timeout" help:"how long an agent call may print nothing before it is stopped"`
	AllowedTools  []string      `key:"allowed-tools" help:"further tools that the agent may use with --runtime host, each as a Claude Code permission rule, such as Bash(make docs *)"`
	PersonalSetup bool          `key:"personal-setup" help:"with --runtime host, let the agent load your own settings, hooks, plugins, skills and MCP servers"`
	Prompts       string        `key:"prompts" help:"the folder whose PHASE.md files override the built-in prompts"`

	Draft        Phase `key:"draft"`
	Plan         Phase `key:"plan"`
	Contract     Phase `key:"contract"`
	ContractEval Phase `key:"contract-eval"`
	Implement    Phase `key:"implement"`
	Check        Phase `key:"check"`
	Review       Phase `key:"review"`
	Fix          Phase `key:"fix"`
	Deslop       Phase `key:"deslop"`
}

// Phase holds the settings of one phase.
type Phase struct {
	Agent   string   `key:"agent" help:"the phase's agent"`
	Command string   `key:"agent-command" help:"a wrapper command to start instead of the agent's program, for this phase only"`
	Model   string   `key:"model" help:"the phase's model"`
	Skills  []string `key:"skills" help:"skills that the phase must use"`
	Prompt  string   `key:"prompt" help:"a file that overrides the phase's prompt"`
	Flags   []string `key:"flags" help:"further arguments for the phase's agent"`
}

// Phase returns what is set for one phase alone.
func (a Agent) Phase(p work.Phase) Phase {
	return map[work.Phase]Phase{
		work.PhaseDraft: a.Draft, work.PhasePlan: a.Plan, work.PhaseContract: a.Contract, work.PhaseContractEval: a.ContractEval,
		work.PhaseImplement: a.Implement, work.PhaseCheck: a.Check, work.PhaseReview: a.Review, work.PhaseFix: a.Fix, work.PhaseDeslop: a.Deslop,
	}[p]
}

func defaultAgent() Agent {
	return Agent{Name: AgentClaude, MaxTurns: 200, PhaseTimeout: 30 * time.Minute, IdleTimeout: 10 * time.Minute, Prompts: ".ralph/prompts"}
}
