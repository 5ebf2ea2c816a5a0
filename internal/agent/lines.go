package agent

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	// maxLine is far above any answer. A longer line is a tool's output, which only the transcript needs.
	maxLine = 4 << 20
	maxTail = 8 << 10
)

// lines hands on each line that is written to it, except those over maxLine.
type lines struct {
	each    func([]byte)
	partial []byte
	tooLong bool
}

func (l *lines) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.tooLong = l.tooLong || len(l.partial)+len(piece) > maxLine
		if !l.tooLong {
			l.partial = append(l.partial, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lines) flush() {
	if !l.tooLong && len(l.partial) > 0 {
		l.each(l.partial)
	}
	l.partial, l.tooLong = l.partial[:0], false
}

// brief cuts a text to one short line. It cuts between words, so that a
// credential stays whole for the redactor to find, or is left out.
func brief(text string) string {
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len()+len(word) > 200 {
			return line.String() + "…"
		}
		fmt.Fprint(&line, word, " ")
	}
	return strings.TrimSpace(line.String())
}
