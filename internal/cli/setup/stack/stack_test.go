package stack

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/work"
)

type files map[string]string

func (f files) guess() (Stack, error) {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
		if strings.HasPrefix(text, "#!") {
			tree[name].Mode = 0o755
		}
	}
	return Guess(tree, slices.Collect(maps.Keys(f)))
}

func (f files) mustGuess(t *testing.T) Stack {
	t.Helper()
	stack, err := f.guess()
	if err != nil {
		t.Fatalf("%q: %v", f, err)
	}
	return stack
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func joined(list []string) string { return strings.Join(list, "; ") }

const (
	jest = `{"scripts": {"test": "jest"}}`
	venv = `test -d .venv || { python3 -m venv .venv && echo '*' >.venv/.gitignore; }`
	pip  = venv + "; .venv/bin/python -m pip install --quiet"
)

func TestTheGateFitsTheProject(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files               files
		name, gate, prepare string
	}{
		{files{"README.md": ""}, "an unknown kind of project", "", ""},
		{files{"Makefile": "test := 1\ncheck: build\n"}, "a Makefile", "make check", ""},
		{files{"package.json": "{}", "package-lock.json": "", "Makefile": "test:"}, "Node, a Makefile", "make test", "npm ci"},
		{files{"package.json": `{"scripts": ["bin/a"]}`, "package-lock.json": "", "Makefile": "test:"}, "Node, a Makefile", "make test", "npm ci"},
		{
			files{"composer.json": `{"require": [], "extra": [], "config": {"bin-dir": "bin"}}`, "phpstan.dist.neon": "paths:", "phpunit.dist.xml": ""},
			"PHP", "bin/phpstan analyse --no-progress; bin/phpunit", "composer install",
		},
		{files{"go.mod": "module shop\r\n", "Makefile": "test:", "examples/x/go.mod": ""}, "Go", "go vet ./...; go test ./...", ""},
		{
			files{"package.json": "\ufeff{\r\n\"scripts\": {\"lint\": \"eslint\", \"test\": \"vitest run\"}}", "package-lock.json": ""},
			"Node", "npm run lint; npm test", "npm ci",
		},
		{files{"package.json": `{"scripts": {"lint": "eslint --fix", "test": "jest"}}`, "bun.lock": ""}, "Node", "bun run test", "bun install --frozen-lockfile"},
		{files{"package.json": jest, "yarn.lock": "", ".yarnrc.yml": "", "packages/a/package.json": jest}, "Node", "yarn test", "yarn install --immutable"},
		{files{"package.json": "{}", "pnpm-lock.yaml": "", "apps/web/package.json": jest}, "Node in apps/web", "cd apps/web && pnpm test", "pnpm install --frozen-lockfile"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "Node", "", "npm install --no-package-lock"},
		{files{"Cargo.toml": "", "Cargo.lock": "", "crates/core/Cargo.toml": ""}, "Rust", "cargo test --workspace --locked", ""},
		{files{"pom.xml": "", "mvnw": "#!/bin/sh", "build.gradle": "", "core/pom.xml": ""}, "Maven", "./mvnw --batch-mode test", ""},
		{files{"my app/settings.gradle.kts": "", "my app/gradlew": "not executable"}, "Gradle in my app", "cd 'my app' && sh ./gradlew --no-daemon check", ""},
		{
			files{"pyproject.toml": "[dependency-groups]\ndev = ['ruff', {include-group = 'docs'}]\nchecks = ['pytest>=8']", "uv.lock": "", "tests/test_a.py": ""},
			"Python with uv", "uv run --frozen --group checks python -m pytest", "uv sync --frozen --group checks",
		},
		{
			files{"pyproject.toml": "[tool.poetry.group.test]\noptional = true\ndependencies = {pytest = {version = '*'}}"},
			"Python with poetry", "poetry run python -m pytest || test $? -eq 5", "poetry install --no-interaction --with test",
		},
		{
			files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']", "a_test.py": ""},
			"Python with pip", ".venv/bin/python -m pytest", pip + " -e '.[test]' pytest",
		},
		{files{"requirements.txt": "django", "manage.py": ""}, "Python with pip", ".venv/bin/python manage.py test --noinput", pip + " -r requirements.txt"},
		{
			files{"requirements.txt": "\xff\xfep\x00y\x00t\x00e\x00s\x00t\x00", "test_a.py": ""},
			"Python with pip", ".venv/bin/python -m pytest", pip + " -r requirements.txt pytest",
		},
		{files{"setup.py": "", "tests/test_a.py": ""}, "Python with pip", ".venv/bin/python -m unittest discover -s tests", pip + " -e ."},
		{
			files{
				"pyproject.toml": "[tool.uv.workspace]", "uv.lock": "", "backend/pyproject.toml": "[tool.pytest]", "backend/tests/test_a.py": "",
				"frontend/package.json": jest, "frontend/package-lock.json": "", "docs/requirements.txt": "pytest",
			},
			"Python with uv in backend, Node in frontend", "cd backend && uv run --frozen python -m pytest; cd frontend && npm test",
			"cd backend && uv sync --frozen; cd frontend && npm ci",
		},
		{
			files{"package.json": jest, ".ddev/config.yaml": "working_dir: {web: /var/www/html/web}"},
			"Node with DDEV", "ddev exec --dir /var/www/html npm test", "ddev exec --dir /var/www/html npm install --no-package-lock",
		},
	} {
		if got := c.files.mustGuess(t); got.Name != c.name || joined(got.Gate) != c.gate || joined(got.Prepare) != c.prepare {
			t.Errorf("%q: got %+v", c.files, got)
		}
	}
}

func TestTheImageHasTheProjectsTools(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files       files
		base, setup string
	}{
		{files{"go.mod": "go 1.16"}, "golang:1", ""},
		{files{"go.mod": "go 1.21\ntoolchain go1.25.3"}, "golang:1.25", ""},
		{files{"api/go.mod": "go 1.21", ".tool-versions": "nodejs 22.1.0\ngolang 1.24.2"}, "golang:1.24", ""},
		{files{"Cargo.toml": ""}, "rust:1", ""},
		{files{"manage.py": "", "mise.toml": "[tools]\npython = '3.12'"}, "python:3.12", ""},
		{files{"pyproject.toml": "project.requires-python = '>=3.9, <3.13'", "poetry.lock": ""}, "python:3.12", "install poetry"},
		{files{"pyproject.toml": "project.requires-python = '~=3.9'"}, "python:3", ""},
		{files{"go.mod": "", "ml/manage.py": ""}, "golang:1", "python3-venv"},
		{files{"pom.xml": "<name>Caf\xe9</name><java.version>1.8</java.version>"}, "", "maven default-jdk-headless"},
		{files{"build.gradle": "languageVersion = JavaLanguageVersion.of(21)", "gradlew": ""}, "debian:trixie-slim", "openjdk-21"},
		{files{"package.json": `{"packageManager": "pnpm@10.1.0"}`, "pnpm-lock.yaml": ""}, "", "corepack"},
		{files{"composer.json": "{}", ".ddev/config.yaml": ""}, "", ""},
	} {
		got := c.files.mustGuess(t)
		if setup := joined(got.ImageSetup); got.ImageBase != c.base || !strings.Contains(setup, c.setup) || (setup == "") != (c.setup == "") {
			t.Errorf("%q: got %q, %q", c.files, got.ImageBase, setup)
		}
	}
}

func TestPatternsStartAtTheRepositorysRoot(t *testing.T) {
	t.Parallel()
	got := files{"api [v2]/build.gradle": "", "api [v2]/gradlew": "", "api [v2]/src/integrationTest/A.kt": "", "site/manage.py": "", "site/shop/tests.py": ""}.mustGuess(t)
	if joined(got.Protected) != `api \[v2\]/gradlew` || joined(got.Tests) != `api \[v2\]/**/src/{*Test,testFixtures,it}/**; site/**/tests.py` {
		t.Errorf("%q, %q", got.Protected, got.Tests)
	}
}

func TestAFoldersNameStaysTextInCommands(t *testing.T) {
	t.Parallel()
	random, signs := rand.New(rand.NewPCG(1, 2)), []rune("a- '\"$`;&|(*[{\\#!~ü\n")
	for range 25 {
		name := make([]rune, 2+random.IntN(5))
		for i := range name {
			name[i] = signs[random.IntN(len(signs))]
		}
		dir, project := t.TempDir(), string(name)
		if err := os.CopyFS(dir, fstest.MapFS{project + "/Cargo.toml": {Data: []byte("reached")}}); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", "cargo() { cat Cargo.toml; }; "+joined(files{project + "/Cargo.toml": ""}.mustGuess(t).Gate))
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); string(out) != "reached" {
			t.Errorf("%q: %s, %v", project, out, err)
		}
	}
}

const drupalManifest = `{"require": {"drupal/core-recommended": "^11", "drush/drush": "^13"}, "require-dev": {"drupal/core-dev": "^11"}}`

// ranInContainer runs a line with a ddev that treats its arguments as the real one does, and returns what PHPUnit would get.
func ranInContainer(t *testing.T, line string) string {
	t.Helper()
	dir := t.TempDir()
	const ddev = `ddev() { shift; dir=/var/www/html; if [ "$1" = --dir ]; then dir=$2; shift 2; fi; dir=$dir sh -euc "$*"; }; `
	const phpunit = "#!/bin/sh\necho \"$dir $SIMPLETEST_DB $SIMPLETEST_BASE_URL $*\"\n"
	if err := os.CopyFS(dir, fstest.MapFS{"vendor/bin/phpunit": {Data: []byte(phpunit), Mode: 0o644}}); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", `chmod +x "$0"; `+ddev+line, filepath.Join(dir, "vendor/bin/phpunit"))
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "PWD=" + dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(strings.NewReplacer(" --do-not-cache-result", "", dir+"/", "").Replace(string(out)))
}

func TestDrupalsTestsGetTheSiteAndTheProjectsOwnCode(t *testing.T) {
	t.Parallel()
	const root, mysql = "/var/www/html ", "mysql://db:db@db/db http://web "
	usual := files{"composer.json": drupalManifest, ".ddev/config.yaml": "type: drupal11\ndocroot: web"}
	config := func(bootstrap, suite string) string {
		return `<?xml version="1.0" encoding="ISO-8859-1"?><phpunit bootstrap="` + bootstrap + `"><testsuites><testsuite>` + suite + "</testsuite></testsuites></phpunit>"
	}
	const cores, bootstrap = root + mysql + "-c web/core web/modules/custom", "./web/core/tests/bootstrap.php"
	for _, c := range []struct {
		files files
		want  string
	}{
		{usual, cores},
		{usual.with(files{".ddev/config.db.yaml": "database: {type: postgres, version: 16}"}), strings.Replace(cores, "mysql", "pgsql", 1)},
		{usual.with(files{".ddev/config.local.yaml": "docroot: mine"}), cores},
		{usual.with(files{".ddev/config.yaml": "docroot: ./docroot/"}), root + mysql + "-c docroot/core docroot/modules/custom"},
		{usual.with(files{".ddev/config.yaml": `docroot: ""`}), root + mysql + "-c core modules/custom"},
		{
			files{"my app/composer.json": drupalManifest, "composer.json": "{}", ".ddev/config.yaml": "docroot: my app/it's\ncomposer_root: my app"},
			"/var/www/html/my app " + mysql + "-c it's/core it's/modules/custom",
		},
		{usual.with(files{"phpunit.xml.dist": config("vendor/autoload.php", "<directory>./test/</directory>")}), cores},
		{usual.with(files{"phpunit.xml": config("tests/bootstrap.php", "<file>./tests/TestSuites/UnitTestSuite.php</file>")}), cores},
		{usual.with(files{"phpunit.xml": config(bootstrap, "<directory>web/core/tests</directory>")}), root + mysql + "-c phpunit.xml web/modules/custom"},
		{usual.with(files{"phpunit.xml": config(bootstrap, "<directory>web/modules/custom/*/tests</directory>")}), root + mysql + "-c phpunit.xml"},
		{
			usual.with(files{"web/profiles/shop/tests/src/Unit/ATest.php": "", "web/modules/contrib/x/tests/src/Unit/ATest.php": ""}),
			cores + "\n" + root + mysql + "-c web/core web/profiles/shop",
		},
		{
			usual.with(files{"web/modules/custom/x/tests/src/FunctionalJavascript/ATest.php": ""}),
			root + mysql + "-c web/core --filter /^(?!.*FunctionalJavascript)/ web/modules/custom",
		},
	} {
		if got := ranInContainer(t, joined(c.files.mustGuess(t).Test)); got != c.want {
			t.Errorf("%q:\ngot  %s\nwant %s", c.files, got, c.want)
		}
	}
}

func TestDrupalsConfigurationIsImportedOnlyWhereItIsExported(t *testing.T) {
	t.Parallel()
	bare := files{
		"composer.json": `{"require": {"drupal/core": "^11"}}`, ".ddev/config.yaml": "docroot: web", "phpcs.xml.dist": "<ruleset/>",
		"web/core/config/install/core.extension.yml": "", "web/themes/package.json": jest,
	}
	got := bare.mustGuess(t)
	if len(got.Gate) != 2 || got.Gate[0] != "ddev exec vendor/bin/phpcs web/modules/custom" || got.Prepare[2] != "ddev drush updatedb -y" || len(got.Notes) != 2 {
		t.Errorf("%+v", got)
	}
	got = bare.with(files{"composer.json": drupalManifest, "site/config/default/core.extension.yml": ""}).mustGuess(t)
	if got.Gate[1] != "ddev drush config:import -y" || got.Prepare[2] != "ddev drush deploy -y" || len(got.Test) != 1 || len(got.Notes) != 0 {
		t.Errorf("%+v", got)
	}
}

func TestAnUnreadableManifestIsNamed(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"composer.json": `{"require": `, "ui/package.json": strings.Repeat("[", 100_000), "go.mod": strings.Repeat(" ", maxManifestMiB<<20+1),
		"pyproject.toml": "[project", ".ddev/config.yaml": "docroot: [",
	} {
		if _, err := (files{name: text}).guess(); work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
