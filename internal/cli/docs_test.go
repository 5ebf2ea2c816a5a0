package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/backlog/tracker"
	"ralph/internal/config"
)

var (
	typedCommand  = regexp.MustCompile(`(?m)^ralph [a-z-].*$`)
	shellBlock    = regexp.MustCompile("(?s)```sh\n(.*?)```")
	quotedCommand = regexp.MustCompile("`(ralph [a-z-][^`\n]*)`")
	settingsBlock = regexp.MustCompile("(?s)```toml\n(.*?)```")
	localLink     = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	quotedTest    = regexp.MustCompile("`(Test[A-Z]\\w*)`")
	declaredTest  = regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	heading       = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor   = regexp.MustCompile(`[^\w -]`)
)

// manual returns the text of each page that tells people or agents how to use ralph, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	root, pages := os.DirFS("../.."), map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "internal/cli/setup/files/*/SKILL.md"} {
		names, err := fs.Glob(root, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s gave %q, %v", pattern, names, err)
		}
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = string(text)
		}
	}
	return pages
}

func TestTheManualsCommandsParse(t *testing.T) {
	t.Parallel()
	for name, text := range manual(t) {
		for _, block := range shellBlock.FindAllString(text, -1) {
			for _, line := range typedCommand.FindAllString(block, -1) {
				if err := parseOnly(t.Context(), argumentsOf(line)); err != nil {
					t.Errorf("%s: %s: %v", name, line, err)
				}
			}
		}
		// In a sentence a command may lack its arguments, or have placeholders for them.
		for _, quoted := range quotedCommand.FindAllStringSubmatch(text, -1) {
			err := parseOnly(t.Context(), argumentsOf(quoted[1]))
			if err != nil && strings.Contains(err.Error(), "unknown") && quoted[1] != tracker.FreePhrase {
				t.Errorf("%s: %s: %v", name, quoted[1], err)
			}
		}
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	t.Parallel()
	for name, text := range manual(t) {
		for _, block := range settingsBlock.FindAllStringSubmatch(text, -1) {
			if _, err := config.FromFile(name, strings.NewReader(block[1])); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for name, text := range pages {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			if _, err := os.Stat(path.Join("../..", target)); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s links to %s#%s, which is not there", name, target, anchor)
			}
		}
	}
}

func TestTheTestsThatTheManualNamesExist(t *testing.T) {
	t.Parallel()
	root, exists := os.DirFS("../../internal"), map[string]bool{"TestTotal": true} // the sample shop's, in examples
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		for _, declared := range declaredTest.FindAllSubmatch(source, -1) {
			exists[string(declared[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range manual(t) {
		for _, quoted := range quotedTest.FindAllStringSubmatch(text, -1) {
			if !exists[quoted[1]] {
				t.Errorf("%s names the test %s, which is not there", name, quoted[1])
			}
		}
	}
}

func hasAnchor(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
