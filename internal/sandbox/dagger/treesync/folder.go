package treesync

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"ralph/internal/sandbox/dagger/protocol"
)

// SendFolder streams the regular files below dir, of any size. A missing folder is an empty one.
func SendFolder(conn *protocol.Conn, dir string) error {
	err := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || !entry.Type().IsRegular() || checkPath(name) != nil:
			return err
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		return queueFile(conn, name, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	})
	if err != nil {
		return err
	}
	return conn.Signal(protocol.KindDone)
}

func queueFile(conn *protocol.Conn, name string, fill func(io.Writer) error) error {
	if err := queueEntry(conn, name, plain); err != nil {
		return err
	}
	return conn.QueueStream(fill)
}

// ReceiveFolder writes what SendFolder sent to private files below dir. With no dir it drops them.
func ReceiveFolder(conn *protocol.Conn, dir string) error {
	return eachFile(conn, func(name string, content io.Reader) error {
		if dir == "" {
			_, err := io.Copy(io.Discard, content)
			return err
		}
		return writePrivate(dir, name, content)
	})
}

// eachFile reads a batch as plain files: it leaves out removals, and gives a link's target as its content.
func eachFile(conn *protocol.Conn, each func(name string, content io.Reader) error) error {
	return eachEntry(conn, 0, func(name string, kind fileType, _ []byte) error {
		if kind == absent {
			return nil
		}
		return each(name, conn.Stream())
	})
}

func writePrivate(dir, name string, content io.Reader) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
