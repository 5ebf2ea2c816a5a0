package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// networkTimeout ends a transfer that hangs, which would otherwise hold an unattended run for ever.
const networkTimeout = 20 * time.Minute

// RemoteURL returns the remote's address as it is configured.
func (r *Repo) RemoteURL(remote string) (string, error) {
	url, err := r.Config("remote." + remote + ".url")
	if err == nil && url == "" {
		err = work.Faultf(work.Usage, "this repository has no remote %q; add it, or use --no-pr to stop at a local branch", remote)
	}
	return url, err
}

// Fetch returns the commits of the remote's branches that match the patterns,
// by branch, and brings those commits here. It changes no ref.
func (r *Repo) Fetch(ctx context.Context, remote string, patterns ...string) (map[string]string, error) {
	args := []string{"ls-remote", "--heads", "--", remote}
	for _, pattern := range patterns {
		args = append(args, "refs/heads/"+pattern)
	}
	out, err := r.network(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("cannot read the remote %s: %w", remote, err)
	}
	refs := parseRefs(out)
	tips := map[string]string{}
	for ref, commit := range refs {
		tips[strings.TrimPrefix(ref, "refs/heads/")] = commit
	}
	if len(refs) == 0 {
		return tips, nil
	}
	if _, absent := r.Run(append([]string{"rev-list", "--quiet", "--no-walk"}, slices.Collect(maps.Values(refs))...)...); absent == nil {
		return tips, nil
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", remote}
	if _, err := r.network(ctx, append(fetch, slices.Collect(maps.Keys(refs))...)...); err != nil {
		return nil, fmt.Errorf("cannot fetch from %s: %w", remote, err)
	}
	return tips, nil
}

// Track moves a remote-tracking branch forward to a fetched commit, as a pull would have.
func (r *Repo) Track(remote, branch, commit string) error {
	ref := "refs/remotes/" + remote + "/" + branch
	old, err := r.Resolve(ref)
	if err != nil || old == commit {
		return err
	}
	if ahead, err := r.Contains(commit, old); err != nil || !ahead {
		return err
	}
	return r.SetRef(ref, commit)
}

// Push makes a ref of the remote, given by its full name, point at commit. It never forces.
func (r *Repo) Push(ctx context.Context, remote, commit, ref string) error {
	// Git LFS uploads from a hook, and hooks are off.
	if objects, _ := os.ReadDir(filepath.Join(r.CommonDir, "lfs", "objects")); len(objects) > 0 {
		if _, err := r.network(ctx, "lfs", "push", remote, commit); err != nil {
			return fmt.Errorf("cannot push the LFS files of %s: %w", ref, err)
		}
	}
	if _, err := r.network(ctx, "push", "--quiet", "--no-follow-tags", "--", remote, commit+":"+ref); err != nil {
		return fmt.Errorf("cannot push %s to %s: %w", ref, remote, err)
	}
	return nil
}

// network runs in the person's checkout, where a remote's relative path starts.
func (r *Repo) network(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	out, err := r.Main().output(ctx, nil, args...)
	return string(out), err
}
