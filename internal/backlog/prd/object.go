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

// get returns nil for a member that is absent or null.
func (o object) get(name string) json.RawMessage {
	if value := gjson.GetBytes(o, gjson.Escape(name)); value.Type != gjson.Null {
		return json.RawMessage(value.Raw)
	}
	return nil
}

// set and remove cannot fail, since they are given only plain names.
func (o *object) set(name string, value json.RawMessage) {
	if gjson.GetBytes(*o, name).Exists() {
		*o, _ = sjson.SetRawBytes(*o, name, o.layout().format(value))
	} else {
		*o = edited(*o, []edit{o.addition(name, value)})
	}
}

// addition puts a member after the last one, laid out like it.
func (o object) addition(name string, value json.RawMessage) edit {
	l := o.layout()
	return edit{span{l.end, l.end}, l.comma + l.lead + string(quote(name)) + l.colon + string(l.format(value))}
}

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
	return fmt.Errorf("is nested more than %d levels deep", maxDepth)
}

// layout is how the last member of an object, or the last item of a list, is written.
type layout struct {
	// lead is the white space before it, and closing that before the closing bracket.
	comma, lead, colon, closing string
	end                         int
}

func (o object) layout() layout {
	l := layout{colon: ":", end: 1}
	gjson.ParseBytes(o).ForEach(func(key, value gjson.Result) bool {
		start := value.Index
		if key.Type == gjson.String {
			start, l.colon = key.Index, string(o[key.Index+len(key.Raw):value.Index])
		}
		l.comma, l.lead, l.end = ",", string(o[len(bytes.TrimRight(o[:start], jsonSpace)):start]), value.Index+len(value.Raw)
		return true
	})
	l.closing = string(o[l.end : len(o)-1])
	return l
}

const jsonSpace = " \t\r\n"

// format gives a value that ralph has made the lines and the indent of its neighbours.
func (l layout) format(value json.RawMessage) json.RawMessage {
	indent, oneLine := lastLine(l.lead), !strings.Contains(l.lead, "\n")
	step := strings.TrimPrefix(indent, lastLine(l.closing))
	if oneLine {
		indent, step = "", ""
	}
	var out bytes.Buffer
	if oneLine && l.lead == "" || json.Indent(&out, value, indent, step) != nil {
		return value
	}
	if oneLine {
		return []byte(strings.NewReplacer(",\n", ", ", "\n", "").Replace(out.String()))
	}
	if strings.Contains(l.lead, "\r") {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n"))
	}
	return out.Bytes()
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

func blank(text string) bool { return strings.TrimSpace(text) == "" }
