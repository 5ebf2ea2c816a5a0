package treesync

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Rescue keeps a container's work that has no place in the checkout. Dir is made when the first file comes.
type Rescue struct {
	Dir   string
	saved map[string]bool
}

// Summary tells a person what was saved and where. It is empty when nothing was.
func (r *Rescue) Summary() string {
	if len(r.saved) == 0 {
		return ""
	}
	return fmt.Sprintf("work from the container that did not reach the checkout is saved in %s: %s", r.Dir, someOf(r.saved))
}

func (r *Rescue) save(reason, name string, content io.Reader) error {
	return r.saveUnless(entry{}, reason, name, content)
}

// saveUnless leaves out content that the checkout already holds.
func (r *Rescue) saveUnless(held entry, reason, name string, content io.Reader) error {
	name, sum := reason+"/"+name, sha256.New()
	if err := writePrivate(r.Dir, name, io.TeeReader(content, sum)); err != nil {
		return fmt.Errorf("save the container's work in %s: %w", r.Dir, err)
	}
	if held.Sum == [sha256.Size]byte(sum.Sum(nil)) {
		// The file goes, and then each folder that held nothing else.
		for file := filepath.Join(r.Dir, name); strings.HasPrefix(file, r.Dir) && os.Remove(file) == nil; {
			file = filepath.Dir(file)
		}
		return nil
	}
	if r.saved == nil {
		r.saved = map[string]bool{}
	}
	r.saved[name] = true
	return nil
}

func someOf(set map[string]bool) string {
	const most = 10
	names := slices.Sorted(maps.Keys(set))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
