package ddev

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/config"
	"ralph/internal/work"
)

// maxHashed bounds what is read of one file. The rest of a larger one is known by size and time.
const maxHashed = 1 << 20

// Paths in .ddev/ that DDEV writes at every start, or never runs.
var generated = []string{
	".ddev-docker-compose-{base,full}.yaml", ".{db,web}imageBuild", ".homeadditions", ".global_commands", ".importdb*", ".*downloads",
	".gitignore", "commands/.gitattributes", "db_snapshots", "mutagen/.start-synced", "traefik/certs",
	"**/*.example", "**/README.{txt,md}", "*/README.*.txt", "**/.DS_Store",
}

// Paths in .ddev/ that DDEV overwrites for as long as they carry its mark.
var generatedIfMarked = []string{
	"apache/apache-site.conf", "nginx_full/nginx-site.conf", "postgres/postgresql.conf", "mutagen/mutagen.yml",
	"providers/{acquia,lagoon,pantheon,platform,upsun}.yaml", "share-providers/{cloudflared,ngrok}.sh",
	"traefik/config/*.yaml", "xhprof/xhprof_prepend.php",
}

var (
	activeEnvText = regexp.MustCompile(`(?i)cmd:|ralph_|dagger|\$`)
	envName       = regexp.MustCompile(`^[^\pL_#]*(?:export[^\pL_]+)*([\pL\w]+)`)
)

// activeEnvLines returns the lines of .env that can name a program for Dagger to run, or give the module an argument. The rest is the site's.
func activeEnvLines(data []byte) (lines [][]byte) {
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		if name := envName.FindSubmatch(line); activeEnvText.Match(line) || name != nil && config.IsModuleArgument(string(name[1])) {
			lines = append(lines, line)
		}
	}
	return lines
}

// inventory maps each watched file, named from the checkout's root, to a digest.
type inventory map[string]string

// changes describes how now differs, in order.
func (was inventory) changes(now inventory) []string {
	var changes []string
	for name, digest := range now {
		if old, known := was[name]; !known {
			changes = append(changes, strconv.Quote(name)+" (new)")
		} else if old != digest {
			changes = append(changes, strconv.Quote(name)+" (changed)")
		}
	}
	for name := range was {
		if _, kept := now[name]; !kept {
			changes = append(changes, strconv.Quote(name)+" (removed)")
		}
	}
	slices.Sort(changes)
	return changes
}

// scanner takes inventories of one checkout.
type scanner struct {
	root      string
	site      bool
	configs   map[string]gitConfig // by the digest of the file's bytes, to spare a git process
	unchanged map[string]stamped   // by path, to spare reading the file
	found     inventory
	seen      map[string]bool // folders behind links, which may form a ring
	err       error
	// everyday is set where a person uses the git folder during a run, and tells the settings that they may change.
	everyday func(key, value string) bool

	hooks        savedHooks // without Files
	hooksPaths   []string   // every core.hooksPath that was read
	viaHooksPath []string   // the names found through those
}

func newScanner(root string, site bool) scanner {
	return scanner{root: root, site: site, configs: map[string]gitConfig{}, unchanged: map[string]stamped{}}
}

func (s *scanner) scan() (inventory, error) {
	s.found, s.seen, s.err = inventory{}, map[string]bool{}, nil
	s.hooks, s.hooksPaths, s.viaHooksPath = savedHooks{Paths: map[string]string{}}, nil, nil
	s.repository(filepath.Join(s.root, ".git"))
	s.hooksPathFolders()
	if s.site {
		dir := filepath.Join(s.root, ".ddev")
		s.tree(dir, func(path string) bool { return regenerated(dir, path) })
		s.daggerFiles()
	}
	if s.err != nil {
		return nil, work.Faultf(work.Tampered, "a file that can make this machine run code cannot be checked: %w", s.err)
	}
	return s.found, nil
}

// daggerFiles records what the next `dagger call` acts on. Git ignores them, so no proof sees a change.
func (s *scanner) daggerFiles() {
	s.file(filepath.Join(s.root, "dagger.json"))
	s.tree(filepath.Join(s.root, ".ralph", "dagger"), func(string) bool { return false })
	env := filepath.Join(s.root, ".env")
	data, info, err := readStart(env)
	s.fail(err)
	if lines := activeEnvLines(data); lines != nil || err == nil && info.Size() > maxHashed {
		s.record(env, fmt.Sprintf("%x %t", sha256.Sum256(bytes.Join(lines, []byte("\n"))), info.Size() > maxHashed))
	}
}

func regenerated(dir, path string) bool {
	name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
	matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
	if slices.ContainsFunc(generated, matches) {
		return true
	}
	if !slices.ContainsFunc(generatedIfMarked, matches) {
		return false
	}
	data, _, _ := readStart(path) // one that cannot be read is watched, and reported there
	return bytes.Contains(data, []byte("#ddev-generated"))
}

// tree records path and everything below it that is not skipped.
func (s *scanner) tree(path string, skip func(string) bool) {
	now, settled := stampOf(path)
	if last, cached := s.unchanged[path]; cached && last.stamp == now {
		s.record(path, last.digest)
		return
	}
	if _, dir := s.file(path); !dir {
		if settled {
			s.unchanged[path] = stamped{now, s.found[s.name(path)]}
		}
		return
	}
	entries, err := os.ReadDir(path)
	s.fail(err)
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); !skip(child) {
			s.tree(child, skip)
		}
	}
}

// file records one path, following a link. It returns the content, or that there is a folder to enter.
func (s *scanner) file(path string) (data []byte, dir bool) {
	entry, err := os.Lstat(path)
	if err != nil {
		s.fail(err)
		return nil, false
	}
	if entry.IsDir() {
		return nil, true
	}
	var digest string
	if entry.Mode()&fs.ModeSymlink != 0 {
		target, err := filepath.EvalSymlinks(path)
		digest = "link to " + target + " "
		s.record(path, digest)
		if err != nil {
			return nil, false
		}
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			// A job can write only below the root, and a link may lead to a whole home folder.
			root, _ := filepath.EvalSymlinks(s.root)
			enter := !s.seen[target] && strings.HasPrefix(target, root+string(filepath.Separator))
			s.seen[target] = true
			return nil, enter
		}
	}
	data, info, err := readStart(path)
	if err != nil {
		s.fail(err)
		return nil, false
	}
	// The mode is left out because DDEV makes commands executable by itself.
	digest += fmt.Sprintf("%x", sha256.Sum256(data))
	if info.Size() > maxHashed {
		digest += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
	}
	s.record(path, digest)
	return data, false
}

func (s *scanner) record(path, digest string) { s.found[s.name(path)] = digest }

func (s *scanner) name(path string) string {
	return strings.TrimPrefix(path, s.root+string(filepath.Separator))
}

func (s *scanner) fail(err error) {
	if s.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		s.err = err
	}
}

// readStart reads up to maxHashed bytes of a regular file. It does not wait at a named pipe.
func readStart(path string) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, info, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxHashed))
	return data, info, err
}
