// Package setup owns the way to a first run: `ralph init` fits ralph to a
// repository, and `ralph doctor` checks all that a run needs without spending.
package setup

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/textfile"
	"ralph/internal/work"
)

// maxManifestMiB bounds composer.json, package.json, go.mod and the Makefile.
const maxManifestMiB = 4

// Stack is what a repository is made with, as settings.
type Stack struct {
	Name                string
	Gate, Test, Prepare []string
	// ImageBase and ImageSetup give the containers the gate's tools. With DDEV the site has them.
	ImageBase  string
	ImageSetup []string
	DDEV       bool
}

// Detect goes by the first manifest that it finds. The gate has only what the project is set up for, and may be empty.
func Detect(files fs.FS) (Stack, error) {
	ddev := hasAny(files, ".ddev/config.yaml")
	for _, kind := range []struct {
		manifest string
		read     func(files fs.FS, manifest []byte, ddev bool) (Stack, error)
	}{
		{"composer.json", php}, {"go.mod", golang}, {"package.json", node}, {"Makefile", makefile},
	} {
		if !hasAny(files, kind.manifest) {
			continue
		}
		manifest, err := textfile.Read(files, kind.manifest, maxManifestMiB)
		var stack Stack
		if err == nil {
			stack, err = kind.read(files, []byte(manifest), ddev)
		}
		if err != nil {
			return Stack{}, work.Faultf(work.Usage, "cannot read %s (%w); mend it, or write ralph.toml yourself", kind.manifest, err)
		}
		if stack.DDEV = ddev; ddev {
			stack.Name += " with DDEV"
		}
		return stack, nil
	}
	return Stack{Name: "an unknown kind of project", DDEV: ddev}, nil
}

func hasAny(files fs.FS, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(files, pattern) // the patterns are constants
		return len(found) > 0
	})
}

type composerFile struct {
	// Composer writes an empty table as [], so the tables stay raw and are searched for names.
	Require    json.RawMessage `json:"require"`
	RequireDev json.RawMessage `json:"require-dev"`
	Extra      json.RawMessage `json:"extra"`
}

var webRoot = regexp.MustCompile(`"web-root"\s*:\s*"([\w./-]+)"`)

func php(files fs.FS, manifest []byte, ddev bool) (Stack, error) {
	var composer composerFile
	if err := json.Unmarshal(manifest, &composer); err != nil {
		return Stack{}, err
	}
	requires := func(name string) bool {
		return strings.Contains(string(composer.Require)+string(composer.RequireDev), `"`+name)
	}
	stack, bin := Stack{Name: "PHP"}, "vendor/bin/"
	if ddev {
		bin, stack.Prepare = "ddev exec "+bin, []string{"ddev composer install"}
	} else {
		stack.Prepare = []string{"composer install"}
		stack.ImageSetup = []string{"apt-get update && apt-get install -y php-cli php-xml php-mbstring composer"}
	}
	if hasAny(files, "phpcs.xml*", ".phpcs.xml*") {
		stack.Gate = append(stack.Gate, bin+"phpcs")
	}
	if hasAny(files, "phpstan*.neon*") {
		stack.Gate = append(stack.Gate, bin+"phpstan analyse --no-progress")
	}
	root := "web"
	if named := webRoot.FindSubmatch(composer.Extra); named != nil {
		root = path.Clean(string(named[1]))
	}
	drupal := requires("drupal/core")
	switch {
	case hasAny(files, "phpunit*.xml*"):
		stack.Test = []string{bin + "phpunit"}
	case drupal && requires("drupal/core-dev"):
		stack.Test = []string{fmt.Sprintf("%sphpunit -c %s %s", bin, path.Join(root, "core"), path.Join(root, "modules/custom"))}
	case requires("phpunit/phpunit"):
		stack.Test = []string{bin + "phpunit tests"}
	}
	stack.Gate = append(stack.Gate, stack.Test...)
	if drupal {
		stack.Name = "Drupal"
	}
	// drush deploy imports the configuration, and fails where none is exported.
	if drupal && ddev && hasAny(files, "config/core.extension.yml", "config/*/core.extension.yml") {
		stack.Prepare = append(stack.Prepare, "ddev drush deploy -y")
	} else if drupal && ddev {
		stack.Prepare = append(stack.Prepare, "ddev drush updatedb -y")
	}
	return stack, nil
}

var goVersion = regexp.MustCompile(`(?m)^go\s+(1\.\d+)`)

func golang(_ fs.FS, manifest []byte, _ bool) (Stack, error) {
	stack := Stack{Name: "Go", Gate: []string{"go vet ./...", "go test ./..."}, Test: []string{"go test ./..."}, ImageBase: "golang:1"}
	if version := goVersion.FindSubmatch(manifest); version != nil {
		stack.ImageBase = "golang:" + string(version[1])
	}
	return stack, nil
}

func node(files fs.FS, manifest []byte, ddev bool) (Stack, error) {
	var pkg struct {
		Scripts struct{ Lint, Typecheck, Test string }
	}
	if err := json.Unmarshal(manifest, &pkg); err != nil {
		return Stack{}, err
	}
	stack, manager, install := Stack{Name: "Node"}, "npm", "install --no-package-lock"
	switch {
	case hasAny(files, "pnpm-lock.yaml"):
		manager, install = "pnpm", "install --frozen-lockfile"
	case hasAny(files, "yarn.lock"):
		manager, install = "yarn", "install --frozen-lockfile"
	case hasAny(files, "package-lock.json"):
		install = "ci"
	}
	if ddev {
		manager = "ddev exec " + manager
	} else if manager != "npm" {
		stack.ImageSetup = []string{"command -v " + manager + " || npm install --global " + manager}
	}
	stack.Prepare = []string{manager + " " + install}
	if pkg.Scripts.Lint != "" {
		stack.Gate = append(stack.Gate, manager+" run lint")
	}
	if pkg.Scripts.Typecheck != "" {
		stack.Gate = append(stack.Gate, manager+" run typecheck")
	}
	// npm init leaves a test script that always fails.
	if pkg.Scripts.Test != "" && !strings.Contains(pkg.Scripts.Test, "no test specified") {
		stack.Test = []string{manager + " test"}
	}
	stack.Gate = append(stack.Gate, stack.Test...)
	return stack, nil
}

var testTarget = regexp.MustCompile(`(?m)^(test|check)\s*:(?:[^=]|$)`)

func makefile(_ fs.FS, manifest []byte, _ bool) (Stack, error) {
	stack := Stack{Name: "a Makefile"}
	if target := testTarget.FindSubmatch(manifest); target != nil {
		stack.Gate = []string{"make " + string(target[1])}
		stack.ImageSetup = []string{"apt-get update && apt-get install -y make"}
	}
	return stack, nil
}
