//go:build tools

package results

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"testing"
)

// varying matches what differs between any two runs: times, addresses, and the numbers of threads.
var varying = regexp.MustCompile(`(?m)^ *(Time:|Start at|Duration) .*|duration_ms:? [\d.]+|[\d.]+ ?m?s\b|0x[0-9a-f]+|\(cached\)|\(\d+\) panicked`)

// readsAsBefore wants a command's output and exit code to be the same when it is watched, and no further file.
func (p project) readsAsBefore(command string) outcome {
	p.t.Helper()
	plain := p.plain(command)
	files := p.files()
	watched := p.watch(command)
	if varying.ReplaceAllString(plain.log, "") != varying.ReplaceAllString(watched.log, "") || plain.code != watched.code {
		p.t.Errorf("%s: exit code %d and\n%s\nbut unwatched %d and\n%s", command, watched.code, watched.log, plain.code, plain.log)
	}
	if after := p.files(); !slices.Equal(files, after) {
		p.t.Errorf("%s: the files were %q, and are %q", command, files, after)
	}
	return watched
}

func (p project) files() []string {
	top, _ := fs.Glob(os.DirFS(p.root), "*")
	return top
}

// parallel runs a part of a test beside the others, in a project of its own.
func parallel(t *testing.T, name, archive string, part func(project)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		part(newProject(t, archive))
	})
}
