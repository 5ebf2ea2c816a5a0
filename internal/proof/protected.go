package proof

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/proof/script"
	"ralph/internal/text/clip"
)

// maxPaths is how many paths or folders a proof names.
const maxPaths = 20

// alwaysProtected are the files that configure ralph, the agent, the site, CI or the gate. A change may not add one either.
var alwaysProtected = []string{
	"ralph.toml", ".ralph/**", ".ddev/**", "**/.claude/**", ".mcp.json", ".github/workflows/**",
	"**/.codex/**", "**/.agents/**", "**/.opencode/**", "**/opencode.{json,jsonc}", "**/AGENTS.override.md",
	"**/AGENTS.md", "**/CLAUDE.md", "**/CLAUDE.local.md", "**/{phpunit,phpcs,.phpcs}.xml{,.dist}", "**/phpunit.dist.xml",
}

// gateSettings are protected once they exist, so that a new project can still set its tools up.
var gateSettings = []string{
	"dagger.json", "**/phpstan*.neon{,.dist}", "**/psalm.xml{,.dist}", "**/.golangci.*", "**/.eslintrc*", "**/.stylelintrc*",
	"**/{eslint,jest,vitest,playwright}.config.*", "**/{pytest,tox}.ini",
}

// Match reports whether any of the patterns matches the path.
func Match(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		return doublestar.MatchUnvalidated(pattern, name)
	})
}

// matchFolded ignores letter case, as the usual Mac file system does.
func matchFolded(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return Match([]string{strings.ToLower(pattern)}, strings.ToLower(name))
	})
}

// Literal returns the pattern that matches exactly this path.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(name)
}

// Patterns returns what is protected in the checkout, for a prompt.
func (p *Prover) Patterns() []string {
	scripts := p.scripts(os.DirFS(p.Repo.Dir)).Scripts
	return slices.Concat(alwaysProtected, p.Protected, p.Settings.Protected, gateSettings, clip.Paths(scripts, 100))
}

// Forbidden returns those of the paths that the story may not change on the base commit.
func (p *Prover) Forbidden(story, base string, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	files := p.Repo.FS(base)
	found := p.scripts(files)
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		name = path.Clean(name)
		return !p.protects(story, name, found, func() bool {
			_, err := fs.Stat(files, name)
			return err == nil
		})
	})
}

func (p *Prover) protects(story, name string, found script.Found, exists func() bool) bool {
	same := func(file string) bool { return strings.EqualFold(file, name) }
	return !p.allows(story, name) && (slices.ContainsFunc(found.Scripts, same) || slices.Contains(found.Shadows, name) ||
		matchFolded(slices.Concat(alwaysProtected, p.Protected, p.Settings.Protected), name) || matchFolded(gateSettings, name) && exists())
}

func (p *Prover) allows(story, name string) bool {
	return slices.ContainsFunc(p.Settings.Allow, func(entry string) bool {
		key, pattern, _ := strings.Cut(entry, ":")
		return strings.EqualFold(key, story) && matchFolded([]string{pattern}, name)
	})
}
