package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Private describes a working tree that runs use in place of a person's checkout.
type Private struct {
	// Owner is that checkout. The branch Base is left to it, and Start is the base's commit as far as it is known here.
	Owner       *Repo
	Base, Start string
	// StateDir holds what is known of this working tree's files, and goes when they do.
	StateDir string
}

// Main returns the person's checkout: the repository itself, unless it is private.
func (r *Repo) Main() *Repo {
	if r.Private != nil {
		return r.Private.Owner
	}
	return r
}

// UpdateSubmodules gives a private worktree the submodules that its owner has initialised, at the commits that its index names.
func (r *Repo) UpdateSubmodules(ctx context.Context) error {
	if _, absent := os.Stat(filepath.Join(r.Dir, ".gitmodules")); r.Private == nil || absent != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	// With no --init, only addresses in the owner's own settings are used, so those may be paths.
	_, err := r.output(ctx, nil, "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--checkout")
	if err == nil {
		_, err = r.output(ctx, nil, "submodule", "--quiet", "foreach", "git submodule --quiet update --init --recursive --checkout")
	}
	if err != nil {
		return fmt.Errorf("cannot check the submodules out in %s; make `git submodule update` work there: %w", r.Dir, err)
	}
	return nil
}

// WouldIgnore returns those of the paths that git ignores here, whether they exist or not. A folder ends in a slash.
func (r *Repo) WouldIgnore(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// This command refuses to run when paths are declared literal.
	out, err := r.WithEnv("GIT_LITERAL_PATHSPECS=0").Pipe(strings.NewReader("./"+strings.Join(paths, "\x00./")+"\x00"), "check-ignore", "-z", "--stdin")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	return fields(strings.ReplaceAll("\x00"+out, "\x00./", "\x00")), err
}

// Lacks lists what git ignores in the owner's checkout, and this one does not have.
func (r *Repo) Lacks(owner *Repo) []string {
	ignored, _ := owner.Ignored() // it is only advice
	return slices.DeleteFunc(ignored, func(name string) bool {
		_, err := os.Lstat(filepath.Join(r.Dir, name))
		return err == nil
	})
}
