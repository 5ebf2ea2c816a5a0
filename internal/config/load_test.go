package config

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/work"
)

func load(file string, environ []string, args ...string) (Settings, error) {
	fromFile, err := FromFile(FileName, strings.NewReader(file))
	if err != nil {
		return Settings{}, err
	}
	variables, err := FromEnviron(environ)
	if err != nil {
		return Settings{}, err
	}
	var flags Flags
	set := flag.NewFlagSet("", flag.ContinueOnError)
	flags.Register(set)
	if err := set.Parse(args); err != nil {
		return Settings{}, err
	}
	fromFlags, err := flags.Layer()
	return Merge(fromFile, variables, fromFlags), err
}

func mustLoad(t *testing.T, file string, environ []string, args ...string) Settings {
	t.Helper()
	settings, err := load(file, environ, args...)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a usage fault with %q", err, want)
	}
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Parallel()
	got := mustLoad(t, "max = 1\nattempts = 1\nmax-blocked = 1\nno-pr = true\n[check]\nmodel = 'opus'",
		[]string{"RALPH_MAX=2", "RALPH_ATTEMPTS=2", "RALPH_MAX_BLOCKED=", "RALPH_JIRA_STATUS_DONE=Fertig"},
		"--max", "7", "--no-pr=false", "--set", "jira.project=SHOP", "--set", "keep-for=2d", "--contract-eval-model=haiku")
	want := Defaults()
	want.Loop.Max, want.Loop.Attempts, want.Loop.MaxBlocked = 7, 2, 1
	want.Agent.Check.Model, want.Agent.ContractEval.Model = "opus", "haiku"
	want.Jira.StatusDone, want.Jira.Project, want.Reports.KeepFor = "Fertig", "SHOP", 48*time.Hour
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestListsAddUpWithinASourceAndReplaceLowerOnes(t *testing.T) {
	t.Parallel()
	const commas = "phpcs --standard=Drupal,DrupalPractice"
	for name, tc := range map[string]struct{ environ, args, want []string }{
		"file":              {nil, nil, []string{"a", "b"}},
		"repeated flag":     {[]string{"RALPH_GATE=c"}, []string{"--gate", commas, "--set", "gate=X=1 d"}, []string{commas, "X=1 d"}},
		"variable":          {[]string{"RALPH_GATE=" + commas}, nil, []string{commas}},
		"array in variable": {[]string{`RALPH_GATE=["c", "d, e"]`}, nil, []string{"c", "d, e"}},
		"shell's test":      {nil, []string{"--gate", "[ -f x ]"}, []string{"[ -f x ]"}},
		"emptied":           {nil, []string{"--gate="}, nil},
	} {
		if got := mustLoad(t, `gate = ["a", "b"]`, tc.environ, tc.args...).Proofs.Gate; !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestBadFlagsAndVariablesAreNamed(t *testing.T) {
	t.Parallel()
	for arg, want := range map[string]string{
		"--max=many":             `--max must be a whole number, not "many"`,
		"--budget-usd=NaN":       "--budget-usd must be a finite number",
		"--budget-usd=7,5":       "--budget-usd must be a number",
		"--idle-timeout=0s":      "--idle-timeout must be more than zero",
		"--max-wait=-1h":         "--max-wait must not be negative",
		"--base=--upload-pack=x": "--base must be a name that git allows",
		"--set=jira.projekt=X":   "did you mean jira.project?",
		"--set=GH_TOKEN=x":       "only from the environment",
	} {
		_, err := load("", nil, arg)
		wantRefusal(t, err, want)
	}
	_, err := load("", []string{"RALPH_NO_PR=maybe"})
	wantRefusal(t, err, "RALPH_NO_PR must be true or false")
}

func TestOnlyNearMissesAmongVariablesAreWarnedOf(t *testing.T) {
	t.Parallel()
	got := Misspelt([]string{
		"RALPH_JIRA_ULR=x", "RALPH_MAX=1", "RALPH_LOOP=1", "RALPH_PHASE=check", "RALPH_JOB_IN=x",
		"RALPH_BRIDGE=x", "RALPH_CONFIG=x", "RALPH_TEST_IMAGE=x", "RALPH_KILL_POINT=1",
	})
	if len(got) != 1 || !strings.Contains(got[0], "did you mean RALPH_JIRA_URL?") {
		t.Errorf("got %q", got)
	}
}

func TestEveryKeyIsWellDeclared(t *testing.T) {
	t.Parallel()
	seen, defaults := map[string]bool{}, Defaults()
	for _, key := range Keys() {
		if seen[key.Flag()] || key.Help == "" || key.Type() == "" {
			t.Errorf("%s is declared twice, has no help or has a type that cannot be read", key.Path())
		}
		seen[key.Flag()] = true
		if shown := key.Show(defaults); shown != "" {
			if got := mustLoad(t, key.Path()+" = "+shown, nil); !reflect.DeepEqual(got, defaults) {
				t.Errorf("%s = %s does not read back as the default", key.Path(), shown)
			}
		}
	}
	for name := range rules {
		if !seen[flagOf(name)] {
			t.Errorf("the rule for %s has no setting", name)
		}
	}
}

func TestCredentialsAreTakenLiterallyAndAllAreSecret(t *testing.T) {
	t.Parallel()
	var environ, names []string
	for field := range reflect.TypeFor[Credentials]().Fields() {
		if name := field.Tag.Get("env"); name != "" {
			names, environ = append(names, name), append(environ, name+"=$"+name+"\n")
		}
	}
	credentials, err := ReadCredentials(t.Context(), environ)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		want := "$" + name
		if name == MittwaldSSHKey {
			want += "\n" // ssh refuses a key without it
		}
		if got := Getenv(credentials.Environ([]string{name}), name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
		if name != JiraEmail && !slices.Contains(credentials.Secrets(), want) {
			t.Errorf("%s is not among the secrets", name)
		}
	}
}
