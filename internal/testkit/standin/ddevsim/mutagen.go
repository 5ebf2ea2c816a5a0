package ddevsim

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"ralph/internal/text/jsonfile"

	"github.com/gofrs/flock"
)

// WebRoot returns the folder that the container of the named project sees under Config.Mutagen.
func WebRoot(binDir, name string) string { return homeIn(binDir).path("projects", name, "html") }

func (p *project) webRoot() string {
	if p.config.Mutagen {
		return p.path("html")
	}
	return p.Root
}

func (p *project) mutagenSync() error {
	if !p.config.Mutagen {
		fmt.Fprintf(os.Stderr, "Mutagen is not enabled on project %s\n", p.Name)
		return nil
	}
	if !p.Running {
		return errors.New("failed to flush Mutagen: the session is paused")
	}
	return p.sync()
}

// sync carries each side's changes since the last sync to the other. In a conflict the host wins.
func (p *project) sync() error {
	if !p.config.Mutagen {
		return nil
	}
	lock := flock.New(p.path("sync.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	web := p.webRoot()
	if !exists(web) {
		// .git is mounted, not synced.
		if err := errors.Join(os.Mkdir(web, 0o755), os.Symlink(filepath.Join(p.Root, ".git"), filepath.Join(web, ".git"))); err != nil {
			return err
		}
	}
	last := map[string]string{}
	host, hostErr := listing(p.Root)
	guest, guestErr := listing(web)
	err := errors.Join(hostErr, guestErr, jsonfile.ReadIfThere(p.path("synced.json"), &last))
	names := maps.Clone(host)
	maps.Copy(names, guest)
	for name := range names {
		switch {
		case host[name] == guest[name]:
		case host[name] != last[name]:
			err = errors.Join(err, copyOver(filepath.Join(p.Root, name), filepath.Join(web, name)))
		default:
			err = errors.Join(err, copyOver(filepath.Join(web, name), filepath.Join(p.Root, name)))
			host[name] = guest[name]
		}
	}
	return errors.Join(err, jsonfile.Write(p.path("synced.json"), host, 0o644))
}

func listing(root string) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		ignored := name == ".git" || name == ".ddev/db_snapshots"
		switch {
		case err != nil:
			return err
		case ignored && entry.IsDir():
			return fs.SkipDir
		case ignored || entry.IsDir():
			return nil
		}
		data, mode, err := content(filepath.Join(root, name))
		files[name] = fmt.Sprintf("%s %x", mode&(fs.ModeSymlink|0o100), sha256.Sum256(data))
		return err
	})
}

// content returns a file's bytes, or a link's target.
func content(path string) ([]byte, fs.FileMode, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, 0, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(target), info.Mode(), err
	}
	data, err := os.ReadFile(path)
	return data, info.Mode(), err
}

func copyOver(from, to string) error {
	if err := os.RemoveAll(to); err != nil || !exists(from) {
		return err
	}
	data, mode, err := content(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(data), to)
	}
	return os.WriteFile(to, data, mode.Perm())
}
