package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ralph/internal/sandbox/job"
)

// Folders are one job's private folders. In holds its files, and Empty is where a tool job starts.
type Folders struct{ Root, In, Out, Empty string }

// NewFolders makes them below parent. The caller removes them, also after an error.
func NewFolders(parent string, j job.Job) (f Folders, err error) {
	if err = os.MkdirAll(parent, 0o700); err == nil {
		f.Root, err = os.MkdirTemp(parent, "ralph-job-")
	}
	if err == nil {
		f.In, f.Out, f.Empty = filepath.Join(f.Root, "in"), filepath.Join(f.Root, "out"), filepath.Join(f.Root, "work")
		err = errors.Join(os.Mkdir(f.In, 0o700), os.Mkdir(f.Out, 0o700), os.Mkdir(f.Empty, 0o700), writeFiles(f.In, j.Files))
	}
	if err != nil {
		return f, fmt.Errorf("write the files of %q: %w", j.Label, err)
	}
	return f, nil
}

// Environ returns the variables that tell a job which starts in dir where its folders are.
func (f Folders) Environ(dir string) []string {
	return []string{"PWD=" + dir, job.EnvIn + "=" + f.In, job.EnvOut + "=" + f.Out}
}

// Keep copies files below dir into the job's output.
func (f Folders) Keep(dir string, names []string) error {
	for _, name := range names {
		target := filepath.Join(f.Out, job.KeptFolder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), copyFile(target, filepath.Join(dir, name))); err != nil {
			return fmt.Errorf("keep %s: %w", name, err)
		}
	}
	return nil
}

// Remove deletes the folders.
func (f Folders) Remove() { _ = os.RemoveAll(f.Root) }

func writeFiles(dir string, files []job.File) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		mode := os.FileMode(0o600)
		if file.Program {
			mode = 0o700
		}
		err = errors.Join(err, root.MkdirAll(filepath.Dir(file.Name), 0o700), root.WriteFile(file.Name, file.Data, mode))
	}
	return err
}
