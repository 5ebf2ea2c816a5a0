package config

// Jira says where the backlog is and what its statuses are called.
type Jira struct {
	URL              string `key:"url" help:"the Jira Cloud site"`
	Project          string `key:"project" help:"the project's key"`
	Label            string `key:"label" help:"the label of the issues that ralph takes"`
	Driver           string `key:"driver" help:"how Jira is reached: rest or acli"`
	StatusInProgress string `key:"status-in-progress" help:"the status of claimed work"`
	StatusDone       string `key:"status-done" help:"the status of delivered sub-tasks"`
	StatusBlocked    string `key:"status-blocked" help:"the status of tasks that need a person; if empty, they are flagged or labelled"`
	StatusReview     string `key:"status-review" help:"the status of a story whose pull request is open (default: it stays)"`
	BlockingLink     string `key:"blocking-link" help:"the type of link by which one issue waits for another, or the words on its waiting side"`
	CriteriaField    string `key:"criteria-field" help:"the custom field that holds acceptance criteria, by its name or id"`
	JQL              string `key:"jql" help:"a query that narrows the queue, such as sprint in openSprints()"`
}

func defaultJira() Jira {
	return Jira{
		Label: readyLabel, Driver: "rest", BlockingLink: "Blocks",
		StatusInProgress: "In Progress", StatusDone: "Done", StatusBlocked: "Blocked",
	}
}
