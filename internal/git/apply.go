package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const modeFolder = "040000"

// folders maps each folder that an Apply changes to its entries by name, as `ls-tree` describes them: mode, type and object.
type folders map[string]map[string]string

// Apply returns the tree that results from making the changes to another.
// It does not touch the checkout, and reads and writes only the folders that change.
func (r *Repo) Apply(tree string, changes []Change) (string, error) {
	dirs := folders{".": {}}
	for _, change := range changes {
		for dir := path.Dir(change.Path); dirs[dir] == nil; dir = path.Dir(dir) {
			dirs[dir] = map[string]string{}
		}
	}
	if err := r.readFolders(tree, dirs); err != nil {
		return "", err
	}
	for _, change := range changes {
		dirs.apply(change)
	}

	var stderr strings.Builder
	cmd := r.Command(context.Background(), "mktree", "-z", "--batch")
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", err
	}
	tree, err := dirs.write(".", in, bufio.NewReader(out))
	if err := errors.Join(err, in.Close(), cmd.Wait()); err != nil {
		return "", fmt.Errorf("git mktree: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return tree, nil
}

func (r *Repo) readFolders(tree string, dirs folders) error {
	var scope []string
	for dir := range dirs {
		scope = append(scope, dir+"/")
	}
	if scope = limited(scope); scope == nil {
		scope = []string{"-r"}
	} else {
		scope = append([]string{"--"}, scope...)
	}
	out, err := r.Run(append([]string{"ls-tree", "-z", "-t", tree}, scope...)...)
	for _, line := range fields(out) {
		entry, name, _ := strings.Cut(line, "\t")
		if entries := dirs[path.Dir(name)]; entries != nil {
			entries[path.Base(name)] = entry
		}
	}
	return err
}

// apply lets a new file replace a folder of its name, and the other way round.
func (f folders) apply(change Change) {
	entries, name := f[path.Dir(change.Path)], path.Base(change.Path)
	switch {
	case strings.Trim(change.Mode, "0") == "":
		if !strings.HasPrefix(entries[name], modeFolder) {
			delete(entries, name)
		}
		return
	case change.Mode == modeSubmodule:
		entries[name] = change.Mode + " commit " + change.Object
	default:
		entries[name] = change.Mode + " blob " + change.Object
	}
	clear(f[change.Path])
	for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
		f[path.Dir(dir)][path.Base(dir)] = modeFolder
	}
}

// write has `git mktree` store a folder after those in it. A folder that is left empty has no tree, unless it is the root.
func (f folders) write(dir string, in io.Writer, out *bufio.Reader) (string, error) {
	var listing strings.Builder
	for name, entry := range f[dir] {
		if sub := path.Join(dir, name); f[sub] != nil && strings.HasPrefix(entry, modeFolder) {
			tree, err := f.write(sub, in, out)
			if err != nil {
				return "", err
			} else if tree == "" {
				continue
			}
			entry = modeFolder + " tree " + tree
		}
		listing.WriteString(entry + "\t" + name + "\x00")
	}
	if listing.Len() == 0 && dir != "." {
		return "", nil
	}
	if _, err := io.WriteString(in, listing.String()+"\x00"); err != nil {
		return "", err
	}
	tree, err := out.ReadString('\n')
	return strings.TrimSpace(tree), err
}
