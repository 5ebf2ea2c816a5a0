package proof

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git"
	"ralph/internal/work"
)

// alwaysProtected are the files that configure ralph, the agent, the site, CI or the gate. A change may not add one either.
var alwaysProtected = []string{
	"ralph.toml", ".ralph/**", ".ddev/**", "**/.claude/**", ".mcp.json", ".github/workflows/**",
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

// Patterns returns what is protected, for a prompt.
func (p *Prover) Patterns() []string {
	return slices.Concat(alwaysProtected, p.Protected, p.Settings.Protected, gateSettings, p.gateScripts(false))
}

// Forbidden returns those of the paths that the story may not change on the base commit.
func (p *Prover) Forbidden(story, base string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		name = path.Clean(name)
		return !p.protects(story, name, func() bool {
			_, err := fs.Stat(p.Repo.FS(base), name)
			return err == nil
		})
	})
}

func (p *Prover) protects(story, name string, exists func() bool) bool {
	if p.allows(story, name) {
		return false
	}
	return matchFolded(slices.Concat(alwaysProtected, p.Protected, p.Settings.Protected), name) ||
		matchFolded(slices.Concat(gateSettings, p.gateScripts(false)), name) && exists()
}

func (p *Prover) allows(story, name string) bool {
	return slices.ContainsFunc(p.Settings.Allow, func(entry string) bool {
		key, pattern, _ := strings.Cut(entry, ":")
		return strings.EqualFold(key, story) && matchFolded([]string{pattern}, name)
	})
}

// rewritesScript reports whether the change alters a package script, in a project whose
// gate runs such scripts. The rest of the file must stay open to change, for its dependencies.
func (p *Prover) rewritesScript(change git.Change) (bool, error) {
	if change.Status != 'M' || !p.runsScriptsOf(change.Path) {
		return false, nil
	}
	var manifests [2]struct{ Scripts map[string]json.RawMessage }
	for i, object := range []string{change.OldObject, change.Object} {
		data, err := p.Repo.Blob(object)
		if err != nil {
			return false, err
		}
		_ = json.Unmarshal(data, &manifests[i]) // a manifest that no longer parses counts as having no scripts
	}
	for name, script := range manifests[0].Scripts {
		if losesLine(script, manifests[1].Scripts[name]) || losesLine(manifests[1].Scripts[name], script) {
			return true, nil
		}
	}
	return false, nil
}

// protectedPaths shows that the change leaves the protected paths alone and adds no credential. It writes the diff.
func (p *Prover) protectedPaths(s Subject, changes []git.Change) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofProtected}
	leaks, err := p.writePatch(s)
	if err != nil {
		return proof, err
	}
	var scripts []string
	for _, change := range changes {
		if p.protects(s.Story, change.Path, func() bool { return change.Status != 'A' }) {
			proof.Paths = append(proof.Paths, change.Path)
		} else if rewrites, err := p.rewritesScript(change); err != nil {
			return proof, err
		} else if rewrites && !p.allows(s.Story, change.Path) {
			scripts = append(scripts, change.Path)
		}
	}
	switch {
	case len(proof.Paths) > 0:
		proof.Note = "protected paths changed; the runner puts them back"
	case len(scripts) > 0:
		proof.Note = "existing scripts in " + strings.Join(scripts, " and ") + " changed, and the gate runs them; put them back"
	case leaks:
		proof.Note = "the change holds the value of a credential; take it out"
	default:
		proof.Holds = true
	}
	return proof, nil
}
