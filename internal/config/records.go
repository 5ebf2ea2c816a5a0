package config

// Memory says where a project keeps its hubs and what ralph adds to.
type Memory struct {
	Hubs        string `key:"hubs" help:"the folder of the hubs: one page for each story, with its QA plan and notes"`
	QAPlan      string `key:"qa-plan" help:"required or optional; if required, a story is skipped unless its hub or description has a QA plan (default: required in Jira, optional on GitHub)"`
	Pool        string `key:"refactoring-pool" help:"the page that collects refactoring ideas that are outside a story's scope"`
	Calibration string `key:"calibration" help:"the page of examples and lessons that the checking and reviewing agents read"`
}

// The values of the qa-plan setting.
const (
	QAPlanRequired = "required"
	QAPlanOptional = "optional"
)

func defaultMemory() Memory {
	return Memory{Hubs: "docs/stories", Pool: "docs/refactoring-pool.html", Calibration: "docs/agents/reviewer-calibration.html"}
}

// PRD steers a run that takes its work from a file.
type PRD struct {
	Path          string   `key:"prd" help:"take the work from this PRD, Markdown plan or tasks.json instead of a tracker"`
	Task          string   `key:"task" help:"describe the work in words; ralph drafts a PRD from them and builds it"`
	NoRecords     bool     `key:"no-records" help:"do not commit the PRD that --task drafts, or its progress file"`
	Session       string   `key:"session" help:"look for the PRD in this oh-my-claudecode session first: a folder's name in .omc/state/sessions"`
	NoPRD         bool     `key:"no-prd" help:"has no effect; accepted so that existing commands keep working"`
	Critic        string   `key:"critic" help:"which reviewer judges the work on a PRD: architect, critic or codex; each has a prompt of its own"`
	Sensitive     []string `key:"sensitive" help:"security and architecture paths; when a PRD's work changes one, a stronger model reviews it"`
	MaxDiscovered int      `key:"max-discovered" help:"how many tasks the agent may add to a PRD"`
	Goal          string   `key:"goal" help:"if you start ralph from a Claude Code session that has an active /goal, the text of that goal"`
	GoalPolicy    string   `key:"goal-policy" help:"what to do when --goal is given: refuse (do not run), adopt_existing (use the goal as --task) or artifact_only (write the PRD, build nothing)"`
}

func defaultPRD() PRD {
	return PRD{
		Critic: "architect", MaxDiscovered: 5, GoalPolicy: "refuse",
		Sensitive: []string{"**/{auth,security,crypto,permissions,migrations}/**", "**/*.permissions.yml", "docs/adr/**"},
	}
}
