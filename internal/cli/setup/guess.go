package setup

import (
	"strings"

	"ralph/internal/cli/setup/stack"
	"ralph/internal/config"
	"ralph/internal/git"
)

// GuessAt adds to the settings what init would guess from a commit's files, and names the kind of project.
func GuessAt(repo *git.Repo, commit string, given config.Settings) (config.Settings, string, error) {
	listed, err := repo.List("ls-tree", "-r", "-z", "--format=%(objecttype) %(path)", commit)
	if err != nil {
		return given, "", err
	}
	var paths []string
	for _, entry := range listed {
		if name, isFile := strings.CutPrefix(entry, "blob "); isFile {
			paths = append(paths, name)
		}
	}
	found, err := stack.Guess(repo.FS(commit), paths)
	return fill(given, found), found.Name, err
}
