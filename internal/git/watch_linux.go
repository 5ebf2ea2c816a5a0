package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A watcher has the kernel name the paths that change. The kernel queues each event
// before the call that caused it returns, so an empty queue means that nothing has changed.
type watcher struct {
	fd      int
	root    string
	device  uint64
	most    int              // watches; the user's editor needs its share
	paths   map[int][]string // by watch; a file has several names if it is linked or was moved
	pending []string
}

// Each file has a watch of its own, since its folder hears nothing of a write through a hard link elsewhere.
const (
	fileEvents   = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_DONT_FOLLOW | unix.IN_MASK_ADD
	folderEvents = fileEvents | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
)

// localFileSystems change only through this kernel, unlike those of a network, FUSE or a virtual machine's host.
var localFileSystems = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}

// newWatcher returns nil where events cannot be relied on.
func newWatcher(root string) *watcher {
	var system unix.Statfs_t
	var stat unix.Stat_t
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if errors.Join(err, unix.Statfs(root, &system), unix.Stat(root, &stat)) != nil || !slices.Contains(localFileSystems, uint32(system.Type)) {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	most, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	w := &watcher{fd: fd, root: root, device: stat.Dev, most: most / 2, paths: map[int][]string{}}
	runtime.SetFinalizer(w, (*watcher).close)
	return w
}

func (w *watcher) close() {
	runtime.SetFinalizer(w, nil)
	_ = unix.Close(w.fd)
}

// add watches a path and all below it that is not skipped. The choice of what to skip
// dates from since, so a folder or .gitignore that is newer is reported as changed.
func (w *watcher) add(path string, skip func(string) bool, since time.Time) error {
	info, err := os.Lstat(filepath.Join(w.root, path))
	if err != nil {
		return unlessGone(err)
	}
	return w.walk(path, info.Mode().Type(), skip, since.Add(-clockTick))
}

func (w *watcher) walk(path string, kind fs.FileMode, skip func(string) bool, since time.Time) error {
	if !kind.IsDir() && !kind.IsRegular() || skip(path) {
		return nil
	}
	if len(w.paths) >= w.most {
		return errors.New("too many files to watch")
	}
	full, events := w.root+"/"+path, uint32(fileEvents)
	if kind.IsDir() {
		events = folderEvents
	}
	watch, err := unix.InotifyAddWatch(w.fd, full, events)
	if err != nil {
		return unlessGone(err)
	}
	if !slices.Contains(w.paths[watch], path) {
		w.paths[watch] = append(w.paths[watch], path)
	}
	if !kind.IsDir() && filepath.Base(path) != ignoreFile {
		return nil
	}
	var stat unix.Stat_t
	if err := unix.Lstat(full, &stat); err != nil {
		return unlessGone(err)
	}
	if time.Unix(stat.Ctim.Unix()).After(since) {
		w.pending = append(w.pending, path)
	}
	if !kind.IsDir() {
		return nil
	}
	if stat.Dev != w.device {
		return errors.New(path + " is on another file system")
	}
	entries, err := os.ReadDir(full)
	for _, entry := range entries {
		if err := w.walk(filepath.Join(path, entry.Name()), entry.Type(), skip, since); err != nil {
			return err
		}
	}
	return unlessGone(err)
}

// unlessGone forgives a path that has vanished, which its folder reports.
func unlessGone(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

// changed returns the paths that have changed since the last call. "." stands for all, as when events were lost.
func (w *watcher) changed() []string {
	paths := w.pending
	w.pending = nil
	var buffer [16 << 10]byte
	for {
		n, err := unix.Read(w.fd, buffer[:])
		if errors.Is(err, unix.EAGAIN) {
			return paths
		} else if err != nil {
			return []string{"."}
		}
		for rest := buffer[:n]; len(rest) > 0; { // watch, mask, cookie, the name's length, name
			watch, mask := int(int32(binary.NativeEndian.Uint32(rest))), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			rest = rest[end:]
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
				paths = append(paths, ".")
			}
			for _, path := range w.paths[watch] {
				paths = append(paths, filepath.Join(path, name))
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.paths, watch)
			}
		}
	}
}
