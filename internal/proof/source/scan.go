package source

import (
	"regexp"
	"strings"
)

// scanner splits a text into tokens. Whatever the text, every byte but white space ends up in one.
type scanner struct {
	lang language
	text string
	at   int
	// last is the latest token that is no comment.
	last token
	// depth counts the literals around the code that is being read.
	depth int
	// inPage is set outside PHP's tags.
	inPage bool
	// noMarkup is set once a < has turned out to open no JSX.
	noMarkup bool
}

var (
	numberPattern   = regexp.MustCompile(`^(0[xX]\w*|\d[\d_]*(\.\d[\d_]*)?([eE][-+]?\d+)?\w*)`)
	operatorPattern = regexp.MustCompile(`^(<=>|[=!]==|\.\.[.=]?|\?->|->|=>|::|:=|\?\.|\+\+|--|(<<|>>>?|\*\*|//|&&|\|\||\?\?|&\^|[-+*/%&|^<>=!.])=?)`)
)

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func (s *scanner) next() token {
	if !s.inPage {
		s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], " \t\r\n\f"))
	}
	if s.at == len(s.text) {
		return token{}
	}
	kind, size := s.measure(s.text[s.at:])
	t := token{kind: kind, text: s.text[s.at : s.at+size], start: s.at, end: s.at + size}
	s.at = t.end
	if kind != comment {
		s.last = t
	}
	return t
}

// measure returns the kind and size of the token that rest starts with.
func (s *scanner) measure(rest string) (kind, int) {
	if s.inPage || s.lang == php && strings.HasPrefix(rest, "?>") {
		s.inPage = false
		size := through(rest, 0, "<?")
		if strings.HasPrefix(rest[size:], "php") {
			size += len("php")
		}
		return opaque, size
	}
	if size := s.comment(rest); size > 0 {
		return comment, size
	}
	if kind, size := s.literal(rest); size > 0 {
		return kind, size
	}
	switch c := rest[0]; {
	case c >= '0' && c <= '9':
		return number, len(numberPattern.FindString(rest))
	case isWordByte(c):
		size := 1
		for size < len(rest) && isWordByte(rest[size]) {
			size++
		}
		return word, size
	case s.lang == golang && strings.HasPrefix(rest, "<-"):
		return operator, 2
	}
	return operator, max(1, len(operatorPattern.FindString(rest[:min(4, len(rest))])))
}

func (s *scanner) comment(rest string) int {
	slashes := s.lang != python && s.lang != ruby
	switch {
	case rest[0] == '#' && (!slashes || s.lang == php && !strings.HasPrefix(rest, "#[")), slashes && strings.HasPrefix(rest, "//"):
		line := firstLine(rest)
		if s.lang == php {
			line, _, _ = strings.Cut(line, "?>")
		}
		return len(line)
	case !slashes || !strings.HasPrefix(rest, "/*"):
		return 0
	case s.lang != rust:
		return through(rest, 2, "*/")
	}
	for i, depth := 2, 1; i+2 <= len(rest); i++ {
		switch rest[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(rest)
}

// through returns the offset after the first `end` from an offset on, or else the text's length.
func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "\r")
}
