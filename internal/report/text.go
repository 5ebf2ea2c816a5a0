// Package report owns all that people read about a run: its progress and
// summary, the webhook's messages, the status, the HTML page, and how long the
// artifacts behind them stay. All of it follows from the journal's events.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"ralph/internal/text/clip"
)

// maxLine is how many characters of a quoted text one line shows, and maxWhole how many of a question, a plan or a command.
const (
	maxLine  = 400
	maxWhole = 5000
)

var (
	colourCode = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	markerTag  = regexp.MustCompile(`(?i)<(/?promise)`)
	markerWord = regexp.MustCompile(`(?i)(SUBTASK)_(DONE|BLOCKED)`)
	// GitHub Actions obeys a line that starts with :: and one that holds ##[ anywhere.
	ciCommand = regexp.MustCompile(`(?m)^([\s\pZ]*:)(:)|(##)(\[)`)
)

// visible drops what would steer a terminal or reorder the text. Lines and tabs stay.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return -1
		}
		return r
	}, colourCode.ReplaceAllString(text, ""))
}

// Plain makes text from an issue or an agent harmless to print: it cannot steer
// a terminal, command a CI runner or pass for one of the markers that scripts watch for.
func Plain(text string) string {
	text = markerTag.ReplaceAllString(visible(text), "‹$1")
	text = markerWord.ReplaceAllString(text, "$1-$2")
	return ciCommand.ReplaceAllString(text, "$1$3 $2$4")
}

// oneLine is Plain on a single line of bounded length.
func oneLine(text string) string { return lineOf(text, maxLine) }

// wholeLine is oneLine for what a person must read to its end, such as a question.
func wholeLine(text string) string { return lineOf(text, maxWhole) }

func lineOf(text string, limit int) string {
	return Plain(clip.Chars(strings.Join(strings.Fields(visible(clip.Chars(text, 16*limit))), " "), limit))
}

// maxOutput is how many lines of a command's output an error shows.
const maxOutput = 20

// errorLines returns an error's message and the end of the output that follows it, where a failing command says why.
func errorLines(text string) []string {
	message, output, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, "| "+line)
		}
	}
	if len(lines) > maxOutput {
		lines = append([]string{"| …"}, lines[len(lines)-maxOutput:]...)
	}
	return append([]string{message}, lines...)
}

func span(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case d < 9950*time.Millisecond:
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func short(commit string) string { return commit[:min(len(commit), 8)] }

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}
