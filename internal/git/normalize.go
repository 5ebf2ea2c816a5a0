package git

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Normalize makes the last Snapshot look as it would in a fresh checkout. Of the files that differ from base, it rewrites
// and returns those to which git would give other line endings or other filtered text, unless they were edited since.
// Files that were only touched no longer look changed to `git diff-index` after the next Stage.
func (c *Checkout) Normalize(base string) (rewritten []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tree, err := c.indexTree()
	if err != nil {
		return nil, err
	}
	changes, err := c.Changes(base, tree)
	if err != nil {
		return nil, err
	}
	paths := Paths(slices.DeleteFunc(changes, func(change Change) bool {
		info, absent := c.lstat(change.Path)
		return change.Mode != modeFile && change.Mode != modeExecutable || absent != nil || !info.Mode().IsRegular() || !c.mayConvert(change.Path)
	}))
	if len(paths) > 0 {
		if rewritten, err = c.rewrite(paths); err != nil {
			return nil, err
		}
	}
	scope := append(outermost(c.scanned), rewritten...)
	clear(c.scanned)
	if len(scope) == 0 {
		return nil, nil
	}
	return rewritten, c.refresh(limited(scope))
}

// mayConvert tells without a git process that most projects have no rule for a file.
func (c *Checkout) mayConvert(path string) bool {
	for dir := path; dir != "."; {
		dir = filepath.Dir(dir)
		if _, err := c.lstat(dir + "/.gitattributes"); err == nil {
			return true
		}
	}
	return c.autoCRLF || stampOf(filepath.Join(c.CommonDir, "info/attributes")) != stamp{}
}

func (c *Checkout) rewrite(paths []string) ([]string, error) {
	fresh := c.index + "-fresh"
	defer os.RemoveAll(fresh)
	writer := c.own
	if c.autoCRLF { // CI does not add carriage returns
		writer = writer.withConfig("core.autocrlf=input")
	}
	if _, err := writer.Pipe(nulTerminated(paths), "checkout-index", "--force", "--prefix="+fresh+"/", "-z", "--stdin"); err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return bytes.Equal(digest(filepath.Join(fresh, path)), digest(filepath.Join(c.Dir, path)))
	})
	if len(paths) == 0 {
		return nil, nil
	}
	// With no stat data git judges by the text alone, both the edits now and the new sizes later.
	if _, err := c.forgetStat(paths); err != nil {
		return nil, err
	}
	found, err := c.own.status(limited(paths))
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(found.modified, path) })
	for _, path := range paths {
		err = errors.Join(err, copyFile(filepath.Join(fresh, path), filepath.Join(c.Dir, path)))
	}
	return paths, err
}

// digest is nil for a file that cannot be read.
func digest(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
