package treesync

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"ralph/internal/sandbox/dagger/protocol"
)

func queueEntry(conn *protocol.Conn, name string, kind fileType) error {
	return conn.Queue(protocol.KindEntry, append([]byte{byte(kind)}, name...))
}

// send sends the paths as one batch. Removals go first: they free the name for a
// folder where a file was, and for a name that differs only in case.
func (r *replica) send(conn *protocol.Conn, names []string) error {
	view, err := r.view()
	if err != nil {
		return err
	}
	defer view.close()
	for _, name := range names {
		if _, ok := r.files[name]; !ok {
			if err := queueEntry(conn, name, absent); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		if _, ok := r.files[name]; ok {
			if err := view.sendFile(conn, name); err != nil {
				return err
			}
		}
	}
	return conn.Signal(protocol.KindDone)
}

// sendFile records what it really sent, since a running job may have changed the file after the scan.
func (v *view) sendFile(conn *protocol.Conn, name string) error {
	kind, now := v.peek(name)
	if err := queueEntry(conn, name, kind); err != nil || kind == absent {
		v.note(name, record{})
		return err
	}
	return conn.QueueStream(func(w io.Writer) error {
		sent, err := v.read(name, kind, now, w)
		if errors.Is(err, fs.ErrNotExist) {
			// It went this instant. The next scan sends its removal.
			sent, err = record{Entry: entry{Type: kind}}, nil
		}
		v.note(name, sent)
		return err
	})
}

// A policy says what receive does with a path that holds something other than the replica's record.
type policy struct {
	// force overwrites it. Otherwise it stays, and the path clashes.
	force bool
	// clashes names further paths that stay as they are.
	clashes func(name string) bool
	// rescue, if set, gets the version that was not written.
	rescue func(name string, content io.Reader) error
}

// receive applies a batch and returns the paths that clashed.
func (r *replica) receive(conn *protocol.Conn, p policy) (clashed []string, err error) {
	view, err := r.view()
	if err != nil {
		return nil, err
	}
	defer view.close()
	err = eachEntry(conn, 0, func(name string, kind fileType, _ []byte) error {
		content := io.Reader(strings.NewReader(""))
		if kind != absent {
			content = conn.Stream()
		}
		if r.kept(name) {
			_, err := io.Copy(io.Discard, content)
			return err
		}
		taken, err := view.take(name, kind, content, p)
		if err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
		if !taken {
			clashed = append(clashed, name)
		}
		return nil
	})
	return clashed, err
}

// take applies one entry. The content goes to a file of its own first, so that the path never holds half of it.
func (v *view) take(name string, kind fileType, content io.Reader, p policy) (bool, error) {
	incoming, staged := entry{}, ".ralph-incoming-"+rand.Text()
	if kind != absent {
		defer v.root.Remove(staged) //nolint:errcheck // it is gone when all went well
		var err error
		if incoming, err = v.stage(staged, kind, content); err != nil {
			return false, err
		}
	}
	old := v.files[name]
	found, err := v.look(name, old)
	if err != nil {
		return false, err
	}
	if found.Entry == incoming {
		v.note(name, found)
		return true, nil
	}
	free := p.force || found.Entry == old.Entry && (p.clashes == nil || !p.clashes(name))
	switch {
	case free && kind == absent:
		return true, v.remove(name)
	case free && v.clearPath(name, p.force):
		v.note(name, record{Entry: incoming})
		return true, v.moveIn(staged, name, kind)
	case p.force:
		return false, errors.New("something that cannot be removed is in its way")
	case p.rescue == nil || kind == absent:
		return false, nil
	}
	file, err := v.root.Open(staged)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return false, p.rescue(name, file)
}

func (v *view) stage(staged string, kind fileType, content io.Reader) (entry, error) {
	mode := fs.FileMode(0o666)
	if kind == executable {
		mode = 0o777
	}
	file, err := v.root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return entry{}, err
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, sum), content)
	if err == nil && kind == link && size > maxPath {
		err = errors.New("the link's target is too long")
	}
	return entry{kind, [sha256.Size]byte(sum.Sum(nil))}, errors.Join(err, file.Close())
}

// clearPath gives name real folders as parents, and takes an empty folder out of its place.
func (v *view) clearPath(name string, force bool) bool {
	if !v.makeDir(path.Dir(name), force) {
		return false
	}
	if !v.isDir(name) {
		return true
	}
	defer v.forgetDirs()
	if force {
		return v.root.RemoveAll(name) == nil
	}
	return v.removeEmpty(name)
}

func (v *view) makeDir(dir string, force bool) bool {
	if v.isDir(dir) {
		return true
	}
	if !v.makeDir(path.Dir(dir), force) {
		return false
	}
	if force {
		_ = v.root.Remove(dir) // Mkdir fails if something is left
	}
	v.dirs[dir] = v.root.Mkdir(dir, 0o777) == nil
	return v.dirs[dir]
}

// removeEmpty removes a folder that holds nothing but empty folders.
func (v *view) removeEmpty(dir string) bool {
	entries, _ := os.ReadDir(v.dir + "/" + dir) // Remove fails if anything is left
	for _, inner := range entries {
		if !inner.IsDir() || isGit(inner.Name()) || !v.removeEmpty(dir+"/"+inner.Name()) {
			return false
		}
	}
	return v.root.Remove(dir) == nil
}

func (v *view) forgetDirs() { v.dirs = map[string]bool{".": true} }

func (v *view) moveIn(staged, name string, kind fileType) error {
	if kind == link {
		target, err := v.root.ReadFile(staged)
		if err == nil {
			err = errors.Join(v.root.Remove(staged), v.root.Symlink(string(target), staged))
		}
		if err != nil {
			return err
		}
	} else if was, _ := v.peek(name); was == kind {
		// Git knows only the executable bit, and a file that was private stays so.
		stat, _ := v.lstat(name)
		if err := v.root.Chmod(staged, fs.FileMode(stat.Mode).Perm()); err != nil {
			return err
		}
	}
	return v.root.Rename(staged, name)
}

// remove also removes the folders that it leaves empty, as git does.
func (v *view) remove(name string) error {
	if err := v.root.Remove(name); err != nil {
		return err
	}
	v.note(name, record{})
	for dir := path.Dir(name); dir != "." && v.root.Remove(dir) == nil; dir = path.Dir(dir) {
		delete(v.dirs, dir)
	}
	return nil
}
