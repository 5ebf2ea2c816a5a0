package ddev

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
)

// dumpWindow is how much of a dump's start and end is looked at. The rest only passes through gzip's checksum.
const dumpWindow = 64 << 10

var (
	dumpHeader  = regexp.MustCompile(`(?m)^-- (MySQL|MariaDB) dump `)
	dumpTrailer = regexp.MustCompile(`-- Dump completed[^\n]*\s*$`)
	statement   = regexp.MustCompile(`(?i)\bCREATE\s+TABLE\b`)
	wholeEnding = regexp.MustCompile(`;(\s+|--[^\n]*|\\unrestrict \w+)*$`)
)

// copyDump copies a dump while it verifies it, so that what is imported is what was checked.
func copyDump(ctx context.Context, from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(verifyDump(ctx, io.TeeReader(in, out)), out.Close())
}

// verifyDump reads a whole dump in bounded memory. Sound gzip is not enough: in
// `mysqldump | gzip`, gzip closes its stream properly when mysqldump dies.
func verifyDump(ctx context.Context, r io.Reader) error {
	sql, err := gzip.NewReader(r)
	if errors.Is(err, io.EOF) {
		return errors.New("the dump is empty")
	}
	if err != nil {
		return fmt.Errorf("the dump is not gzip: %w", err)
	}
	var head, tail []byte
	tables := false
	chunk := make([]byte, dumpWindow)
	for err == nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var n int
		n, err = sql.Read(chunk)
		head = append(head, chunk[:min(n, dumpWindow-len(head))]...)
		tail = append(tail[:copy(tail, tail[max(0, len(tail)-dumpWindow):])], chunk[:n]...)
		tables = tables || statement.Match(tail)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("the dump is cut off or damaged: %w", err)
	case len(bytes.TrimSpace(head)) == 0:
		return errors.New("the dump is empty")
	case !tables:
		return errors.New("the dump creates no table")
	case dumpHeader.Match(head) && !dumpTrailer.Match(tail):
		return errors.New(`the dump is cut off: it does not end with "-- Dump completed"`)
	case !wholeEnding.Match(tail):
		return errors.New("the dump is cut off in the middle of a statement")
	}
	return nil
}
