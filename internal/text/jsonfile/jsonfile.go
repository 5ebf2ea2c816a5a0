// Package jsonfile owns the small JSON files in which a program keeps its state.
package jsonfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Read decodes a file into value.
func Read[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// ReadIfThere is Read for a file that may be missing, which leaves value as it is.
func ReadIfThere[T any](path string, value *T) error {
	if err := Read(path, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Write replaces a file in one step. A folder that it has to make is private.
func Write[T any](path string, value T, mode fs.FileMode) error {
	data, err := json.Marshal(value)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode)
}
