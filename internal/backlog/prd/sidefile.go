package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"ralph/internal/work"
)

// sideSuffix ends the name of the side file. It lies beside another tool's file, holds what that one
// has no place for, and exists only while there is something to hold.
const sideSuffix = ".ralph.json"

// sideRecord is what the side file says of one story.
type sideRecord struct {
	// Title finds the story again when a person has renumbered the plan.
	Title string `json:"title,omitempty"`
	// Unreviewed says that a tick means built, and not yet done.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Status is the value that ticking has replaced, for a review that reopens the story.
	Status     json.RawMessage  `json:"status,omitempty"`
	Amendments []work.Amendment `json:"amendments,omitempty"`
}

type sideFile struct {
	Records map[string]sideRecord `json:"records"`
}

// sideName returns the side file's name for a PRD's.
func (d *Document) sideName(name string) string {
	if d.tag != "" {
		name += "." + notInSlug.ReplaceAllString(d.tag, "-")
	}
	return name + sideSuffix
}

// readSide takes the result of reading the side file, which need not exist.
func (d *Document) readSide(data []byte, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var side sideFile
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &side)
	}
	if err != nil {
		return err
	}
	for s, record := range d.owners(side.Records) {
		s.side = record
		if s.side.Unreviewed && s.State == Done {
			s.State, s.asRead = Built, Built
		}
		if at := slices.IndexFunc(s.marks, isStatus); at >= 0 && s.side.Status != nil && s.marks[at].says != Open {
			s.marks[at].off = string(s.side.Status)
		}
		for i, a := range s.side.Amendments {
			if _, err := parseAmendment(amendmentJSON(a)); err != nil {
				return fmt.Errorf("task %s: amendment %d: %w", s.ID, i+1, err)
			}
			// One whose original a person has since reworded has nothing left to say.
			if criteria, err := a.Apply(s.Criteria, s.Amendments); err == nil {
				s.Criteria, s.Amendments = criteria, append(s.Amendments, a)
			}
		}
	}
	return nil
}

// owners gives each record to the story with its id and title, else to one with its title, else to the one with its id.
func (d *Document) owners(records map[string]sideRecord) map[*Story]sideRecord {
	owners := map[*Story]sideRecord{}
	claim := func(s *Story, id string) {
		if _, taken := owners[s]; s != nil && !taken {
			owners[s] = records[id]
			delete(records, id)
		}
	}
	for id, record := range records {
		if s := d.Story(id); s != nil && s.Title == record.Title {
			claim(s, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(records)) {
		var namesakes []*Story
		for _, s := range d.Stories {
			if _, taken := owners[s]; !taken && s.Title == records[id].Title {
				namesakes = append(namesakes, s)
			}
		}
		if len(namesakes) > 0 {
			claim(namesakes[max(0, slices.IndexFunc(namesakes, (*Story).finished))], id)
		}
	}
	for id := range records {
		claim(d.Story(id), id)
	}
	return owners
}

// sideBytes returns nil when there is nothing to keep.
func (d *Document) sideBytes() ([]byte, error) {
	if d.shared {
		return nil, nil
	}
	side := sideFile{map[string]sideRecord{}}
	for _, s := range d.Stories {
		if record := s.sideRecord(); record.Unreviewed || len(record.Amendments) > 0 {
			side.Records[s.ID] = record
		}
	}
	if len(side.Records) == 0 {
		return nil, nil
	}
	data, err := json.MarshalIndent(side, "", "  ")
	return append(data, '\n'), err
}

// sideRecord keeps a reopened story unreviewed. The side file is written first, and its tick must not count as done meanwhile.
func (s *Story) sideRecord() sideRecord {
	record := s.side
	record.Title = s.Title
	switch {
	case s.State == Done:
		record.Unreviewed, record.Status = false, nil
	case s.State == Built && s.moved():
		record.Unreviewed = true
		if at := slices.IndexFunc(s.marks, isStatus); at >= 0 {
			record.Status = json.RawMessage(s.marks[at].off)
		}
	}
	return record
}

// writeSide makes the side file say what the document does.
func (b *Backlog) writeSide(before, after []byte) error {
	switch {
	case slices.Equal(before, after):
		return nil
	case after == nil:
		return b.side.remove()
	}
	return b.side.write(after)
}
