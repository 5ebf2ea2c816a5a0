package proof

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// call is one program that a shell command starts, and the folder of the checkout in which it does.
type call struct {
	dir   string
	words []string
}

func (p *Prover) gateCalls() []call {
	var all []call
	for _, command := range slices.Concat(p.Settings.Gate, p.Settings.Test) {
		all = append(all, calls(".", command)...)
	}
	return all
}

// calls lists what a command starts, also through `ddev exec` and `sh -c`. One that does not parse starts nothing.
func calls(dir, command string) []call {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	return callsIn(dir, script.Stmts)
}

func callsIn(dir string, statements []*syntax.Stmt) (found []call) {
	visit := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell: // its cd ends with it
			found = append(found, callsIn(dir, node.Stmts)...)
			return false
		case *syntax.CallExpr:
			switch words := wordsOf(node); {
			case len(words) == 0:
			case len(words) > 1 && words[0] == "cd":
				dir = path.Join(dir, words[1])
			case len(words) > 2 && words[0] == "ddev" && words[1] == "exec":
				found = append(found, calls(dir, strings.Join(words[2:], " "))...)
			case len(words) > 1 && words[0] == "ddev":
				found = append(found, call{dir, words[1:]})
			case len(words) > 2 && (words[0] == "sh" || words[0] == "bash") && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c"):
				found = append(found, calls(dir, words[2])...)
			default:
				found = append(found, call{dir, words})
			}
		}
		return true
	}
	for _, statement := range statements {
		syntax.Walk(statement, visit)
	}
	return found
}

// wordsOf returns a call's words without their quotes, and without an `exec` or `env` in front. Variables count as empty.
func wordsOf(node *syntax.CallExpr) []string {
	var words []string
	for _, arg := range node.Args {
		fields, _ := expand.Fields(nil, arg) // a word that only a running shell can expand names no file that is known now
		words = append(words, fields...)
	}
	for len(words) > 0 && (words[0] == "exec" || words[0] == "env" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	return words
}

// gateScripts returns patterns for the scripts that the gate runs: those among the tests, or the others.
func (p *Prover) gateScripts(tests bool) []string {
	var scripts []string
	for _, c := range p.gateCalls() {
		script := c.words[0]
		switch {
		case script == "make":
			if !tests {
				scripts = append(scripts, path.Join(Literal(c.dir), "{Makefile,GNUmakefile}"))
			}
			continue
		case len(c.words) > 1 && slices.Contains([]string{"sh", "bash", "php", "node", "python", "python3"}, script):
			script = c.words[1]
		case !strings.Contains(script, "/"):
			continue
		}
		if file := path.Join(c.dir, script); !strings.HasPrefix(script, "-") && !path.IsAbs(script) && Match(p.Settings.Tests, file) == tests {
			scripts = append(scripts, Literal(file))
		}
	}
	return scripts
}

// runsScriptsOf reports whether the gate calls a package manager that takes its scripts from the file.
// From a folder with no manifest of its own, that is one further up.
func (p *Prover) runsScriptsOf(manifest string) bool {
	managers := map[string][]string{"package.json": {"npm", "pnpm", "yarn", "bun"}, "composer.json": {"composer"}}[path.Base(manifest)]
	dir := path.Dir(manifest)
	return slices.ContainsFunc(p.gateCalls(), func(c call) bool {
		return slices.Contains(managers, c.words[0]) && (dir == "." || strings.HasPrefix(c.dir+"/", dir+"/"))
	})
}
