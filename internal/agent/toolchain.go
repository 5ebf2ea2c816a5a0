package agent

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/textfile"
)

// toolchain is what a developer runs in one kind of project to test, format, build and add a dependency.
// What publishes, deploys or installs for the whole machine is left out.
type toolchain struct {
	// files are patterns, one of which a project of this kind has.
	files string
	// commands holds "PROGRAM VERB|VERB" for each program.
	commands []string
}

var toolchains = []toolchain{
	{"go.mod go.work", []string{"go build|test|vet|run|fmt|generate|get|mod|list|doc", "gofmt", "goimports"}},
	{"Cargo.toml", []string{"cargo build|check|test|nextest|run|fmt|clippy|add|remove|tree", "rustfmt"}},
	{"package.json", []string{"node --test|--check"}},
	{pythonFiles, []string{"pytest", "python -m pytest|unittest", "python3 -m pytest|unittest", "ruff", "black", "mypy"}},
	{"uv.lock", []string{"uv add|remove|lock|sync", "uv run pytest|ruff|black|mypy"}},
	{"poetry.lock", []string{"poetry add|remove|lock|install", "poetry run pytest|ruff|black|mypy"}},
	{"composer.json", []string{
		"composer require|remove|install|dump-autoload|validate", "php -l",
		"vendor/bin/phpunit", "vendor/bin/phpcs", "vendor/bin/phpcbf", "vendor/bin/phpstan", "vendor/bin/php-cs-fixer",
	}},
	{"Gemfile", []string{"bundle add|remove|install", "bundle exec rspec|rubocop", "bundle exec rake test"}},
	{"pom.xml", []string{"mvn compile|test", "./mvnw compile|test"}},
	{"gradlew", []string{"./gradlew assemble|test|check"}},
}

const (
	pythonFiles = "pyproject.toml setup.py setup.cfg requirements*.txt"
	// maxManifestMiB bounds package.json and the Makefile.
	maxManifestMiB = 1
)

var (
	// everyday matches the names of scripts and targets that only test, format or build.
	everyday   = regexp.MustCompile(`^(test|build|lint|fmt|format|typecheck)(:(unit|fix|check|types))?$`)
	makeTarget = regexp.MustCompile(`(?m)^([a-z]+):(?:[^=]|$)`)
	// testRunner matches a gate command up to its test runner, which can then be given one test.
	testRunner = regexp.MustCompile(`^(?:[\w./=-]+ )*?(?:[\w./-]*/)?(?:pytest|unittest|phpunit|jest|vitest|mocha|rspec)(?: |$)`)
	// virtualEnv matches a gate command that runs Python from the project's own environment, where pip changes nothing else.
	virtualEnv = regexp.MustCompile(`^(?:\./)?\.?venv/bin/`)
	changeDir  = regexp.MustCompile(`^cd ([\w./-]+)$`)
)

// nodeTools gives the program of each package that the agent may run, if the project depends on it. npx would download any other.
var nodeTools = map[string]string{
	"jest": "jest", "vitest": "vitest", "mocha": "mocha", "ava": "ava",
	"typescript": "tsc", "eslint": "eslint", "prettier": "prettier", "@biomejs/biome": "biome",
}

// projectCommands returns the toolchain of the project at the root, and of those in the folders that the gate enters.
func projectCommands(files fs.FS, gate []string, ddev bool) []string {
	var commands []string
	dirs := []string{"."}
	for _, command := range gate {
		if m := changeDir.FindStringSubmatch(command); m != nil {
			dirs = append(dirs, path.Clean(m[1]))
		}
		if runner := testRunner.FindString(command); runner != "" {
			commands = append(commands, strings.TrimSpace(runner))
		}
		if bin := virtualEnv.FindString(command); bin != "" {
			commands = append(commands, expand(bin+"python -m pip|ruff|black|mypy")...)
		}
	}
	if files == nil {
		return commands
	}
	for _, dir := range dirs {
		has := func(pattern string) bool { found, _ := fs.Glob(files, path.Join(dir, pattern)); return len(found) > 0 }
		for _, chain := range toolchains {
			// A site's PHP is the one in its container.
			if slices.ContainsFunc(strings.Fields(chain.files), has) && (!ddev || chain.files != "composer.json") {
				commands = append(commands, expand(chain.commands...)...)
			}
		}
		if manifest, err := textfile.Read(files, path.Join(dir, "package.json"), maxManifestMiB); err == nil {
			commands = append(commands, nodeCommands(manifest, has)...)
		}
		makefile, _ := textfile.Read(files, path.Join(dir, "Makefile"), maxManifestMiB) // most projects have none
		for _, m := range makeTarget.FindAllStringSubmatch(makefile, -1) {
			if everyday.MatchString(m[1]) {
				commands = append(commands, "make "+m[1])
			}
		}
	}
	return commands
}

func nodeCommands(manifest string, has func(string) bool) []string {
	var p struct{ Scripts, Dependencies, DevDependencies map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(manifest), &p) // the gate reports a manifest that does not parse
	manager, run := "npm", "npx"
	switch {
	case has("pnpm-lock.yaml"):
		manager, run = "pnpm", "pnpm exec"
	case has("yarn.lock"):
		manager, run = "yarn", "yarn"
	case has("bun.lock*"):
		manager, run = "bun", "bunx"
	}
	commands := expand(manager + " test|install|add|remove")
	for _, script := range slices.Sorted(maps.Keys(p.Scripts)) {
		if everyday.MatchString(script) {
			commands = append(commands, manager+" run "+script)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodeTools)) {
		if p.Dependencies[name] != nil || p.DevDependencies[name] != nil {
			commands = append(commands, run+" "+nodeTools[name])
		}
	}
	return commands
}

// expand turns "go build|test" into "go build" and "go test".
func expand(patterns ...string) (commands []string) {
	for _, pattern := range patterns {
		start := strings.LastIndex(pattern, " ") + 1
		for last := range strings.SplitSeq(pattern[start:], "|") {
			commands = append(commands, pattern[:start]+last)
		}
	}
	return commands
}
