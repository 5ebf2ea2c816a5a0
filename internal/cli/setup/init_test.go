package setup

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func tree(files gittest.Files) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func flags(t *testing.T, args ...string) config.Layer {
	t.Helper()
	var given config.Flags
	set := flag.NewFlagSet("init", flag.ContinueOnError)
	given.Register(set)
	err := set.Parse(args)
	layer, layerErr := given.Layer()
	if err != nil || layerErr != nil {
		t.Fatal(err, layerErr)
	}
	return layer
}

func TestInitGoesByWhatGitWouldCommit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".gitignore": "Cargo.lock\n/web/\n", "pom.xml": ""})
	repo.Write(gittest.Files{"Cargo.toml": "", "Cargo.lock": "", "web/go.mod": ""})
	if err := os.Remove(filepath.Join(repo.Dir, "pom.xml")); err != nil {
		t.Fatal(err)
	}
	outcome, err := Init(repo.Repo, nil, Extras{})
	if want := []string{"cargo test --workspace"}; err != nil || !slices.Equal(outcome.Settings.Proofs.Gate, want) {
		t.Errorf("%q, %v", outcome.Settings.Proofs.Gate, err)
	}
}

func TestInitSetsUpIssuesAndGivesOnlyTheirWorkflowTheRight(t *testing.T) {
	t.Parallel()
	for onGitHub, args := range map[bool][]string{
		true:  {"--backlog", "github", "--github-label", "agent: go", "--github-repo", "acme/shop"},
		false: {"--jira-url", "https://example.atlassian.net"},
	} {
		repo := gittest.New(t, gittest.Files{"go.mod": "module shop\n"})
		outcome, err := Init(repo.Repo, flags(t, args...), Extras{Workflow: true})
		if err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(filepath.Join(repo.Dir, config.FileName))
		workflow, _ := os.ReadFile(filepath.Join(repo.Dir, ".github/workflows/ralph.yml"))
		layer, err := config.FromFile(config.FileName, strings.NewReader(string(text)))
		if err != nil || !reflect.DeepEqual(config.Merge(layer), outcome.Settings) || strings.Contains(string(text), "[jira]") == onGitHub {
			t.Errorf("%v in\n%s", err, text)
		}
		if !strings.Contains(string(workflow), "\n      actions: read\n      checks: read\n      statuses: read\n") {
			t.Errorf("%q gives the workflow no right to read CI's results", args)
		}
		if strings.Contains(string(workflow), "\n      issues: write\n") != onGitHub || strings.Contains(outcome.Text(nil), "--add-label 'agent: go'") != onGitHub {
			t.Errorf("%q gives the wrong rights or steps:\n%s", args, outcome.Text(nil))
		}
	}
}

func TestDaggerIsWiredOnlyWhereItIsInstalledOrAskedFor(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "dagger"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		runtime, path string
		want          bool
	}{{"", bin, true}, {"", "", false}, {config.RuntimeDagger, "", true}, {config.RuntimeHost, bin, false}} {
		outcome, environ := Outcome{Settings: config.Settings{Runtime: c.runtime}}, []string{"PATH=" + c.path}
		if outcome.WantsDagger(t.TempDir(), environ) != c.want {
			t.Errorf("%+v", c)
		}
	}
	if text := (Outcome{}).Text(nil); !strings.Contains(text, "Dagger is not installed") || strings.Contains(text, "dagger call") {
		t.Errorf("without Dagger, init says:\n%s", text)
	}
}

func TestTheWrittenSettingsReadBackAsTheyWereMeant(t *testing.T) {
	t.Parallel()
	const gate = "sh -c \"echo \\\"ü\\\" 'x'\"\nmore"
	full := flags(t, "--base=main", "--max=2", "--runtime=dagger", "--gate="+gate, "--jira-url=https://example.atlassian.net",
		"--jira-status-review=In Prüfung", "--pr-labels=ralph", "--check-model=opus", "--db-source=none", "--phase-timeout=1h")
	for _, given := range []config.Layer{nil, full} {
		for _, files := range []gittest.Files{{"README.md": ""}, {"go.mod": "go 1.26"}, {"composer.json": "{}", ".ddev/config.yaml": "type: drupal11"}, {"api/manage.py": "", "api/shop/tests.py": "", "ui/pom.xml": "", "ui/mvnw": ""}} {
			repo := gittest.New(t, files)
			outcome, err := Init(repo.Repo, given, Extras{})
			if err != nil {
				t.Fatal(err)
			}
			text := repo.Read(config.FileName)
			layer, err := config.FromFile(config.FileName, strings.NewReader(text))
			if err != nil || !reflect.DeepEqual(config.Merge(layer), outcome.Settings) {
				t.Errorf("%v\n%s", err, text)
			}
			if given != nil && (!slices.Equal(outcome.Settings.Proofs.Gate, []string{gate}) || outcome.Settings.Proofs.Test != nil) {
				t.Errorf("the given gate did not stand:\n%s", text)
			}
		}
	}
}

func TestInitNeverOverwritesAndIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	const workflow = ".github/workflows/ralph.yml"
	repo := gittest.New(t, gittest.Files{workflow: "mine", "go.mod": "go 1.26"})
	all := Extras{Workflow: true, HubTemplate: true, Skills: true}
	first, err := Init(repo.Repo, nil, all)
	want := []string{"ralph.toml", "docs/stories/_template.html", ".claude/skills/ralph-loop/SKILL.md", ".claude/skills/ralph-story/SKILL.md"}
	if err != nil || !slices.Equal(first.Wrote, want) || !slices.Equal(first.Kept, []string{workflow}) || repo.Read(workflow) != "mine" {
		t.Fatalf("%+v, %v", first, err)
	}
	if skill := repo.Read(want[3]); !strings.HasPrefix(skill, "---\nname: ralph-story\n") {
		t.Errorf("the skill starts with %.40q", skill)
	}
	if again, err := Init(repo.Repo, nil, Extras{}); err != nil || !strings.Contains(again.Text(nil), "git add ralph.toml\n") {
		t.Errorf("an init before the commit says: %s, %v", again.Text(nil), err)
	}
	repo.Commit("Set up ralph", gittest.Files{"ralph.toml": "max = 1"})
	second, err := Init(repo.Repo, flags(t, "--max=2"), all)
	if changed := repo.Git("status", "--porcelain"); err != nil || len(second.Wrote) > 0 || !second.Unwritten || changed != "" {
		t.Errorf("%+v, %v, %s", second, err, changed)
	}
}

func TestInitWritesNoSecretAndNothingOutsideTheRepository(t *testing.T) {
	t.Parallel()
	repo, outside := gittest.New(t, gittest.Files{"README.md": ""}), t.TempDir()
	if outcome, err := Init(repo.Repo, flags(t, "--webhook=https://example.com/made-up"), Extras{}); work.KindOf(err) != work.Usage || len(outcome.Wrote) > 0 {
		t.Errorf("with a webhook: %+v, %v", outcome, err)
	}
	for name, target := range map[string]string{".github": outside, "ralph.toml": filepath.Join(outside, "ralph.toml")} {
		if err := os.Symlink(target, filepath.Join(repo.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	_, err := Init(repo.Repo, nil, Extras{Workflow: true})
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("wrote %v outside; %v", written, err)
	}
}
