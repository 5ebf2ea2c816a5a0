package treesync

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/work"
)

// state is what a container has when its job begins.
type state struct {
	Commit, Digest, Dependencies string
	// Leftover says that a batch follows: the edits of a job that was cut off.
	Leftover bool
}

// plan tells the container what comes next: the history, if History is set, a batch of
// the checkout's files, and one of dependencies if their fingerprint is not the container's.
type plan struct {
	Head         git.Head
	Shallow      []byte
	History      bool
	WantManifest bool
	Folders      []string
	Dependencies string
}

// Host is the checkout's side. It serves one job after another, and its methods one caller at a time.
type Host struct {
	repo         *git.Repo
	dependencies []string
	tree, deps   *replica
	// agreed is what the container held when the last job ended.
	agreed manifest
	plan   plan
	// Of the paths that changed on the host under the running job, those in
	// unpushed did so during a command that the job asked for, and those in edited did not.
	edited, unpushed map[string]bool
}

// NewHost never reads or writes a path that is kept, which may be nil. Containers
// get a one-way copy of those of the dependency folders and files that git ignores.
func NewHost(repo *git.Repo, kept func(string) bool, dependencies []string) *Host {
	h := &Host{repo: repo, dependencies: dependencies, tree: newReplica(repo.Dir, gitList(repo)), deps: newReplica(repo.Dir, nil)}
	if kept != nil {
		h.tree.kept = kept
	}
	return h
}

// Prepare reads the checkout for the next job. It can run while the container starts.
func (h *Host) Prepare() (err error) {
	h.edited, h.unpushed = map[string]bool{}, map[string]bool{}
	if h.plan.Head, err = h.repo.Head(); err != nil {
		return err
	}
	h.plan.Shallow, _ = os.ReadFile(filepath.Join(h.repo.CommonDir, "shallow")) // only a shallow clone has it
	h.tree.forgetKept()
	if _, err := h.tree.scan(); err != nil {
		return err
	}
	return h.findDependencies()
}

func (h *Host) findDependencies() (err error) {
	var folders []string
	for _, folder := range h.dependencies {
		folder = path.Clean(folder)
		if err := checkPath(folder); err != nil {
			return work.Faultf(work.Usage, "ddev.dependencies: %w", err)
		}
		if info, err := os.Lstat(filepath.Join(h.repo.Dir, folder)); err == nil && (info.IsDir() || info.Mode().IsRegular() && !h.carries(folder)) {
			folders = append(folders, folder)
		}
	}
	if folders, err = h.withoutOwnFiles(folders); err != nil {
		return err
	}
	if !slices.Equal(folders, h.plan.Folders) {
		clear(h.deps.files)
	}
	h.plan.Folders, h.deps.list = folders, walkList(h.repo.Dir, folders)
	h.plan.Dependencies, err = fingerprint(h.repo.Dir, folders)
	return err
}

func (h *Host) carries(name string) bool {
	_, carried := h.tree.files[name]
	return carried
}

// withoutOwnFiles replaces each folder that holds files of the project's own, such as a .gitkeep
// or a patched package, by those of its entries that hold none. The rest travels with the checkout.
func (h *Host) withoutOwnFiles(folders []string) ([]string, error) {
	var paths []string
	for _, folder := range folders {
		own := map[string]bool{}
		for name := range h.tree.files {
			if within(folder, name) {
				child, _, _ := strings.Cut(strings.TrimPrefix(name, folder+"/"), "/")
				own[child] = true
			}
		}
		if len(own) == 0 {
			paths = append(paths, folder)
			continue
		}
		entries, err := os.ReadDir(filepath.Join(h.repo.Dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if child := path.Join(folder, entry.Name()); !own[entry.Name()] && checkPath(child) == nil {
				paths = append(paths, child)
			}
		}
	}
	return paths, nil
}

// Open makes the container's copy equal to the checkout as Prepare found it.
func (h *Host) Open(conn *protocol.Conn, rescue *Rescue) error {
	var there state
	if err := conn.Expect(protocol.KindState, &there); err != nil {
		return err
	}
	if there.Leftover {
		if err := h.rescueLeftover(conn, rescue); err != nil {
			return err
		}
	}
	held := h.agreed
	h.plan.History = h.plan.Head.Commit != "" && h.plan.Head.Commit != there.Commit
	h.plan.WantManifest = held.digest() != there.Digest
	err := conn.Send(protocol.KindPlan, h.plan)
	if err == nil && h.plan.WantManifest {
		held, err = receiveManifest(conn)
	}
	if err == nil && h.plan.History {
		err = conn.QueueStream(func(w io.Writer) error { return h.pack(w, there.Commit) })
	}
	if err == nil {
		err = h.tree.send(conn, h.tree.differing(held))
	}
	if err == nil && h.plan.Dependencies != there.Dependencies {
		err = h.sendDependencies(conn)
	}
	if err != nil {
		return err
	}
	return conn.Expect(protocol.KindOK, nil)
}

// rescueLeftover saves what only the container had of a job that was cut off.
func (h *Host) rescueLeftover(conn *protocol.Conn, rescue *Rescue) error {
	return eachFile(conn, func(name string, content io.Reader) error {
		return rescue.saveUnless(h.tree.files[name].Entry, "interrupted", name, content)
	})
}

// pack writes the history of HEAD that a container with the given commit lacks.
func (h *Host) pack(w io.Writer, has string) error {
	revisions := h.plan.Head.Commit + "\n"
	if has != "" && strings.Trim(has, "0123456789abcdef") == "" {
		if known, _ := h.repo.Resolve(has + "^{commit}"); known != "" {
			revisions += "^" + known + "\n"
		}
	}
	return h.repo.Copy(context.Background(), w, strings.NewReader(revisions), "pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
}

func (h *Host) sendDependencies(conn *protocol.Conn) error {
	held, err := receiveManifest(conn)
	if err != nil {
		return err
	}
	if _, err := h.deps.scan(); err != nil {
		return err
	}
	return h.deps.send(conn, h.deps.differing(held))
}
