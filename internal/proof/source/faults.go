package source

import (
	"regexp"
	"strconv"
	"strings"
)

// class is a kind of fault. The lower ones tell more about the tests.
type class int

const (
	comparison class = iota
	negation
	arithmetic
	boolean
	logic
	numeral
	text
)

// fault replaces the bytes from start to end.
type fault struct {
	class      class
	start, end int
	with       string
	// rank is lower the more surely a good test notices the fault.
	rank int
}

// A comparison becomes its opposite: one that only moves the boundary often changes nothing.
var (
	opposites = map[string]string{"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
	sums      = map[string]string{"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=", "<<": ">>", ">>": "<<"}
	junctions = map[string]string{"&&": "||", "||": "&&", "and": "or", "or": "and"}
	booleans  = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True", "TRUE": "FALSE", "FALSE": "TRUE"}

	digits  = regexp.MustCompile(`^(0[xX][\da-fA-F_]*[\da-fA-F]|[1-9][\d_]*\d|\d)(\.\d+)?([iuf]\d+|[iu]size|[lLfFuUn])?$`)
	bounds  = regexp.MustCompile(`\b(dyn|impl|where)\b|: ('|\? |[A-Z]\w* \+)|> \+|\+ ('|\? |Send|Sync)`)
	returns = regexp.MustCompile(`(^|[{:] )(return|yield)\b|=> `)
)

// faultAt returns the fault that a token can take.
func (s *site) faultAt(i int) (f fault, found bool) {
	t, r := s.at(i), s.rows[s.rowOf[i]]
	f = fault{start: t.start, end: t.end}
	switch t.kind {
	case operator:
		f.class, f.with, found = s.operatorFault(i, r)
	case word:
		f.class, f.with, found = s.wordFault(i, r)
	case number:
		f.class, f.with = numeral, otherNumber(t.text)
		found = f.with != "" && s.takesValue(i, r) && !among(s.at(i-1).text, ". ?. case") && s.at(i+1).text != "=>"
	case quoted:
		f.class, f.with, found = text, t.text[:1]+"X"+t.text[1:], s.takesValue(i, r) && s.takesText(i, r)
	default:
	}
	if !found || s.isUnchecked(i) || s.inSignature(i, r) {
		return f, false
	}
	f.rank = int(f.class)
	if !condition.MatchString(r.code) && !returns.MatchString(r.code) {
		f.rank += 2
	}
	// Any test that comes by notices the check of an error, and + may join strings, where - does not compile.
	if s.at(i-1).text == "err" || t.text[0] == '+' && s.lang == golang && s.at(i+1).kind != number {
		f.rank += 4
	}
	return f, true
}

func (s *site) operatorFault(i int, r row) (class, string, bool) {
	t, left, right := s.at(i), s.at(i-1), s.at(i+1)
	binary, spaced := left.endsValue(), left.end < t.start && t.end < right.start
	switch {
	case t.text == "!":
		return negation, "", !binary && t.end == right.start && left.text != "!" && (right.kind == word || right.text == "(")
	case !binary || left.text == "operator":
		return 0, "", false
	case opposites[t.text] != "":
		// A < or > without spaces around it may enclose a type.
		return comparison, opposites[t.text], len(t.text) > 1 && left.end < t.start || spaced && (!s.startsLine(i) || s.lang == python) ||
			s.lang == python || s.lang == golang || t.text[0] == '=' || t.text[0] == '!'
	case junctions[t.text] != "":
		return logic, junctions[t.text], spaced && (s.lang != rust || !s.startsLine(i) && !strings.Contains(r.code, "if let "))
	}
	return arithmetic, sums[t.text], sums[t.text] != "" && s.isArithmetic(i, r, spaced)
}

func (s *site) isArithmetic(i int, r row, spaced bool) bool {
	t, left, right := s.at(i), s.at(i-1), s.at(i+1)
	numeric := left.kind == number || right.kind == number
	switch {
	case tuning.MatchString(r.code), s.lang == rust && bounds.MatchString(r.code), right.closes(), right.text == ",", s.startsLine(i) && !spaced:
		return false
	case strings.HasSuffix(t.text, "=") && right.text == "1": // A loop that counts the wrong way may fill the memory.
		return false
	case numeric:
		return true
	case among(t.text, "<< >>") || strings.Contains(r.code, `""`) && among(t.text, "+ += % /"):
		return false
	case t.text == "/" && place.MatchString(r.code):
		return false
	}
	return spaced || among(t.text, "+ - /")
}

func (s *site) wordFault(i int, r row) (class, string, bool) {
	t, left, right := s.at(i), s.at(i-1), s.at(i+1)
	switch {
	case among(left.text, ". -> ::"):
	case booleans[t.text] != "":
		return boolean, booleans[t.text], s.takesValue(i, r) && !strings.HasPrefix(r.code, "while ") && right.text != "=>" &&
			// PHP's flags mostly ask for strictness, which few inputs show.
			(s.lang != php || left.text != "," || right.text != ")")
	case junctions[t.text] != "":
		return logic, junctions[t.text], s.lang == python || s.lang == php || s.lang == ruby
	case s.lang != python:
	case t.text == "not":
		return negation, "", true
	case t.text == "is":
		return comparison, "is not", right.text != "not"
	case t.text == "in":
		return comparison, "not in", left.text != "not" && !strings.Contains(r.code, "for ")
	}
	return 0, "", false
}

// takesValue reports whether a literal is a value that counts, and not a setting or a member of a union type.
func (s *site) takesValue(i int, r row) bool {
	line := firstLine(s.text[s.at(r.first).start:s.at(r.end-1).end])
	return !tuning.MatchString(r.code) && !tuning.MatchString(line) && !among(s.at(i-1).text, "| <") && s.at(i+1).text != "|" &&
		(s.at(i).kind == word || !place.MatchString(r.code))
}

// takesText reports whether a string is a value, and not a key, a path, a tag or wording for people.
func (s *site) takesText(i int, r row) bool {
	t, left := s.at(i), s.at(i-1)
	switch {
	case s.isDocstring(i), t.line != t.lastLine, len(t.text) < 2, strings.ContainsAny(t.text, `/~`), left.endsValue(), strings.HasPrefix(t.text[1:], "use "):
		return false
	case among(s.at(i+1).text, ": =>") && left.text != "case" && s.lang != rust:
		return false
	}
	return strings.Count(strings.TrimSpace(t.text), " ") < 2 || returns.MatchString(r.code) && !strings.Contains(r.code, "Err")
}

// inSignature reports whether a token is in a function's head and is no default value.
func (s *site) inSignature(i int, r row) bool {
	if !signature.MatchString(r.code) || s.at(i-1).text == "=" {
		return false
	}
	for j := r.first; j < i; j++ {
		if t := s.at(j); t.text == "{" || s.lang == python && t.text == ":" && t.parent < 0 {
			return false
		}
	}
	return true
}

// otherNumber flips the lowest bit of a number's whole part, which keeps it within its type. It returns "" for an unusual form.
func otherNumber(literal string) string {
	m := digits.FindStringSubmatch(literal)
	if m == nil {
		return ""
	}
	last := len(m[1]) - 1
	digit, _ := strconv.ParseUint(literal[last:last+1], 16, 8) // The pattern ends in a digit.
	return literal[:last] + strconv.FormatUint(digit^1, 16) + literal[last+1:]
}
