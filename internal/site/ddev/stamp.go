package ddev

import (
	"time"

	"golang.org/x/sys/unix"
)

// clockResolution is coarser than any file system's clock. Within it a second write may leave the same time.
const clockResolution = 2 * time.Second

// stamp changes with every write to a file. Unlike the modification time, no program can set ctime back.
type stamp struct {
	inode uint64
	size  int64
	ctime unix.Timespec
}

type stamped struct {
	stamp  stamp
	digest string
}

// stampOf also reports whether the stamp can stand for the content: that of a regular file which has been at rest.
func stampOf(path string) (stamp, bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return stamp{}, false
	}
	return stamp{stat.Ino, stat.Size, stat.Ctim}, stat.Mode&unix.S_IFMT == unix.S_IFREG && time.Since(time.Unix(stat.Ctim.Unix())) > clockResolution
}
