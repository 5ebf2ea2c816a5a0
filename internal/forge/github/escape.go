package github

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"ralph/internal/forge/gh"
	"ralph/internal/text/clip"
)

// markupSigns are the characters of which each match of markup holds one.
const markupSigns = "\\`*[]|~$<>&_"

// A long body is escaped some thirty times while it is cut to fit, so the slow patterns run only on text that has their signs.
var (
	reference = regexp.MustCompile(`(?i)(#|GH-)(\d)`)
	closesURL = regexp.MustCompile(`(?i)(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s+<?https?://)`)

	// codeSpan matches only spans that stay code wherever they are put, in a table too.
	codeSpan    = regexp.MustCompile("(?:^| )`[^`|<\\\\]+`")
	markup      = regexp.MustCompile("[\\\\`*\\[\\]|~$<>]|&#?\\w+;|[\\pL\\pN]_+[\\pL\\pN]|_")
	backticks   = regexp.MustCompile("`+")
	blockMarker = regexp.MustCompile(`^(\d*)([-+=#.)])`)
)

// unreference keeps text from linking or closing an issue, also when it becomes a commit message.
func unreference(text string) string {
	if strings.ContainsAny(text, "#-") {
		text = reference.ReplaceAllString(text, "${1}"+gh.Joiner+"${2}")
	}
	if strings.Contains(text, "://") {
		text = closesURL.ReplaceAllString(text, "${1}"+gh.Joiner+"${2}")
	}
	return text
}

// escape returns one line of Markdown that shows text as it is, in a paragraph, a list or a table.
// Of the text's own Markdown only plain code spans keep their meaning.
func escape(text string) string {
	var lines []string
	for line := range strings.Lines(unreference(text)) {
		line = clip.Line(line)
		var out strings.Builder
		done := 0
		for _, span := range codeSpan.FindAllStringIndex(line, -1) {
			out.WriteString(escapeWords(line[done:span[0]]) + line[span[0]:span[1]])
			done = span[1]
		}
		if out.WriteString(escapeWords(line[done:])); out.Len() > 0 {
			lines = append(lines, out.String())
		}
	}
	return blockMarker.ReplaceAllStringFunc(strings.Join(lines, "<br>"), func(start string) string {
		return start[:len(start)-1] + `\` + start[len(start)-1:]
	})
}

func escapeWords(text string) string {
	if text = gh.Unmention(text); !strings.ContainsAny(text, markupSigns) {
		return text
	}
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found == "<": // a bare URL before it would swallow a backslash
			return "&lt;"
		case found[0] == '&':
			return "&amp;" + found[1:]
		case len(found) > 1: // an underscore inside a word means nothing
			return found
		}
		return `\` + found
	})
}

// asCode sets a name off as code, if escape would leave that a code span.
func asCode(name string) string {
	if span := "`" + name + "`"; name == clip.Line(name) && codeSpan.FindString(span) == span {
		return span
	}
	return name
}

// diffBlock returns a code block that nothing in the diff can end. Only line feeds and tabs steer its text.
func diffBlock(diff string) string {
	diff = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, diff)
	fence := "```"
	for _, run := range backticks.FindAllString(diff, -1) {
		fence = max(fence, run+"`")
	}
	return fence + "diff\n" + strings.TrimSuffix(unreference(diff), "\n") + "\n" + fence
}

var linkBreakers = strings.NewReplacer("(", "%28", ")", "%29", "|", "%7C", " ", "%20", "<", "%3C", ">", "%3E", `\`, "%5C", "`", "%60")

// link makes escaped text a link, when address is on the web.
func link(text, address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return text
	}
	return "[" + text + "](" + linkBreakers.Replace(u.String()) + ")"
}
