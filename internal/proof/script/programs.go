package script

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// usage is what must be known of a program's options to find its first operand. Each field is a list, divided by spaces.
type usage struct {
	// valued options take the next word. Those in folder name where the program works, and those in file name a script.
	valued, folder, file string
	// other options have it run something else than a file, or only look at one.
	other string
	// skip counts the operands that come before a wrapper's command.
	skip int
}

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// options is a command line, read by its usage.
type options struct {
	files, operands []string
	// other is the first of the usage's other options.
	other string
}

// options reads up to the first operand, or with all to the end. It moves the shell to the folder that they name.
func (s *shell) options(u usage, args []string, all bool) (o options) {
	for len(args) > 0 {
		var word string
		word, args = split(args)
		name, value, joined := strings.Cut(word, "=")
		takes := func(name string) bool { return among(u.valued+" "+u.folder+" "+u.file, name) }
		switch {
		case word == "--":
			o.operands = append(o.operands, args...)
			return o
		case !isOption(word) && !takes(word):
			if o.operands = append(o.operands, word); !all {
				o.operands = append(o.operands, args...)
				return o
			}
			continue
		case word[1] != '-' && !takes(name):
			// In a cluster such as -euo, the first letter that takes a value takes the rest.
			for i := 1; i < len(word) && !takes(name); i++ {
				name, value = "-"+word[i:i+1], word[i+1:]
				if joined = value != ""; among(u.other, name) {
					o.other = cmp.Or(o.other, name)
				}
			}
		case among(u.other, name):
			o.other = cmp.Or(o.other, name)
		}
		if takes(name) && !joined {
			value, args = split(args)
		}
		if among(u.folder, name) {
			s.dir = s.abs(value)
		} else if among(u.file, name) {
			o.files = append(o.files, value)
		}
	}
	return o
}

// wrappers start the command that follows their own options.
var wrappers = map[string]usage{
	"exec": {valued: "-a"}, "command": {other: "-v -V"}, "builtin": {}, "nohup": {}, "setsid": {}, "busybox": {}, "chronic": {}, "unbuffer": {},
	"env": {valued: "-u --unset", folder: "-C --chdir", other: "-S"}, "cross-env": {}, "dotenv": {valued: "-e -f"}, "time": {valued: "-f -o"},
	"timeout": {valued: "-k -s --kill-after --signal", skip: 1}, "gtimeout": {valued: "-k -s", skip: 1}, "flock": {valued: "-w -E", skip: 1},
	"nice": {valued: "-n --adjustment"}, "ionice": {valued: "-c -n"}, "taskset": {skip: 1}, "stdbuf": {valued: "-i -o -e"},
	"sudo": {valued: "-u -g"}, "caffeinate": {valued: "-t"}, "xvfb-run": {valued: "-n -s -e -f"}, "c8": {valued: "-r"}, "nyc": {valued: "-r"},
	"npx": npx, "npm exec": npx, "bunx": npx, "pnpm exec": npx, "pnpm dlx": npx, "yarn exec": npx, "yarn dlx": npx,
	"uv run":     {valued: "--with --python -p --group --extra --package --project --env-file --with-requirements", folder: "--directory", other: "-m"},
	"poetry run": {}, "pipenv run": {}, "pdm run": {}, "hatch run": {}, "rye run": {}, "pixi run": {valued: "-e"}, "conda run": {valued: "-n -p --name"},
	"bundle exec": {}, "composer exec": {}, "mise exec": {}, "direnv exec": {skip: 1}, "lando": {}, "ddev": {}, "corepack": {},
	"ddev exec": {valued: "-s --service -u --user", folder: "-d --dir", other: "-c"}, "ddev .": {},
	"docker exec": docker, "docker run": docker, "podman run": docker, "compose exec": docker, "compose run": docker,
	"docker": {}, "docker-compose exec": docker, "docker-compose run": docker,
}

var (
	npx    = usage{valued: "-p --package", other: "-c --call"}
	docker = usage{valued: "-v --volume -e --env --env-file -u --user -w --workdir -p --name --network --mount --platform", skip: 1}
	posix  = usage{valued: "-o +o -O +O", file: "--rcfile --init-file", other: "-c -n -s"}
	node   = usage{valued: "--env-file -C --conditions --tsconfig -P --project", file: "-r --require --import --loader", other: "-e --eval -p --print -c --check --test --run"}
	deno   = usage{valued: "-c --config --import-map"}
	python = usage{valued: "-W -X", other: "-c -m"}
)

// interpreters run their first operand, or else what they are given to read.
var interpreters = map[string]usage{
	"sh": posix, "bash": posix, "dash": posix, "zsh": posix, "ksh": posix, "ash": posix, "fish": posix,
	"node": node, "nodejs": node, "tsx": node, "ts-node": node, "vite-node": node, "zx": node, "deno run": deno,
	"python": python, "pypy": python, "coverage run": {valued: "--source --rcfile --include --omit", other: "-m"},
	"php":  {valued: "-d -c -t", file: "-f", other: "-r -l -S"},
	"ruby": {valued: "-I", folder: "-C", file: "-r", other: "-e -c -S"},
	"perl": {valued: "-I -M -m", other: "-e -E -c"},
	"awk":  {valued: "-v -F", file: "-f"}, "pwsh": {valued: "-ExecutionPolicy", file: "-File"}, "lua": {other: "-e"}, "Rscript": {other: "-e"},
	"java": {valued: "-cp -classpath -jar"}, "elixir": {other: "-e"}, "tclsh": {}, "julia": {other: "-e"}, "groovy": {other: "-e"},
	"drush scr": {}, "drush php:script": {},
}

// ownFiles are the files from which task runners take their tasks. What those start is not followed.
var ownFiles = map[string]string{
	"rake": "Rakefile", "nox": "noxfile.py", "invoke": "tasks.py", "mage": "magefile.go", "robo": "RoboFile.php",
	"gulp": "gulpfile.*", "grunt": "Gruntfile.*", "pre-commit": ".pre-commit-config.yaml",
}

var (
	version    = regexp.MustCompile(`\d[\d.]*$`)
	assignment = regexp.MustCompile(`^\w+=`)
)

// lookUp finds a program, or one with its subcommand, and returns the words that follow.
func lookUp(table map[string]usage, program string, args []string) (u usage, rest []string, found bool) {
	sub, rest := split(args)
	if u, found = table[program+" "+sub]; found {
		return u, rest, true
	}
	if u, found = table[program]; !found {
		u, found = table[version.ReplaceAllString(program, "")]
	}
	return u, args, found
}

// command takes one command with its words expanded.
func (s *shell) command(words []string) {
	for len(words) > 0 && assignment.MatchString(words[0]) {
		name, value, _ := strings.Cut(words[0], "=")
		s.vars[name], words = value, words[1:]
	}
	first, args := split(words)
	operand, rest := split(slices.DeleteFunc(slices.Clone(args), isOption))
	if body := s.funcs[first]; body != nil {
		inner := s.child()
		inner.args = args
		delete(inner.funcs, first)
		inner.statement(body)
		s.dir, s.vars = inner.dir, inner.vars
		return
	}
	switch first {
	case "":
	case "cd", "pushd":
		s.vars["OLDPWD"], s.dir = s.dir, cmp.Or(map[string]string{"-": s.vars["OLDPWD"]}[operand], s.abs(operand))
	case "popd":
		s.dir = cmp.Or(s.vars["OLDPWD"], root)
	case "shift":
		_, s.args = split(s.args)
	case ".", "source":
		s.start(operand, rest, bySameShell)
	case "eval":
		s.child().run(strings.Join(args, " "))
	default:
		s.child().program(first, args)
	}
}

// program takes a command that is a process of its own.
func (s *shell) program(first string, args []string) {
	if s.depth > maxDepth {
		return
	}
	name := path.Base(first)
	if strings.Contains(first, "/") {
		s.start(first, args, byFirstLine)
	} else {
		for folder := range strings.SplitSeq(s.vars["PATH"], ":") {
			if folder != "" {
				s.start(path.Join(folder, first), args, byFirstLine)
			}
		}
	}
	if u, rest, ok := lookUp(wrappers, name, args); ok {
		s.wrapped(name, u, rest)
	} else if u, rest, ok := lookUp(interpreters, name, args); ok {
		s.interpret(u, rest)
	} else if file, ok := ownFiles[name]; ok {
		s.start(file, nil, byOther)
	} else {
		s.tool(name, args)
	}
}

func (s *shell) wrapped(name string, u usage, args []string) {
	o := s.options(u, args, false)
	words := o.operands[min(u.skip, len(o.operands)):]
	first, rest := split(words)
	switch {
	case name == "command" && o.other != "":
	case o.other == "-m":
		s.module(first)
	case first == "-c":
		s.run(strings.Join(rest, " "))
	case strings.Contains(first, " ") && s.locate(first) == nil: // the command is one text, as in ddev exec "cd web && make"
		s.run(strings.Join(words, " "))
	case name == "uv" && path.Ext(first) == ".py":
		s.start(first, rest, byOther)
	default:
		s.command(words)
	}
}

func (s *shell) interpret(u usage, args []string) {
	o, how := s.options(u, args, false), byOther
	if u == posix {
		how = byShell
	}
	for _, file := range o.files {
		s.start(file, nil, how)
	}
	first, rest := split(o.operands)
	switch {
	case o.other == "-c" && how == byShell:
		s.name, s.args = split(rest)
		s.run(first)
	case o.other == "-m":
		if s.module(first); first == "coverage" {
			s.command(o.operands)
		}
	case o.other == "--run":
		s.packageScript("package.json", first)
	case o.other != "" && o.other != "-s", u.file == "-f" && len(o.files) > 0:
	case o.other == "-s" || first == "" || first == "-" || first == "/dev/stdin":
		stdin := s.stdin
		s.stdin = input{}
		for _, file := range stdin.files {
			s.start(file, nil, how)
		}
		if how == byShell {
			s.run(stdin.text)
		}
	default:
		s.start(first, rest, how)
	}
}

func (s *shell) module(name string) {
	name = strings.ReplaceAll(name, ".", "/")
	s.startIfCheck(name + ".py")
	s.startIfCheck(name + "/__main__.py")
}

// tool takes the programs that have a way of their own to start others.
func (s *shell) tool(name string, args []string) {
	switch name {
	case "make", "gmake":
		s.make(args)
	case "just":
		s.just(args)
	case "task", "go-task":
		s.task(args)
	case "npm", "pnpm", "yarn", "bun":
		s.packageManager("package.json", name, args)
	case "composer", "composer.phar":
		s.packageManager("composer.json", name, args)
	case "run-s", "run-p", "npm-run-all":
		for _, script := range args {
			s.packageScript("package.json", script)
		}
	case "xargs":
		s.xargs(args)
	case "run-parts":
		folder, _ := split(s.options(usage{}, args, false).operands)
		s.start(path.Join(folder, "*"), nil, byFirstLine)
	case "find":
		if at := slices.Index(args, "-exec"); at >= 0 {
			s.command(replaced(args[at+1:], "{}", findPattern(args)))
		}
	case "go":
		if sub, rest := split(args); sub == "run" {
			target, _ := split(s.options(usage{valued: "-tags -mod -ldflags", folder: "-C"}, rest, false).operands)
			if path.Ext(target) != ".go" {
				target = path.Join(target, "main.go")
			}
			s.startIfCheck(target)
		}
	}
}

func (s *shell) xargs(args []string) {
	o := s.options(usage{valued: "-n -P -L -d -s -a -E", file: "-I"}, args, false)
	items := strings.Fields(s.stdin.text)
	if s.stdin = (input{}); len(items) == 0 {
		s.command(o.operands)
	}
	for _, item := range items {
		if mark, _ := split(o.files); mark != "" {
			s.command(replaced(o.operands, mark, item))
		} else if len(o.operands) > 0 {
			s.command(append(slices.Clone(o.operands), item))
		}
	}
}

func replaced(words []string, mark, with string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, mark, with)
	}
	return words
}
