package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// EnvPrefix starts the name of every setting's variable.
const EnvPrefix = "RALPH_"

// Key describes one setting.
type Key struct {
	// Table is empty for a key at the top of ralph.toml.
	Table, Name string
	// Group is the field of Settings that holds the key, such as "Budget".
	Group string
	Help  string

	index []int
	typ   reflect.Type
}

// Keys lists the settings in the order of their declaration.
func Keys() []Key { return slices.Clone(allKeys()) }

var allKeys = sync.OnceValue(func() []Key { return keysOf(reflect.TypeFor[Settings](), Key{}) })

func keysOf(section reflect.Type, parent Key) []Key {
	var keys []Key
	for field := range section.Fields() {
		key := parent
		key.index = slices.Concat(parent.index, field.Index)
		name := field.Tag.Get("key")
		switch {
		case field.Type.Kind() == reflect.Struct:
			if key.Group == "" {
				key.Group = field.Name
			}
			if name != "" {
				key.Table = name
			}
			keys = append(keys, keysOf(field.Type, key)...)
		case name != "":
			key.Name, key.Help, key.typ = name, field.Tag.Get("help"), field.Type
			keys = append(keys, key)
		}
	}
	return keys
}

// Path is the key's name in ralph.toml, such as jira.url.
func (k Key) Path() string {
	if k.Table == "" {
		return k.Name
	}
	return k.Table + "." + k.Name
}

// Flag is the key's flag without its dashes, such as jira-url.
func (k Key) Flag() string { return strings.ReplaceAll(k.Path(), ".", "-") }

// Env is the key's variable, such as RALPH_JIRA_URL.
func (k Key) Env() string {
	return EnvPrefix + strings.ToUpper(strings.ReplaceAll(k.Flag(), "-", "_"))
}

// Show returns the key's value in s as ralph.toml would have it, or "" when it is not set.
func (k Key) Show(s Settings) string {
	if value := k.field(&s); !value.IsZero() {
		return show(value)
	}
	return ""
}

// Text returns the value in s of a key that holds text.
func (k Key) Text(s Settings) string { return k.field(&s).String() }

func (k Key) field(s *Settings) reflect.Value { return reflect.ValueOf(s).Elem().FieldByIndex(k.index) }

func flagOf(name string) string {
	return strings.NewReplacer(".", "-", "_", "-").Replace(strings.ToLower(name))
}

// findKey takes a key as ralph.toml or a flag spells it.
func findKey(name string) (Key, bool) {
	keys := Keys()
	at := slices.IndexFunc(keys, func(k Key) bool { return k.Flag() == flagOf(name) })
	if at < 0 {
		return Key{}, false
	}
	return keys[at], true
}
