package prd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// reader reads the typed members of a JSON object, and keeps the first error with its offset in the file.
type reader struct {
	span
	raw object
	// names are in the order of the text. used has those that were read.
	names    []string
	values   map[string]gjson.Result
	used     map[string]bool
	err      error
	failedAt int
}

// newReader takes valid JSON whose place in the file does not matter.
func newReader(raw json.RawMessage) *reader { return readerOf(gjson.ParseBytes(raw)) }

func readerOf(value gjson.Result) *reader {
	r := &reader{span: spanOf(value), raw: object(value.Raw), values: map[string]gjson.Result{}, used: map[string]bool{}}
	if !value.IsObject() {
		r.failf("must be an object")
		return r
	}
	value.ForEach(func(key, member gjson.Result) bool {
		_, twice := r.values[key.Str]
		if r.names, r.values[key.Str] = append(r.names, key.Str), member; twice {
			r.failIn(key.Str, "has the field %q twice", key.Str)
		}
		return true
	})
	return r
}

func spanOf(value gjson.Result) span { return span{value.Index, value.Index + len(value.Raw)} }

// itemsOf returns a list's items with their places in the file.
func itemsOf(list gjson.Result) (items []gjson.Result) {
	if list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool {
			items = append(items, item)
			return true
		})
	}
	return items
}

// has is false for a member that is absent or null.
func (r *reader) has(name string) bool { return r.values[name].Type != gjson.Null }

// first returns the first of the names that the object has, or "".
func (r *reader) first(names ...string) string {
	if at := slices.IndexFunc(names, r.has); at >= 0 {
		return names[at]
	}
	return ""
}

func (r *reader) value(name string) gjson.Result {
	r.used[name] = true
	return r.values[name]
}

// get returns nil for a member that is absent or null.
func (r *reader) get(name string) json.RawMessage {
	if value := r.value(name); value.Type != gjson.Null {
		return json.RawMessage(value.Raw)
	}
	return nil
}

func (r *reader) failf(format string, args ...any) { r.failIn("", format, args...) }

// failIn places the error at a member, if the object has it.
func (r *reader) failIn(name, format string, args ...any) {
	if r.err == nil {
		r.err, r.failedAt = fmt.Errorf(format, args...), max(r.start, r.values[name].Index)
	}
}

func read[T any](r *reader, name, want string) (value T) {
	if raw := r.get(name); raw != nil && json.Unmarshal(raw, &value) != nil {
		r.failIn(name, "%s must be %s, not %.40s", name, want, bytes.Join(bytes.Fields(raw), []byte(" ")))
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
		r.failIn(name, "%s is missing or empty", name)
	}
	return text
}

// words returns the first of the members that is a text with something in it. The others stay unread.
func (r *reader) words(names ...string) string {
	for _, name := range names {
		if r.values[name].Str != "" {
			return r.value(name).Str
		}
	}
	return ""
}

// others returns the members that nothing has read, unless they are empty.
func (r *reader) others() (fields []Field) {
	for _, name := range r.names {
		value := r.values[name]
		text := value.Str
		if value.Type != gjson.String {
			text = value.Get("@ugly").Raw
		}
		if !r.used[name] && !blank(text) && (value.Type == gjson.String || !slices.Contains([]string{"null", "[]", "{}"}, text)) {
			fields = append(fields, Field{name, text})
		}
	}
	return fields
}
