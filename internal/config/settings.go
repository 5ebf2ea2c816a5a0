// Package config owns the settings and the credentials. Each setting is a key
// in ralph.toml, a flag and a variable: [jira] url, --jira-url and RALPH_JIRA_URL.
package config

import "time"

// Settings are read once, at the start of a command. A key tag on a struct
// names its table in ralph.toml; a struct without one adds its keys to the top level.
type Settings struct {
	Runtime     string   `key:"runtime" help:"where the agent and the gate run: dagger or host (default: dagger once init has set it up)"`
	PassEnv     []string `key:"pass-env" help:"further environment variables to pass on to the agent and the gate"`
	Workspace   string   `key:"workspace" help:"where a run works: checkout (your own) or private (a separate git worktree, so that you can go on editing)"`
	CopyIgnored []string `key:"copy-ignored" help:"files and folders that git ignores, to copy from your checkout into the worktrees that ralph creates"`
	Backlog     string   `key:"backlog" help:"the tracker that the work comes from: jira or github (default: jira where that is set up, else a PRD)"`
	Loop        Loop
	Proofs      Proofs
	Budget      Budget
	Agent       Agent
	Memory      Memory
	PRD         PRD
	Image       Image
	Jira        Jira     `key:"jira"`
	GitHub      GitHub   `key:"github"`
	PR          PR       `key:"pr"`
	DDEV        DDEV     `key:"ddev"`
	DB          DB       `key:"db"`
	Mittwald    Mittwald `key:"mittwald"`
	Reports     Reports
}

// Defaults returns the settings of a project that sets nothing.
func Defaults() Settings {
	return Settings{
		Workspace: WorkspaceCheckout, Loop: defaultLoop(), Proofs: defaultProofs(), Budget: defaultBudget(),
		Agent: defaultAgent(), Memory: defaultMemory(), PRD: defaultPRD(),
		Jira: defaultJira(), GitHub: GitHub{Label: readyLabel}, DDEV: defaultDDEV(), DB: defaultDB(), Reports: defaultReports(),
	}
}

const readyLabel = "ready-for-agent"

const day = 24 * time.Hour
