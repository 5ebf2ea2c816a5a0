package config

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/work"
)

const sample = `# Prüfungen
base = "develop"
budget-usd = 12.5
gate = ["""
make lint
make test""", "ddev exec phpunit"]
phase-timeout = "45m"

[jira]
url = "https://example.atlassian.net"
status-done = "Geprüft"
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want := mustLoad(t, sample, nil)
	if want.Proofs.Gate[0] != "make lint\nmake test" || want.Budget.RunUSD != 12.5 || want.Jira.StatusDone != "Geprüft" {
		t.Fatalf("got %+v", want)
	}
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(sample),
		"dotted keys":      strings.NewReplacer("[jira]", "", "url =", "jira.url =", "status-done", "jira.status-done").Replace(sample),
	} {
		if got := mustLoad(t, text, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestABadFileGetsItsCause(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ text, want string }{
		{"budget = 5\n", `unknown setting budget; "ralph help settings"`},
		{"budget_usd = 5", "did you mean budget-usd?"},
		{"[jria]\nurl = 'x'", "did you mean jira?"},
		{"[Jira]\nurl = 'x'", "did you mean jira?"},
		{"project = 'SHOP'", "did you mean jira.project?"},
		{"[jira]\ngate = ['x']", "gate is not a setting of [jira]; move it above the first table"},
		{"jira = 'x'", "jira must be a table"},
		{"[[jira]]\nurl = 'x'", "jira must be a table"},
		{"[gate]\nx = 1", "gate must be a list"},
		{"max = '5'", "max must be a whole number, without quotes"},
		{"max = 1.5", "max must be a whole number"},
		{"gate = ['a', 1]", "gate must be a list of texts"},
		{"gate = ['a', ' ']", "gate has an empty item"},
		{"phase-timeout = 30", "phase-timeout must be a duration with its unit"},
		{"phase-timeout = '30'", "phase-timeout must be a duration with its unit"},
		{"attempts = 0", "attempts must be more than zero"},
		{"budget-usd = -1", "budget-usd must be more than zero"},
		{"budget-usd = inf", "budget-usd must be a finite number"},
		{"agent = ''", "agent must not be empty"},
		{"tests = ['a/{b']", "is not closed"},
		{"protected = ['secrets/']", `write "secrets/**"`},
		{"protected = ['/etc/**']", "can never match"},
		{"allow = ['phpunit.xml']", "STORY:PATTERN"},
		{"hubs = '../hubs'", "inside the project"},
		{"runtime = 'docker'", `runtime must be one of dagger, host, not "docker"`},
		{"[jira]\nurl = 'example.atlassian.net'", "jira.url must be a URL"},
		{"[jira]\nurl = 'https://me:pw@example.com'", "must not contain a user or a password"},
		{"[jira]\napi-token = 'x'", "jira.api-token is a credential"},
		{"\ngate = ['KEY=sk-ant-" + strings.Repeat("x", 30) + " make']", "line 2 contains a credential"},
		{"max = 1\nmax = 2", "line 2"},
		{"base = “develop”", "line 1"},
		{"\xff\xfem\x00a\x00x\x00", "UTF-16"},
		{strings.Repeat("#", MaxFileSize+1), "larger than 64 KiB"},
		{"a = " + strings.Repeat("{a=", 9000), "nests more than"},
		{strings.Repeat("a.", 9000) + "a = 1", "nests more than"},
	} {
		_, err := load(tc.text, nil)
		wantRefusal(t, err, tc.want)
		wantRefusal(t, err, "ralph.toml: ")
	}
}

func readsOrRefuses(t *testing.T, text string) {
	t.Helper()
	if _, err := load(text, nil); err != nil && work.KindOf(err) != work.Usage {
		t.Errorf("%q: %v is no usage fault", text, err)
	}
}

func TestADamagedFileIsReadOrRefused(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		const marks = "[]{}=.,\"'#\n\x00 a1"
		text := []byte(sample)
		text[random.IntN(len(text))] = marks[random.IntN(len(marks))]
		readsOrRefuses(t, string(text))
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample)
	f.Fuzz(readsOrRefuses)
}
