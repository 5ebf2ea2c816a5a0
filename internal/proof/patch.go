package proof

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// writePatch stores the subject's diff, redacted, and reports whether it leaks.
func (p *Prover) writePatch(s Subject) (bool, error) {
	file, err := os.OpenFile(filepath.Join(s.Dir, "diff.patch"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return false, err
	}
	stored := p.Redactor.Writer(file)
	leaks, err := p.Leaks(s.Base, s.Tree, stored)
	return leaks, errors.Join(err, stored.Close(), file.Close())
}

// Leaks reports whether a line that the tree adds to base holds a credential. It copies the diff to w.
func (p *Prover) Leaks(base, tree string, w io.Writer) (leaks bool, err error) {
	patch, pipe := io.Pipe()
	defer patch.Close()
	go func() { pipe.CloseWithError(p.Repo.Patch(io.MultiWriter(w, pipe), base, tree)) }()

	lines := bufio.NewReaderSize(patch, 64<<10)
	for added, atStart := false, true; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return leaks, err
		}
		if atStart {
			added = bytes.HasPrefix(line, []byte("+"))
		}
		leaks = leaks || added && !bytes.Equal(line, p.Redactor.Bytes(line))
		atStart = !more
	}
}
