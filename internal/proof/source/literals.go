package source

import (
	"regexp"
	"strings"
)

// maxDepth bounds how deep literals may stand in each other.
const maxDepth = 20

var (
	rustRaw       = regexp.MustCompile(`^[bc]?r(#*)"`)
	rustCharacter = regexp.MustCompile(`^'(\\.[^'\n]{0,8}|[^\\'\n])'`)
	cppRaw        = regexp.MustCompile(`^R"(\w*)\(`)
	pythonPrefix  = regexp.MustCompile(`^(?i:[rbuft]|[bft]r|r[bft])["']`)
	phpHeredoc    = regexp.MustCompile(`^<<<[ \t]*["']?(\w+)`)
	rubyHeredoc   = regexp.MustCompile(`^<<[-~]?["']?([A-Z_]\w*)`)
	rubyPercent   = regexp.MustCompile(`^%[qQwWiIrx]?(\([^)]*\)|\[[^\]]*\]|\{[^}]*\})`)
	regexLiteral  = regexp.MustCompile(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\[\n])+/[a-z]*`)
)

// literal measures the string or like literal that rest starts with. The size is 0 if there is none.
func (s *scanner) literal(rest string) (kind, int) {
	if size := s.special(rest); size > 0 {
		return opaque, size
	}
	quote := rest[:1]
	switch {
	case quote != `"` && quote != `'`:
		return none, 0
	case s.lang == rust && quote == `'`: // A lifetime has no closing quote.
		return opaque, len(rustCharacter.FindString(rest))
	case (s.lang == python || s.lang == curly) && strings.HasPrefix(rest, strings.Repeat(quote, 3)):
		return opaque, s.closed(rest, rest[:3], "")
	case (s.lang == golang || s.lang == curly) && quote == `'`:
		return opaque, s.closed(rest, quote, "")
	case s.lang == ruby && quote == `"`:
		return quoted, s.closed(rest, quote, "#{")
	}
	return quoted, s.closed(rest, quote, "")
}

// special measures the literals that only one language has.
func (s *scanner) special(rest string) int {
	// The patterns see a bounded text, so that many false starts stay cheap.
	near, c := rest[:min(len(rest), 400)], rest[0]
	switch {
	case s.lang == golang && c == '`':
		return through(rest, 1, "`")
	case s.lang == rust && strings.IndexByte("bcr", c) >= 0:
		if m := rustRaw.FindStringSubmatch(near); m != nil {
			return through(rest, len(m[0]), `"`+m[1])
		}
	case s.lang == curly && c == 'R':
		if m := cppRaw.FindStringSubmatch(near); m != nil {
			return through(rest, len(m[0]), ")"+m[1]+`"`)
		}
	case s.lang == curly && c == '#':
		return len(strings.TrimRight(firstLine(near), " \t"))
	case s.lang == python && pythonPrefix.MatchString(near[:min(3, len(near))]):
		prefix := strings.IndexAny(rest, `"'`)
		_, size := s.literal(rest[prefix:])
		return prefix + size
	case s.lang == php && c == '<':
		return heredoc(rest, phpHeredoc.FindStringSubmatch(near))
	case s.lang == ruby && c == '<':
		return heredoc(rest, rubyHeredoc.FindStringSubmatch(near))
	case (s.lang.isJS() || s.lang == php || s.lang == ruby) && c == '`':
		return s.closed(rest, "`", "${")
	case s.last.endsValue():
	case s.lang == ruby && c == '%':
		return len(rubyPercent.FindString(near))
	case (s.lang.isJS() || s.lang == ruby) && c == '/':
		return len(regexLiteral.FindString(near))
	case s.lang == javascript && c == '<' && !s.noMarkup:
		size := s.markup(rest)
		s.noMarkup = size == 0
		return size
	}
	return 0
}

// closed measures a literal up to its closing quote, past escapes and past the code that `hole` opens in it.
// One that is left open ends with its line, unless the language lets it span lines.
func (s *scanner) closed(rest, quote, hole string) int {
	spans := len(quote) > 1 || quote == "`" || s.lang == php || s.lang == rust || s.lang == ruby
	for i := len(quote); i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], "\\\r\n"):
			i += 2
		case rest[i] == '\\':
			i++
		case strings.HasPrefix(rest[i:], quote):
			return i + len(quote)
		case (rest[i] == '\n' || rest[i] == '\r') && !spans:
			return i
		case hole != "" && strings.HasPrefix(rest[i:], hole):
			i = s.pastCode(rest, i+len(hole)) - 1
		}
	}
	return len(rest)
}

// pastCode returns the offset after the brace that closes the code inside a literal.
func (s *scanner) pastCode(rest string, from int) int {
	if s.depth == maxDepth {
		return len(rest)
	}
	inner := scanner{lang: s.lang, text: rest, at: from, depth: s.depth + 1}
	for open := 1; open > 0; {
		switch t := inner.next(); {
		case t.kind == none:
			return len(rest)
		case t.text == "{":
			open++
		case t.text == "}":
			open--
		}
	}
	s.noMarkup = s.noMarkup || inner.noMarkup
	return inner.at
}

// markup measures a JSX element, or returns 0 if it is never closed.
func (s *scanner) markup(rest string) int {
	open, tag := 0, -1
	for i := 0; i < len(rest) && !s.noMarkup; i++ {
		switch c := rest[i]; {
		case c == '{':
			i = s.pastCode(rest, i+1) - 1
		case c == '<':
			tag = i
		case tag < 0:
		case c == '"' || c == '\'':
			i = through(rest, i+1, string(c)) - 1
		case c == '>':
			if rest[tag+1] == '/' {
				open--
			} else if rest[i-1] != '/' {
				open++
			}
			if tag = -1; open <= 0 {
				return i + 1
			}
		}
	}
	return 0
}

// heredoc measures a text that ends at the line which starts with the name in opening[1].
func heredoc(rest string, opening []string) int {
	if opening == nil {
		return 0
	}
	for at := through(rest, 0, "\n"); at < len(rest); at = through(rest, at, "\n") {
		after, found := strings.CutPrefix(strings.TrimLeft(rest[at:], " \t"), opening[1])
		if found && (after == "" || !isWordByte(after[0])) {
			return len(rest) - len(after)
		}
	}
	return len(rest)
}
