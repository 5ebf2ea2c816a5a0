package treesync

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/git"
)

// gitList lists what git tracks or does not ignore.
func gitList(repo *git.Repo) func(string) ([]string, error) {
	return func(dir string) ([]string, error) {
		if dir != "." {
			if _, err := os.Lstat(filepath.Join(repo.Dir, dir, ".git")); errors.Is(err, fs.ErrNotExist) {
				return nil, nil // a submodule that is not checked out
			}
		}
		return repo.List("-C", "./"+dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	}
}

// walkList lists everything in the folders, but for the .git of a package that was installed from source.
func walkList(root string, folders []string) func(string) ([]string, error) {
	return func(string) (names []string, err error) {
		err = walk(root, folders, func(name string, entry fs.DirEntry) error {
			if !entry.IsDir() {
				names = append(names, name)
			}
			return nil
		})
		return names, err
	}
}

// fingerprint changes when a package manager has worked in the folders. It looks two levels
// deep, where packages and their records lie, since reading all of a framework for each job is too slow.
func fingerprint(root string, folders []string) (string, error) {
	sum := sha256.New()
	for _, folder := range folders {
		err := walk(root, []string{folder}, func(name string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
			}
			if entry.IsDir() && strings.Count(name[len(folder):], "/") == 2 {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func walk(root string, folders []string, each func(name string, entry fs.DirEntry) error) error {
	for _, folder := range folders {
		err := filepath.WalkDir(filepath.Join(root, folder), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil:
				return err
			case entry.IsDir() && isGit(entry.Name()):
				return fs.SkipDir
			}
			return each(file[len(filepath.Clean(root))+1:], entry)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
