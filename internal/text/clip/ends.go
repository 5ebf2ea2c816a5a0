package clip

import (
	"fmt"
	"io"
	"strings"
)

// Ends passes the start of a stream on as it comes, and its end when it is closed.
type Ends struct {
	to   io.Writer
	room int
	rest int64
	tail Tail
}

// NewEnds returns a writer that gives to the first and the last half of limit bytes, and between
// them a line that counts what was left out. A redactor goes in front of it, since a cut may go through a secret.
func NewEnds(to io.Writer, limit int) *Ends {
	return &Ends{to: to, room: limit - limit/2, tail: Tail{Limit: limit / 2}}
}

func (e *Ends) Write(p []byte) (int, error) {
	start := min(len(p), e.room)
	if start > 0 {
		if n, err := e.to.Write(p[:start]); err != nil {
			return n, err
		}
	}
	e.room, e.rest = e.room-start, e.rest+int64(len(p)-start)
	_, err := e.tail.Write(p[start:])
	return len(p), err
}

// Close writes the end. It does not close the writer below.
func (e *Ends) Close() error {
	end := e.tail.Bytes()
	if e.tail.Cut() {
		if _, err := io.WriteString(e.to, gap(e.rest-int64(len(end)))); err != nil {
			return err
		}
	}
	_, err := e.to.Write(end)
	return err
}

func gap(bytes int64) string { return fmt.Sprintf("\n[%d bytes left out]\n", bytes) }

// Middle shortens text to at most limit bytes by leaving out its middle. Like Head.Words, it keeps no part of a word,
// unless that word is longer than any secret. What it returns it would not shorten again.
func Middle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const longestSecret = 8 << 10
	half := max(0, limit-len(gap(int64(len(text))))) / 2
	start, end := text[:half], text[len(text)-half:]
	if whole := strings.TrimRightFunc(start, inWord); len(start)-len(whole) <= longestSecret {
		start = whole
	}
	if whole := strings.TrimLeftFunc(end, inWord); len(end)-len(whole) <= longestSecret {
		end = whole
	}
	return strings.ToValidUTF8(start+gap(int64(len(text)-len(start)-len(end)))+end, "")
}
