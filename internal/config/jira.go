package config

// Jira says where the backlog is and what its statuses are called.
type Jira struct {
	URL              string `key:"url" help:"the Jira Cloud site"`
	Project          string `key:"project" help:"the project's key"`
	Label            string `key:"label" help:"the label that marks an issue as ready for ralph"`
	Driver           string `key:"driver" help:"how ralph talks to Jira: rest (its REST API) or acli (Atlassian's command-line tool)"`
	StatusInProgress string `key:"status-in-progress" help:"the status of issues that ralph is working on"`
	StatusDone       string `key:"status-done" help:"the status of delivered sub-tasks"`
	StatusBlocked    string `key:"status-blocked" help:"the status of tasks that need a person; if empty, they are flagged or labelled"`
	StatusReview     string `key:"status-review" help:"the status of a story whose pull request is open (default: the status is not changed)"`
	BlockingLink     string `key:"blocking-link" help:"the link type that makes one issue wait for another: its name, or its wording on the waiting issue, such as 'is blocked by'"`
	CriteriaField    string `key:"criteria-field" help:"the custom field that contains acceptance criteria, by its name or id"`
	JQL              string `key:"jql" help:"a query that narrows the queue, such as sprint in openSprints()"`
}

func defaultJira() Jira {
	return Jira{
		Label: readyLabel, Driver: "rest", BlockingLink: "Blocks",
		StatusInProgress: "In Progress", StatusDone: "Done", StatusBlocked: "Blocked",
	}
}
