package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/backlog/jira"
	"ralph/internal/config"
)

// jiraTimeout is how long init waits for Jira, which it can do without.
const jiraTimeout = 10 * time.Second

// AskJira returns the settings that a new ralph.toml needs to fit the Jira project, and a line on what it found.
// It asks only when the site, the project and the credentials are given.
func AskJira(ctx context.Context, root string, given config.Layer, environ []string) (found config.Layer, note string) {
	cfg := config.Merge(given).Jira
	if _, err := os.Lstat(filepath.Join(root, config.FileName)); err == nil {
		return nil, ""
	}
	credentials, err := config.ReadCredentials(ctx, environ)
	if err != nil || cfg.URL == "" || cfg.Project == "" || credentials.JiraEmail == "" || credentials.JiraAPIToken == "" {
		return nil, ""
	}
	ctx, cancel := context.WithTimeout(ctx, jiraTimeout)
	defer cancel()
	cfg.Driver = "rest" // no job can run yet, and REST takes every token that acli takes
	backlog, err := jira.New(cfg, jira.Options{Credentials: credentials, RetryWait: 100 * time.Millisecond})
	if err == nil {
		err = backlog.Check(ctx)
	}
	if err == nil && !backlog.HasBlockedStatus() {
		found, err = config.FromFile(config.FileName, strings.NewReader("[jira]\nstatus-blocked = \"\""))
		note = fmt.Sprintf("Jira:  %s has no blocked status, so an issue that needs a person is %s", cfg.Project, backlog.Blocking())
	}
	if err != nil {
		return nil, fmt.Sprintf("Jira:  %v; `ralph doctor` checks that again", err)
	}
	return found, note
}
