package proof

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// lines counts the lines of some texts, whatever their order, their spacing and their byte order marks.
type lines map[string]int

func linesOf(texts [][]byte) lines {
	all := lines{}
	for _, text := range texts {
		for line := range bytes.Lines(bytes.ReplaceAll(text, []byte("\ufeff"), nil)) {
			if words := bytes.Fields(line); len(words) > 0 {
				all[string(bytes.Join(words, []byte(" ")))]++
			}
		}
	}
	return all
}

var markerLine = regexp.MustCompile(`^(={7}|[<|>]{7,}( .*)?|[<|>]+ [0-9a-f]{40}.*)$`)

// mergedFile is a file in conflict, or one that the agent edited, as each commit and the result have it.
type mergedFile struct {
	paths            []string
	ancestor, result lines
	sides            [2]lines
	// byGit is the file as git left it.
	byGit lines
}

// own is how often a line stands in the file when both sides' changes are kept.
func (f mergedFile) own(line string) int {
	ours, theirs := f.sides[0][line], f.sides[1][line]
	return max(ours, theirs, ours+theirs-f.ancestor[line])
}

// hasMarkers passes over such lines as the sides have themselves, like the line under a heading.
// A file that the agent added may have those of the files that it removed.
func (f mergedFile) hasMarkers(all []mergedFile) bool {
	for line, n := range f.result {
		// Git makes its markers longer after a rename, and with the attribute conflict-marker-size.
		if !markerLine.MatchString(line) && (strings.Trim(line, "=") != "" || f.byGit[line] <= f.own(line)) {
			continue
		}
		for _, other := range all {
			if len(f.byGit) == 0 && len(other.result) == 0 {
				n -= other.own(line)
			}
		}
		if n > f.own(line) {
			return true
		}
	}
	return false
}

// rewritten reports whether the result has a line that neither side has, as one has that joins both sides' changes to a line.
// A new comment cannot stand for lost code. It counts only if all the lost lines look like comments, as Markdown's headings and lists do.
func (f mergedFile) rewritten(lost []string) bool {
	losesCode := slices.ContainsFunc(lost, func(line string) bool { return !commentLine.MatchString(line) })
	for line := range f.result {
		if f.sides[0][line]+f.sides[1][line]+f.ancestor[line] == 0 && (!losesCode || !commentLine.MatchString(line)) {
			return true
		}
	}
	return false
}

// lacks returns the lines that a side added and the result lacks, and those that it removed and the result has.
// moved are the lines that the agent put into other files.
func (f mergedFile) lacks(i int, moved lines) (missing, back []string) {
	own, other := f.sides[i], f.sides[1-i]
	for _, line := range slices.Sorted(maps.Keys(own)) {
		if was := f.ancestor[line]; own[line] > was && f.result[line]+moved[line] < own[line]-max(0, was-other[line]) {
			missing = append(missing, line)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(f.ancestor)) {
		if was := f.ancestor[line]; own[line] < was && f.result[line] > own[line]+max(0, other[line]-was) {
			back = append(back, line)
		}
	}
	return missing, back
}

// bothSidesKept is the merge proof: git's markers are gone, and no side's change is dropped without a word.
func (t mergeTrial) bothSidesKept(ancestor string, edits []git.Change) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofMerge}
	files, unread, err := t.mergedFiles(ancestor, edits)
	if err != nil {
		return proof, err
	}
	var marked, dropped, texts []string
	for _, name := range unread {
		texts = append(texts, name+" was changed in the merge, and is not a text file, so its lines could not be compared.")
	}
	for n, f := range files {
		if f.hasMarkers(files) || slices.ContainsFunc(f.paths, t.leftAside) {
			marked = append(marked, f.paths...)
		}
		moved := movedFrom(files, n)
		for i, s := range sidesOf(t.Merge) {
			missing, back := f.lacks(i, moved)
			if len(missing)+len(back) == 0 {
				continue
			}
			text := leftOut(f.paths, s.name, missing, back)
			if texts = append(texts, text); !f.rewritten(slices.Concat(missing, back)) && !t.explains(f.paths) {
				dropped = append(dropped, text)
			}
		}
	}
	switch {
	case len(marked) > 0:
		proof.Note, proof.Paths = "the merge still contains conflict markers, or a leftover file that git created with ~ in its name", clip.Paths(marked, maxPaths)
	case len(dropped) > 0:
		proof.Note = "one side's change was dropped. " + strings.Join(dropped[:min(len(dropped), maxNamed)], " ") +
			" Keep both changes, or, if that one has to go, give the file's path as the test and " + t.howToDeclare()
	default:
		proof.Holds, proof.Shown = true, remarks(work.RemarkLeftOut, texts)
		if proof.Found = "no marker is left of " + count(len(t.Merge.Conflicts), "conflict"); len(texts) == 0 {
			proof.Found += ", and the lines that each side changed are kept"
		}
	}
	return proof, nil
}

// leftAside reports whether the result still has a file that was in a folder's way, under the name that git gave it.
func (t mergeTrial) leftAside(name string) bool {
	f, edited := t.file(name)
	return (strings.HasSuffix(name, "~"+t.Merge.Ours) || strings.HasSuffix(name, "~"+t.Merge.Theirs)) && (!edited || f.Status != 'D')
}

// explains reports whether a declaration names one of the paths, or a test in it.
func (t mergeTrial) explains(paths []string) bool {
	return slices.ContainsFunc(t.Declared, func(d work.TestChange) bool {
		return slices.ContainsFunc(paths, func(name string) bool { return declaresFile(d, name) || slices.Contains(t.filesOf(d), name) })
	})
}

func movedFrom(files []mergedFile, from int) lines {
	moved := lines{}
	for n, f := range files {
		for line, count := range f.result {
			if more := count - max(f.sides[0][line], f.sides[1][line]); n != from && more > 0 {
				moved[line] += more
			}
		}
	}
	return moved
}

func leftOut(paths []string, side string, missing, back []string) string {
	var parts []string
	tell := func(all []string, format string) {
		if len(all) > 0 {
			longest := slices.MaxFunc(all, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			parts = append(parts, fmt.Sprintf(format, count(len(all), "line"), side, quoted(longest)))
		}
	}
	tell(missing, "lacks %s that %s added, such as %s")
	tell(back, "has %s that %s removed, such as %s")
	return "In " + clip.List(paths, maxNamed) + ", the merge " + strings.Join(parts, ", and ") + "."
}

// mergedFiles reads the files in conflict, and the others that the agent edited. unread are those that are no text.
func (t mergeTrial) mergedFiles(ancestor string, edits []git.Change) (files []mergedFile, unread []string, err error) {
	if err := t.read(); err != nil {
		return nil, nil, err
	}
	all, inConflict := slices.Clone(t.Merge.Conflicts), t.Merge.Paths()
	others := slices.DeleteFunc(git.Paths(edits), func(name string) bool { return slices.Contains(inConflict, name) })
	var in [5]map[string]git.Version
	for i, tree := range []string{ancestor, t.Merge.Ours, t.Merge.Theirs, t.Tree, t.Merge.Tree} {
		if in[i], err = t.Repo.Versions(tree); err != nil {
			return nil, nil, err
		}
	}
	at := func(i int, paths ...string) (versions []git.Version) {
		for _, name := range paths {
			if v, ok := in[i][name]; ok {
				versions = append(versions, v)
			}
		}
		return versions
	}
	for _, name := range others {
		all = append(all, git.Conflict{Paths: []string{name}, Ancestor: at(0, name), Ours: at(1, name), Theirs: at(2, name)})
	}
	for _, c := range all {
		if len(c.Paths) > 1 { // git's own versions of a file that both sides renamed are merged already, markers included
			c.Ours, c.Theirs = orElse(at(1, c.Paths...), c.Ours), orElse(at(2, c.Paths...), c.Theirs)
		}
		texts, err := readTexts(t.Repo, append(c.Versions(), at(3, c.Paths...)...))
		if err != nil {
			return nil, nil, err
		} else if texts == nil {
			unread = append(unread, c.Paths...)
			continue
		}
		byGit, err := readTexts(t.Repo, at(4, c.Paths...))
		if err != nil {
			return nil, nil, err
		}
		ours, theirs, result := len(c.Ancestor), len(c.Ancestor)+len(c.Ours), len(c.Versions())
		files = append(files, mergedFile{
			paths: c.Paths, ancestor: linesOf(texts[:ours]), sides: [2]lines{linesOf(texts[ours:theirs]), linesOf(texts[theirs:result])}, result: linesOf(texts[result:]),
			byGit: linesOf(byGit),
		})
	}
	return files, unread, nil
}

func orElse(versions, otherwise []git.Version) []git.Version {
	if len(versions) == 0 {
		return otherwise
	}
	return versions
}
