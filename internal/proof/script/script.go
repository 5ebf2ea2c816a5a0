// Package script finds the files of a project that shell commands run as their scripts. It runs nothing:
// it follows what a shell, an interpreter or a task runner would start, as far as that can be known beforehand.
package script

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Found is what some commands run. All paths are relative to the project.
type Found struct {
	// Scripts are run, and are no tests. Runners lie among the tests, and run others.
	Scripts, Runners []string
	// Shadows do not exist, and a tool would read them in place of one of the Scripts.
	Shadows []string
	// Manifests are the package.json and composer.json files whose scripts are run.
	Manifests []string
}

// Project is where commands run.
type Project struct {
	Files fs.FS
	// Dir is its place on this machine, for commands that name a file by its whole path.
	Dir    string
	IsTest func(name string) bool
}

const (
	// root stands for the project's folder. It is the one that DDEV uses.
	root = "/var/www/html"
	// maxScript is the size of the largest file that is read, and maxSteps ends scripts that start each other.
	maxScript = 1 << 20
	maxSteps  = 20_000
	maxDepth  = 40
)

// Find returns what checks and setup commands run. What a check names itself as its script always counts.
// What is started in turn, or by a setup command, does not when it looks like the product.
func (p Project) Find(checks, setup []string) Found {
	f := &finder{Project: p, texts: map[string]string{}}
	for i, command := range slices.Concat(checks, setup) {
		f.steps = 0
		s := shell{finder: f, dir: root, vars: map[string]string{}, inTurn: i >= len(checks)}
		s.run(command)
	}
	return f.found
}

type finder struct {
	Project
	found Found
	texts map[string]string
	steps int
}

func add(list *[]string, name string) {
	if !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}

// read returns "" for a file that is too large to be a script.
func (f *finder) read(file string) string {
	if _, known := f.texts[file]; !known {
		var data []byte
		if info, err := fs.Stat(f.Files, file); err == nil && info.Size() <= maxScript {
			data, _ = fs.ReadFile(f.Files, file)
		}
		f.texts[file] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	}
	return f.texts[file]
}

// abs returns a word's path below root. A whole path that lies elsewhere is taken to start with a variable that is not known.
func (s *shell) abs(word string) string {
	if !path.IsAbs(word) {
		return path.Join(s.dir, word)
	}
	for _, prefix := range []string{s.Dir, root} {
		if rest, ok := strings.CutPrefix(word+"/", prefix+"/"); ok {
			return path.Join(root, rest)
		}
	}
	return path.Join(root, word)
}

func (s *shell) rel(word string) string { return strings.TrimPrefix(s.abs(word), root+"/") }

// locate returns the symbolic links on the way to the file that a word names, and last that file. It is empty if there is none.
func (s *shell) locate(word string) (way []string) {
	at, rest := ".", strings.Split(s.rel(word), "/")
	for len(rest) > 0 && len(way) < maxDepth {
		name := path.Join(at, rest[0])
		info, err := fs.Lstat(s.Files, name)
		switch rest = rest[1:]; {
		case err != nil:
			return nil
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := fs.ReadLink(s.Files, name)
			way, rest = append(way, name), append(strings.Split(target, "/"), rest...)
		case len(rest) == 0 && info.Mode().IsRegular():
			return append(way, name)
		default:
			at = name
		}
	}
	return nil
}

func (s *shell) glob(word string) []string {
	names, _ := fs.Glob(s.Files, s.rel(word))
	for i, name := range names {
		names[i] = path.Join(root, name)
	}
	return names
}

var (
	// checkName finds the files and folders that are named for checking or building a project.
	checkName = regexp.MustCompile(`(?i)(^|[/._-])(gate|checks?|lint|tests?|verify|ci|qa)([/._-]|$)|^(scripts?|tools|hack)/`)
	// productName finds source folders and the usual entry points.
	productName = regexp.MustCompile(`(?i)(^|/)src/|^(lib|app|cmd|pkg|internal)/|(^|/)(main|app|index|server|cli)\.\w+$`)
)

// start notes the files that a word names as scripts, and follows those that are written for a shell.
func (s *shell) start(word string, args []string, how language) {
	words, many := []string{word}, strings.ContainsAny(word, "*?[") && s.locate(word) == nil
	if many {
		if s.IsTest(s.rel(word)) {
			return
		}
		words = s.glob(word)
	}
	for _, word := range words {
		way := s.locate(word)
		if way == nil {
			continue
		}
		file := way[len(way)-1]
		switch {
		case s.IsTest(file) && (many || s.IsTest(path.Base(file))): // a test, and what it starts is the product
			continue
		case s.IsTest(file):
			add(&s.found.Runners, file)
		case s.inTurn && !checkName.MatchString(file) && (s.tried || productName.MatchString(file)):
			continue
		default:
			add(&s.found.Scripts, file)
		}
		for _, link := range way[:len(way)-1] {
			add(&s.found.Scripts, link)
		}
		s.follow(file, args, how)
	}
}

// language is how a file is run.
type language int

const (
	byFirstLine language = iota
	byShell
	bySameShell
	byOther
)

var shellLine = regexp.MustCompile(`^#!.*\b(ba|da|z|k|a)?sh\b`)

func (s *shell) follow(file string, args []string, how language) {
	if how == byOther {
		return
	}
	text := s.read(file)
	if how == byFirstLine && !shellLine.MatchString(text) && (strings.HasPrefix(text, "#!") || !slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file))) {
		return
	}
	inner := s.child()
	inner.inTurn, inner.tried, inner.file = true, s.IsTest(file), path.Join(root, file)
	if how != bySameShell {
		inner.name, inner.args = inner.file, args
	}
	if inner.run(text); how == bySameShell {
		s.dir, s.vars, s.funcs = inner.dir, inner.vars, inner.funcs
	}
}

// startIfCheck is start for a program that is more often the product than a script.
func (s *shell) startIfCheck(word string) {
	inner := s.child()
	inner.inTurn, inner.tried = true, true
	inner.start(word, nil, byOther)
}
