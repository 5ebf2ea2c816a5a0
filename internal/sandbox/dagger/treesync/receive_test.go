package treesync

import (
	"bytes"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/protocol"
)

// tape is a connection that reads from and writes to a buffer.
type tape struct {
	net.Conn
	buffer *bytes.Buffer
}

func (t tape) Read(p []byte) (int, error)  { return t.buffer.Read(p) }
func (t tape) Write(p []byte) (int, error) { return t.buffer.Write(p) }

type sent struct {
	kind       fileType
	name, data string
}

func batch(entries ...sent) []byte {
	var buffer bytes.Buffer
	conn := protocol.NewConn(tape{buffer: &buffer})
	for _, e := range entries {
		if _ = queueEntry(conn, e.name, e.kind); e.kind != absent {
			_ = conn.QueueStream(func(w io.Writer) error {
				_, err := io.WriteString(w, e.data)
				return err
			})
		}
	}
	_ = conn.Signal(protocol.KindDone)
	return buffer.Bytes()
}

var hostile = map[string][]sent{
	"upwards":                 {{plain, "../outside/file", "x"}},
	"upwards from within":     {{plain, "src/../../outside/file", "x"}},
	"into .git":               {{executable, ".git/hooks/pre-commit", "x"}},
	"into .git in capitals":   {{plain, ".GIT/config", "x"}},
	"into .git as macOS does": {{plain, ".g\u200cit/config", "x"}},
	"into a nested .git":      {{plain, "src/.git/config", "x"}},
	"removing from .git":      {{absent, ".git/config", ""}},
	"through a link out":      {{link, "door", "../outside"}, {plain, "door/file", "x"}},
	"through a link to .git":  {{link, "door", ".git"}, {plain, "door/config", "x"}, {absent, "door/config", ""}},
	"onto a link":             {{link, "door", "../outside/file"}, {plain, "door", "x"}},
	"through a former folder": {{absent, "src/main.go", ""}, {link, "src", ".git"}, {plain, "src/config", "x"}},
	"over an ignored file":    {{plain, "private/key", "x"}},
	"removing an ignored one": {{absent, "private/key", ""}},
	"over its folder":         {{plain, "private", "x"}},
	"a kept file":             {{plain, ".env", "x"}},
}

// FuzzReceive gives the host whatever a container might send. It may fail, but only the project's own files may change.
func FuzzReceive(f *testing.F) {
	for _, entries := range hostile {
		f.Add(batch(entries...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		guarded := map[string]string{"outside/file": "", "project/.git/config": "", "project/private/key": "", "project/.env": ""}
		for name := range guarded {
			must(t, write(dir, name, "untouched"))
			guarded[name] = "executable=false untouched"
		}
		must(t, write(dir, "project/src/main.go", "tracked"))
		r := newReplica(filepath.Join(dir, "project"), func(string) ([]string, error) { return []string{"src/main.go"}, nil })
		r.kept = func(name string) bool { return name == ".env" }
		_, err := r.scan()
		must(t, err)

		_, _ = r.receive(protocol.NewConn(tape{buffer: bytes.NewBuffer(data)}), policy{})
		got := contents(t, dir)
		maps.DeleteFunc(got, func(name, _ string) bool {
			_, isGuarded := guarded[name]
			inner, inside := strings.CutPrefix(name, "project/")
			_, recorded := r.files[inner]
			return !isGuarded && inside && recorded && !strings.Contains(strings.ToLower(name)+"/", "/.git/")
		})
		if !maps.Equal(got, guarded) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAPathMustStayInsideAndOutOfGit(t *testing.T) {
	t.Parallel()
	for name, allowed := range map[string]bool{
		"a/b": true, ".gitignore": true, "a/.github/x": true, "..a": true, "latin-1 \xe4": true,
		"": false, "/etc/passwd": false, "a//b": false, "a/": false, "./a": false, "a/..": false, "a\x00": false,
		".git": false, "a/.Git/b": false, ".git. /b": false, "GIT~1/b": false, "\ufeff.git/b": false, strings.Repeat("a", maxPath+1): false,
	} {
		if got := checkPath(name) == nil; got != allowed {
			t.Errorf("%.40q allowed: %t", name, got)
		}
	}
}

func TestAPrivateFileStaysPrivate(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"notes": "old\n"})
	must(t, os.Chmod(filepath.Join(repo.Dir, "notes"), 0o600))
	host, rescue := NewHost(repo.Repo, nil, nil), &Rescue{}
	p := open(t, host, t.TempDir(), rescue)
	must(t, write(p.copy.Dir(), "notes", "new\n"))
	must(t, host.Close(p.conn, rescue))
	if info, _ := os.Stat(filepath.Join(repo.Dir, "notes")); info.Mode() != 0o600 || repo.Read("notes") != "new\n" {
		t.Errorf("got %q with mode %v", repo.Read("notes"), info.Mode())
	}
}

func TestOnlyChangesCross(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"same": "1\n", "changed": "1\n"})
	volume, rescue := t.TempDir(), &Rescue{}
	job := func() os.FileInfo {
		host := NewHost(repo.Repo, nil, nil)
		p := open(t, host, volume, rescue)
		must(t, host.Close(p.conn, rescue))
		info, err := os.Stat(filepath.Join(p.copy.Dir(), "same"))
		must(t, err)
		return info
	}
	before := job()
	repo.Commit("second", gittest.Files{"changed": "2\n"})
	if !os.SameFile(before, job()) {
		t.Error("a file that had not changed was written again")
	}
	if packs, _ := filepath.Glob(filepath.Join(volume, "project/.git/objects/pack/*.pack")); len(packs) != 1 {
		t.Errorf("the history came as %d packs", len(packs))
	}
}
