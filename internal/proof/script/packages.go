package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// installScripts are what the package managers run when they install.
const installScripts = "install prepare pre-install-cmd post-install-cmd post-autoload-dump"

func (s *shell) packageManager(manifest, program string, args []string) {
	u := usage{valued: "--loglevel", folder: "--prefix -C --dir --cwd -d --working-dir", file: "--workspace --filter -F", other: "-r --recursive --workspaces"}
	if program == "npm" {
		u.file, u.folder = "-w --workspace", "--prefix -C"
	}
	// Only npm reads its own options after the script's name.
	o := s.options(u, args, program == "npm" || manifest == "composer.json")
	verb, rest := split(o.operands)
	name, _ := split(slices.DeleteFunc(slices.Clone(rest), isOption))
	switch {
	case verb == "" || among("install i ci", verb):
		for script := range strings.FieldsSeq(installScripts) {
			s.packageScript(manifest, script)
		}
		return
	case verb == "exec":
		s.command(rest)
		return
	case verb == "workspace" || verb == "workspaces":
		o.other, name = verb, o.operands[len(o.operands)-1]
	case !among("run run-script", verb):
		name = cmp.Or(map[string]string{"t": "test"}[verb], verb)
	}
	if file := s.nearest(manifest); file != "" {
		add(&s.found.Manifests, file)
	}
	if o.other != "" || len(o.files) > 0 {
		s.workspaces(manifest, name)
	}
	if s.packageScript(manifest, name) {
		return
	}
	if program == "bun" && path.Ext(name) != "" {
		s.start(name, nil, byFirstLine)
	} else if name == verb && (program == "yarn" || program == "pnpm") { // these start any installed program
		s.command(o.operands)
	}
}

// nearest returns the first of the files that the shell's folder has, or else a folder above it.
func (s *shell) nearest(names ...string) string {
	for dir := s.dir; strings.HasPrefix(dir, root); dir = path.Dir(dir) {
		for _, name := range names {
			if way := s.locate(path.Join(dir, name)); way != nil {
				return way[len(way)-1]
			}
		}
	}
	return ""
}

// workspaces runs a script in each package of a project that has several.
func (s *shell) workspaces(manifest, name string) {
	for _, pattern := range []string{"*/", "*/*/"} {
		for _, file := range s.glob(pattern + manifest) {
			inner := s.child()
			if inner.dir = path.Dir(file); !strings.Contains(file, "/node_modules/") {
				inner.packageScript(manifest, name)
			}
		}
	}
}

// packageScript runs the scripts that match a name, with those before and after them. It reports whether there are any.
func (s *shell) packageScript(manifest, name string) (found bool) {
	file := s.nearest(manifest)
	if file == "" || s.depth > maxDepth {
		return false
	}
	for key, script := range gjson.Get(s.read(file), "scripts").ForEach {
		if matches, _ := path.Match(name, key.Str); !matches && key.Str != "pre"+name && key.Str != "post"+name {
			continue
		}
		add(&s.found.Manifests, file)
		found = true
		for _, line := range script.Array() {
			inner, command := s.child(), line.Str
			inner.dir, inner.inTurn = path.Join(root, path.Dir(file)), true
			if rest, ok := strings.CutPrefix(command, "@"); ok { // Composer's way to name php, itself and other scripts
				if first, _, _ := strings.Cut(rest, " "); !among("php composer", first) {
					rest = "composer run-script " + rest
				}
				command = rest
			}
			inner.run(command)
		}
	}
	return found
}
