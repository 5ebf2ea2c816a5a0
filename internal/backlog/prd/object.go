package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// The limits of a PRD, far above real use.
const (
	maxFile    = 16 << 20
	maxDepth   = 64
	maxStories = 5000
)

const byteOrderMark = "\ufeff"

// object is the text of a JSON object. An edit keeps the members' order, and every other value as it was written.
type object []byte

type member struct {
	name  string
	value json.RawMessage
}

// newObject writes no white space, as the text that a revision is hashed from has none.
func newObject(members ...member) object {
	o := object("{}")
	for _, m := range members {
		o.set(m.name, m.value)
	}
	return o
}

// names returns the members' names, in the order of the text.
func (o object) names() (names []string) {
	for name := range gjson.ParseBytes(o).Keys() {
		names = append(names, name.Str)
	}
	return names
}

// get returns nil for a member that is absent or null.
func (o object) get(name string) json.RawMessage {
	if value := gjson.GetBytes(o, gjson.Escape(name)); value.Type != gjson.Null {
		return json.RawMessage(value.Raw)
	}
	return nil
}

// set and remove cannot fail, since they are given only the plain names of ralph's own fields.
func (o *object) set(name string, value json.RawMessage) { *o, _ = sjson.SetRawBytes(*o, name, value) }

func (o *object) remove(name string) { *o, _ = sjson.DeleteBytes(*o, name) }

func (o object) json() json.RawMessage { return bytes.TrimSpace(o) }

func array[T any](items []T, encode func(T) json.RawMessage) json.RawMessage {
	parts := make([][]byte, len(items))
	for i, item := range items {
		parts[i] = encode(item)
	}
	return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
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

// reader reads typed members and keeps the first error.
type reader struct {
	object
	err error
}

// newReader takes valid JSON.
func newReader(raw json.RawMessage) *reader {
	if !gjson.ParseBytes(raw).IsObject() {
		return &reader{err: errors.New("must be an object")}
	}
	r, seen := &reader{object: object(raw)}, map[string]bool{}
	for _, name := range r.names() {
		if seen[name] {
			return &reader{err: fmt.Errorf("has the field %q twice", name)}
		}
		seen[name] = true
	}
	return r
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
