package prd

import (
	"path/filepath"

	"ralph/internal/work"
)

// OfPull opens the PRD that a pull request was built from. Its key follows from the file's name, so that is looked for in the pull request's commit.
func OfPull(pull work.OpenPull, options Options) (*Backlog, error) {
	files, err := options.Repo.Versions(pull.Head)
	if err != nil {
		return nil, err
	}
	first := laterBranch.ReplaceAllString(pull.Branch, "")
	for name := range files {
		if keyOf(name, first) != pull.Key && keyOf(name, pull.Branch) != pull.Key {
			continue
		}
		data, err := readBounded(options.Repo.FS(pull.Head), name)
		if err != nil {
			return nil, err
		}
		b, err := load(filepath.Join(options.Repo.Dir, name), data, options)
		if err == nil && b.Key != pull.Key {
			err = nameTaken(name, pull.Branch, pull.Base)
		}
		return b, err
	}
	if b, err := Kept(first, options); err != nil || b != nil {
		return b, err
	}
	return nil, work.Faultf(work.Usage, "the PRD that %s was built from is not in git; name its file with --prd", pull.URL)
}
