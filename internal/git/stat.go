package git

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp changes whenever its file does. That of a missing file is zero.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
}

// changedAt returns the time of a file's last change, which no program can set, and whether the file claims to be older.
func (c *Checkout) changedAt(path string) (at time.Time, backdated bool) {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(c.Dir, path), &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), stat.Mtim.Sec < stat.Ctim.Sec
}

// inDoubt returns the files that git could miss a further edit of. It compares times by the second, and
// allows for that only by the modification time, which `cp -p`, `rsync` and `touch` set back.
func (c *Checkout) inDoubt(paths []string, recorded time.Time) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		at, backdated := c.changedAt(path)
		return !backdated || recorded.Sub(at) > time.Second+clockTick
	})
}

// clockTick is how far the times of files may lag behind the clock.
const clockTick = 20 * time.Millisecond

// distrust has git read again those of the files whose modification time was set back, and returns them.
func (c *Checkout) distrust(paths []string) ([]string, error) {
	return c.forgetStat(slices.DeleteFunc(paths, func(path string) bool {
		_, backdated := c.changedAt(path)
		return !backdated
	}))
}

// forgetStat drops the stat data of those of the files that the private index has, and returns them.
func (c *Checkout) forgetStat(paths []string) (tracked []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	suspect := setOf(paths)
	out, err := c.own.Run(append([]string{"ls-files", "-z", "--stage", "--"}, limited(paths)...)...)
	entries := slices.DeleteFunc(fields(out), func(entry string) bool {
		_, path, _ := strings.Cut(entry, "\t")
		if suspect[path] {
			tracked = append(tracked, path)
		}
		return !suspect[path]
	})
	if err == nil && len(entries) > 0 { // an entry that is made this way has no stat data
		_, err = c.own.Pipe(nulTerminated(entries), "update-index", "-z", "--index-info")
	}
	return tracked, err
}
