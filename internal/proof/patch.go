package proof

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// writePatch stores the subject's diff, redacted, and reports whether a line that it adds holds a credential.
func (p *Prover) writePatch(s Subject) (leaks bool, err error) {
	file, err := os.OpenFile(filepath.Join(s.Dir, "diff.patch"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return false, err
	}
	stored := p.Redactor.Writer(file)
	patch, pipe := io.Pipe()
	defer patch.Close()
	go func() { pipe.CloseWithError(p.Repo.Patch(io.MultiWriter(stored, pipe), s.Base, s.Tree)) }()

	lines := bufio.NewReaderSize(patch, 64<<10)
	for added, atStart := false, true; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return leaks, errors.Join(err, stored.Close(), file.Close())
		}
		if atStart {
			added = bytes.HasPrefix(line, []byte("+"))
		}
		leaks = leaks || added && !bytes.Equal(line, p.Redactor.Bytes(line))
		atStart = !more
	}
}
