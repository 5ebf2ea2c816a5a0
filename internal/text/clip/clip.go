// Package clip owns the shortening of text and of streams.
package clip

import (
	"fmt"
	"strings"
	"unicode"
)

// Chars shortens text to at most n characters, the last of which is then an ellipsis.
func Chars(text string, n int) string {
	count, keep := 0, 0
	for at := range text {
		if count++; count == n {
			keep = at
		} else if count > n {
			return text[:keep] + "…"
		}
	}
	return text
}

// Line turns each run of white space and control characters into one space.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// List names the first few items and counts the rest.
func List(items []string, shown int) string {
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
