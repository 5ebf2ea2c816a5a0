package config

// Memory says where a project keeps its hubs and what ralph adds to.
type Memory struct {
	Hubs        string `key:"hubs" help:"the folder of the story hubs"`
	QAPlan      string `key:"qa-plan" help:"required skips a story with no QA plan in its hub or description; optional builds it (default: required in Jira, optional on GitHub)"`
	Pool        string `key:"refactoring-pool" help:"the page that collects finds outside a story's scope"`
	Calibration string `key:"calibration" help:"the page with the reviewers' examples and lessons"`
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
	Task          string   `key:"task" help:"draft a PRD for this task and build it"`
	NoRecords     bool     `key:"no-records" help:"keep a drafted PRD and its progress out of the branch"`
	Session       string   `key:"session" help:"the oh-my-claudecode session whose PRD is looked for first"`
	NoPRD         bool     `key:"no-prd" help:"accepted and ignored"`
	Critic        string   `key:"critic" help:"who reviews a PRD's work: architect, critic or codex"`
	Sensitive     []string `key:"sensitive" help:"security and architecture paths, whose change has a stronger model review a PRD's work"`
	MaxDiscovered int      `key:"max-discovered" help:"how many stories the agent may add to a PRD"`
	Goal          string   `key:"goal" help:"the text of a Claude Code /goal that is active"`
	GoalPolicy    string   `key:"goal-policy" help:"what an active goal means: refuse, adopt_existing or artifact_only"`
}

func defaultPRD() PRD {
	return PRD{
		Critic: "architect", MaxDiscovered: 5, GoalPolicy: "refuse",
		Sensitive: []string{"**/{auth,security,crypto,permissions,migrations}/**", "**/*.permissions.yml", "docs/adr/**"},
	}
}
