package loop

import (
	"context"
	"os"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// storyRecords reads and writes one story's records on its branch.
type storyRecords struct {
	records Records
	log     *journal.Replay
	story   *story
	branch  *branch
	// own reports whether a path is one that the records may write.
	own func(path string) bool

	// cached was read on the commit cachedAt, so no attempt's edits reach it.
	cached   work.Brief
	cachedAt string
}

func (r *storyRecords) brief() (brief work.Brief, err error) {
	if r.cachedAt != r.branch.head && r.story.Key != "" {
		if brief, err = r.records.Brief(os.DirFS(r.branch.repo.Dir), r.story.Story); err != nil {
			return brief, err
		}
		r.cached, r.cachedAt = brief, r.branch.head
	}
	return r.cached, nil
}

// write adds a step's entry to the records, and so to the work. The entry's name follows from the branch alone,
// so a repeated run writes the same. The branch's length tells apart rounds that changed no tracked file.
func (r *storyRecords) write(ctx context.Context, at journal.Step, entry work.Entry) error {
	b := r.branch
	length, err := b.repo.Run("rev-list", "--count", b.head, "--")
	if err != nil {
		return err
	}
	entry.ID = digest([]string{r.story.Key, length, b.headTree, b.tree, at.Name})
	return b.write(r.own, func() error { return r.records.Write(ctx, r.story.Story, entry) })
}

// open lets the records prepare themselves on the branch, and commits what they write.
func (r *storyRecords) open(ctx context.Context) error {
	return r.commit(journal.Step{Name: "open"}, work.Chore, "record the PRD", func() error {
		return r.branch.write(r.own, func() error { return r.records.Open(ctx, r.story.Story) })
	})
}

// commit writes once in the round, and commits that if git sees any of it.
func (r *storyRecords) commit(at journal.Step, kind work.SliceType, subject string, write func() error) error {
	_, err := r.branch.commit(at, func() (*message, error) {
		unseen, err := journal.Do(r.log, at, "", func() (*journal.Effected, error) {
			if err := write(); err != nil || r.branch.edited() {
				return nil, err
			}
			return &journal.Effected{}, nil
		})
		if unseen != nil || err != nil {
			return nil, err
		}
		return r.message(kind, subject, "")
	})
	return err
}

// message returns the message of a commit for the story as a whole.
func (r *storyRecords) message(kind work.SliceType, subject, body string) (*message, error) {
	brief, err := r.brief()
	return &message{
		kind: kind, task: work.Task{Key: r.story.Key, URL: r.story.URL}, subject: subject, body: body, hub: brief.HubPath, tracker: r.story.TrackerName(),
	}, err
}
