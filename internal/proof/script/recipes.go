package script

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// book holds the recipes of make, just or task. Only those that a command reaches are followed,
// so that a recipe which starts the product does not make a script of it.
type book struct {
	*shell
	recipes map[string]*recipe
	first   string
	values  map[string]string
	// variable finds a use of one of the values.
	variable *regexp.Regexp
	opened   []string
}

type recipe struct {
	needs, lines []string
	dir          string
	done         bool
}

var (
	makeVariable  = regexp.MustCompile(`\$\$|\$[({]([\w.-]+)[)}]|\$([<@^])`)
	braceVariable = regexp.MustCompile(`\{\{\s*\.?([\w-]+)(?:\(\))?\s*\}\}`)
	valueLine     = regexp.MustCompile(`^(?:(?:export|override|alias)\s+)?([\w.-]+)\s*([:?+]*)=\s*(.*)`)
	includeLine   = regexp.MustCompile(`^(?:[-s]?include|import\??|mod\??\s+\w+)\s+(.*)`)
	recipeLine    = regexp.MustCompile(`^@?([^:#\s][^:#]*)::?([^;#]*)(?:;(.*))?`)
)

// openBook notes the files that the options name, or else the first of the usual names. It returns those files.
func (s *shell) openBook(o options, usual string, variable *regexp.Regexp) (*book, []string) {
	b := &book{shell: s.child(), recipes: map[string]*recipe{}, variable: variable}
	if len(o.files) == 0 {
		names := strings.Fields(usual)
		file := s.nearest(names...)
		if file == "" {
			return b, nil
		}
		for _, name := range names[:max(0, slices.Index(names, path.Base(file)))] {
			add(&s.found.Shadows, path.Join(path.Dir(file), name))
		}
		o.files, b.dir = []string{path.Join(root, file)}, path.Join(root, path.Dir(file))
	}
	b.inTurn, b.values = true, map[string]string{"MAKE": "make", "SHELL": "sh", "CURDIR": b.dir, "justfile_directory": b.dir, "ROOT_DIR": b.dir}
	return b, o.files
}

// open notes one of the book's files, and returns its text the first time.
func (b *book) open(word string) string {
	way := b.locate(word)
	if way == nil || slices.Contains(b.opened, way[0]) {
		return ""
	}
	for _, file := range way {
		add(&b.found.Scripts, file)
	}
	b.opened = append(b.opened, way[0])
	return b.read(way[len(way)-1])
}

func (b *book) recipe(name string) *recipe {
	if b.recipes[name] == nil {
		b.recipes[name] = &recipe{}
	}
	return b.recipes[name]
}

func (b *book) expand(text string, depth int) string {
	return b.variable.ReplaceAllStringFunc(text, func(use string) string {
		if b.steps++; use == "$$" || depth > maxDepth || b.steps > maxSteps {
			return "$"
		}
		return b.expand(b.values[strings.Join(b.variable.FindStringSubmatch(use)[1:], "")], depth+1)
	})
}

// parse reads a Makefile or a justfile. They differ little in what matters here.
func (b *book) parse(word string) {
	var current []*recipe
	isMake := b.variable == makeVariable
	for line := range strings.SplitSeq(strings.ReplaceAll(b.open(word), "\\\n", " "), "\n") {
		if current != nil && (strings.HasPrefix(line, "\t") || !isMake && strings.HasPrefix(line, " ")) {
			for _, r := range current {
				r.lines = append(r.lines, line)
			}
		} else if m := valueLine.FindStringSubmatch(strings.TrimSpace(line)); m != nil && (isMake || m[2] == ":") {
			b.assign(m[1], m[2], m[3])
		} else if m := includeLine.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			b.include(m[1])
		} else if m := recipeLine.FindStringSubmatch(line); m != nil {
			names := strings.Fields(b.expand(m[1], 0))
			if !isMake { // the rest are its parameters
				names = names[:min(1, len(names))]
			}
			current = b.declare(names, m[2], m[3])
		}
	}
}

func (b *book) assign(name, operator, value string) {
	if b.variable != makeVariable {
		value = strings.Trim(value, `"'`)
	}
	if operator == "+" || b.values[name] == "" {
		b.values[name] = strings.TrimSpace(b.values[name] + " " + value)
	}
}

func (b *book) include(names string) {
	for name := range strings.FieldsSeq(b.expand(names, 0)) {
		for _, file := range b.glob(strings.Trim(name, `"'`)) {
			b.parse(file)
		}
	}
}

// declare returns the recipes to which the following lines belong.
func (b *book) declare(names []string, needs, line string) (recipes []*recipe) {
	for _, name := range names {
		r := b.recipe(name)
		r.needs, r.lines, recipes = append(r.needs, needs), append(r.lines, line), append(recipes, r)
		if b.first == "" && name[0] != '.' && !strings.Contains(name, "%") {
			b.first = name
		}
	}
	return recipes
}

// cook follows the recipes that the operands name, or else the first.
func (b *book) cook(operands []string) {
	var goals []string
	for _, word := range operands {
		if name, value, ok := strings.Cut(word, "="); ok {
			b.values[name] = value
		} else if strings.Trim(word, "0123456789") != "" { // not the number after -j
			goals = append(goals, word)
		}
	}
	if len(goals) == 0 {
		goals = []string{cmp.Or(b.values[".DEFAULT_GOAL"], b.first)}
	}
	for _, goal := range goals {
		b.follow(goal)
	}
}

func (b *book) follow(goal string) {
	for _, name := range slices.Sorted(maps.Keys(b.recipes)) {
		r := b.recipes[name]
		if matches, _ := path.Match(strings.ReplaceAll(name, "%", "*"), goal); !matches || r.done {
			continue
		}
		r.done = true
		needs := strings.Fields(b.expand(strings.Join(r.needs, " "), 0))
		for _, need := range needs {
			b.follow(strings.Trim(need, "()"))
		}
		b.values["@"], b.values["^"] = goal, strings.Join(needs, " ")
		b.values["<"], _ = split(needs)
		for _, line := range r.lines {
			inner := b.child()
			inner.dir = b.abs(b.expand(r.dir, 0))
			inner.run(strings.ReplaceAll(strings.TrimLeft(b.expand(line, 0), "@-+ \t"), "$(shell ", "$("))
		}
	}
}

func (s *shell) make(args []string) {
	o := s.options(usage{valued: "-I -o -W", folder: "-C --directory", file: "-f --file --makefile"}, args, true)
	b, files := s.openBook(o, "GNUmakefile makefile Makefile", makeVariable)
	for _, file := range files {
		b.parse(file)
	}
	b.cook(o.operands)
}

func (s *shell) just(args []string) {
	o := s.options(usage{valued: "--shell --color", folder: "-d --working-directory", file: "-f --justfile"}, args, true)
	b, files := s.openBook(o, "justfile Justfile .justfile", braceVariable)
	for _, file := range files {
		b.dir = path.Dir(s.abs(file))
		b.parse(s.abs(file))
	}
	b.cook(o.operands)
}

const taskfiles = "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml"

func (s *shell) task(args []string) {
	o := s.options(usage{valued: "-o --output -C --concurrency", folder: "-d --dir", file: "-t --taskfile"}, args, true)
	b, files := s.openBook(o, taskfiles, braceVariable)
	for _, file := range files {
		b.dir = path.Dir(s.abs(file))
		b.parseTasks(s.abs(file), "")
	}
	b.first = "default"
	b.cook(o.operands)
}

// entry is a task, one of its steps or an included file. Each may be written as text, as a list or in full.
type entry struct {
	Cmd, Task, Dir, Taskfile string
	Cmds, Deps               []entry
}

func (e *entry) UnmarshalYAML(node *yaml.Node) error {
	type inFull entry
	switch node.Kind {
	case yaml.ScalarNode:
		return node.Decode(&e.Cmd)
	case yaml.SequenceNode:
		return node.Decode(&e.Cmds)
	default:
		return node.Decode((*inFull)(e))
	}
}

func (b *book) parseTasks(file, prefix string) {
	var taskfile struct{ Vars, Includes, Tasks map[string]entry }
	_ = yaml.Unmarshal([]byte(b.open(file)), &taskfile) // what could be read is followed
	for name, value := range taskfile.Vars {
		b.values[name] = value.Cmd
	}
	for name, include := range taskfile.Includes {
		target := path.Join(path.Dir(file), cmp.Or(include.Taskfile, include.Cmd))
		b.parseTasks(target, prefix+name+":")
		for usual := range strings.FieldsSeq(taskfiles) {
			b.parseTasks(path.Join(target, usual), prefix+name+":")
		}
	}
	for name, task := range taskfile.Tasks {
		r := b.recipe(prefix + name)
		r.dir, r.lines = task.Dir, []string{task.Cmd}
		for _, dep := range task.Deps {
			r.needs = append(r.needs, prefix+cmp.Or(dep.Task, dep.Cmd))
		}
		for _, step := range task.Cmds {
			r.needs, r.lines = append(r.needs, prefix+step.Task), append(r.lines, step.Cmd)
		}
	}
}
