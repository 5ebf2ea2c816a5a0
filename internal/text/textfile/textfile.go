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

// Bytes returns a file's content, and refuses a larger one than maxMiB. No files count as an empty folder.
func Bytes(files fs.FS, name string, maxMiB int) ([]byte, error) {
	if files == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxMiB)<<20+1))
	if len(data) > maxMiB<<20 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxMiB)
	}
	return data, err
}

// Read returns a file's text without a byte-order mark, and with \n for CRLF.
func Read(files fs.FS, name string, maxMiB int) (string, error) {
	data, err := Bytes(files, name, maxMiB)
	if !utf8.Valid(data) {
		return "", errors.New("it is not saved as UTF-8")
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), err
}
