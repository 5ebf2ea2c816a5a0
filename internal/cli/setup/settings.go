package setup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"ralph/internal/cli/setup/stack"
	"ralph/internal/config"
	"ralph/internal/work"
)

// fill adds the guessed settings where the user gave none.
func fill(settings config.Settings, found stack.Stack) config.Settings {
	unlessGiven := func(given *[]string, guessed []string) {
		if len(*given) == 0 {
			*given = guessed
		}
	}
	// The guessed test commands are part of the guessed gate, so they do not go with a gate that was given.
	if len(settings.Proofs.Gate) == 0 && !slices.Equal(found.Test, found.Gate) {
		unlessGiven(&settings.Proofs.Test, found.Test)
	}
	unlessGiven(&settings.Proofs.Gate, found.Gate)
	unlessGiven(&settings.Proofs.Protected, found.Protected)
	unlessGiven(&settings.Loop.Prepare, found.Prepare)
	defaults := config.Defaults()
	if slices.Equal(settings.Proofs.Tests, defaults.Proofs.Tests) {
		settings.Proofs.Tests = slices.Concat(defaults.Proofs.Tests, found.Tests)
	}
	if settings.Runtime != config.RuntimeHost && settings.Image.Ref == "" {
		unlessGiven(&settings.Image.Setup, found.ImageSetup)
		settings.Image.Base = cmp.Or(settings.Image.Base, found.ImageBase)
	}
	return settings
}

// maxLine is the length past which a list is written with one item on each line.
const maxLine = 120

// settingLines gives the template each setting once: first those that it names, then the others that differ from their defaults.
type settingLines struct {
	settings  config.Settings
	unwritten []config.Key
}

// line returns "" for a setting that is not set.
func (s *settingLines) line(path string) string {
	at := slices.IndexFunc(s.unwritten, func(k config.Key) bool { return k.Path() == path })
	key := s.unwritten[at]
	s.unwritten = slices.Delete(s.unwritten, at, at+1)
	value := key.Show(s.settings)
	if value == "" {
		return ""
	}
	var list struct{ Items []string }
	if _, err := toml.Decode("Items = "+value, &list); err == nil && len(value) > maxLine {
		value = "[\n"
		for _, item := range list.Items {
			value += "  " + strconv.Quote(item) + ",\n"
		}
		value += "]"
	}
	return key.Name + " = " + value
}

func (s *settingLines) changed() []config.Key {
	defaults := config.Defaults()
	return slices.DeleteFunc(slices.Clone(s.unwritten), func(k config.Key) bool { return k.Show(s.settings) == k.Show(defaults) })
}

// rest returns a table's other changed settings, each under its help text.
func (s *settingLines) rest(table string) []string {
	var lines []string
	for _, key := range s.changed() {
		if key.Table == table {
			lines = append(lines, strings.ToUpper("# "+key.Help[:1])+key.Help[1:]+".", s.line(key.Path()))
		}
	}
	return lines
}

// tables returns those that still have changed settings.
func (s *settingLines) tables() []string {
	var tables []string
	for _, key := range s.changed() {
		tables = append(tables, key.Table)
	}
	return slices.Compact(tables)
}

// settingsText is the ralph.toml that init writes.
func settingsText(settings config.Settings, found stack.Stack) (string, error) {
	if settings.Reports.Webhook != "" {
		return "", work.Faultf(work.Usage, "the webhook's address is a secret and ralph.toml gets committed; leave out --webhook, and set RALPH_WEBHOOK for your runs")
	}
	s := &settingLines{settings: settings, unwritten: config.Keys()}
	layout, err := template.New("ralph.toml.tmpl").
		Funcs(template.FuncMap{"line": s.line, "rest": s.rest, "tables": s.tables, "onGitHub": func() bool { return settings.Backlog == work.GitHubBacklog }}).
		ParseFS(embedded, "files/ralph.toml.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, found)
	return text.String(), err
}
