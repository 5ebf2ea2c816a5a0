package proof

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/text/clip"
)

// maxPatch is how much of a diff is stored: its start and its end.
const maxPatch = 2 << 20

// writePatch stores the subject's diff, redacted, and reports whether it leaks.
func (p *Prover) writePatch(s Subject) (bool, error) {
	file, err := os.OpenFile(filepath.Join(s.Dir, "diff.patch"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return false, err
	}
	ends := clip.NewEnds(file, maxPatch)
	stored := p.Redactor.Writer(ends)
	leaks, err := p.Leaks(s.Base, s.Tree, stored)
	return leaks, errors.Join(err, stored.Close(), ends.Close(), file.Close())
}

// Leaks reports whether what the tree adds to base holds a credential. It copies the diff to w.
func (p *Prover) Leaks(base, tree string, w io.Writer) (bool, error) {
	patch, pipe := io.Pipe()
	defer patch.Close()
	go func() { pipe.CloseWithError(p.Repo.Patch(io.MultiWriter(w, pipe), base, tree)) }()

	var unshown []string
	leaks, err := p.holdsCredential(func(added io.Writer) (err error) {
		unshown, err = copyAdded(added, patch)
		return err
	})
	for _, objects := range unshown {
		if leaks || err != nil {
			break
		}
		before, after, _ := strings.Cut(objects, "..")
		if leaks, err = p.blobHoldsCredential(after); leaks && err == nil {
			var had bool
			had, err = p.blobHoldsCredential(before)
			leaks = !had
		}
	}
	return leaks, err
}

// copyAdded copies the lines that a diff adds. It returns the objects, as OLD..NEW, of the files that are binary or too large to be shown.
func copyAdded(to io.Writer, diff io.Reader) (unshown []string, err error) {
	lines, buffered := bufio.NewReaderSize(diff, 64<<10), bufio.NewWriter(to)
	var objects string
	for added, atStart := false, true; ; atStart = err == nil {
		var part []byte
		if part, err = lines.ReadSlice('\n'); atStart {
			if part, added = bytes.CutPrefix(part, []byte("+")); !added && bytes.HasPrefix(part, []byte("index ")) {
				objects = strings.Fields(string(part))[1]
			} else if !added && bytes.HasPrefix(part, []byte("Binary files ")) {
				unshown = append(unshown, objects)
			}
		}
		if added {
			_, _ = buffered.Write(part) // Flush reports a failure
		}
		if errors.Is(err, io.EOF) {
			return unshown, buffered.Flush()
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

func (p *Prover) blobHoldsCredential(object string) (bool, error) {
	if strings.Trim(object, "0") == "" {
		return false, nil
	}
	blob := p.Repo.OpenBlob(object)
	defer blob.Close()
	return p.holdsCredential(func(w io.Writer) error {
		_, err := io.Copy(w, blob)
		return err
	})
}

// holdsCredential reports whether redacting would change what write writes.
func (p *Prover) holdsCredential(write func(io.Writer) error) (bool, error) {
	plain, masked := crc32.NewIEEE(), crc32.NewIEEE()
	redactor := p.Redactor.Writer(masked)
	err := errors.Join(write(io.MultiWriter(plain, redactor)), redactor.Close())
	return plain.Sum32() != masked.Sum32(), err
}
