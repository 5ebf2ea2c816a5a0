package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits of a PRD, far above real use.
const (
	maxFile    = 16 << 20
	maxDepth   = 64
	maxStories = 5000
)

const byteOrderMark = "\ufeff"

// object is a JSON object that keeps its members' order, and their values as they were written.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

// parseObject takes valid JSON.
func parseObject(raw json.RawMessage) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("must be an object")
	}
	var o object
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		m := member{name: fmt.Sprint(token)}
		if seen[m.name] {
			return nil, fmt.Errorf("has the field %q twice", m.name)
		}
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		o, seen[m.name] = append(o, m), true
	}
	return o, nil
}

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

// get returns nil for a member that is absent or null.
func (o object) get(name string) json.RawMessage {
	if at := o.index(name); at >= 0 && string(o[at].value) != "null" {
		return o[at].value
	}
	return nil
}

func (o *object) set(name string, value json.RawMessage) {
	if at := o.index(name); at >= 0 {
		(*o)[at].value = value
	} else {
		*o = append(*o, member{name, value})
	}
}

func (o *object) remove(name string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.name == name })
}

func (o object) json() json.RawMessage {
	return joined("{", "}", o, func(m member) json.RawMessage { return slices.Concat(quote(m.name), []byte(":"), m.value) })
}

func array[T any](items []T, encode func(T) json.RawMessage) json.RawMessage {
	return joined("[", "]", items, encode)
}

func joined[T any](open, end string, items []T, encode func(T) json.RawMessage) json.RawMessage {
	parts := make([][]byte, len(items))
	for i, item := range items {
		parts[i] = encode(item)
	}
	return slices.Concat([]byte(open), bytes.Join(parts, []byte(",")), []byte(end))
}

func literal[T bool | float64](value T) json.RawMessage { return fmt.Append(nil, value) }

// quote writes a string as JavaScript's JSON.stringify does. Revisions are hashes
// of that text, and Go's encoder escapes U+2028 and U+2029 whatever its options.
func quote(text string) json.RawMessage {
	const short, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out := []byte{'"'}
	for _, r := range text {
		if at := strings.IndexRune(short, r); at >= 0 {
			out = append(out, '\\', letters[at])
		} else if r < ' ' {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

// checkSyntax refuses what is not JSON within the limits, and says where.
func checkSyntax(data []byte) error {
	if len(data) > maxFile {
		return fmt.Errorf("is larger than %d MiB", maxFile>>20)
	}
	if !utf8.Valid(data) {
		return errors.New("is not UTF-8 text; save it as UTF-8")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("is not valid JSON: line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for depth := 0; depth <= maxDepth; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // the text is valid, so this is its end
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	return fmt.Errorf("is nested more than %d deep", maxDepth)
}

// layout is how a file was saved. A rewrite keeps it, so that its diff shows only what changed.
type layout struct {
	mark, indent, end string
	crlf              bool
}

func layoutOf(data []byte) layout {
	l := layout{indent: "  ", crlf: bytes.Contains(data, []byte("\r\n"))}
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		l.mark = byteOrderMark
	}
	if bytes.HasSuffix(data, []byte("\n")) {
		l.end = "\n"
	}
	_, second, _ := bytes.Cut(data, []byte("\n"))
	if width := len(second) - len(bytes.TrimLeft(second, " \t")); width > 0 && width <= 8 {
		l.indent = string(second[:width])
	}
	return l
}

func (l layout) format(raw json.RawMessage) ([]byte, error) {
	out := bytes.NewBufferString(l.mark)
	if err := json.Indent(out, raw, "", l.indent); err != nil {
		return nil, err
	}
	out.WriteString(l.end)
	if l.crlf {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return out.Bytes(), nil
}

// reader reads typed members and keeps the first complaint.
type reader struct {
	object
	err error
}

func newReader(raw json.RawMessage) *reader {
	o, err := parseObject(raw)
	return &reader{o, err}
}

func (r *reader) failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func read[T any](r *reader, name, want string) (value T) {
	if raw := r.get(name); raw != nil && json.Unmarshal(raw, &value) != nil {
		r.failf("%s must be %s, not %.40s", name, want, bytes.Join(bytes.Fields(raw), []byte(" ")))
	}
	return value
}

func (r *reader) text(name string) string { return read[string](r, name, "text") }
func (r *reader) flag(name string) bool   { return read[bool](r, name, "true or false") }

func (r *reader) list(name string) []json.RawMessage {
	return read[[]json.RawMessage](r, name, "a list")
}

func (r *reader) required(name string) string {
	text := r.text(name)
	if blank(text) {
		r.failf("%s is missing or empty", name)
	}
	return text
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
