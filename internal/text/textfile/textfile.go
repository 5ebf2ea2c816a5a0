// Package textfile owns the reading of files that people write and ralph never rewrites.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// Read returns a file's text without a byte-order mark, and with \n for CRLF. No files count as an empty folder.
func Read(files fs.FS, name string, maxMiB int) (string, error) {
	if files == nil {
		return "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxMiB)<<20+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxMiB<<20:
		return "", fmt.Errorf("it is larger than %d MiB", maxMiB)
	case !utf8.Valid(data):
		return "", errors.New("it is not saved as UTF-8")
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), nil
}
