package setup

import (
	"slices"
	"strings"
	"text/template"

	"ralph/internal/config"
	"ralph/internal/work"
)

// fill adds the stack's settings where the user gave none.
func (s Stack) fill(settings config.Settings) config.Settings {
	unlessGiven := func(given *[]string, found []string) {
		if len(*given) == 0 {
			*given = found
		}
	}
	// The tests of a gate that was guessed say nothing about one that was given.
	if len(settings.Proofs.Gate) == 0 && !slices.Equal(s.Test, s.Gate) {
		unlessGiven(&settings.Proofs.Test, s.Test)
	}
	unlessGiven(&settings.Proofs.Gate, s.Gate)
	unlessGiven(&settings.Loop.Prepare, s.Prepare)
	if settings.Runtime != config.RuntimeHost && settings.Image.Ref == "" {
		unlessGiven(&settings.Image.Setup, s.ImageSetup)
		if s.ImageBase != "" && settings.Image.Base == config.Defaults().Image.Base {
			settings.Image.Base = s.ImageBase
		}
	}
	return settings
}

// sheet hands out each setting's line once: those that the template explains, then the rest that differ from their defaults.
type sheet struct {
	settings config.Settings
	left     []config.Key
}

func (s *sheet) line(path string) string {
	at := slices.IndexFunc(s.left, func(k config.Key) bool { return k.Path() == path })
	key := s.left[at]
	s.left = slices.Delete(s.left, at, at+1)
	if value := key.Show(s.settings); value != "" {
		return key.Name + " = " + value
	}
	return ""
}

func (s *sheet) changed() []config.Key {
	defaults := config.Defaults()
	return slices.DeleteFunc(slices.Clone(s.left), func(k config.Key) bool { return k.Show(s.settings) == k.Show(defaults) })
}

func (s *sheet) rest(table string) []string {
	var lines []string
	for _, key := range s.changed() {
		if key.Table == table {
			lines = append(lines, strings.ToUpper("# "+key.Help[:1])+key.Help[1:]+".", s.line(key.Path()))
		}
	}
	return lines
}

func (s *sheet) tables() []string {
	var tables []string
	for _, key := range s.changed() {
		tables = append(tables, key.Table)
	}
	return slices.Compact(tables)
}

// settingsText is the ralph.toml that init writes.
func settingsText(settings config.Settings, stack Stack) (string, error) {
	if settings.Reports.Webhook != "" {
		return "", work.Faultf(work.Usage, "the webhook's address is a secret and ralph.toml gets committed; leave out --webhook, and set RALPH_WEBHOOK for your runs")
	}
	s := &sheet{settings: settings, left: config.Keys()}
	layout, err := template.New("ralph.toml.tmpl").
		Funcs(template.FuncMap{"line": s.line, "rest": s.rest, "tables": s.tables}).
		ParseFS(embedded, "files/ralph.toml.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, stack)
	return text.String(), err
}
