package treesync

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/sandbox/dagger/protocol"
)

type fileType byte

// The types that git knows. They are the first byte of an entry's frame.
const (
	absent fileType = iota
	plain
	executable
	link
)

const (
	maxPath  = 4096
	maxFiles = 2_000_000
)

type entry struct {
	Type fileType
	Sum  [sha256.Size]byte
}

// A manifest says what a replica holds.
type manifest map[string]entry

func (r *replica) manifest() manifest {
	m := make(manifest, len(r.files))
	for name, record := range r.files {
		m[name] = record.Entry
	}
	return m
}

func (e entry) encode(buffer []byte, name string) []byte {
	return append(append(append(buffer[:0], byte(e.Type)), e.Sum[:]...), name...)
}

// digest is the same for equal manifests. It needs no sorting.
func (m manifest) digest() string {
	var total [sha256.Size]byte
	var buffer []byte
	for name, e := range m {
		buffer = e.encode(buffer, name)
		sum := sha256.Sum256(buffer)
		subtle.XORBytes(total[:], total[:], sum[:])
	}
	return fmt.Sprintf("%x", total)
}

// differing returns the paths that must be sent to make the other side's files equal to the replica's.
func (r *replica) differing(other manifest) []string {
	var names []string
	for name, record := range r.files {
		if other[name] != record.Entry {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, ok := r.files[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (m manifest) send(conn *protocol.Conn) error {
	var buffer []byte
	for name, e := range m {
		buffer = e.encode(buffer, name)
		if err := conn.Queue(protocol.KindEntry, buffer); err != nil {
			return err
		}
	}
	return conn.Signal(protocol.KindDone)
}

func receiveManifest(conn *protocol.Conn) (manifest, error) {
	m := manifest{}
	return m, eachEntry(conn, sha256.Size, func(name string, kind fileType, sum []byte) error {
		m[name] = entry{kind, [sha256.Size]byte(sum)}
		return nil
	})
}

// eachEntry reads a list of entries, each a type, extra bytes and a path that is safe to write to.
func eachEntry(conn *protocol.Conn, extra int, each func(name string, kind fileType, extra []byte) error) error {
	for range maxFiles {
		frame, err := conn.Next()
		switch {
		case err != nil:
			return err
		case frame.Kind == protocol.KindDone:
			return nil
		case frame.Kind != protocol.KindEntry || len(frame.Data) <= extra || fileType(frame.Data[0]) > link:
			return frame.Unexpected()
		}
		name := string(frame.Data[1+extra:])
		if err := checkPath(name); err != nil {
			return err
		}
		if err := each(name, fileType(frame.Data[0]), frame.Data[1:1+extra]); err != nil {
			return err
		}
	}
	return fmt.Errorf("more than %d files; have git ignore those that do not belong to the project", maxFiles)
}

// checkPath refuses a path that leaves its folder or enters a .git.
func checkPath(name string) error {
	if len(name) > maxPath || strings.ContainsRune(name, 0) {
		return fmt.Errorf("refused the path %.80q: it is too long or contains a NUL byte", name)
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || isGit(part) {
			return fmt.Errorf("refused the path %q: it leaves the checkout or enters .git", name)
		}
	}
	return nil
}

// isGit knows the spellings that macOS and Windows file systems take for .git.
func isGit(name string) bool {
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name), ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}
