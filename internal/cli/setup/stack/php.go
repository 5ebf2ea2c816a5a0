package stack

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// table is a JSON object that may be a list instead, as Composer writes an empty one. A list counts as empty.
type table[T any] struct{ value T }

func (t *table[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return nil
	}
	return json.Unmarshal(data, &t.value)
}

type composerFile struct {
	Require    table[map[string]string]
	RequireDev table[map[string]string] `json:"require-dev"`
	Config     table[struct {
		Vendor string `json:"vendor-dir"`
		Bin    string `json:"bin-dir"`
	}]
	Extra table[struct {
		Scaffold table[struct {
			Locations table[map[string]string]
		}] `json:"drupal-scaffold"`
		InstallerPaths table[map[string][]string] `json:"installer-paths"`
	}]
}

// composer is a project's composer.json, with the packages that it or the lock file names.
type composer struct {
	composerFile
	packages []string
}

func readComposer(f folder) (composer, error) {
	var c composer
	var lock struct {
		Packages []struct{ Name string }
		Dev      []struct{ Name string } `json:"packages-dev"`
	}
	if err := cmp.Or(decode(f, "composer.json", json.Unmarshal, &c.composerFile), decode(f, "composer.lock", json.Unmarshal, &lock)); err != nil {
		return c, err
	}
	for _, locked := range slices.Concat(lock.Packages, lock.Dev) {
		c.packages = append(c.packages, locked.Name)
	}
	for _, required := range []map[string]string{c.Require.value, c.RequireDev.value} {
		for name := range required {
			c.packages = append(c.packages, name)
		}
	}
	return c, nil
}

func (c composer) installs(prefixes ...string) bool {
	return slices.ContainsFunc(c.packages, func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

func (c composer) bin(program string) string {
	config := c.Config.value
	return shellescape.Quote(path.Join(cmp.Or(config.Bin, cmp.Or(config.Vendor, "vendor")+"/bin"), program))
}

const phpunitConfigs = "phpunit{.xml,.xml.dist,.dist.xml}"

func php(f folder) (part, error) {
	c, err := readComposer(f)
	if err != nil {
		return part{}, err
	}
	p := part{Stack: Stack{Name: "PHP", Prepare: []string{f.run("composer install")}}}
	if f.site == nil {
		p.packages = []string{"composer", "php-cli", "php-curl", "php-gd", "php-intl", "php-mbstring", "php-sqlite3", "php-xml", "php-zip"}
	} else if f.dir == f.site.ComposerRoot {
		p.Prepare = []string{"ddev composer install"}
	}
	if isDrupal(f, c) {
		return drupal(f, c, p)
	}
	switch {
	case c.installs("pestphp/pest"):
		p.Test = []string{f.run(c.bin("pest"))}
	case f.has(phpunitConfigs):
		p.Test = []string{f.run(c.bin("phpunit"))}
	case c.installs("phpunit/phpunit"):
		p.Test = []string{f.run(c.bin("phpunit") + " tests")}
	}
	p.Gate, err = phpLinters(f, c, "src")
	p.Gate = append(p.Gate, p.Test...)
	return p, err
}

// phpLinters returns those that are configured. One whose settings name no files is given the project's own code.
func phpLinters(f folder, c composer, code string) ([]string, error) {
	var commands []string
	for _, linter := range []struct {
		settings, command, namesFiles string
	}{
		{"{,.}phpcs.xml{,.dist}", c.bin("phpcs"), "<file"},
		{"phpstan{.neon,.neon.dist,.dist.neon}", c.bin("phpstan") + " analyse --no-progress", "paths:"},
	} {
		text, err := f.text(linter.settings)
		if err != nil {
			return nil, err
		}
		if !f.has(linter.settings) {
			continue
		}
		if !strings.Contains(text, linter.namesFiles) {
			linter.command += " " + shellescape.Quote(code)
		}
		commands = append(commands, f.run(linter.command))
	}
	return commands, nil
}
