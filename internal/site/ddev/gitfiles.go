package ddev

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// harmlessKey matches the settings that git, git-lfs and editors write in passing, none of which names a program.
var harmlessKey = regexp.MustCompile(`^(branch\..+|user\.(name|email)|gui\..+|lfs\.(repositoryformatversion|.+\.(access|locksverify))|remote\..+\.gh-resolved)$`)

// gitConfig is what matters in one of git's configuration files.
type gitConfig struct {
	digest    string
	includes  []string
	hooksPath string
	worktree  string // a submodule's checkout
}

// repository records the git folder that dotGit is or points to.
func (s *scanner) repository(dotGit string) {
	dir := dotGit
	if pointer, isDir := s.file(dotGit); !isDir {
		target, ok := strings.CutPrefix(string(pointer), "gitdir:")
		if !ok {
			return
		}
		dir = resolve(filepath.Dir(dotGit), target)
	}
	s.gitDir(dir)
	s.submodules(filepath.Join(dir, "modules"))
	if common, _ := s.file(filepath.Join(dir, "commondir")); common != nil {
		dir = resolve(dir, string(common))
		if s.gitDir(dir); s.everyday == nil { // a private worktree has submodules of its own
			s.submodules(filepath.Join(dir, "modules"))
		}
	}
}

func (s *scanner) gitDir(dir string) {
	for _, name := range []string{"config", "config.worktree"} {
		if parsed, ok := s.config(filepath.Join(dir, name)); ok {
			s.hooks.Paths[s.name(filepath.Join(dir, name))] = parsed.hooksPath
		}
	}
	s.hooks.Folders = append(s.hooks.Folders, s.name(filepath.Join(dir, "hooks")))
	s.file(filepath.Join(dir, "info", "attributes"))
	s.tree(filepath.Join(dir, "hooks"), func(path string) bool { return strings.HasSuffix(path, ".sample") })
}

var hookName = regexp.MustCompile(`^((pre|post)-[a-z-]+|applypatch-msg|(prepare-)?commit-msg|reference-transaction|push-to-checkout|sendemail-validate)$`)

// hooksPathFolders records the hooks that core.hooksPath points to inside the checkout, where a job can write.
// husky points it at a folder "_" that it generates and git ignores, whose hooks run those of the folder above.
func (s *scanner) hooksPathFolders() {
	before := maps.Clone(s.found)
	for _, value := range s.hooksPaths {
		dir := resolve(s.root, value)
		if filepath.IsAbs(s.name(dir)) && dir != s.root {
			continue
		}
		if filepath.Base(dir) == "_" {
			dir = filepath.Dir(dir)
		}
		generated := filepath.Join(dir, "_")
		s.hooks.Folders = append(s.hooks.Folders, s.name(generated))
		s.tree(dir, func(path string) bool {
			return filepath.Dir(path) == dir && path != generated && !hookName.MatchString(filepath.Base(path))
		})
	}
	for name := range s.found {
		if _, known := before[name]; !known {
			s.viaHooksPath = append(s.viaHooksPath, name)
		}
	}
}

// submodules finds the git folders below dir. A submodule's name may hold slashes.
func (s *scanner) submodules(dir string) {
	entries, err := os.ReadDir(dir)
	s.fail(err)
	for _, entry := range entries {
		child := filepath.Join(dir, entry.Name())
		if _, err := os.Lstat(filepath.Join(child, "HEAD")); err == nil && entry.IsDir() {
			s.gitDir(child)
			s.submodules(filepath.Join(child, "modules"))
			s.file(filepath.Join(child, "commondir"))
		} else if entry.IsDir() {
			s.submodules(child)
		} else {
			s.file(child)
		}
	}
}

// config records a configuration file by its settings rather than its bytes, and the files that it includes.
func (s *scanner) config(path string) (gitConfig, bool) {
	if _, done := s.found[s.name(path)]; done {
		return gitConfig{}, false
	}
	data, _ := s.file(path)
	raw, exists := s.found[s.name(path)]
	if !exists || len(data) == maxHashed {
		return gitConfig{}, false
	}
	parsed, cached := s.configs[raw]
	if !cached {
		var err error
		if parsed, err = s.parseGitConfig(data); err != nil {
			s.fail(fmt.Errorf("%s: %w", s.name(path), err))
			return gitConfig{}, false
		}
		s.configs[raw] = parsed
	}
	s.record(path, parsed.digest)
	if parsed.hooksPath != "" {
		s.hooksPaths = append(s.hooksPaths, parsed.hooksPath)
	}
	for _, include := range parsed.includes {
		s.config(resolve(filepath.Dir(path), include))
	}
	if parsed.worktree != "" {
		s.file(filepath.Join(resolve(filepath.Dir(path), parsed.worktree), ".git"))
	}
	return parsed, true
}

// parseGitConfig asks git, outside of any repository, since only git reads the format as git does.
func (s *scanner) parseGitConfig(data []byte) (gitConfig, error) {
	list, err := gitConfigCommand(data, "--file", "-", "--list", "-z")
	if err != nil {
		return gitConfig{}, fmt.Errorf("git cannot read it: %w", err)
	}
	var parsed gitConfig
	sum := sha256.New()
	for entry := range strings.SplitSeq(string(list), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		if harmlessKey.MatchString(key) || s.everyday != nil && s.everyday(key, value) {
			continue
		}
		sum.Write([]byte(entry + "\x00"))
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			parsed.includes = append(parsed.includes, value)
		} else if key == "core.hookspath" {
			parsed.hooksPath = value
		} else if key == "core.worktree" {
			parsed.worktree = value
		}
	}
	parsed.digest = fmt.Sprintf("%x", sum.Sum(nil))
	return parsed, nil
}

func resolve(base, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
