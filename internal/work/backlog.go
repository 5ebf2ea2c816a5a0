package work

// JiraBacklog is the name by which claims know the Jira backlog.
const JiraBacklog = "jira"

// PRDBacklog returns the name by which claims know a PRD. Each PRD is a backlog of its own.
func PRDBacklog(key string) string { return "prd:" + key }
