// Package redact keeps the values of credentials out of whatever ralph prints,
// stores or sends, also in the encodings that tools commonly give them.
package redact

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

// Mask stands in for a secret. It needs no escaping in JSON, HTML or Markdown.
const Mask = "[redacted]"

// Redactor replaces secrets. It is safe for concurrent use, and a nil one changes nothing.
type Redactor struct {
	mu    sync.RWMutex
	forms [][]byte
}

// New returns a Redactor for the secrets. For Basic authentication pass "user:token" as well.
// A value of fewer than six bytes is left alone: it is a placeholder, and would mangle ordinary text.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add masks further secrets from now on, such as a token that was renewed. The Redactor must not be nil.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	forms := slices.Clone(r.forms)
	for _, secret := range secrets {
		for _, text := range formsOf(secret) {
			forms = append(forms, []byte(text))
		}
	}
	slices.SortFunc(forms, bytes.Compare)
	r.forms = slices.CompactFunc(forms, bytes.Equal)
}

func (r *Redactor) known() [][]byte {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.forms
}

// String returns text without the secrets.
func (r *Redactor) String(text string) string { return string(r.Bytes([]byte(text))) }

// Bytes returns a copy of data without the secrets.
func (r *Redactor) Bytes(data []byte) []byte {
	out, _ := r.mask(data, 0, len(data))
	return out
}

type span struct{ from, to int }

// mask renders data[:upTo], whose first `masked` bytes belong to a secret that was masked already.
// Overlapping secrets become one mask. It also returns how far beyond upTo the last secret reaches.
func (r *Redactor) mask(data []byte, masked, upTo int) (out []byte, beyond int) {
	out = make([]byte, 0, upTo)
	at := masked
	for _, found := range r.find(data) {
		if found.from >= upTo {
			break
		}
		if found.from >= at {
			out = append(append(out, data[at:found.from]...), Mask...)
		}
		at = max(at, found.to)
	}
	if at < upTo {
		return append(out, data[at:upTo]...), 0
	}
	return out, at - upTo
}

func (r *Redactor) find(data []byte) []span {
	var spans []span
	for _, form := range r.known() {
		for at := 0; ; at++ {
			skip := bytes.Index(data[at:], form)
			if skip < 0 {
				break
			}
			at += skip
			spans = append(spans, span{at, at + len(form)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	return spans
}
