package git

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxFile bounds what a reader of FS can take into memory. Its users have far lower limits of their own.
const maxFile = 64 << 20

// FS reads the files of a commit or tree. A symbolic link reads as its target's name.
// It lists each folder once, so it does not follow a rev that moves.
func (r *Repo) FS(rev string) fs.FS {
	return &treeFS{repo: r, rev: rev, folders: map[string][]treeEntry{}}
}

type treeFS struct {
	repo *Repo
	rev  string

	mu      sync.Mutex
	folders map[string][]treeEntry
}

func (t *treeFS) Open(name string) (fs.File, error) {
	found, err := t.stat(name)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		entries, err := t.ReadDir(name)
		return &treeFile{treeEntry: found, ReadCloser: io.NopCloser(bytes.NewReader(nil)), entries: entries}, err
	}
	if found.size > maxFile {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("the file is larger than 64 MiB")}
	}
	return &treeFile{treeEntry: found, ReadCloser: t.repo.OpenBlob(found.object)}, nil
}

func (t *treeFS) Stat(name string) (fs.FileInfo, error) { return t.stat(name) }

// Lstat differs from Stat in that it tells a symbolic link from a file.
func (t *treeFS) Lstat(name string) (fs.FileInfo, error) {
	found, err := t.stat(name)
	if found.link {
		found.mode |= fs.ModeSymlink
	}
	return found, err
}

func (t *treeFS) ReadLink(name string) (string, error) {
	target, err := fs.ReadFile(t, name)
	return string(target), err
}

func (t *treeFS) stat(name string) (treeEntry, error) {
	if !fs.ValidPath(name) {
		return treeEntry{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	if name == "." {
		return treeEntry{name: name, mode: fs.ModeDir | 0o755}, nil
	}
	entries, err := t.list(path.Dir(name))
	for _, entry := range entries {
		if entry.name == path.Base(name) {
			return entry, nil
		}
	}
	return treeEntry{}, cmp.Or(err, notThere(name))
}

func notThere(name string) error {
	return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (t *treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrInvalid}
	}
	found, err := t.list(name)
	if err == nil && len(found) == 0 && name != "." {
		err = notThere(name)
	}
	entries := make([]fs.DirEntry, len(found))
	for i, entry := range found {
		entries[i] = fs.FileInfoToDirEntry(entry)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// list returns nothing for a folder that is not there.
func (t *treeFS) list(folder string) ([]treeEntry, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entries, ok := t.folders[folder]; ok {
		return entries, nil
	}
	out, err := t.repo.remembered(objects(t.rev), "ls-tree", "-z", "--long", t.rev, "--", folder+"/")
	if err != nil {
		return nil, err
	}
	var entries []treeEntry
	for _, line := range fields(out) {
		meta, name, _ := strings.Cut(line, "\t")
		parts := strings.Fields(meta) // mode type object size
		entry := treeEntry{name: path.Base(name), object: parts[2], mode: fs.ModeDir | 0o755}
		if parts[1] == "blob" {
			entry.mode, entry.link = 0o644, parts[0] == "120000"
			entry.size, _ = strconv.ParseInt(parts[3], 10, 64)
		}
		entries = append(entries, entry)
	}
	t.folders[folder] = entries
	return entries, nil
}

type treeEntry struct {
	name, object string
	mode         fs.FileMode
	size         int64
	link         bool
}

func (e treeEntry) Name() string       { return e.name }
func (e treeEntry) Size() int64        { return e.size }
func (e treeEntry) Mode() fs.FileMode  { return e.mode }
func (e treeEntry) ModTime() time.Time { return time.Time{} }
func (e treeEntry) IsDir() bool        { return e.mode.IsDir() }
func (e treeEntry) Sys() any           { return nil }

type treeFile struct {
	treeEntry
	io.ReadCloser
	entries []fs.DirEntry
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.treeEntry, nil }

func (f *treeFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	next := f.entries[:n]
	f.entries = f.entries[n:]
	return next, nil
}
