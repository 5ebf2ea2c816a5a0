package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"ralph/internal/work"
)

// FileName is the settings file in a project's root.
const FileName = "ralph.toml"

// The limits of a settings file. A real one has about 1 KiB and nests two deep.
const (
	MaxFileSize = 64 << 10
	MaxNesting  = 32
)

var (
	credentialKey   = regexp.MustCompile(`(?i)(token|password|secret|api[-_]?key|ssh[-_]?key|jira[-_.]email)$`)
	credentialValue = regexp.MustCompile(`\b(sk-ant-|gh[pousr]_|github_pat_|ATATT)[\w-]{20,}|-----BEGIN [A-Z ]*PRIVATE KEY`)
	deepKey         = regexp.MustCompile(fmt.Sprintf(`(\.\s*([\w-]+|"[^"\n]*"|'[^'\n]*')\s*){%d}`, MaxNesting))
)

// FromFile returns what a settings file sets. Messages call the file by name.
func FromFile(name string, file io.Reader) (Layer, error) {
	refuse := func(format string, args ...any) (Layer, error) {
		return nil, work.Faultf(work.Usage, "%s: %s", name, fmt.Sprintf(format, args...))
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	switch {
	case err != nil:
		return refuse("%v", err)
	case len(data) > MaxFileSize:
		return refuse("the file is larger than %d KiB", MaxFileSize>>10)
	case tooDeep(data):
		return refuse("the file nests more than %d levels deep", MaxNesting)
	}
	if at := credentialValue.FindIndex(data); at != nil {
		return refuse("line %d contains a credential; remove it, revoke it, and set the new one in the environment",
			1+bytes.Count(data[:at[0]], []byte("\n")))
	}

	var tree map[string]any
	meta, err := toml.Decode(strings.ReplaceAll(string(data), "\r\n", "\n"), &tree)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return refuse("line %d: %s", syntax.Position.Line, syntax.Message)
	} else if err != nil {
		return refuse("%v", err)
	}

	keys := Keys()
	var layer Layer
	for _, path := range meta.Keys() {
		dotted := path.String()
		at := slices.IndexFunc(keys, func(k Key) bool { return k.Path() == dotted })
		switch {
		case at >= 0:
			value, err := keys[at].convert(valueAt(tree, path))
			if err := layer.add(name+": "+dotted, keys[at], value, err); err != nil {
				return nil, err
			}
		case !slices.ContainsFunc(keys, func(k Key) bool { return k.Table == dotted }):
			return refuse("%s", unknown(dotted))
		case meta.Type(path...) != "Hash":
			return refuse("%s must be a table, written [%s]", dotted, dotted)
		}
	}
	return layer, nil
}

func valueAt(tree map[string]any, path toml.Key) any {
	var value any = tree
	for _, name := range path {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// tooDeep goes by the brackets alone, also those in strings: the parser's cost grows with the square of the depth.
func tooDeep(data []byte) bool {
	depth := 0
	for _, c := range data {
		switch c {
		case '[', '{':
			if depth++; depth > MaxNesting {
				return true
			}
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return deepKey.Match(data)
}
