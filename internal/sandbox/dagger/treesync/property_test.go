package treesync

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/sample"
)

// pair is a checkout with a container's copy, connected for one job.
type pair struct {
	conn   *protocol.Conn
	copy   *Copy
	served chan error
}

func open(t testing.TB, host *Host, volume string, rescue *Rescue) pair {
	t.Helper()
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	p, opened := pair{conn: protocol.NewConn(near), served: make(chan error, 1)}, make(chan *Copy, 1)
	go func() {
		conn := protocol.NewConn(far)
		c, err := OpenCopy(conn, volume, gittest.Environ(), job.Job{Kind: job.Gate})
		if opened <- c; err == nil {
			err = c.Serve(conn)
		}
		if p.served <- err; err != nil {
			conn.Fail(err)
		}
	}()
	must(t, host.Prepare())
	must(t, host.Open(p.conn, rescue))
	return pair{p.conn, <-opened, p.served}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents reads a tree with none of the code under test.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil:
			return err
		case name == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			files[name] = "link to " + target
			return err
		case entry.IsDir():
			return nil
		}
		info, _ := entry.Info()
		data, err := os.ReadFile(path)
		files[name] = fmt.Sprintf("executable=%t %s", info.Mode()&0o100 != 0, data)
		return err
	}))
	return files
}

// So few names make a file, a folder and a link meet at one path often.
var names = []string{"a", "b", "with space", "größe.txt", "-rf", "new\nline", `"quote\`, ":(glob)*"}

// scramble makes a few random changes. Those that the tree does not allow just fail.
func scramble(t *testing.T, random *rand.Rand, dir string) {
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	fresh := func() string {
		var path string
		for range 1 + random.IntN(3) {
			if info, err := root.Lstat(path); err == nil && !info.IsDir() {
				_ = root.Remove(path)
			}
			path = filepath.Join(path, names[random.IntN(len(names))])
		}
		_ = root.MkdirAll(filepath.Dir(path), 0o755)
		_ = root.RemoveAll(path)
		return path
	}
	for range 1 + random.IntN(12) {
		existing := append(slices.Sorted(maps.Keys(contents(t, dir))), "none")
		old := existing[random.IntN(len(existing))]
		switch random.IntN(9) {
		case 0, 1:
			data := make([]byte, []int{0, 10, 200_000}[random.IntN(3)])
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			_ = root.WriteFile(fresh(), data, 0o644)
		case 2:
			_ = root.WriteFile(fresh(), []byte("#!/bin/sh\r\nmixed\n"), 0o755)
		case 3:
			_ = root.Symlink([]string{"a", "../../outside", "/nowhere"}[random.IntN(3)], fresh())
		case 4:
			_ = root.Rename(old, fresh())
		case 5:
			_ = root.Rename(old, filepath.Join(filepath.Dir(old), strings.ToUpper(filepath.Base(old))))
		case 6:
			// Through a link this could lock a folder against anyone but root.
			if info, err := root.Lstat(old); err == nil && info.Mode().IsRegular() {
				_ = root.Chmod(old, []fs.FileMode{0o644, 0o755}[random.IntN(2)])
			}
		case 7:
			// The same size within the same tick of the clock.
			_ = root.WriteFile(old, fmt.Appendf(nil, "%09d\n", random.IntN(1e9)), 0o644)
		default:
			_ = root.RemoveAll(strings.Split(old, "/")[0])
		}
	}
}

func TestRandomTreesArriveEqualInBothDirections(t *testing.T) {
	t.Parallel()
	for seed := range uint64(sample.Size(2, 6)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, repo := rand.New(rand.NewPCG(seed, 0)), gittest.New(t, gittest.Files{"a": "first\n"})
			host, volume, rescue := NewHost(repo.Repo, nil, nil), t.TempDir(), &Rescue{Dir: t.TempDir()}
			// crosses changes one side, and wants both to be what that side then was.
			crosses := func(what, from string, move func() error) {
				scramble(t, random, from)
				want := contents(t, from)
				must(t, move())
				for _, dir := range []string{repo.Dir, filepath.Join(volume, "project")} {
					if got := contents(t, dir); !maps.Equal(got, want) {
						t.Fatalf("after %s, %s holds %.60q, want %.60q", what, dir, got, want)
					}
				}
			}
			for round := range 6 {
				var p pair
				crosses("the start", repo.Dir, func() error {
					p = open(t, host, volume, rescue)
					return nil
				})
				crosses("a pull", p.copy.Dir(), func() error { return host.Pull(p.conn, rescue, false) })
				crosses("a push", repo.Dir, func() error { return host.Push(p.conn) })
				crosses("the end", p.copy.Dir(), func() error { return host.Close(p.conn, rescue) })
				must(t, <-p.served)
				switch round % 3 {
				case 0:
					repo.Git("add", "-A")
					repo.Git("commit", "-q", "--allow-empty", "-m", "slice")
				case 1:
					host = NewHost(repo.Repo, nil, nil) // the next run
				}
			}
			if saved := rescue.Summary(); saved != "" {
				t.Error(saved)
			}
		})
	}
}
