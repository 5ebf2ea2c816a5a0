package clip

import (
	"strings"
	"unicode"
)

// Head keeps the first Limit bytes that are written to it.
type Head struct {
	Limit int
	data  []byte
	cut   bool
}

func (h *Head) Write(p []byte) (int, error) {
	room := h.Limit - len(h.data)
	h.data, h.cut = append(h.data, p[:min(len(p), room)]...), h.cut || len(p) > room
	return len(p), nil
}

// Bytes returns what was kept.
func (h *Head) Bytes() []byte { return h.data }

// Cut reports whether more was written.
func (h *Head) Cut() bool { return h.cut }

// Words returns what was kept, for a message. A word that the cut may have gone
// through is left out, since the redactor would not know half of a secret.
func (h *Head) Words() string {
	text := string(h.data)
	if h.cut {
		text = strings.TrimRightFunc(text, inWord)
	}
	return tidy(text)
}

// Tail keeps the last Limit bytes that are written to it.
type Tail struct {
	Limit int
	data  []byte
	cut   bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.cut = t.cut || len(t.data)+len(p) > t.Limit
	// The slack keeps each write from moving the whole buffer.
	if t.data = append(t.data, p[max(0, len(p)-t.Limit):]...); len(t.data) > t.Limit+t.Limit/4 {
		t.data = t.data[:copy(t.data, t.Bytes())]
	}
	return len(p), nil
}

// Bytes returns what was kept.
func (t *Tail) Bytes() []byte { return t.data[max(0, len(t.data)-t.Limit):] }

// Cut reports whether more was written.
func (t *Tail) Cut() bool { return t.cut }

// Words is Head.Words for the other end.
func (t *Tail) Words() string {
	text := string(t.Bytes())
	if t.cut {
		text = strings.TrimLeftFunc(text, inWord)
	}
	return tidy(text)
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func tidy(text string) string { return strings.TrimSpace(strings.ToValidUTF8(text, "?")) }
