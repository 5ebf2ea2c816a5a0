// Package install owns what a project needs for a bare `dagger call run`: the
// module, which it writes out of the ralph binary, a dagger.json that points at
// it, and the lines in .env that lead to the bridge. All of that belongs to one
// machine and one version of ralph, so none of it is for committing.
package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
)

// DaggerVersion is the version that the module is written for.
const DaggerVersion = "v0.21.8"

// ModuleDir is where a project has the module.
const ModuleDir = ".ralph/dagger"

const blueprint = `{
  "name": "ralph",
  "engineVersion": "` + DaggerVersion + `",
  "blueprint": {
    "name": "ralph",
    "source": "` + ModuleDir + `"
  }
}
`

// Wiring is how one checkout is to be wired.
type Wiring struct {
	Address Address
	// Program is how a shell finds ralph.
	Program string
	// EnvFile is the project's .env, or the module's own where ralph must leave the project's alone.
	EnvFile string

	repo *git.Repo
}

// Installed reports whether the checkout has the module.
func Installed(root string) bool {
	_, err := os.Stat(filepath.Join(root, ModuleDir, "dagger.json"))
	return err == nil
}

// Plan reads the checkout, and changes nothing.
func Plan(repo *git.Repo, environ []string) (Wiring, error) {
	w := Wiring{Address: addressOf(repo.Dir), EnvFile: ".env", repo: repo}
	tracked, err := repo.Tracked(w.EnvFile)
	if err != nil {
		return w, err
	}
	if tracked || !w.mayAddToEnv() {
		w.EnvFile = ModuleDir + "/.env"
	}
	// A person may have moved the bridge to another port.
	if match := envPort.FindSubmatch(w.read(w.EnvFile)); match != nil {
		w.Address.Port, _ = strconv.Atoi(string(match[1]))
	}
	w.Program, err = program(environ)
	return w, err
}

// mayAddToEnv is false for a .env that is a folder, a link, or read-only and without this checkout's lines.
func (w Wiring) mayAddToEnv() bool {
	info, err := os.Lstat(w.path(".env"))
	return err != nil || info.Mode().IsRegular() && (info.Mode()&0o200 != 0 || strings.Contains(string(w.read(".env")), w.Address.Socket))
}

// envIsLink reports a .env that Dagger cannot read, wherever it leads. A bare `dagger call` stops at it, and one with -m passes over it.
func (w Wiring) envIsLink() bool {
	_, err := os.Readlink(w.path(".env"))
	return err == nil
}

// program prefers the bare name, which outlives an upgrade that moves the file.
func program(environ []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	found, _ := host.LookPath(environ, "ralph")
	selfInfo, _ := os.Stat(self)
	if foundInfo, err := os.Stat(found); err == nil && os.SameFile(selfInfo, foundInfo) {
		return "ralph", nil
	}
	if strings.ContainsAny(self, "'\"\\$`?\n") {
		return "", work.Faultf(work.Usage, "the path %q cannot be written into a .env file; put ralph on the PATH", self)
	}
	return "'" + self + "'", nil
}

func (w Wiring) path(name string) string { return filepath.Join(w.repo.Dir, name) }

// read returns nothing for a file that is not there.
func (w Wiring) read(name string) []byte {
	data, _ := os.ReadFile(w.path(name))
	return data
}

// env returns the text that EnvFile should have.
func (w Wiring) env() string {
	if w.EnvFile == ".env" {
		return withEnvLines(string(w.read(w.EnvFile)), w.EnvLines())
	}
	// In the module's own folder the names have no prefix.
	return strings.ReplaceAll(withEnvLines("", w.EnvLines()), "\nRALPH_", "\n")
}

// Command is how a person calls the module: with -m where a bare call would not reach it.
func (w Wiring) Command() string {
	if w.hasOwnModule() || w.envIsLink() {
		return "dagger -m " + ModuleDir + " call"
	}
	return "dagger call"
}

// hasOwnModule reports whether dagger.json is the project's, not ralph's.
func (w Wiring) hasOwnModule() bool {
	var config struct{ Blueprint struct{ Source string } }
	data := w.read("dagger.json")
	return data != nil && (json.Unmarshal(data, &config) != nil || config.Blueprint.Source != ModuleDir)
}

// Install wires the checkout, and returns the paths that it wrote. A second call writes none.
func (w Wiring) Install() (changed []string, err error) {
	if err := w.hide(); err != nil {
		return nil, err
	}
	if !moduleIsCurrent(w.path(ModuleDir)) {
		if err := writeModule(w.path(ModuleDir)); err != nil {
			return changed, err
		}
		changed = append(changed, ModuleDir)
	}
	if w.read("dagger.json") == nil {
		if err := os.WriteFile(w.path("dagger.json"), []byte(blueprint), 0o644); err != nil {
			return changed, err
		}
		changed = append(changed, "dagger.json")
	}
	old, err := os.ReadFile(w.path(w.EnvFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return changed, err
	}
	if env := w.env(); env != string(old) {
		if err := os.WriteFile(w.path(w.EnvFile), []byte(env), 0o600); err != nil {
			return changed, err
		}
		changed = append(changed, w.EnvFile)
	}
	return changed, w.checkVisible()
}

// hide keeps the wiring out of `git status` through info/exclude, which Dagger, unlike .gitignore, does not read.
func (w Wiring) hide() error {
	rules := []string{"/" + ModuleDir + "/"}
	if w.EnvFile == ".env" {
		rules = append(rules, "/.env")
	}
	if !w.hasOwnModule() {
		rules = append(rules, "/dagger.json")
	}
	file := filepath.Join(w.repo.CommonDir, "info", "exclude")
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	have := strings.Fields(string(text))
	if rules = slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(have, rule) }); len(rules) == 0 {
		return nil
	}
	text = fmt.Appendf(text, "\n%s\n%s\n", rulesComment, strings.Join(rules, "\n"))
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, text, 0o644))
}

// Check returns what stands between the checkout and a bare `dagger call run`.
func (w Wiring) Check() []error {
	const mend = "; run `ralph bridge install`"
	if !Installed(w.repo.Dir) {
		return []error{errors.New("the Dagger module is not in " + ModuleDir + mend)}
	}
	var problems []error
	if !moduleIsCurrent(w.path(ModuleDir)) {
		problems = append(problems, errors.New(ModuleDir+" is not this version's module"+mend))
	}
	if w.read("dagger.json") == nil {
		problems = append(problems, errors.New("dagger.json is missing"+mend))
	}
	if w.env() != string(w.read(w.EnvFile)) {
		problems = append(problems, errors.New(w.EnvFile+" lacks RALPH_BRIDGE, RALPH_SOCKET and RALPH_TOKEN for this checkout"+mend))
	}
	if err := w.checkVisible(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// checkVisible finds a .gitignore that hides the module. Dagger then loads an example module, and does not say so.
func (w Wiring) checkVisible() error {
	hidden, err := w.repo.Run("ls-files", "--others", "--ignored", "--exclude-per-directory=.gitignore", "--", ModuleDir)
	files := moduleFiles()
	for name := range strings.Lines(hidden) {
		if name = strings.TrimSpace(name); files[strings.TrimPrefix(name, ModuleDir+"/")] != nil {
			return work.Faultf(work.Usage, "a .gitignore hides %s, so Dagger would not load ralph's module; narrow the rule that `git check-ignore -v %[1]s` names, or use `ralph run`, which needs no module in the project", name)
		}
	}
	return err
}
