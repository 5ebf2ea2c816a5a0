package work

import (
	"cmp"
	"regexp"
	"strings"
)

// The names by which claims and the backlog setting know the trackers.
const (
	JiraBacklog   = "jira"
	GitHubBacklog = "github"
)

// GitHubKeyPrefix stands before an issue's number in its key.
const GitHubKeyPrefix = "GH-"

// PRDBacklog returns the name by which claims know a PRD. Each PRD is a backlog of its own.
func PRDBacklog(key string) string { return "prd:" + key }

// TrackerOf returns a backlog's name for people, or "" when it is no tracker.
func TrackerOf(backlog string) string {
	return map[string]string{JiraBacklog: "Jira", GitHubBacklog: "GitHub"}[backlog]
}

// TrackerName is TrackerOf for the story's backlog.
func (s Story) TrackerName() string {
	if s.URL == "" {
		return s.Tracker
	}
	return cmp.Or(s.Tracker, TrackerOf(JiraBacklog))
}

// InJira reports whether the story is an issue in Jira.
func (s Story) InJira() bool { return s.TrackerName() == TrackerOf(JiraBacklog) }

var prdKey = regexp.MustCompile(`^PRD-[0-9a-f]{8}$`)

// BacklogOf names the backlog that a story's key looks to be from. jiraProject is the key of the project in Jira, if any.
func BacklogOf(key, jiraProject string) string {
	switch {
	case prdKey.MatchString(key):
		return PRDBacklog(key)
	case strings.HasPrefix(key, GitHubKeyPrefix) && !strings.EqualFold(jiraProject+"-", GitHubKeyPrefix):
		return GitHubBacklog
	}
	return JiraBacklog
}
