package redact

import (
	"bytes"
	"io"
	"slices"
	"sync"
)

// piece bounds the memory that one Write needs, however much it is given.
const piece = 64 << 10

// Writer returns a writer that redacts into to, also across the borders of writes. It holds back only
// an ending that could be the start of a secret. Close writes that out, and does not close to.
func (r *Redactor) Writer(to io.Writer) io.WriteCloser { return &writer{redactor: r, to: to} }

type writer struct {
	redactor *Redactor
	to       io.Writer

	mu     sync.Mutex
	held   []byte
	masked int // how much of held a mask has covered already
}

func (w *writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written := 0
	for part := range slices.Chunk(data, piece) {
		w.held = append(w.held, part...)
		if err := w.release(w.redactor.undecided(w.held)); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.release(len(w.held))
}

func (w *writer) release(upTo int) error {
	var out []byte
	out, w.masked = w.redactor.mask(w.held, w.masked, upTo)
	w.held = append(w.held[:0], w.held[upTo:]...)
	if len(out) == 0 {
		return nil
	}
	_, err := w.to.Write(out)
	return err
}

// undecided returns where the longest ending of data starts that more bytes could make a secret.
func (r *Redactor) undecided(data []byte) int {
	first := len(data)
	for _, form := range r.known() {
		for at := max(0, len(data)-len(form)+1); at < first; at++ {
			if data[at] == form[0] && bytes.HasPrefix(form, data[at:]) {
				first = at
			}
		}
	}
	return first
}
