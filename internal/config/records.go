package config

// Memory says where a project keeps its hubs and what ralph adds to.
type Memory struct {
	Hubs        string `key:"hubs" help:"the folder of the hubs: one page for each story, with its QA plan and notes"`
	QAPlan      string `key:"qa-plan" help:"whether a story needs a QA plan in its hub or description: required skips a story without one, optional builds it (default: required in Jira, optional on GitHub)"`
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
	NoRecords     bool     `key:"no-records" help:"keep a drafted PRD and its progress out of the branch"`
	Session       string   `key:"session" help:"the oh-my-claudecode session whose PRD is looked for first"`
	NoPRD         bool     `key:"no-prd" help:"has no effect; accepted so that existing commands keep working"`
	Critic        string   `key:"critic" help:"who reviews a PRD's work: architect, critic or codex"`
	Sensitive     []string `key:"sensitive" help:"security and architecture paths; when a PRD's work changes one, a stronger model reviews it"`
	MaxDiscovered int      `key:"max-discovered" help:"how many tasks the agent may add to a PRD"`
	Goal          string   `key:"goal" help:"the text of a Claude Code /goal that is active"`
	GoalPolicy    string   `key:"goal-policy" help:"what to do when a /goal is active: refuse, adopt_existing or artifact_only"`
}

func defaultPRD() PRD {
	return PRD{
		Critic: "architect", MaxDiscovered: 5, GoalPolicy: "refuse",
		Sensitive: []string{"**/{auth,security,crypto,permissions,migrations}/**", "**/*.permissions.yml", "docs/adr/**"},
	}
}
