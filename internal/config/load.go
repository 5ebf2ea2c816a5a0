package config

import (
	"context"
	"errors"
	"flag"
	"reflect"
	"slices"
	"strings"

	"github.com/sethvargo/go-envconfig"

	"ralph/internal/work"
)

// Layer is what one source sets: the file, the variables or the flags.
type Layer []entry

type entry struct {
	key   Key
	value reflect.Value
}

// Merge lays the layers over the defaults, each over the one before.
// A list adds up within a layer, and replaces that of a lower one.
func Merge(layers ...Layer) Settings {
	settings := Defaults()
	for _, layer := range layers {
		seen := map[string]bool{}
		for _, e := range layer {
			field, value := e.key.field(&settings), e.value
			if e.key.Type() == List && seen[e.key.Path()] {
				value = reflect.AppendSlice(field, value)
			}
			field.Set(value)
			seen[e.key.Path()] = true
		}
	}
	return settings
}

// add checks a value that came from source, such as "--max" or "ralph.toml: max".
func (l *Layer) add(source string, key Key, value reflect.Value, err error) error {
	if err == nil {
		err = key.check(value)
	}
	if err != nil {
		return work.Faultf(work.Usage, "%s %w", source, err)
	}
	*l = append(*l, entry{key, value})
	return nil
}

func (l *Layer) addText(source string, key Key, text string) error {
	value, err := key.parse(text)
	return l.add(source, key, value, err)
}

// Flags collects the settings on a command line.
type Flags struct {
	given []givenFlag
}

type givenFlag struct{ source, name, text string }

// Register defines --set and each setting's flag, except where the command has its own of that name.
func (f *Flags) Register(set *flag.FlagSet) {
	for _, key := range Keys() {
		name := key.Flag()
		if set.Lookup(name) != nil {
			continue
		}
		define := set.Func
		if key.Type() == Switch {
			define = set.BoolFunc
		}
		define(name, key.Help, func(text string) error {
			f.given = append(f.given, givenFlag{"--" + name, name, text})
			return nil
		})
	}
	set.Func("set", "any setting, as `KEY=VALUE`", func(pair string) error {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("write it as KEY=VALUE, such as jira.project=SHOP")
		}
		name = strings.TrimSpace(name)
		f.given = append(f.given, givenFlag{"--set " + name, name, text})
		return nil
	})
}

// Args returns flags that give another command the same settings.
func (f *Flags) Args() []string {
	var args []string
	for _, given := range f.given {
		args = append(args, "--set="+given.name+"="+given.text)
	}
	return args
}

// Layer returns what the parsed flags set.
func (f *Flags) Layer() (Layer, error) {
	var layer Layer
	for _, given := range f.given {
		key, ok := findKey(given.name)
		if !ok {
			return nil, work.Faultf(work.Usage, "%s: %s", given.source, unknown(given.name))
		}
		if err := layer.addText(given.source, key, given.text); err != nil {
			return nil, err
		}
	}
	return layer, nil
}

// FromEnviron returns what the RALPH_* variables set. An empty one sets nothing.
func FromEnviron(environ []string) (Layer, error) {
	variables := Variables(environ)
	var layer Layer
	for _, key := range Keys() {
		if text := variables[key.Env()]; text != "" {
			if err := layer.addText(key.Env(), key, text); err != nil {
				return nil, err
			}
		}
	}
	return layer, nil
}

// ReadCredentials takes the credentials from environ, without the white space that pasting adds.
func ReadCredentials(ctx context.Context, environ []string) (Credentials, error) {
	trim := envconfig.MutatorFunc(func(_ context.Context, _, key, _, value string) (string, bool, error) {
		if key == MittwaldSSHKey {
			return value, false, nil
		}
		return strings.TrimSpace(value), false, nil
	})
	var credentials Credentials
	err := envconfig.ProcessWith(ctx, &envconfig.Config{
		Target: &credentials, Lookuper: envconfig.MapLookuper(Variables(environ)), Mutators: []envconfig.Mutator{trim},
	})
	return credentials, err
}

// Getenv returns a variable of environ. Of two values for one name the later counts.
func Getenv(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Variables returns environ by name. Of two values for one name the later counts.
func Variables(environ []string) map[string]string {
	variables := make(map[string]string, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return variables
}
