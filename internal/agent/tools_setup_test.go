//go:build tools

package agent

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// realMachine is a machine with the real claude, whose scripted API keeps its log in the folder log.
type realMachine struct {
	machine
	log string
}

func withRealClaude(t *testing.T, rule sim.Rule, variables string, written files) realMachine {
	log := t.TempDir()
	must(t, sim.Save(log, sim.Script{Rules: []sim.Rule{rule}}))
	api := httptest.NewServer(sim.NewAPI(log))
	t.Cleanup(api.Close)
	// As the proxy, the scripted API turns away whatever else claude would fetch.
	const offline = `HTTPS_PROXY=@URL NO_PROXY=127.0.0.1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 AWS_EC2_METADATA_DISABLED=true METADATA_SERVER_DETECTION=none `
	m := newMachine(t, api.URL, offline+variables, written)
	m.environ = append(m.environ, "PATH="+os.Getenv("PATH"))
	return realMachine{m, log}
}

// options gives the agent the login of a container if asked to, and then no sight of the home folder. It still runs on the host.
func (m realMachine) options(t *testing.T, containersLogin bool) Options {
	environ := m.environ
	if containersLogin {
		environ = append(slices.Clone(environ), "HOME="+t.TempDir())
	}
	return Options{
		Settings: config.Defaults().Agent, Files: os.DirFS(m.root), Drivers: NewDrivers(m.seenFrom(containersLogin)), StateDir: t.TempDir(),
		Sandbox: host.Sandbox{Root: m.root, Environ: environ},
	}
}

const storedLogin = `{"claudeAiOauth": {"accessToken": "personal-login", "refreshToken": "r", "expiresAt": 4102444800000, "scopes": ["user:inference"]}}`

func needAWSCLI(t *testing.T) {
	if version, _ := exec.CommandContext(t.Context(), "aws", "--version").Output(); !strings.HasPrefix(string(version), "aws-cli/2") {
		t.Skip("the AWS CLI 2 is not installed")
	}
}

func TestToolsEachProviderIsBilledInPlaceOfThePersonalLogin(t *testing.T) {
	t.Parallel()
	const bedrock = "CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-central-1 ANTHROPIC_BEDROCK_BASE_URL=@URL AWS_ENDPOINT_URL=@URL "
	const helper = `{"apiKeyHelper": "echo helpers-key", "env": {"ANTHROPIC_BASE_URL": "@URL"}}`
	for name, c := range map[string]struct {
		variables string
		files     files
		flags     []string
		// sent must all be in the request's path or header.
		sent     []string
		hostOnly bool
	}{
		"gateway": {
			variables: others + "ANTHROPIC_BASE_URL=@URL ANTHROPIC_AUTH_TOKEN=gateways-token ANTHROPIC_CUSTOM_HEADERS=X-Team:shop",
			sent:      []string{"Bearer gateways-token", "X-Team:[shop]"},
		},
		"gateway in the settings": {
			variables: others, files: files{userSettings: `{"env": {"ANTHROPIC_BASE_URL": "@URL", "ANTHROPIC_AUTH_TOKEN": "gateways-token"}}`},
			sent: []string{"Bearer gateways-token"},
		},
		"local settings over the project's": {
			files: files{
				projectSettings: `{"env": {"ANTHROPIC_BASE_URL": "@URL", "ANTHROPIC_AUTH_TOKEN": "placeholder"}}`, localSettings: `{"env": {"ANTHROPIC_AUTH_TOKEN": "mine"}}`,
			},
			sent: []string{"Bearer mine"}, hostOnly: true,
		},
		"helper":        {files: files{userSettings: helper}, flags: []string{"--settings", `{"disableAllHooks": true}`}, sent: []string{"Bearer helpers-key"}},
		"Bedrock token": {variables: others + bedrock + "AWS_BEARER_TOKEN_BEDROCK=bedrocks-token", sent: []string{"/model/", "Bearer bedrocks-token"}},
		"Bedrock keys":  {variables: others + bedrock + awsKeys, sent: []string{"Credential=id/", "X-Amz-Security-Token:[session]"}},
		"Bedrock profile": {
			variables: others + bedrock + "AWS_PROFILE=work", files: files{"~/.aws/credentials": "[work]\naws_access_key_id=of-work\naws_secret_access_key=s\n"},
			sent: []string{"Credential=of-work/"},
		},
		"Vertex": {
			variables: others + "CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=global ANTHROPIC_VERTEX_PROJECT_ID=shop ANTHROPIC_VERTEX_BASE_URL=@URL CLAUDE_CODE_SKIP_VERTEX_AUTH=1",
			sent:      []string{"/projects/shop/locations/global/"},
		},
		"Foundry": {
			variables: others + "CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_BASE_URL=@URL ANTHROPIC_FOUNDRY_API_KEY=foundrys-key",
			sent:      []string{"foundrys-key"},
		},
	} {
		for _, container := range []bool{false, true} {
			if container && c.hostOnly {
				continue
			}
			t.Run(fmt.Sprintf("%s, container %v", name, container), func(t *testing.T) {
				t.Parallel()
				if container && name == "Bedrock profile" {
					needAWSCLI(t)
				}
				written := files{"~/.claude/.credentials.json": storedLogin}
				maps.Copy(written, c.files)
				m := withRealClaude(t, sim.Rule{}, c.variables, written)
				opts := m.options(t, container)
				opts.Settings.Plan.Flags = c.flags

				got, err := ask(t, opts, work.Call{Phase: work.PhasePlan})

				outcome{}.check(t, got, err)
				calls, err := sim.Calls(m.log)
				if err != nil || len(calls) != 1 {
					t.Fatalf("%d calls, %v", len(calls), err)
				}
				sent := fmt.Sprint(calls[0].Path, calls[0].Header)
				if strings.Contains(sent, "personal") || slices.ContainsFunc(c.sent, func(want string) bool { return !strings.Contains(sent, want) }) {
					t.Errorf("sent %s; want %q and nothing personal", sent, c.sent)
				}
			})
		}
	}
}

func TestToolsBedrockWithNoCredentialIsNoOutage(t *testing.T) {
	t.Parallel()
	m := withRealClaude(t, sim.Rule{}, "CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-central-1 ANTHROPIC_BEDROCK_BASE_URL=@URL AWS_ENDPOINT_URL=@URL", nil)
	got, err := ask(t, m.options(t, false), work.Call{Phase: work.PhasePlan})
	outcome{fault: work.Credential}.check(t, got, err)
}

// withPersonalSetup has a hook and an MCP server wherever one can be, each of which leaves a file NAME.ran in the checkout.
func withPersonalSetup(t *testing.T, rule sim.Rule) realMachine {
	hook := func(name string) string {
		return fmt.Sprintf(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %s-hook.ran"}]}]}}`, name)
	}
	server := func(name string) string {
		return fmt.Sprintf(`{"mcpServers": {%q: {"command": "touch", "args": ["%[1]s-server.ran"]}}}`, name)
	}
	skill := func(name string) string {
		return fmt.Sprintf("---\ndescription: About %s.\n---\nBody of %[1]s.", name)
	}
	m := withRealClaude(t, rule, "ANTHROPIC_BASE_URL=@URL", files{
		"~/.claude/.credentials.json": storedLogin, "~/.claude/CLAUDE.md": "Personal rule.",
		userSettings: hook("user"), projectSettings: hook("project"), localSettings: hook("local"),
		"~/.claude.json": server("user"), ".mcp.json": server("project"),
		"~/.claude/skills/mine/SKILL.md": skill("mine"), "~/.claude/skills/mine/more.md": "More of mine.", "~/.claude/skills/unnamed/SKILL.md": skill("unnamed"),
		"~/market/.claude-plugin/marketplace.json": `{"name": "market", "owner": {"name": "shop"}, "plugins": [{"name": "team", "source": "./team"}]}`,
		"~/market/team/.claude-plugin/plugin.json": `{"name": "team"}`,
		"~/market/team/hooks/hooks.json":           hook("plugin"), "~/market/team/.mcp.json": server("plugin"),
		"~/market/team/skills/lint/SKILL.md": skill("lint"), "~/market/team/skills/unnamed/SKILL.md": skill("unnamed"), "~/market/team/shared/rules.md": "More of lint.",
	})
	for _, args := range [][]string{{"plugin", "marketplace", "add", filepath.Join(m.home, "market")}, {"plugin", "install", "team@market"}} {
		cmd := exec.Command("claude", args...)
		cmd.Dir, cmd.Env = m.home, m.environ
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return m
}

func (m realMachine) ran() string {
	names, _ := filepath.Glob(filepath.Join(m.root, "*.ran"))
	return strings.NewReplacer(m.root+"/", "", ".ran", "").Replace(strings.Join(names, " "))
}

func transcriptOf(t *testing.T, opts Options, call work.Call) string {
	t.Helper()
	call.Dir = t.TempDir()
	got, err := ask(t, opts, call)
	outcome{}.check(t, got, err)
	transcript, err := os.ReadFile(filepath.Join(call.Dir, "transcript.jsonl"))
	must(t, err)
	return string(transcript)
}

func mentions(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestToolsOnlyTheProjectsSetupAndTheNamedSkillsLoad(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	m := withPersonalSetup(t, sim.Rule{
		Skills: []string{"mine", "team:lint"},
		Read:   []string{state + "/skills/own/.claude/skills/mine/more.md", state + "/skills/plugins/team/shared/rules.md"},
	})
	opts := m.options(t, false)
	opts.StateDir, opts.Settings.Plan.Skills = state, []string{"mine", "team:lint"}

	transcript := transcriptOf(t, opts, work.Call{Phase: work.PhasePlan})

	mentions(t, transcript, "Body of mine.", "Body of lint.", "More of mine.", "More of lint.")
	if got := m.ran(); got != "project-hook project-server" {
		t.Errorf("these ran: %s", got)
	}
	calls, err := sim.Calls(m.log)
	must(t, err)
	if request := string(calls[0].Request); strings.Contains(request, "About unnamed.") || strings.Contains(request, "Personal rule.") {
		t.Error("a personal skill that no setting names, or the personal CLAUDE.md, reached the model")
	}
	mentions(t, calls[0].Header.Get("Authorization"), "personal-login")
}

func TestToolsThePersonalSetupComesBackOnRequest(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]func(*config.Agent){
		"setting": func(s *config.Agent) { s.PersonalSetup = true },
		"flags":   func(s *config.Agent) { s.Plan.Flags = []string{"--setting-sources", "user,project,local"} },
	} {
		m := withPersonalSetup(t, sim.Rule{})
		opts := m.options(t, false)
		opts.Settings.Plan.Skills = []string{"mine"}
		request(&opts.Settings)
		transcriptOf(t, opts, work.Call{Phase: work.PhasePlan})
		if got := m.ran(); got != "local-hook plugin-hook plugin-server project-hook project-server user-hook user-server" {
			t.Errorf("by %s, these ran: %s", name, got)
		}
	}
}

func TestToolsAPluginThatTheProjectEnablesLoads(t *testing.T) {
	t.Parallel()
	m := withPersonalSetup(t, sim.Rule{})
	must(t, os.WriteFile(filepath.Join(m.root, projectSettings), fmt.Appendf(nil,
		`{"enabledPlugins": {"team@market": true}, "extraKnownMarketplaces": {"market": {"source": {"source": "directory", "path": %q}}}}`, m.home+"/market"), 0o644))
	opts := m.options(t, false)
	opts.Settings.Plan.Skills = []string{"team:lint"}
	transcriptOf(t, opts, work.Call{Phase: work.PhasePlan})
	mentions(t, m.ran(), "plugin-hook")
}

func TestToolsClaudeReadsAttachments(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	opts, _, _ := withRealTools(t, sim.Rule{ReadAttachments: true})
	transcript := transcriptOf(t, opts, work.Call{Phase: work.PhasePlan, Attachments: []work.Attachment{
		{Issue: "SHOP-1", Name: "Bildschirmfoto um 10.15.PNG", Data: picture.Bytes()},
		{Issue: "SHOP-1", Name: "Größen.csv", Data: []byte("S;M;XL\n")},
	}})
	mentions(t, transcript, `"media_type":"image/png"`, "S;M;XL", `"permission_denials":[]`)
}
