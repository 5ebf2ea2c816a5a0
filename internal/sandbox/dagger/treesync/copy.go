package treesync

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/job"
	"ralph/internal/workspace/ignored"
)

// Copy is the container's side: a working tree with the host's history, in a volume that outlives the job.
type Copy struct {
	volume  string
	clone   *clone
	tree    *replica
	lastJob lastJob
	ignored *ignored.Files
}

// lastJob is what one job's container leaves for the next.
type lastJob struct {
	Commit, Dependencies string
	Folders              []string
	Index                stamp
	// Running stays set when a job is cut off.
	Running bool
	// Author is whose the ignored files are that the job leaves.
	Author ignored.Author
}

// OpenCopy makes the copy in the volume equal to the host's checkout, for a job. Git runs with environ.
func OpenCopy(conn *protocol.Conn, volume string, environ []string, j job.Job) (*Copy, error) {
	clone, err := openClone(volume, environ)
	if err != nil {
		return nil, err
	}
	c := &Copy{volume: volume, clone: clone, tree: newReplica(clone.dir, gitList(clone.lister))}
	c.tree.kept = func(name string) bool {
		return slices.ContainsFunc(c.lastJob.Folders, func(folder string) bool { return within(folder, name) })
	}
	if err := c.sendState(conn); err != nil {
		return nil, err
	}
	if err := c.openIgnored(j); err != nil {
		return nil, err
	}
	var p plan
	if err := conn.Expect(protocol.KindPlan, &p); err != nil {
		return nil, err
	}
	if err := c.follow(conn, p, j); err != nil {
		return nil, err
	}
	return c, conn.Signal(protocol.KindOK)
}

// Dir is the copy's root.
func (c *Copy) Dir() string { return c.clone.dir }

// sendState tells the host what the volume holds.
func (c *Copy) sendState(conn *protocol.Conn) error {
	trusted := c.load("memo", &c.lastJob) && c.load("tree", &c.tree.files)
	var leftover []string
	if !trusted || c.lastJob.Running {
		changed, err := c.tree.scan()
		if err != nil {
			return err
		}
		if c.tree.touched = true; trusted {
			leftover = changed
		}
	}
	if !c.clone.has(c.lastJob.Commit) {
		c.lastJob.Commit = ""
	}
	err := conn.Send(protocol.KindState, state{c.lastJob.Commit, c.tree.manifest().digest(), c.lastJob.Dependencies, len(leftover) > 0})
	if err != nil || len(leftover) == 0 {
		return err
	}
	return c.tree.send(conn, leftover)
}

func (c *Copy) follow(conn *protocol.Conn, p plan, j job.Job) error {
	// Should this be cut short, the next job finds no record of this one and starts from what is there.
	if err := os.Remove(filepath.Join(c.volume, "memo")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if p.WantManifest {
		if err := c.tree.manifest().send(conn); err != nil {
			return err
		}
	}
	if err := c.clone.follow(conn, p, c.lastJob.Commit != ""); err != nil {
		return err
	}
	if err := c.receive(conn, p, policy{force: true}); err != nil {
		return err
	}
	if p.History || c.clone.indexStamp() != c.lastJob.Index {
		if err := c.clone.resetIndex(); err != nil {
			return err
		}
	}
	if err := c.readyIgnored(j); err != nil {
		return err
	}
	c.lastJob.Commit, c.lastJob.Index, c.lastJob.Running = p.Head.Commit, c.clone.indexStamp(), true
	return c.save()
}

// receive takes a batch of the checkout's files, and the dependencies if those have changed.
func (c *Copy) receive(conn *protocol.Conn, p plan, how policy) error {
	if !slices.Equal(c.lastJob.Folders, p.Folders) {
		if err := c.removeAllBut(p.Folders); err != nil {
			return err
		}
		c.lastJob.Folders = p.Folders
		c.tree.forgetKept()
	}
	if err := c.clone.exclude(p.Folders); err != nil {
		return err
	}
	if _, err := c.tree.receive(conn, how); err != nil || p.Dependencies == c.lastJob.Dependencies {
		return err
	}
	deps := newReplica(c.clone.dir, walkList(c.clone.dir, p.Folders))
	deps.kept = func(name string) bool { return !c.tree.kept(name) }
	c.load("dependencies", &deps.files)
	deps.forgetKept()
	if _, err := deps.scan(); err != nil {
		return err
	}
	if err := deps.manifest().send(conn); err != nil {
		return err
	}
	if _, err := deps.receive(conn, policy{force: true}); err != nil {
		return err
	}
	c.lastJob.Dependencies = p.Dependencies
	return c.store("dependencies", deps.files)
}

// removeAllBut deletes the dependency folders that the host no longer has.
func (c *Copy) removeAllBut(folders []string) error {
	root, err := os.OpenRoot(c.clone.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, folder := range c.lastJob.Folders {
		if !slices.Contains(folders, folder) {
			err = errors.Join(err, root.RemoveAll(folder))
		}
	}
	return err
}

// Serve answers the host's pulls and pushes, and returns after the last.
func (c *Copy) Serve(conn *protocol.Conn) error {
	for {
		frame, err := conn.Next()
		if err != nil {
			return err
		}
		switch frame.Kind {
		case protocol.KindPull:
			err = c.sendChanges(conn)
		case protocol.KindPush:
			err = c.takePush(conn, frame)
		case protocol.KindLast:
			return c.finish(conn)
		default:
			err = frame.Unexpected()
		}
		if err != nil {
			return err
		}
	}
}

func (c *Copy) sendChanges(conn *protocol.Conn) error {
	changed, err := c.tree.scan()
	if err != nil {
		return err
	}
	return c.tree.send(conn, changed)
}

// takePush leaves a file alone that the job has changed meanwhile. The next pull sends it.
func (c *Copy) takePush(conn *protocol.Conn, frame protocol.Frame) error {
	var p plan
	if err := frame.Decode(&p); err != nil {
		return err
	}
	if err := c.receive(conn, p, policy{}); err != nil {
		return err
	}
	return conn.Signal(protocol.KindOK)
}

func (c *Copy) finish(conn *protocol.Conn) error {
	if err := c.sendChanges(conn); err != nil {
		return err
	}
	if err := c.clone.sendLeftBehind(conn); err != nil {
		return err
	}
	// Until the host has it all, the volume must go on saying that it holds unsent work.
	if err := conn.Expect(protocol.KindOK, nil); err != nil {
		return err
	}
	c.lastJob.Running = false
	if err := c.save(); err != nil {
		return err
	}
	return conn.Signal(protocol.KindOK)
}

func (c *Copy) save() error {
	if c.tree.touched {
		if err := c.store("tree", c.tree.files); err != nil {
			return err
		}
		c.tree.touched = false
	}
	return c.store("memo", c.lastJob)
}

// load reports whether it could. All that is stored is a cache.
func (c *Copy) load(name string, v any) bool {
	file, err := os.Open(filepath.Join(c.volume, name))
	if err != nil {
		return false
	}
	defer file.Close()
	return gob.NewDecoder(bufio.NewReader(file)).Decode(v) == nil
}

func (c *Copy) store(name string, v any) error {
	name = filepath.Join(c.volume, name)
	file, err := os.Create(name + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(v), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
