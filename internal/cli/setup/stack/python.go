package stack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"
	"github.com/BurntSushi/toml"
)

// requirement is an entry in a list of dependencies. A table, such as {include-group = "test"}, counts as empty.
type requirement string

func (r *requirement) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	*r = requirement(text)
	return nil
}

type pyproject struct {
	Project *struct {
		Python string                   `toml:"requires-python"`
		Extras map[string][]requirement `toml:"optional-dependencies"`
	}
	Groups map[string][]requirement `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct {
			Dependencies map[string]requirement
			Group        map[string]struct {
				Optional     bool
				Dependencies map[string]requirement
			}
		}
	}
}

// testTools are the names under which projects list what their tests need.
var testTools = []string{"test", "tests", "testing", "dev", "develop", "development"}

var mentionsPytest = regexp.MustCompile(`(?i)\bpytest\b`)

// forTests returns the name of the extra or group that the tests need: one with pytest, else one with a usual name.
func forTests(lists map[string][]requirement) string {
	for _, name := range slices.Concat(testTools, slices.Sorted(maps.Keys(lists))) {
		if slices.ContainsFunc(lists[name], func(r requirement) bool { return mentionsPytest.MatchString(string(r)) }) {
			return name
		}
	}
	for _, name := range testTools[:3] {
		if lists[name] != nil {
			return name
		}
	}
	return ""
}

const (
	pythonTests      = "**/{test_*,*_test,tests}.py"
	requirementFiles = "{requirements.txt,requirements[-_]{dev,test,tests}.txt,{dev,test}[-_]requirements.txt,requirements/{dev,development,local,test,tests,testing}.txt}"
)

// pythonEnv says how a project's packages are installed, and how a module is run with them.
type pythonEnv struct {
	tool, python string
	install      []string
}

func python(f folder) (part, error) {
	var manifest pyproject
	if err := decode(f, "pyproject.toml", toml.Unmarshal, &manifest); err != nil {
		return part{}, err
	}
	declared, err := f.text("pyproject.toml", "setup.{py,cfg}", "tox.ini", requirementFiles)
	if err != nil {
		return part{}, err
	}
	pytest := mentionsPytest.MatchString(declared) || f.has("pytest.ini", "{,*/}conftest.py")
	env := manifest.environment(f, pytest)
	version, err := f.pinned("python")
	p := part{
		Stack:    Stack{Name: "Python with " + env.tool},
		base:     "python:" + cmp.Or(version, manifest.newestPython(), "3"),
		packages: []string{"build-essential", "python3-dev", "python3-pip", "python3-venv"},
	}
	for _, command := range env.install {
		p.Prepare = append(p.Prepare, f.local(command))
	}
	if env.tool != "pip" {
		p.ImageSetup = []string{"PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install " + env.tool}
	}
	if test := pythonTest(f, env.python, pytest); test != "" {
		p.Test = []string{f.local(test)}
	}
	p.Gate = p.Test
	p.Tests = f.rooted("**/tests.py", "conftest.py")
	return p, err
}

// pythonTest returns "" for a project with no sign of tests, such as the root of a workspace.
func pythonTest(f folder, python string, pytest bool) string {
	nested := f.find("*/**/{pyproject.toml,setup.py,manage.py}")
	tests := slices.DeleteFunc(f.find(pythonTests), func(name string) bool {
		return slices.ContainsFunc(nested, func(manifest string) bool { return f.at(path.Dir(manifest)).holds(name) })
	})
	switch {
	case pytest && len(tests) > 0:
		return python + " -m pytest"
	case f.has("manage.py"):
		return python + " manage.py test --noinput"
	case pytest && len(nested) == 0: // pytest exits 5 until there is a first test
		return python + " -m pytest || test $? -eq 5"
	case len(tests) == 0:
		return ""
	}
	// Discovery enters only folders that are packages.
	for _, dir := range []string{"tests", "test"} {
		if f.has(dir+"/test*.py") && !f.has(dir+"/__init__.py") {
			return python + " -m unittest discover -s " + dir
		}
	}
	return python + " -m unittest"
}

func (m pyproject) environment(f folder, pytest bool) pythonEnv {
	var extra string
	if m.Project != nil {
		extra = forTests(m.Project.Extras)
	}
	group := forTests(m.Groups)
	_, locked := f.nearest("uv.lock")
	switch {
	case locked && f.has("pyproject.toml"):
		options := " --frozen" + option("--group", group) + option("--extra", extra)
		return pythonEnv{"uv", "uv run" + options + " python", []string{"uv sync" + options}}
	case m.Tool.Poetry != nil || f.has("poetry.lock"):
		install := "poetry install --no-interaction" + option("--with", m.optionalPoetryGroup()) + option("--extras", extra)
		return pythonEnv{"poetry", "poetry run python", []string{install}}
	}
	return pythonEnv{"pip", ".venv/bin/python", m.pipInstall(f, extra, group, pytest)}
}

func (m pyproject) optionalPoetryGroup() string {
	lists := map[string][]requirement{}
	if m.Tool.Poetry != nil {
		for name, group := range m.Tool.Poetry.Group {
			for dependency := range group.Dependencies {
				if group.Optional {
					lists[name] = append(lists[name], requirement(dependency))
				}
			}
		}
	}
	return forTests(lists)
}

func (m pyproject) pipInstall(f folder, extra, group string, pytest bool) []string {
	const pip = ".venv/bin/python -m pip install --quiet"
	commands := []string{`test -d .venv || { python3 -m venv .venv && echo '*' >.venv/.gitignore; }`}
	if group != "" { // pip has --group since 25.1
		commands = append(commands, pip+" 'pip>=25.1'")
	}
	arguments := option("--group", group)
	for _, file := range f.find(requirementFiles) {
		arguments += option("-r", file)
	}
	if extra != "" {
		arguments += option("-e", ".["+extra+"]")
	} else if m.Project != nil || f.has("setup.py") {
		arguments += " -e ."
	}
	if pytest {
		arguments += " pytest"
	}
	if arguments == "" {
		return commands
	}
	return append(commands, pip+arguments)
}

func option(flag, value string) string {
	if value == "" {
		return ""
	}
	return " " + flag + " " + shellescape.Quote(value)
}

var pythonCeiling = regexp.MustCompile(`(<=|<|==|~=)\s*3\.(\d+)(\.?)`)

// newestPython returns the newest version that the project accepts, or "" if it sets no limit.
func (m pyproject) newestPython() string {
	var accepted string
	if m.Tool.Poetry != nil {
		accepted = string(m.Tool.Poetry.Dependencies["python"])
	}
	if m.Project != nil {
		accepted = cmp.Or(m.Project.Python, accepted)
	}
	match := pythonCeiling.FindStringSubmatch(accepted)
	if match == nil || match[1] == "~=" && match[3] == "" { // ~=3.9 accepts every later 3.x
		return ""
	}
	minor, _ := strconv.Atoi(match[2])
	if match[1] == "<" {
		minor--
	}
	return fmt.Sprintf("3.%d", minor)
}
