package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/txtar"

	"ralph/internal"
	"ralph/internal/config"
)

// ci/ is a Go module of its own, which go:embed cannot reach into, so it is packed here.
//
//go:generate go test -run TestArchive -update
//go:embed ci.txtar
var archive []byte

// moduleFiles returns the whole Dagger module, by path.
func moduleFiles() map[string][]byte {
	// ci/go.mod names every dependency, so the root's needs none.
	files := map[string][]byte{"go.mod": []byte("module ralph\n\ngo 1.26.1\n")}
	for name, data := range internal.Sources() {
		files["internal/"+name] = data
	}
	for _, file := range txtar.Parse(archive).Files {
		files[file.Name] = file.Data
	}
	return files
}

// moduleIsCurrent reports whether dir holds this program's module, and no other source.
func moduleIsCurrent(dir string) bool {
	files := moduleFiles()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		want, belongs := files[name]
		if !belongs && filepath.Ext(name) != ".go" {
			return nil
		}
		delete(files, name)
		if data, _ := os.ReadFile(filepath.Join(dir, name)); !belongs || !bytes.Equal(data, want) {
			return errors.New("differs")
		}
		return nil
	})
	return err == nil && len(files) == 0
}

// writeModule replaces dir, in one step where it is new.
func writeModule(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	for name, data := range moduleFiles() {
		name = filepath.Join(fresh, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
			return err
		}
	}
	if moduleIsCurrent(dir) {
		return nil // another ralph was quicker
	}
	return errors.Join(os.RemoveAll(dir), os.Rename(fresh, dir))
}

// CacheDir is the folder that holds what Cached has written.
func CacheDir(environ []string) (string, error) {
	cache := cmp.Or(config.Getenv(environ, "XDG_CACHE_HOME"), filepath.Join(config.Getenv(environ, "HOME"), ".cache"))
	if !filepath.IsAbs(cache) {
		return "", errors.New("set HOME or XDG_CACHE_HOME to an absolute path")
	}
	return filepath.Join(cache, "ralph"), nil
}

// Cached returns a folder with the module that lies outside every project, where no site can change it.
func Cached(environ []string) (string, error) {
	cache, err := CacheDir(environ)
	if err != nil {
		return "", err
	}
	files, sum := moduleFiles(), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum.Write(files[name])
	}
	dir := filepath.Join(cache, fmt.Sprintf("module-%.6x", sum.Sum(nil)))
	if !moduleIsCurrent(dir) {
		if err := writeModule(dir); err != nil {
			return "", err
		}
	}
	// Dagger looks upwards for both. A home folder under git, whose rules ignore the cache, would hide the module.
	return dir, errors.Join(os.MkdirAll(filepath.Join(dir, ".git"), 0o755), os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600))
}
