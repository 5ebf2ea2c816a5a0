package prd

import (
	"path/filepath"

	"ralph/internal/git"
	"ralph/internal/work"
)

// place is locate for a run that may work in a private worktree. Of the files that a person names in their
// checkout, one that git tracks means the private worktree's copy, and a loose one stays where it is.
func place(repo *git.Repo, absolute string, looseIfNew bool) (file, error) {
	f, err := locate(repo.Main(), absolute, looseIfNew)
	switch {
	case err != nil || repo.Private == nil:
		return f, err
	case filepath.IsAbs(f.Path):
		return locate(repo, absolute, looseIfNew)
	case f.Loose:
		f.Path = absolute
	default:
		f.root = repo.Dir
	}
	f.owners = true
	return f, nil
}

// label names the file the same in either workspace.
func (f file) label() string {
	if f.owners {
		return f.name
	}
	return f.Path
}

// checkCommitted refuses a PRD whose owner sees changes in it that a private worktree would not get.
func (b *Backlog) checkCommitted() error {
	if !b.prd.owners || b.prd.Loose {
		return nil
	}
	owner, start, name := b.Repo.Main(), b.Repo.Private.Start, b.prd.name
	edits, err := owner.Run("status", "--porcelain", "--", name)
	if err != nil {
		return err
	}
	if edits != "" {
		return work.Faultf(work.Usage, "%s has uncommitted changes, which a run in the private worktree would not see; "+
			"commit them on %s, or on the PRD's branch once work has begun there", name, b.Base)
	}
	if differs, err := owner.Run("diff-tree", "-r", "--name-only", start, "HEAD", "--", name); err != nil || differs == "" {
		return err
	}
	args := []string{"rev-list", "-1", "HEAD", "^" + start}
	if tip, err := b.tip(b.Branch); err != nil {
		return err
	} else if tip != "" {
		args = append(args, "^"+tip)
	}
	unseen, err := owner.Run(append(args, "--", name)...)
	if err != nil || unseen == "" {
		return err
	}
	return work.Faultf(work.Usage, "%s was changed in commit %.12s, which the run would not start from; "+
		"merge that commit into %s (and push it, unless you use --no-pr), or name your branch with --base", name, unseen, b.Base)
}
