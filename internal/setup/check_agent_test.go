package setup

import (
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/host"
)

// agentAt has an empty home, and finds its programs on path.
func agentAt(t *testing.T, path string) Agent {
	environ := []string{"HOME=" + t.TempDir(), "PATH=" + path}
	return Agent{
		Sandbox:  host.Sandbox{Root: t.TempDir(), StateDir: t.TempDir(), Environ: environ},
		Settings: config.Defaults(), Environ: environ, Base: tree(nil),
	}
}

func agentWith(t *testing.T, claude string) Agent {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/bin/sh\n"+claude), 0o755); err != nil {
		t.Fatal(err)
	}
	return agentAt(t, bin+":/usr/bin:/bin")
}

// These tests write a program and then start it, which a parallel test's fork could make busy.
func TestDoctorSaysWhichCredentialIsBilled(t *testing.T) {
	const loggedIn, loggedOut = `echo 2.1.0`, `[ "$1" = --version ]`
	for want, c := range map[string]struct {
		claude, key, token string
		isolated, passes   bool
	}{
		"ANTHROPIC_API_KEY will be billed, by usage": {claude: loggedIn, key: "k", passes: true},
		"it wins over CLAUDE_CODE_OAUTH_TOKEN":       {claude: loggedIn, key: "k", token: "t", passes: true},
		"subscription behind":                        {claude: loggedOut, token: "t", passes: true},
		"own login will be billed":                   {claude: loggedIn, passes: true},
		"does not reach a container":                 {claude: loggedIn, isolated: true},
		"claude auth login":                          {claude: loggedOut},
		"npm install --global":                       {claude: "exit 127", key: "k"},
	} {
		a := agentWith(t, c.claude)
		a.Isolated, a.Credentials = c.isolated, config.Credentials{AnthropicAPIKey: c.key, ClaudeOAuthToken: c.token}
		expect(t, a.Check(), c.passes, want)
	}
}

func TestDoctorAcceptsAnotherProviderAsARunDoes(t *testing.T) {
	a := agentWith(t, "echo 2.1.0")
	a.Isolated, a.Settings.PassEnv = true, []string{"ANTHROPIC_AUTH_TOKEN"}
	expect(t, a.Check(), true, "provider that pass-env names")
}

func TestNamedSkillsMustBeWhereTheJobsSeeThem(t *testing.T) {
	a := agentWith(t, "echo 2.1.0")
	a.Credentials.AnthropicAPIKey = "k"
	a.Base = gittest.New(t, gittest.Files{".claude/skills/tdd/SKILL.md": ""}).FS("HEAD")
	a.Settings.Agent.Implement.Skills = []string{"tdd", "team:lint"}
	expect(t, a.Check(), true, "the skill tdd is there")

	a.Settings.Agent.Review.Skills = []string{"personal"}
	expect(t, a.Check(), false, ".claude/skills/personal/SKILL.md")
	if err := os.CopyFS(config.Getenv(a.Environ, "HOME"), tree(gittest.Files{".claude/skills/personal/SKILL.md": ""})); err != nil {
		t.Fatal(err)
	}
	expect(t, a.Check(), true, "the skill personal is there")
	a.Isolated = true
	expect(t, a.Check(), false, "the skill personal was not found")
}
