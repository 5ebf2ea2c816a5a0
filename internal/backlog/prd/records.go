package prd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// discoveredField marks a story that the agent added, and names the story during which it did.
const discoveredField = "discoveredDuring"

// Files names the PRD first, then the files beside it.
func (b *Backlog) Files() []work.OwnFile {
	files := []work.OwnFile{b.prd.OwnFile, b.progress.OwnFile, b.audit.OwnFile}
	if b.side.name != "" {
		files = append(files, b.side.OwnFile)
	}
	return files
}

// Brief gives the phases the newest entries of progress.txt. A PRD needs no hub and no QA plan.
func (b *Backlog) Brief(files fs.FS, _ work.Story) (brief work.Brief, err error) {
	progress, err := text(b.progress.readIn(files))
	if brief.Notes = progressNotes(progress); err == nil && b.Calibration != nil {
		brief.Calibration, err = b.Calibration(files)
	}
	return brief, err
}

// Open writes a drafted PRD, and reconciles one that Watch found stale.
func (b *Backlog) Open(context.Context, work.Story) error {
	if err := b.writeDraft(); err != nil {
		return err
	}
	d, err := b.Document()
	if err != nil || !b.stale.Stale() || len(d.reconciliation.checks) == 0 {
		return err
	}
	_, err = b.Reconcile(b.stale)
	return err
}

func (b *Backlog) writeDraft() error {
	if _, err := b.prd.read(); errors.Is(err, fs.ErrNotExist) && b.drafted != nil {
		if err := b.prd.write(b.drafted); err != nil {
			return err
		}
	}
	return b.handOver()
}

// Edit changes the working tree's PRD. It writes nothing when change fails, or when the result would not load.
func (b *Backlog) Edit(change func(*Document) error) error {
	d, err := b.Document()
	if err != nil {
		return err
	}
	before := d.Bytes()
	sideBefore, err := d.sideBytes()
	if err != nil {
		return err
	}
	if err := change(d); err != nil {
		return fmt.Errorf("%s: %w", b.prd.Path, err)
	}
	after := d.Bytes()
	sideAfter, err := d.sideBytes()
	if err != nil {
		return err
	}
	if _, err := b.parse(after); err != nil {
		return err
	}
	if err := b.writeSide(sideBefore, sideAfter); err != nil || slices.Equal(before, after) {
		return err
	}
	return b.prd.write(after)
}

// Write records a commit's results in the PRD, and then adds its entry to progress.txt. An entry with no ID is only applied.
func (b *Backlog) Write(_ context.Context, _ work.Story, entry work.Entry) error {
	progress, err := text(b.progress.read())
	if err != nil {
		return err
	}
	// The newest entry is applied again, since git may have put back one file and not the other.
	_, later, written := strings.Cut(progress, entryMark(entry.ID))
	if written = written || entry.ID == ""; written && strings.Contains(later, "\n"+entryPrefix) {
		return nil
	}
	var remarks []string
	err = b.Edit(func(d *Document) (err error) {
		remarks, err = b.apply(d, entry)
		return err
	})
	if err != nil || written {
		return err
	}
	return b.progress.append(progressEntry(cmp.Or(entry.Task, b.Key), b.Now(), entry, remarks), progressHeader)
}

// apply can be repeated with no further effect. It returns what progress.txt should say of the changes.
func (b *Backlog) apply(d *Document, entry work.Entry) (remarks []string, err error) {
	if s := d.Story(entry.Task); s != nil {
		if remarks, err = b.applyToStory(s, entry); err != nil {
			return nil, err
		}
	} else if len(entry.Amendments) > 0 || entry.Verified != nil {
		return nil, fmt.Errorf("task %q is no longer in the PRD; put it back, or start again with `%s --restart`", entry.Task, b.StoryCommand())
	}
	for _, s := range d.Stories {
		switch {
		case slices.Contains(entry.Reopened, s.ID):
			s.setState(Open)
			by := "The review"
			if entry.Phase != work.PhaseReview {
				by = "A person's decision"
			}
			remarks = append(remarks, by+" reopened "+s.ID)
		case slices.Contains(entry.Approved, s.ID) && s.finished():
			s.setState(Done)
			remarks = append(remarks, "The review approved "+s.ID)
		}
	}
	for _, task := range entry.Discovered {
		remarks = append(remarks, b.discover(d, task, cmp.Or(entry.Task, b.Key)))
	}
	return remarks, nil
}

func (b *Backlog) applyToStory(s *Story, entry work.Entry) (remarks []string, err error) {
	for _, a := range entry.Amendments {
		a.Authority, a.Timestamp = cmp.Or(a.Authority, "ralph"), cmp.Or(a.Timestamp, b.Timestamp())
		if !s.planned() && !s.amended(a.Original) {
			if err := s.Amend(a); err != nil {
				return nil, err
			}
		}
		remarks = append(remarks, fmt.Sprintf("The criterion %q was %s: %s", a.Original, a.Kind, a.Reason))
	}
	switch {
	case entry.Verified == nil:
	case s.planned(), slices.Equal(slices.Sorted(slices.Values(entry.Verified)), slices.Sorted(slices.Values(s.Criteria))):
		s.setState(Built)
		remarks = append(remarks, s.ID+" passes")
	default:
		remarks = append(remarks, s.ID+" does not pass: its criteria in the PRD differ from those that were verified")
	}
	return remarks, nil
}

func (b *Backlog) discover(d *Document, task work.NewTask, during string) string {
	count := 0
	for _, s := range d.Stories {
		if strings.EqualFold(clip.Line(s.Title), clip.Line(task.Title)) {
			return fmt.Sprintf("Discovered %q, which is %s", task.Title, s.ID)
		}
		if s.fields.get(discoveredField) != nil {
			count++
		}
	}
	if count >= b.MaxDiscovered {
		return fmt.Sprintf("Discovered %q, not added since max-discovered is %d: %s", task.Title, b.MaxDiscovered, strings.Join(task.Criteria, "; "))
	}
	s, err := d.add(task, member{discoveredField, quote(during)})
	if err != nil {
		return fmt.Sprintf("Discovered %q, not added since %v: %s", task.Title, err, strings.Join(task.Criteria, "; "))
	}
	return fmt.Sprintf("Discovered %q, which is %s", task.Title, s.ID)
}

// Timestamp returns the present time as amendments and the audit log have it.
func (b *Backlog) Timestamp() string { return b.Now().UTC().Format(time.RFC3339) }
