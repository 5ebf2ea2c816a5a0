package git

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ErrEdited says that Move has changed nothing, since somebody has edited a file that it would replace.
var ErrEdited = errors.New("a file was edited meanwhile")

// Move changes the files in which a tree differs from the last Snapshot or Move. If one of them has been edited
// since, it changes nothing and returns ErrEdited. Edits to other files stay, and show in the next Snapshot.
func (c *Checkout) Move(tree string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	if err := c.dropKept(); err != nil {
		return err
	}
	from, err := c.indexTree()
	if err != nil || from == tree {
		return err
	}
	changes, err := c.Changes(from, tree)
	if err != nil {
		return err
	}
	if err := c.sparesKept(changes); err != nil {
		return err
	}
	c.noted = append(c.noted, Paths(changes)...) // some may lie in a folder that was ignored
	if err := c.merge(tree, changes); err != nil {
		return err
	}
	c.tree, c.looked, c.moved = tree, began, true
	for _, change := range changes {
		delete(c.mismoded, change.Path)
		delete(c.submodules, change.Path)
		if change.Mode == modeSubmodule {
			c.submodules[change.Path] = true
		}
	}
	return nil
}

// inTheWay matches git's refusals to replace a file, which it makes before it writes any.
var inTheWay = regexp.MustCompile(`'(.*)' (not uptodate|would be overwritten|would be removed|would lose untracked)`)

func (c *Checkout) merge(tree string, changes []Change) error {
	if _, err := c.distrust(Paths(changes)); err != nil {
		return err
	}
	// Git takes a file that was only touched for an edited one, until it has read it again.
	for refreshed := 0; ; refreshed++ {
		if i := slices.IndexFunc(changes, c.overlooked); i >= 0 {
			return fmt.Errorf("%w: %s", ErrEdited, changes[i].Path)
		}
		_, err := c.own.Run("read-tree", "-m", "-u", "--no-recurse-submodules", c.tree, tree)
		if err == nil {
			return nil
		}
		refusal := inTheWay.FindStringSubmatch(err.Error())
		if refusal == nil {
			return err
		}
		if refreshed == 2 {
			return fmt.Errorf("%w: %s", ErrEdited, refusal[1])
		}
		if err := c.refresh(limited(Paths(changes))); err != nil {
			return err
		}
	}
}

// refresh takes the stat data of all files that were only touched, if any in scope may be such a file.
func (c *Checkout) refresh(scope []string) error {
	began := time.Now()
	touched, err := c.own.lookingAt(scope).rawDiff("diff-files", append([]string{"--ignore-submodules", "--"}, scope...)...)
	if err != nil || len(touched) == 0 {
		return err
	}
	if touched, err = c.own.rawDiff("diff-files", "--ignore-submodules"); err != nil {
		return err
	}
	c.doubtful = append(c.doubtful, c.inDoubt(Paths(touched), began)...)
	_, _, err = c.own.ask("update-index", "-q", "--refresh")
	return err
}

// overlooked reports the edits that git would undo without a word: a deletion, and a new file that it ignores.
func (c *Checkout) overlooked(change Change) bool {
	at, _ := c.changedAt(change.Path)
	if change.Status == 'A' {
		// Where case is ignored, the file may be the one that is being renamed.
		return at.After(c.looked) && !c.foldCase
	}
	return change.Status != 'D' && at.IsZero() && !c.sparse && !c.submodules[change.Path]
}

// sparesKept refuses changes that would put a file or folder in place of a kept one.
func (c *Checkout) sparesKept(changes []Change) error {
	for _, change := range changes {
		if change.Status != 'A' {
			continue
		}
		for path := change.Path; path != "."; path = filepath.Dir(path) {
			info, absent := c.lstat(path)
			if absent != nil {
				continue
			}
			if replaced := path == change.Path || !info.IsDir(); replaced && (c.keeps(path) || info.IsDir() && c.keepsBelow(path)) {
				return fmt.Errorf("%s is, or contains, a git-ignored file of yours, and the branch has a file of that name; move yours away and run again", path)
			}
			break
		}
	}
	return nil
}

func (c *Checkout) keepsBelow(dir string) bool {
	for path := range c.kept {
		if strings.HasPrefix(path, dir+"/") {
			return true
		}
	}
	return false
}
