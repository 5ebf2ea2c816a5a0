package proof

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git"
	"ralph/internal/proof/script"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	// maxPaths is how many paths or folders a proof names.
	maxPaths = 20
	// maxManifestMiB is the size of the largest package.json or composer.json whose scripts are compared.
	maxManifestMiB = 2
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

// rewrittenScripts says how a change alters the scripts of a manifest, or returns "".
// The rest of the file must stay open to change, for its dependencies.
func (p *Prover) rewrittenScripts(change git.Change) (string, error) {
	rewritten := "existing scripts in " + change.Path + " changed, and the gate runs them; put them back"
	if change.Status != 'M' {
		return rewritten, nil
	}
	var manifests [2]struct{ Scripts map[string]json.RawMessage }
	for i, object := range []string{change.OldObject, change.Object} {
		blob := p.Repo.OpenBlob(object)
		data, err := io.ReadAll(io.LimitReader(blob, maxManifestMiB<<20+1))
		if blob.Close(); err != nil {
			return "", err
		}
		if len(data) > maxManifestMiB<<20 {
			return fmt.Sprintf("%s is larger than %d MiB, so the scripts that the gate runs cannot be compared; put it back", change.Path, maxManifestMiB), nil
		}
		// A manifest that no longer parses counts as having no scripts.
		_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifests[i])
	}
	squeezed := func(text []byte) []byte { return bytes.Join(bytes.Fields(text), nil) }
	for name, before := range manifests[0].Scripts {
		if !bytes.Equal(squeezed(before), squeezed(manifests[1].Scripts[name])) {
			return rewritten, nil
		}
	}
	return "", nil
}

// protectedPaths shows that the change keeps within its size, leaves the protected paths alone and adds no credential.
// It writes the diff, unless the change is too large.
func (p *Prover) protectedPaths(s Subject, changes []git.Change) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofProtected}
	heaps, err := p.excess(s.Story, s.Base, changes)
	if err != nil {
		return proof, err
	}
	if len(heaps) > 0 {
		proof.Note, proof.Paths = tooLarge(s.Story, heaps[:min(len(heaps), maxPaths)])
		return proof, nil
	}
	leaks, err := p.writePatch(s)
	if err != nil {
		return proof, err
	}
	found := p.scripts(p.Repo.FS(s.Base))
	for _, change := range changes {
		if p.protects(s.Story, change.Path, found, func() bool { return change.Status != 'A' }) {
			proof.Paths = append(proof.Paths, change.Path)
		} else if proof.Note == "" && slices.Contains(found.Manifests, change.Path) && !p.allows(s.Story, change.Path) {
			if proof.Note, err = p.rewrittenScripts(change); err != nil {
				return proof, err
			}
		}
	}
	switch {
	case len(proof.Paths) > 0:
		proof.Note, proof.Paths = "protected paths changed; the runner puts them back", clip.Paths(proof.Paths, maxPaths)
	case proof.Note != "":
	case leaks:
		proof.Note = "the change holds the value of a credential; take it out"
	default:
		proof.Holds = true
	}
	return proof, nil
}
