package git

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc64"
	"io"
	"slices"
)

// What Carried compares of a large commit.
const (
	maxComparedPaths = 200
	maxComparedLines = 200_000
)

// Carried reports whether a commit's work reached one of the branches under another name, as by a squash or a rebase:
// whether their commits since have made most of its edits. tip is where the commit's own branch ended, whose version will do too.
func (r *Repo) Carried(commit, tip string, paths, branches []string) (bool, error) {
	options := []string{"--patch", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--full-index", "--src-prefix=a/", "--dst-prefix=b/"}
	paths = append([]string{"--"}, paths[:min(len(paths), maxComparedPaths)]...)
	for _, version := range slices.Compact([]string{commit, tip}) {
		missing := map[uint64]bool{}
		err := r.eachEdit(slices.Concat([]string{"diff-tree", "-r"}, options, []string{commit + "^", version}, paths), func(edit uint64) {
			if len(missing) < maxComparedLines {
				missing[edit] = true
			}
		})
		all := len(missing)
		if err == nil {
			log := slices.Concat([]string{"log", "--format=", "--no-show-signature", "--no-follow"}, options, branches, []string{"^" + commit}, paths)
			err = r.eachEdit(log, func(edit uint64) { delete(missing, edit) })
		}
		if err != nil || 3*len(missing) < all {
			return err == nil, err
		}
	}
	return false, nil
}

var editHashes = crc64.MakeTable(crc64.ISO)

// eachEdit gives a hash of each line that git's patches add or remove, with its file. A binary file or a mode counts as one line.
func (r *Repo) eachEdit(args []string, each func(uint64)) error {
	out := r.Stream(args...)
	defer out.Close()
	lines := bufio.NewReader(out)
	var file, objects uint64
	for atStart, inHunk := true, false; ; {
		line, more, err := lines.ReadLine()
		starts := func(prefix string) bool { return atStart && bytes.HasPrefix(line, []byte(prefix)) }
		switch hash := crc64.Update(file, editHashes, line); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case starts("diff "):
			file, inHunk = crc64.Checksum(line, editHashes), false
		case starts("@@"):
			inHunk = true
		case starts("index "):
			objects = hash
		case starts("Binary files "):
			each(objects)
		case starts("new "), starts("deleted "), inHunk && (starts("+") || starts("-")):
			each(hash)
		}
		atStart = !more
	}
}
