package setup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/text/jsonfile"
)

// receipt is what init has done in one checkout, as far as the files alone do not tell uninit.
type receipt struct {
	// Wrote has the digest of each file that init made, and of the Dagger module, by path.
	Wrote map[string]string `json:"wrote"`
	// Empty are the files and folders that were there, and empty, before init added to them.
	Empty []string `json:"empty,omitempty"`
	// Unended says that the last line of .env had no line break before init added lines.
	Unended bool `json:"unended,omitempty"`
}

const (
	envFile = ".env"
	// excludeFile lies in the git folder that all worktrees share.
	excludeFile = "info/exclude"
)

func receiptPath(repo *git.Repo) string { return filepath.Join(repo.GitDir, "ralph-init.json") }

// readReceipt takes a missing or damaged receipt for an empty one, with which uninit only keeps more.
func readReceipt(repo *git.Repo) receipt {
	var r receipt
	if err := jsonfile.Read(receiptPath(repo), &r); err != nil || r.Wrote == nil {
		return receipt{Wrote: map[string]string{}}
	}
	return r
}

func (r *receipt) store(repo *git.Repo) error { return jsonfile.Write(receiptPath(repo), r, 0o644) }

// noteEmpty goes before a write to name. It notes that file, or a folder above it, if it is there and empty.
func (r *receipt) noteEmpty(dir, name string) {
	for ; name != "."; name = path.Dir(name) {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || slices.Contains(r.Empty, name) {
			continue
		}
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); info.IsDir() && len(entries) == 0 || !info.IsDir() && info.Size() == 0 {
			r.Empty = append(r.Empty, name)
		}
	}
}

// digest passes over line endings, which git may change on a checkout.
func digest(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return fmt.Sprintf("%.8x", sum[:])
}

// moduleContent is what the module's folder holds.
type moduleContent struct {
	// own are the files of the kinds that a module has, and digest stands for them. others are all other files.
	own, others []string
	digest      string
}

func readModule(files fs.FS) (m moduleContent, err error) {
	var all strings.Builder
	err = fs.WalkDir(files, install.ModuleDir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case name == path.Join(install.ModuleDir, envFile):
		case entry.Type().IsRegular() && (path.Ext(name) == ".go" || slices.Contains([]string{"go.mod", "go.sum", "dagger.json"}, entry.Name())):
			var data []byte
			data, err = fs.ReadFile(files, name)
			m.own = append(m.own, name)
			fmt.Fprintln(&all, name, digest(string(data)))
		default:
			m.others = append(m.others, name)
		}
		return err
	})
	m.digest = digest(all.String())
	return m, err
}

// Wire installs what `dagger call` needs, and notes what uninit must know to take it out again. It returns the paths that it wrote.
func Wire(repo *git.Repo, plan install.Wiring) ([]string, error) {
	r := readReceipt(repo)
	r.noteEmpty(repo.CommonDir, excludeFile)
	r.noteEmpty(repo.Dir, install.ModuleDir)
	r.noteEmpty(repo.Dir, envFile)
	data, _ := os.ReadFile(filepath.Join(repo.Dir, envFile)) // Install reports one that cannot be read
	if env := string(data); install.WithoutEnvLines(env) == env {
		r.Unended = env != "" && !strings.HasSuffix(env, "\n")
	}
	changed, err := plan.Install()
	if module, unread := readModule(os.DirFS(repo.Dir)); unread == nil && (err == nil || slices.Contains(changed, install.ModuleDir)) {
		r.Wrote[install.ModuleDir] = module.digest
	}
	return changed, errors.Join(err, r.store(repo))
}

// byEarlierReleases has the digests of what the releases that kept no receipt wrote. Their ralph.toml differs from project to project.
var byEarlierReleases = []string{
	"cfbd448de60a47cf", "b6da9e131fa01cf6", "917ebd0115e05c72", // ralph.yml
	"206dfe5437e703e3",                     // ralph-prove.yml
	"7ad4f892c3adeabb",                     // the hub's template
	"279862532833aee1", "65b23e054e21a6d1", // the skill ralph-loop
	"e5b42fc9b738b294", "4f9873a84e2e63fd", // the skill ralph-story
	"b277c182c7ca99ba", "5c7791ee9bde7165", // the Dagger module
}
