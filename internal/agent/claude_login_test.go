package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// files holds texts by their paths. One that starts with ~/ is in the home folder, any other in the checkout.
type files map[string]string

// machine is a person's variables, home folder and checkout.
type machine struct {
	home, root string
	environ    []string
}

// newMachine puts the home folder for @HOME in variables and files, and url for @URL.
func newMachine(t *testing.T, url, variables string, written files) machine {
	m := machine{home: t.TempDir(), root: t.TempDir()}
	fill := strings.NewReplacer("@HOME", m.home, "@URL", url).Replace
	for name, text := range written {
		file := filepath.Join(m.root, name)
		if inHome, ok := strings.CutPrefix(name, "~/"); ok {
			file = filepath.Join(m.home, inHome)
		}
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, []byte(fill(text)), 0o755))
	}
	m.environ = append([]string{"HOME=" + m.home, "PATH=" + m.home + "/bin"}, strings.Fields(fill(variables))...)
	return m
}

func (m machine) login(t *testing.T, isolated bool) claudeLogin {
	login := readClaudeLogin(m.seenFrom(isolated))
	must(t, login.err)
	return login
}

func (m machine) seenFrom(container bool) Machine {
	return Machine{Environ: m.environ, Repo: &git.Repo{Dir: m.root}, Base: os.DirFS(m.root), Isolated: container}
}

const (
	userSettings = "~/.claude/settings.json"
	others       = "ANTHROPIC_API_KEY=personal CLAUDE_CODE_OAUTH_TOKEN=personal GH_TOKEN=gh "
	awsKeys      = "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret AWS_SESSION_TOKEN=session"
)

// These tests write a program and then start it, which a parallel test's fork could make busy.
func TestTheAgentGetsTheChosenProvidersVariablesOnly(t *testing.T) {
	for name, c := range map[string]struct {
		variables string
		files     files
		// inContainer is left out where it is the same.
		onHost, inContainer string
	}{
		"a key": {variables: others + awsKeys + " CLAUDE_CODE_USE_BEDROCK=0 ANTHROPIC_AUTH_TOKEN=", onHost: "ANTHROPIC_API_KEY=personal"},
		"a gateway": {
			variables: others + "ANTHROPIC_BASE_URL=u ANTHROPIC_AUTH_TOKEN=t ANTHROPIC_CUSTOM_HEADERS=h",
			onHost:    "ANTHROPIC_AUTH_TOKEN=t ANTHROPIC_BASE_URL=u ANTHROPIC_CUSTOM_HEADERS=h",
		},
		"Bedrock's own token": {
			variables: others + awsKeys + " CLAUDE_CODE_USE_BEDROCK=true AWS_BEARER_TOKEN_BEDROCK=b",
			onHost:    "AWS_BEARER_TOKEN_BEDROCK=b CLAUDE_CODE_USE_BEDROCK=true",
		},
		"Bedrock behind a gateway": {
			variables: others + awsKeys + " CLAUDE_CODE_USE_BEDROCK=1 CLAUDE_CODE_SKIP_BEDROCK_AUTH=1 ANTHROPIC_AUTH_TOKEN=t",
			onHost:    "ANTHROPIC_AUTH_TOKEN=t CLAUDE_CODE_SKIP_BEDROCK_AUTH=1 CLAUDE_CODE_USE_BEDROCK=1",
		},
		"an AWS profile": {
			variables:   "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=work",
			files:       files{"~/bin/aws": "#!/bin/sh\n" + `echo "{\"AccessKeyId\": \"$AWS_PROFILE\", \"SecretAccessKey\": \"s\", \"SessionToken\": \"t\"}"`},
			onHost:      "AWS_PROFILE=work CLAUDE_CODE_USE_BEDROCK=1",
			inContainer: "AWS_ACCESS_KEY_ID=work AWS_SECRET_ACCESS_KEY=s AWS_SESSION_TOKEN=t CLAUDE_CODE_USE_BEDROCK=1",
		},
		"a provider in the user's settings, as Windows saves them": {
			variables: others + "AWS_REGION=shell " + awsKeys,
			files:     files{userSettings: "\ufeff{\r\n\"env\": {\"CLAUDE_CODE_USE_BEDROCK\": 1, \"AWS_REGION\": \"eu\", \"EDITOR\": \"vi\"}}\r\n"},
			onHost:    "AWS_ACCESS_KEY_ID=id AWS_REGION=eu AWS_SECRET_ACCESS_KEY=secret AWS_SESSION_TOKEN=session CLAUDE_CODE_USE_BEDROCK=1",
		},
		"a provider in the project's settings": {
			variables: others + "ANTHROPIC_FOUNDRY_API_KEY=f", files: files{projectSettings: `{"env": {"CLAUDE_CODE_USE_FOUNDRY": "1"}}`},
			onHost: "ANTHROPIC_FOUNDRY_API_KEY=f CLAUDE_CODE_USE_FOUNDRY=1",
		},
		"a provider in the checkout's local settings": {
			variables: others + "AWS_ACCESS_KEY_ID=id", files: files{localSettings: `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`},
			onHost: "AWS_ACCESS_KEY_ID=id CLAUDE_CODE_USE_BEDROCK=1", inContainer: "ANTHROPIC_API_KEY=personal",
		},
		"a helper": {
			variables: "CLAUDE_CODE_OAUTH_TOKEN=personal",
			files:     files{userSettings: `{"apiKeyHelper": "echo key-$VAULT", "env": {"VAULT": "v", "GH_TOKEN": "gh"}}`, localSettings: `{"apiKeyHelper": "echo local"}`},
			onHost:    "VAULT=v", inContainer: "ANTHROPIC_API_KEY=key-v ANTHROPIC_AUTH_TOKEN=key-v",
		},
	} {
		m := newMachine(t, "", c.variables, c.files)
		if c.inContainer == "" {
			c.inContainer = c.onHost
		}
		for isolated, want := range map[bool]string{false: c.onHost, true: c.inContainer} {
			j, err := m.login(t, isolated).apply(t.Context(), job.Job{}, redact.New())
			if got := strings.Join(j.Login, " "); err != nil || got != want {
				t.Errorf("%s, in a container %v: got %q, %v; want %q", name, isolated, got, err, want)
			}
		}
	}
}

func TestTheModelsSecretsAreMaskedAndPassEnvDoesNotGiveThemToTheGate(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "", "AWS_ACCESS_KEY_ID=made-up-id AWS_SECRET_ACCESS_KEY=made-up-secret AWS_REGION=eu-central-1 ANTHROPIC_AUTH_TOKEN=made-up-token", files{
		userSettings: `{"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: shop-frontend\nProxy-Authorization: Bearer made-up-header"}}`,
	})
	gate := func() string {
		names, _ := m.login(t, false).secrets()
		credentials := config.Credentials{OfModel: names}
		return strings.Join(host.PortableEnv(credentials.Withhold(m.environ), job.Gate, []string{"AWS_*", "ANTHROPIC_*"}), " ")
	}
	if got := gate(); !strings.Contains(got, "made-up-secret") || strings.Contains(got, "made-up-token") {
		t.Errorf("without Bedrock the AWS keys are the project's, yet the gate gets %q", got)
	}
	m.environ = append(m.environ, "CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_CUSTOM_HEADERS=X-Key: k")
	if got := gate(); got != "AWS_REGION=eu-central-1" {
		t.Errorf("with Bedrock the gate gets %q", got)
	}
	_, secrets := m.login(t, false).secrets()
	got := redact.New(secrets...).String("made-up-id made-up-secret made-up-token made-up-header shop-frontend eu-central-1")
	if want := strings.Repeat(redact.Mask+" ", 4) + "shop-frontend eu-central-1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsFetchedForAContainerIsMaskedAndOnNoCommandLine(t *testing.T) {
	t.Parallel()
	for _, m := range []machine{
		newMachine(t, "", "", files{userSettings: `{"apiKeyHelper": "echo made-up-secret"}`}),
		newMachine(t, "", "CLAUDE_CODE_USE_BEDROCK=1", files{
			userSettings: `{"awsCredentialExport": "echo '{\"Credentials\": {\"AccessKeyId\": \"id\", \"SecretAccessKey\": \"made-up-secret\"}}'"}`,
		}),
		newMachine(t, "", "CLAUDE_CODE_USE_VERTEX=1 GOOGLE_APPLICATION_CREDENTIALS=@HOME/key.json", files{"~/key.json": `{"private_key": "made-up-secret"}`}),
	} {
		redactor := redact.New()
		script := `env; [ -z "$GOOGLE_APPLICATION_CREDENTIALS" ] || cat "$GOOGLE_APPLICATION_CREDENTIALS"`
		j, err := m.login(t, true).apply(t.Context(), job.Job{Kind: job.Agent, Argv: []string{"sh", "-c", script}}, redactor)
		must(t, err)
		must(t, os.RemoveAll(m.home))
		var seen strings.Builder
		_, err = host.Sandbox{Root: m.root, Environ: []string{"PATH=" + os.Getenv("PATH")}}.Run(t.Context(), j, job.Streams{Stdout: &seen})
		must(t, err)
		if !strings.Contains(seen.String(), "made-up-secret") || strings.Contains(redactor.String(seen.String())+strings.Join(j.Argv, " "), "made-up-secret") {
			t.Errorf("the job %q saw:\n%s", j.Argv, redactor.String(seen.String()))
		}
	}
}

func TestALoginThatCannotBeHadIsAnError(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "", "", files{userSettings: `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1",}}`})
	if err := readClaudeLogin(m.seenFrom(false)).err; work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), m.home) {
		t.Errorf("broken settings gave %v", err)
	}
	m = newMachine(t, "", "", files{userSettings: `{"apiKeyHelper": "echo the vault is sealed >&2; exit 1"}`})
	if _, err := m.login(t, true).apply(t.Context(), job.Job{}, redact.New()); work.KindOf(err) != work.Credential || !strings.Contains(err.Error(), "sealed") {
		t.Errorf("a failing helper gave %v", err)
	}
}

func TestAWorktreeSharesTheLocalSettingsOfItsCheckout(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "", "", files{localSettings: `{"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}`})
	login := readClaudeLogin(Machine{Environ: m.environ, Repo: &git.Repo{Dir: t.TempDir(), CommonDir: filepath.Join(m.root, ".git")}})
	err := login.err
	if err != nil || !strings.HasPrefix(login.payer(), "Google Cloud") {
		t.Errorf("got %q, %v", login.payer(), err)
	}
}

func TestSettingsInAPhasesFlagsKeepTheLogin(t *testing.T) {
	t.Parallel()
	const own = `{"disableAllHooks": true}`
	login := newMachine(t, "", "", files{userSettings: `{"apiKeyHelper": "vault", "model": "opus"}`, "own.json": own}).login(t, false)
	for _, flags := range [][]string{{"--settings", own, "--bare"}, {"--bare", "--settings=own.json"}} {
		file, rest, err := login.settingsFor(flags)
		if err != nil || string(file) != `{"apiKeyHelper":"vault","disableAllHooks":true}` || !slices.Equal(rest, []string{"--bare"}) {
			t.Errorf("%q gave %s and %q, %v", flags, file, rest, err)
		}
	}
}
