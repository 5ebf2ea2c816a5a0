// Package stack guesses from a repository's files how it is prepared and tested.
// It runs no program and reads no variable, so the same files always give the same guess.
package stack

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/site/ddev"
	"ralph/internal/work"
)

// Stack is what a repository is made with, as settings. A list that is empty leaves its setting at the default.
type Stack struct {
	Name                string
	Gate, Test, Prepare []string
	// Tests are patterns of test files, to add to the default ones. Protected are the files that steer the gate.
	Tests, Protected []string
	// ImageBase and ImageSetup give the containers the gate's tools. With DDEV the site has them.
	ImageBase  string
	ImageSetup []string
	DDEV       bool
	// Notes say what a person must still do before the gate can pass.
	Notes []string
}

// part is one project within the repository. Its commands and patterns start at the repository's root.
type part struct {
	Stack
	// packages are Debian's. base is an image that has the language already, and makes them needless.
	packages []string
	base     string
}

// A kind is a build tool, known by its manifests.
type kind struct {
	manifests []string
	read      func(folder) (part, error)
	// separate says that a project's tests leave out the projects in its sub-folders.
	separate bool
}

// kinds are in the order in which they may choose the base image.
var kinds = []kind{
	{manifests: []string{"composer.json"}, read: php},
	{manifests: []string{"go.mod"}, read: golang, separate: true},
	{manifests: []string{"Cargo.toml"}, read: rust},
	{manifests: []string{"pom.xml", "{build,settings}.gradle{,.kts}"}, read: java},
	{manifests: []string{"pyproject.toml", "setup.py", "manage.py", "requirements.txt"}, read: python},
	{manifests: []string{"package.json"}, read: node},
}

// Guess reads the manifests among paths, which are the files that git tracks or does not ignore.
// The gate has only what the repository is set up for, and may be empty.
func Guess(files fs.FS, paths []string) (Stack, error) {
	site, err := ddev.ReadConfig(files, true)
	if err != nil {
		return Stack{}, err
	}
	root := folder{files: files, paths: slices.Sorted(slices.Values(paths)), dir: ".", site: site}
	parts, err := findParts(root)
	if err != nil {
		return Stack{}, err
	}
	stack := combine(parts)
	if site != nil {
		stack.DDEV, stack.Name = true, stack.Name+" with DDEV"
	} else if nested := root.find("*/**/.ddev/config.yaml"); len(nested) > 0 {
		stack.Notes = append(stack.Notes, "ralph uses a DDEV site only when .ddev/ is in the repository's root, so it leaves "+path.Dir(nested[0])+" alone.")
	}
	return stack, nil
}

// findParts returns the projects that have a gate. If none has, it returns the first, which still has a name and tools.
func findParts(root folder) ([]part, error) {
	var parts []part
	for _, k := range kinds {
		found, err := k.parts(root)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
		// A site's other manifests belong to its themes and libraries.
		if root.site != nil && len(parts) > 0 {
			break
		}
	}
	if gated := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return len(p.Gate) == 0 }); len(gated) > 0 {
		return gated, nil
	}
	parts = parts[:min(1, len(parts))]
	made, err := makefile(root)
	if len(made.Gate) > 0 {
		parts = append(parts, made)
	}
	return parts, err
}

func (k kind) parts(root folder) ([]part, error) {
	var parts []part
	var tested []folder
	for _, f := range root.projects(k.manifests) {
		if !k.separate && slices.ContainsFunc(tested, func(outer folder) bool { return outer.holds(f.dir) }) {
			continue
		}
		p, err := k.read(f)
		if err != nil {
			return nil, err
		}
		if len(p.Test) > 0 {
			tested = append(tested, f)
		}
		if f.dir != "." {
			p.Name += " in " + f.dir
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func combine(parts []part) Stack {
	var all Stack
	var names, packages []string
	for _, p := range parts {
		names = append(names, p.Name)
		all.Gate, all.Test, all.Prepare = work.Unique(all.Gate, p.Gate), work.Unique(all.Test, p.Test), work.Unique(all.Prepare, p.Prepare)
		all.Tests, all.Protected = work.Unique(all.Tests, p.Tests), work.Unique(all.Protected, p.Protected)
		all.Notes = work.Unique(all.Notes, p.Notes)
		all.ImageBase, all.ImageSetup = cmp.Or(all.ImageBase, p.base, p.ImageBase), work.Unique(all.ImageSetup, p.ImageSetup)
		if p.base == "" || language(p.base) != language(all.ImageBase) {
			packages = work.Unique(packages, p.packages)
		}
	}
	if len(packages) > 0 {
		install := "apt-get update && apt-get install -y --no-install-recommends " + strings.Join(packages, " ")
		all.ImageSetup = slices.Insert(all.ImageSetup, 0, install)
	}
	all.Name = cmp.Or(strings.Join(names, ", "), "an unknown kind of project")
	return all
}

// language returns an image's name without its tag.
func language(image string) string {
	name, _, _ := strings.Cut(image, ":")
	return name
}
