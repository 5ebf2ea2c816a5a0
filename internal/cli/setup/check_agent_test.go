package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/host"
)

// agentAt has an empty home, and finds its programs on path.
func agentAt(t *testing.T, path string) Agent {
	environ := []string{"HOME=" + t.TempDir(), "PATH=" + path}
	return Agent{
		Sandbox:  host.Sandbox{Root: t.TempDir(), StateDir: t.TempDir(), Environ: environ},
		Settings: config.Defaults(), Environ: environ, Base: tree(nil), Repo: &git.Repo{Dir: t.TempDir()},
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
		claude, variables string
		isolated, passes  bool
	}{
		"ANTHROPIC_API_KEY will be billed, by usage":       {claude: loggedIn, variables: "ANTHROPIC_API_KEY=k", passes: true},
		"it takes precedence over CLAUDE_CODE_OAUTH_TOKEN": {claude: loggedIn, variables: "ANTHROPIC_API_KEY=k CLAUDE_CODE_OAUTH_TOKEN=t", passes: true},
		"subscription behind":                              {claude: loggedOut, variables: "CLAUDE_CODE_OAUTH_TOKEN=t", passes: true},
		"own login will be billed":                         {claude: loggedIn, passes: true},
		"is not available in a container":                  {claude: loggedIn, isolated: true},
		"claude auth login":                                {claude: loggedOut},
		"npm install --global":                             {claude: "exit 127", variables: "ANTHROPIC_API_KEY=k"},
		"ANTHROPIC_AUTH_TOKEN will be billed, by the gateway at llm.example": {
			claude: loggedOut, variables: "ANTHROPIC_BASE_URL=https://llm.example/v ANTHROPIC_AUTH_TOKEN=t", isolated: true, passes: true,
		},
		"personal Claude login is sent to llm.example": {claude: loggedIn, variables: "ANTHROPIC_BASE_URL=https://llm.example", passes: true},
		"AWS will be billed, as CLAUDE_CODE_USE_BEDROCK says, through the profile work": {
			claude: loggedIn, variables: "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=work ANTHROPIC_API_KEY=k", passes: true,
		},
		"no credential for Google Cloud reaches the container": {claude: loggedIn, variables: "CLAUDE_CODE_USE_VERTEX=1", isolated: true, passes: true},
		"cannot be copied": {claude: loggedIn, variables: "CLAUDE_CODE_USE_VERTEX=1 GOOGLE_APPLICATION_CREDENTIALS=/absent.json", isolated: true},
	} {
		a := agentWith(t, c.claude)
		a.Isolated, a.Environ = c.isolated, append(a.Environ, strings.Fields(c.variables)...)
		expect(t, a.Check(), c.passes, want)
	}
}

func TestNamedSkillsMustBeWhereTheJobsSeeThem(t *testing.T) {
	a := agentWith(t, "echo 2.1.0")
	a.Environ = append(a.Environ, "ANTHROPIC_API_KEY=k")
	a.Base = gittest.New(t, gittest.Files{".claude/skills/tdd/SKILL.md": ""}).FS("HEAD")
	a.Settings.Agent.Implement.Skills = []string{"tdd", "team:lint"}
	expect(t, a.Check(), true, "the skill tdd was found")

	a.Settings.Agent.Review.Skills = []string{"personal"}
	expect(t, a.Check(), false, ".claude/skills/personal/SKILL.md")
	if err := os.CopyFS(config.Getenv(a.Environ, "HOME"), tree(gittest.Files{".claude/skills/personal/SKILL.md": ""})); err != nil {
		t.Fatal(err)
	}
	expect(t, a.Check(), true, "the skill personal was found")
	a.Isolated = true
	expect(t, a.Check(), false, "the skill personal was not found")
}
