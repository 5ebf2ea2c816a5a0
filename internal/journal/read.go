package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
)

// Events calls visit with each event from an offset on: 0, or a Run's. It is
// safe during a run, and passes over a last line that is not whole.
func (h Home) Events(offset int64, visit func(Event) error) error {
	return h.scan(offset, math.MaxInt64, func(e Event, _ int64) error { return visit(e) })
}

// State returns what follows from the journal. A checkout with no journal has the zero State.
func (h Home) State() (State, error) {
	state := h.loadCheckpoint()
	err := h.Advance(&state)
	return state, err
}

// Advance adds to a state the events that were stored since it was read.
func (h Home) Advance(state *State) error {
	return h.scan(state.Offset, math.MaxInt64, func(e Event, size int64) error {
		state.apply(e, size)
		return nil
	})
}

// Between calls visit with each event from one offset to another.
func (h Home) Between(from, to int64, visit func(Event)) error {
	return h.scan(from, to, func(e Event, _ int64) error {
		visit(e)
		return nil
	})
}

// StoryEvents returns a story's events, oldest first, without reading the rest of the log.
func (h Home) StoryEvents(state State, key string) ([]Event, error) {
	var events []Event
	story := state.Stories[key]
	if story == nil {
		return nil, nil
	}
	for _, span := range story.Spans {
		err := h.scan(span[0], span[1], func(e Event, _ int64) error {
			if e.Story == key && !Is[*Skipped](e) {
				events = append(events, e)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return events, nil
}

func (h Home) scan(from, to int64, visit func(e Event, size int64) error) error {
	file, err := os.Open(h.Log())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, from, to-from), 64<<10)
	for offset := from; ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		event, err := decode(line[:len(line)-1])
		if err != nil {
			return fmt.Errorf("%s, at byte %d: %w", h.Log(), offset, err)
		}
		if err := visit(event, int64(len(line))); err != nil {
			return err
		}
		offset += int64(len(line))
	}
}
