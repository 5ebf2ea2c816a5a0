package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"ralph/internal/work"
)

// Write adds the entry's notes and amendments to the story's hub or its page of notes, and its finds to the pool.
func (r *Records) Write(_ context.Context, story work.Story, entry work.Entry) error {
	return r.inCheckout(func(root *os.Root) error {
		name, err := r.locate(root.FS(), story.Key)
		if err != nil {
			return fmt.Errorf("cannot keep the notes of %s: %w", story.Key, err)
		}
		if n := hubNote(story, entry); !n.empty() {
			name = cmp.Or(name, r.notesPage(story.Key))
			if err := edit(root, name, freshPage(name, storyTitle(story)), func(p page) string { return notesSection.add(p, n) }); err != nil {
				return err
			}
		}
		return r.addFinds(root, story, entry)
	})
}

// notesPage is where a story with no hub keeps its notes. In a folder of its own it never competes with a hub that comes later.
func (r *Records) notesPage(key string) string {
	return path.Join(r.paths.Hubs, "notes", url.PathEscape(key)+".md")
}

func (r *Records) separateNotes(files fs.FS, key string) ([]string, error) {
	p, err := readPage(files, r.notesPage(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	_, notes, err := p.split()
	return notes, err
}

func storyTitle(story work.Story) string {
	return strings.TrimSuffix(story.Key+": "+oneLine(story.Title), ": ")
}

// inCheckout confines all writes to the checkout, wherever its symlinks point.
func (r *Records) inCheckout(do func(*os.Root) error) error {
	root, err := os.OpenRoot(r.checkout)
	if err != nil {
		return fmt.Errorf("cannot open the checkout: %w", err)
	}
	defer root.Close()
	return do(root)
}

func noteTitle(story work.Story, entry work.Entry) string {
	return fmt.Sprintf("%s: %s", cmp.Or(entry.Task, story.Key), entry.Phase)
}

func hubNote(story work.Story, entry work.Entry) note {
	n := note{
		id: entry.ID, title: noteTitle(story, entry), text: entry.Summary,
		lists: []list{{"Notes", entry.Notes}, {"For the merge", entry.MergeNotes}},
	}
	for _, a := range entry.Amendments {
		l := list{title: "Amendment: a criterion was " + string(a.Kind)}
		for _, part := range [][2]string{
			{"Original", a.Original}, {"Replacement", a.Replacement}, {"Reason", a.Reason},
			{"Evidence", a.Evidence}, {"Authority", a.Authority}, {"Time", a.Timestamp},
		} {
			if part[1] != "" {
				l.items = append(l.items, part[0]+": "+part[1])
			}
		}
		n.lists = append(n.lists, l)
	}
	return n
}
