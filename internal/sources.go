// Package internal carries the source of the packages that the Dagger module is
// built from, so that the ralph binary alone can give a project the module.
package internal

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed sources.go config/*.go git/*.go work/*.go workspace/ignored/*.go sandbox/host/*.go sandbox/job/*.go
//go:embed sandbox/dagger/container/*.go sandbox/dagger/guest/*.go sandbox/dagger/protocol/*.go sandbox/dagger/treesync/*.go sandbox/dagger/worker/*.go
var embedded embed.FS

// Sources returns those packages' files, tests aside, by their path below this folder.
func Sources() map[string][]byte {
	files := map[string][]byte{}
	// Reading what the compiler embedded cannot fail.
	_ = fs.WalkDir(embedded, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			files[path], err = embedded.ReadFile(path)
		}
		return err
	})
	return files
}
