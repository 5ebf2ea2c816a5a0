package ddev

import (
	"io/fs"
	"os"
)

// Left returns what runs have left of a site, with no need for settings or DDEV: the snapshot that holds
// the developer's database if that has not been given back, and the paths of all of ralph's snapshots.
func Left(root, stateDir string) (unrestored string, snapshots []string, err error) {
	last, err := readRecord(stateDir)
	snapshots, _ = fs.Glob(os.DirFS(root), snapshotDir+"/ralph-*") // the pattern is valid
	return last.Own.Name, snapshots, err
}
