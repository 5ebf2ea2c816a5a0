package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
)

// Type is what a setting holds.
type Type string

// The types of setting.
const (
	Text     Type = "text"
	List     Type = "list"
	Switch   Type = "switch"
	Count    Type = "count"
	Amount   Type = "amount"
	Duration Type = "duration"
)

// Type returns what the key holds.
func (k Key) Type() Type {
	if k.typ == reflect.TypeFor[time.Duration]() {
		return Duration
	}
	return map[reflect.Kind]Type{
		reflect.String: Text, reflect.Slice: List, reflect.Bool: Switch, reflect.Int: Count, reflect.Float64: Amount,
	}[k.typ.Kind()]
}

func (t Type) wanted() string {
	return map[Type]string{
		Text:     "text in quotes",
		List:     `a list of texts, such as ["a", "b"]`,
		Switch:   "true or false",
		Count:    "a whole number",
		Amount:   "a number, such as 7.5",
		Duration: `a duration with its unit, such as "90s", "30m" or "7d"`,
	}[t]
}

// parse reads a value from a flag or a variable.
func (k Key) parse(text string) (reflect.Value, error) {
	var value any = text
	var err error
	switch k.Type() {
	case Text:
	case List:
		value, err = parseList(text)
	case Switch:
		value, err = strconv.ParseBool(text)
	case Count:
		value, err = strconv.Atoi(text)
	case Amount:
		value, err = strconv.ParseFloat(text, 64)
	case Duration:
		value, err = parseDuration(text)
	}
	if err != nil {
		return reflect.Value{}, fmt.Errorf("must be %s, not %q", k.Type().wanted(), text)
	}
	return reflect.ValueOf(value).Convert(k.typ), nil
}

// parseList never splits at commas, which commands and patterns are full of.
// Several items in one text are written as in ralph.toml.
func parseList(text string) ([]string, error) {
	switch {
	case text == "" || text == "[]":
		return nil, nil
	case !strings.HasPrefix(text, `["`) && !strings.HasPrefix(text, `['`):
		return []string{text}, nil
	}
	var holder struct{ Items []string }
	_, err := toml.Decode("Items = "+text, &holder)
	return holder.Items, err
}

func parseDuration(text string) (time.Duration, error) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		n, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(n) * day, err
	}
	return time.ParseDuration(text)
}

// convert takes a value that the TOML library has decoded.
func (k Key) convert(decoded any) (reflect.Value, error) {
	kind := k.Type()
	switch value := decoded.(type) {
	case string:
		if kind == Text || kind == List || kind == Duration {
			return k.parse(value)
		}
		return reflect.Value{}, fmt.Errorf("must be %s, without quotes", kind.wanted())
	case bool:
		if kind == Switch {
			return reflect.ValueOf(value), nil
		}
	case int64:
		if kind == Count || kind == Amount {
			return reflect.ValueOf(value).Convert(k.typ), nil
		}
	case float64:
		if kind == Amount {
			return reflect.ValueOf(value), nil
		}
	case []any:
		if texts, ok := textsOf(value); ok && kind == List {
			return reflect.ValueOf(texts), nil
		}
	}
	return reflect.Value{}, fmt.Errorf("must be %s", kind.wanted())
}

func textsOf(items []any) ([]string, bool) {
	var texts []string
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

func show(value reflect.Value) string {
	switch v := value.Interface().(type) {
	case time.Duration:
		for _, unit := range []struct {
			size time.Duration
			name string
		}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
			if v%unit.size == 0 {
				return fmt.Sprintf(`"%d%s"`, v/unit.size, unit.name)
			}
		}
		return strconv.Quote(v.String())
	case []string:
		quoted := make([]string, len(v))
		for i, item := range v {
			quoted[i] = strconv.Quote(item)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	default:
		return fmt.Sprintf("%#v", v)
	}
}
