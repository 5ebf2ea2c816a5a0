package gh

import (
	"regexp"
	"strings"
)

// Joiner cannot be seen. GitHub finds mentions and references after it has undone
// Markdown's escapes, so only a character between the sign and the name stops it.
const Joiner = "\u2060"

var mention = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9])`)

// Unmention keeps text from notifying anybody.
func Unmention(text string) string {
	for strings.Contains(text, "@") && mention.MatchString(text) { // in @a@b, matches would overlap
		text = mention.ReplaceAllString(text, "${1}@"+Joiner+"${2}")
	}
	return text
}
