package config

import "time"

// Agent says how Claude Code is called.
type Agent struct {
	Model         string        `key:"model" help:"the model of every phase that sets none"`
	MaxTurns      int           `key:"max-turns" help:"the most turns of one call"`
	PhaseTimeout  time.Duration `key:"phase-timeout" help:"the time limit of one call"`
	IdleTimeout   time.Duration `key:"idle-timeout" help:"how long a call may stay silent"`
	AllowedTools  []string      `key:"allowed-tools" help:"further tools that the agent may use on the host, as Claude Code rules"`
	PersonalSetup bool          `key:"personal-setup" help:"on the host, load your own Claude Code settings, hooks, plugins, skills and MCP servers too"`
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
	Model  string   `key:"model" help:"the phase's model"`
	Skills []string `key:"skills" help:"Claude Code skills that the phase must use"`
	Prompt string   `key:"prompt" help:"a file that overrides the phase's prompt"`
	Flags  []string `key:"flags" help:"further arguments for Claude Code"`
}

func defaultAgent() Agent {
	return Agent{Model: "sonnet", MaxTurns: 200, PhaseTimeout: 30 * time.Minute, IdleTimeout: 10 * time.Minute, Prompts: ".ralph/prompts"}
}
