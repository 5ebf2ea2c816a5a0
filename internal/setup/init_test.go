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

func TestTheGateFitsTheProject(t *testing.T) {
	t.Parallel()
	const drupal = `{"require": {"drupal/core-recommended": "^11"}, "require-dev": {"drupal/core-dev": "^11"}, "extra": {"drupal-scaffold": {"locations": {"web-root": "docroot/"}}}}`
	for _, c := range []struct {
		files               gittest.Files
		name, gate, prepare string
	}{
		{
			gittest.Files{"composer.json": drupal, ".ddev/config.yaml": "", "phpcs.xml.dist": "", "phpunit.xml": "", "config/sync/core.extension.yml": "", "package.json": "{}"},
			"Drupal with DDEV", "ddev exec vendor/bin/phpcs; ddev exec vendor/bin/phpunit", "ddev composer install; ddev drush deploy -y",
		},
		{
			gittest.Files{"composer.json": drupal, ".ddev/config.yaml": ""},
			"Drupal with DDEV", "ddev exec vendor/bin/phpunit -c docroot/core docroot/modules/custom", "ddev composer install; ddev drush updatedb -y",
		},
		{
			gittest.Files{"composer.json": `{"require": [], "extra": []}`, "phpstan.dist.neon": "", "phpunit.dist.xml": ""},
			"PHP", "vendor/bin/phpstan analyse --no-progress; vendor/bin/phpunit", "composer install",
		},
		{gittest.Files{"go.mod": "module shop\r\n\r\ngo 1.26.1\r\n", "Makefile": "test:"}, "Go", "go vet ./...; go test ./...", ""},
		{
			gittest.Files{"package.json": "\ufeff{\r\n\"scripts\": {\"lint\": \"eslint\", \"test\": \"vitest run\"}}", "package-lock.json": ""},
			"Node", "npm run lint; npm test", "npm ci",
		},
		{gittest.Files{"package.json": `{"scripts": {"test": "jest"}}`, "pnpm-lock.yaml": ""}, "Node", "pnpm test", "pnpm install --frozen-lockfile"},
		{gittest.Files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "Node", "", "npm install --no-package-lock"},
		{gittest.Files{"Makefile": "test := 1\ncheck: build\n"}, "a Makefile", "make check", ""},
		{gittest.Files{"README.md": ""}, "an unknown kind of project", "", ""},
	} {
		got, err := Detect(tree(c.files))
		if err != nil || got.Name != c.name || strings.Join(got.Gate, "; ") != c.gate || strings.Join(got.Prepare, "; ") != c.prepare {
			t.Errorf("%q: got %+v, %v", c.files, got, err)
		}
	}
}

func TestAnUnreadableManifestIsNamed(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"composer.json": `{"require": `, "package.json": strings.Repeat("[", 100_000), "go.mod": strings.Repeat(" ", maxManifestMiB<<20+1),
	} {
		if _, err := Detect(tree(gittest.Files{name: text})); work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheWrittenSettingsReadBackAsTheyWereMeant(t *testing.T) {
	t.Parallel()
	const gate = "sh -c \"echo \\\"ü\\\" 'x'\"\nmore"
	full := flags(t, "--base=main", "--max=2", "--runtime=dagger", "--gate="+gate, "--jira-url=https://example.atlassian.net",
		"--jira-status-review=In Prüfung", "--pr-labels=ralph", "--check-model=opus", "--db-source=none", "--phase-timeout=1h")
	for _, given := range []config.Layer{nil, full} {
		for _, files := range []gittest.Files{{"README.md": ""}, {"go.mod": "go 1.26"}, {"composer.json": "{}", "phpunit.xml": "", ".ddev/config.yaml": ""}} {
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
