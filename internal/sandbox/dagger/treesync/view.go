package treesync

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"
)

// A view reads a replica's folder for a moment, and never through a symbolic link.
type view struct {
	*replica
	root    *os.Root
	top     *os.File
	dirs    map[string]bool
	settled int64
	buffer  []byte
}

func (r *replica) view() (*view, error) {
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &view{r, root, top, map[string]bool{".": true}, time.Now().Add(-settleTime).UnixNano(), make([]byte, 64<<10)}, nil
}

func (v *view) close() {
	_ = v.top.Close()
	_ = v.root.Close()
}

func (v *view) lstat(name string) (stat unix.Stat_t, ok bool) {
	ok = v.isDir(path.Dir(name)) && unix.Fstatat(int(v.top.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil
	return stat, ok
}

// isDir reports whether name and all its parents are real folders.
func (v *view) isDir(name string) bool {
	is, seen := v.dirs[name]
	if !seen {
		stat, ok := v.lstat(name)
		is = ok && stat.Mode&unix.S_IFMT == unix.S_IFDIR
		v.dirs[name] = is
	}
	return is
}

// peek returns a path's type and stamp. Folders, pipes and sockets are absent.
func (v *view) peek(name string) (fileType, stamp) {
	stat, ok := v.lstat(name)
	now := stampOf(&stat)
	switch format := stat.Mode & unix.S_IFMT; {
	case ok && format == unix.S_IFLNK:
		return link, now
	case !ok || format != unix.S_IFREG:
		return absent, stamp{}
	case stat.Mode&0o100 != 0:
		return executable, now
	}
	return plain, now
}

// look returns the path's present record.
func (v *view) look(name string, old record) (record, error) {
	kind, now := v.peek(name)
	switch {
	case kind == absent:
		return record{}, nil
	case now == old.Stamp:
		return old, nil
	}
	found, err := v.read(name, kind, now, io.Discard)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	}
	return found, err
}

// read copies a file's bytes, or a link's target, to w, and returns the record of what it copied.
func (v *view) read(name string, kind fileType, now stamp, w io.Writer) (record, error) {
	sum := sha256.New()
	if err := v.copy(io.MultiWriter(sum, w), name, kind); err != nil {
		return record{}, fmt.Errorf("read %s: %w", name, err)
	}
	if now.Changed > v.settled {
		now = stamp{}
	}
	return record{entry{kind, [sha256.Size]byte(sum.Sum(nil))}, now}, nil
}

func (v *view) copy(w io.Writer, name string, kind fileType) error {
	if kind == link {
		target, err := v.root.Readlink(name)
		if err == nil {
			_, err = io.WriteString(w, target)
		}
		return err
	}
	file, err := v.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, v.buffer) // hiding WriteTo makes it use the buffer
	return err
}
