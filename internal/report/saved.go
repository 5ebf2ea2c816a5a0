package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
)

// SavedRefs is the prefix of the refs that hold saved work.
const SavedRefs = "refs/ralph/"

// Saved is work that lies under refs/ralph/. Restore checks it out as a branch, and needs only git and a shell.
type Saved struct {
	Ref     string    `json:"ref"`
	Commit  string    `json:"commit"`
	Story   string    `json:"story,omitempty"`
	What    string    `json:"what"`
	Time    time.Time `json:"time,omitzero"`
	Restore string    `json:"restore"`
}

// SavedWork describes refs, newest first. It goes by the refs, so that it names what
// a lost journal saved and leaves out what a person deleted. The last rescue of a ref counts.
func SavedWork(rescues []journal.Rescue, refs map[string]string) []Saved {
	known := map[string]journal.Rescue{}
	for _, rescue := range rescues {
		known[rescue.Ref] = rescue
	}
	saved := []Saved{}
	for ref, commit := range refs {
		rescue := known[ref]
		if story, pinned := pinOf(ref); pinned {
			rescue.Story, rescue.What = story, "the attempt in progress; the next run continues from it"
		}
		saved = append(saved, Saved{
			Ref: ref, Commit: commit, Story: rescue.Story, Time: rescue.Time,
			What: cmp.Or(rescue.What, ref), Restore: gitRestoreCommand(ref, commit),
		})
	}
	slices.SortFunc(saved, func(a, b Saved) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Ref, b.Ref)) })
	return saved
}

func pinOf(ref string) (story string, pinned bool) { return strings.CutPrefix(ref, SavedRefs+"work/") }

// Branch is the name under which the work is restored. An attempt in progress moves, so its name includes the commit.
func (s Saved) Branch() string {
	branch := "saved/" + strings.TrimPrefix(s.Ref, SavedRefs)
	if _, pinned := pinOf(s.Ref); pinned {
		branch += "-" + short(s.Commit)
	}
	return branch
}

// Text is the entry in `ralph saved`.
func (s Saved) Text() string {
	return fmt.Sprintf("%s\n  %s  %s  %s", Plain(s.Ref), short(s.Commit), s.Time.Local().Format("2006-01-02 15:04"), oneLine(join(": ", s.Story, s.What)))
}

// restoreCommand is for a person's terminal.
func restoreCommand(ref string) string { return "ralph saved restore " + shellescape.Quote(ref) }

// gitRestoreCommand is for scripts and other machines, where ralph may not be on the PATH. A branch that exists stays as it is.
func gitRestoreCommand(ref, commit string) string {
	branch := shellescape.Quote(Saved{Ref: ref, Commit: commit}.Branch())
	return fmt.Sprintf("git branch %s %s 2>/dev/null; git switch --no-overwrite-ignore %[1]s", branch, shellescape.Quote(ref))
}
