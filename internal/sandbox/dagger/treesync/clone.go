package treesync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/protocol"
)

// clone is the git side of a Copy.
type clone struct {
	dir, gitDir, listerDir string
	// repo is the job's. lister has a git folder apart, so that nothing the job does to its own hides a file.
	repo, lister *git.Repo
	head         git.Head
}

// openClone leaves nothing in .git but objects and the index: no hook, setting or ref passes from job to job.
func openClone(volume string, environ []string) (*clone, error) {
	dir := filepath.Join(volume, "project")
	c := &clone{dir: dir, gitDir: filepath.Join(dir, ".git"), listerDir: filepath.Join(volume, "lister")}
	var errs []error
	if info, err := os.Lstat(c.gitDir); err == nil && !info.IsDir() {
		errs = append(errs, os.Remove(c.gitDir))
	}
	entries, _ := os.ReadDir(c.gitDir) // the first job finds none
	for _, entry := range entries {
		if entry.Name() != "objects" && entry.Name() != "index" {
			errs = append(errs, os.RemoveAll(filepath.Join(c.gitDir, entry.Name())))
		}
	}
	for _, gitDir := range []string{c.gitDir, c.listerDir} {
		errs = append(errs, os.MkdirAll(filepath.Join(gitDir, "objects"), 0o755), os.MkdirAll(filepath.Join(gitDir, "refs"), 0o755),
			write(gitDir, "HEAD", "ref: refs/heads/none\n"))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var err error
	if c.repo, err = git.Open(dir, environ); err != nil {
		return nil, err
	}
	c.lister = c.repo.WithEnv("GIT_DIR="+c.listerDir, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL=/dev/null")
	return c, nil
}

func write(dir, name, content string) error {
	name = filepath.Join(dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644))
}

// configure lets a job commit and stash, and keeps git from pruning what the next job counts on.
func (c *clone) configure(commit string) error {
	config := "[user]\nname = ralph\nemail = ralph@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	if len(commit) == 2*sha256.Size {
		config += "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	return write(c.gitDir, "config", config)
}

func (c *clone) has(commit string) bool {
	if commit == "" || c.configure(commit) != nil {
		return false
	}
	tree, _ := c.repo.Resolve(commit + "^{tree}")
	return tree != ""
}

// follow takes the host's HEAD, with the history that comes on the connection.
func (c *clone) follow(conn *protocol.Conn, p plan, hasHistory bool) error {
	c.head = p.Head
	errs := []error{c.configure(p.Head.Commit)}
	if len(p.Shallow) > 0 {
		errs = append(errs, write(c.gitDir, "shallow", string(p.Shallow)))
	}
	if p.History {
		errs = append(errs, c.unpack(conn.Stream(), hasHistory))
	}
	head := p.Head.Commit
	if p.Head.Branch != "" {
		head = "ref: refs/heads/" + p.Head.Branch
		if p.Head.Commit != "" {
			errs = append(errs, write(c.gitDir, "refs/heads/"+p.Head.Branch, p.Head.Commit+"\n"))
		}
	}
	return errors.Join(append(errs, write(c.gitDir, "HEAD", head+"\n"))...)
}

// unpack keeps the first history as a pack, and the few objects of each later commit loose.
func (c *clone) unpack(pack io.Reader, hasHistory bool) error {
	args := []string{"index-pack", "--stdin"}
	if hasHistory {
		args = []string{"unpack-objects", "-q"}
	}
	_, err := c.repo.Pipe(pack, args...)
	_, rest := io.Copy(io.Discard, pack)
	return cmp.Or(rest, err)
}

func (c *clone) indexStamp() stamp {
	var stat unix.Stat_t
	_ = unix.Lstat(filepath.Join(c.gitDir, "index"), &stat) // no index has the zero stamp
	return stampOf(&stat)
}

func (c *clone) resetIndex() error {
	if _, err := c.repo.Run("reset", "--quiet"); err == nil {
		return nil
	}
	_ = os.RemoveAll(filepath.Join(c.gitDir, "index")) // a job has damaged it
	_, err := c.repo.Run("reset", "--quiet")
	return err
}

// exclude hides the dependency folders, which the host may ignore by a rule that is not in the tree.
func (c *clone) exclude(folders []string) error {
	var rules strings.Builder
	for _, folder := range folders {
		fmt.Fprintf(&rules, "/%s\n", folder)
	}
	return errors.Join(write(c.gitDir, "info/exclude", rules.String()), write(c.listerDir, "info/exclude", rules.String()))
}

// sendLeftBehind sends, as patches, work that the job put into git and is not in its working tree: its
// stashes, and branches that HEAD does not hold. A job that has wrecked its .git has left none.
func (c *clone) sendLeftBehind(conn *protocol.Conn) error {
	refs, _ := c.repo.Refs("refs/stash", "refs/heads")
	patches := map[string][]string{}
	for ref, commit := range refs {
		if ref == "refs/stash" {
			stashes, _ := c.repo.Run("stash", "list", "--format=%H")
			for i, stash := range strings.Fields(stashes) {
				patches[fmt.Sprintf("stash-%d.patch", i)] = []string{"stash", "show", "--patch", "--binary", "--include-untracked", stash}
			}
		} else if commit != c.head.Commit && c.head.Commit != "" {
			if held, _ := c.repo.Contains("HEAD", commit); !held {
				patches["branch-"+strings.TrimPrefix(ref, "refs/heads/")+".patch"] = []string{"diff", "--binary", c.head.Commit, commit}
			}
		}
	}
	for name, args := range patches {
		err := queueFile(conn, name, func(w io.Writer) error {
			cmd := c.repo.Command(context.Background(), args...)
			cmd.Stdout, cmd.Stderr = w, w
			_ = cmd.Run() // git's complaint is then what the file holds
			return nil
		})
		if err != nil {
			return err
		}
	}
	return conn.Signal(protocol.KindDone)
}
