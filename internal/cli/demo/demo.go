// Package demo owns the sample on which `ralph demo` runs the real loop: a small
// project, and stand-ins for Jira, GitHub and the model.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ralph/internal/config"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
)

//go:embed shop
var project embed.FS

// Sample is the sample project with its backlog, ready for a run.
type Sample struct {
	// Project is the checkout, and Environ the environment for ralph there.
	Project string
	Environ []string

	jira    *jirasim.Server
	github  *ghsim.Server
	servers []*httptest.Server
}

// Open makes the sample in an empty folder. With live, the model is the agent that environ finds.
func Open(dir string, environ []string, live bool) (*Sample, error) {
	origin, bin := filepath.Join(dir, "origin.git"), filepath.Join(dir, "bin")
	s := &Sample{Project: filepath.Join(dir, "tea-shop"), jira: jirasim.New("SHOP"), github: ghsim.New("example/tea-shop", origin)}
	s.jira.Add(backlog()...)
	jira, github := httptest.NewServer(s.jira), httptest.NewServer(s.github)
	s.servers = []*httptest.Server{jira, github}
	s.Environ = append(inherited(environ, live),
		"PATH="+bin+string(os.PathListSeparator)+config.Getenv(environ, "PATH"),
		"XDG_STATE_HOME="+filepath.Join(dir, "state"), "RALPH_JIRA_URL="+jira.URL,
		config.JiraEmail+"="+jirasim.Email, config.JiraAPIToken+"="+jirasim.Token, config.GHToken+"="+ghsim.Token,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	)
	err := errors.Join(s.createProject(origin), os.Mkdir(bin, 0o755), writeProgram(bin, "gh"), standin.SaveAddress(bin, "gh", github.URL))
	if !live {
		s.Environ = append(s.Environ, config.AnthropicAPIKey+"=key-of-the-scripted-model")
		err = errors.Join(err, writeProgram(bin, "claude"), claudesim.Save(bin, script()))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the stand-ins' servers.
func (s *Sample) Close() {
	for _, server := range s.servers {
		server.Close()
	}
}

// inherited keeps the user's own settings and accounts out of the demo. Only a live model needs its variables.
func inherited(environ []string, live bool) []string {
	dropped := "RALPH_* GIT_* GH_* GITHUB_* JIRA_* MITTWALD_*"
	if !live {
		dropped += " ANTHROPIC_* CLAUDE_* CODEX_*"
	}
	return config.Without(environ, dropped)
}

func (s *Sample) createProject(origin string) error {
	files, err := fs.Sub(project, "shop")
	if err != nil {
		return err
	}
	if err := os.CopyFS(s.Project, files); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=develop"},
		{"config", "user.name", "ralph demo"},
		{"config", "user.email", "demo@example.com"},
		{"add", "."},
		{"commit", "--message=Print the bill for a cart"},
		{"init", "--bare", "--initial-branch=develop", origin},
		{"remote", "add", "origin", origin},
		{"push", "--set-upstream", "origin", "develop"},
	} {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = s.Project, s.Environ
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("make the sample project: git %s: %w\n%s", args[0], err, output)
		}
	}
	return nil
}

// Outcome returns what a team would find in GitHub and Jira after the run.
func (s *Sample) Outcome() string {
	var text strings.Builder
	for _, pull := range s.github.Pulls() {
		fmt.Fprintf(&text, "\n== Pull request #%d on the GitHub stand-in: %s\n\n%s\n", pull.Number, pull.Title, strings.TrimSpace(pull.Body))
	}
	text.WriteString("\n== The Jira stand-in\n\n")
	for _, seeded := range backlog() {
		issue := s.jira.Issue(seeded.Key)
		fmt.Fprintf(&text, "%s  %-11s  %s\n", issue.Key, issue.Status, issue.Summary)
		for _, comment := range issue.Comments {
			first, _, _ := strings.Cut(comment.Text, "\n")
			fmt.Fprintf(&text, "%21s> %s\n", "", first)
		}
	}
	return text.String()
}
