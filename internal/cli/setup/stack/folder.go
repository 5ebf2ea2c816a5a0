package stack

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ralph/internal/proof"
	"ralph/internal/site/ddev"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// maxManifestMiB bounds each file that is read.
const maxManifestMiB = 4

// maxDepth is how many folders deep a project is looked for, as in services/billing.
const maxDepth = 2

// notProjects are folders whose manifests belong to something else than the product.
const notProjects = "**/{.*,_*,doc,docs,example,examples,sample,samples,demo,demos,template,templates,test,tests,testdata,fixtures,e2e," +
	"bench,benches,benchmark,benchmarks,fuzz,hack,scripts,tools,vendor,vendor-bin,third_party,node_modules,buildSrc,build-logic}/**"

// folder is a place in the repository. Its methods take and return names relative to it.
type folder struct {
	files fs.FS
	paths []string // all of the repository's, sorted
	dir   string
	site  *ddev.Config // nil without DDEV
}

// at returns the folder with this path from the repository's root.
func (f folder) at(dir string) folder {
	f.dir = path.Clean(dir)
	return f
}

func (f folder) holds(name string) bool { return f.dir == "." || strings.HasPrefix(name, f.dir+"/") }

func (f folder) find(patterns ...string) []string {
	var found []string
	for _, name := range f.paths {
		if !f.holds(name) {
			continue
		}
		if name = strings.TrimPrefix(name, f.dir+"/"); proof.Match(patterns, name) {
			found = append(found, name)
		}
	}
	return found
}

func (f folder) has(patterns ...string) bool { return len(f.find(patterns...)) > 0 }

// nearest returns this folder or the closest above it that has a file, as a workspace has its members' lock file.
func (f folder) nearest(patterns ...string) (folder, bool) {
	for above := f; ; above = f.at(path.Dir(above.dir)) {
		if above.has(patterns...) {
			return above, true
		}
		if above.dir == "." {
			return f, false
		}
	}
}

// projects returns the folders that have one of the manifests, the outer ones first.
func (f folder) projects(manifests []string) []folder {
	var dirs []string
	for _, name := range f.paths {
		if strings.Count(name, "/") <= maxDepth && proof.Match(manifests, path.Base(name)) && !proof.Match([]string{notProjects}, name) {
			dirs = work.Unique(dirs, []string{path.Dir(name)})
		}
	}
	if f.site != nil && f.at(f.site.ComposerRoot).has(manifests...) {
		dirs = []string{f.site.ComposerRoot}
	}
	depth := func(dir string) int { return strings.Count(path.Join(dir, "x"), "/") }
	slices.SortStableFunc(dirs, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	projects := make([]folder, len(dirs))
	for i, dir := range dirs {
		projects[i] = f.at(dir)
	}
	return projects
}

// text joins the files that match. It is empty when none does. Like the build tools it accepts
// text that is not UTF-8: a pom.xml may be Latin-1, and PowerShell writes requirements.txt as UTF-16.
func (f folder) text(patterns ...string) (string, error) {
	var texts []string
	for _, name := range f.find(patterns...) {
		data, err := textfile.Bytes(f.files, path.Join(f.dir, name), maxManifestMiB)
		if err != nil {
			return "", unreadable(path.Join(f.dir, name), err)
		}
		text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "\n"), nil
}

// decode leaves into as it is when the file is not there.
func decode[T any](f folder, name string, unmarshal func([]byte, any) error, into *T) error {
	text, err := f.text(name)
	if err != nil || !f.has(name) {
		return err
	}
	if err := unmarshal([]byte(text), into); err != nil {
		return unreadable(path.Join(f.dir, name), err)
	}
	return nil
}

func unreadable(name string, err error) error {
	return work.Faultf(work.Usage, "cannot read %s (%w); fix that file, or write ralph.toml yourself", name, err)
}

// pinned returns the version, such as 3.12 or 21, that a version manager's file sets for a tool, or "".
func (f folder) pinned(names ...string) (string, error) {
	tool := "(?:" + strings.Join(names, "|") + ")"
	const version = `[a-z-]*(\d+(?:\.\d+)?)`
	for _, source := range []struct{ file, line string }{
		{"." + names[0] + "-version", `(?m)^\s*` + version},
		{"{.tool-versions,mise.toml,.mise.toml}", `(?m)^\s*` + tool + `[\s="']+` + version},
	} {
		holder, _ := f.nearest(source.file)
		text, err := holder.text(source.file)
		if found := captured(regexp.MustCompile(source.line), text); err != nil || found != "" {
			return found, err
		}
	}
	return "", nil
}

// captured returns the first group of the first match, or "".
func captured(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// local returns a line that runs a command in this folder, where the job runs.
func (f folder) local(command string) string {
	if f.dir == "." {
		return command
	}
	dir := f.dir
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	if strings.Contains(command, "||") { // which would also catch a failure of cd
		command = "(" + command + ")"
	}
	return "cd " + shellescape.Quote(dir) + " && " + command
}

// rooted returns those of the patterns that match a file here, as patterns from the repository's root.
func (f folder) rooted(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		if f.has(pattern) {
			found = append(found, path.Join(proof.Literal(f.dir), pattern))
		}
	}
	return found
}
