package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// Tidy takes a private worktree in which no story is unfinished to the base. What somebody left in it is saved, and warn hears where.
func (p *Project) Tidy(warn func(string)) error {
	ws := p.Workspace()
	ws.Warn = warn
	ws.Rescued = func(ref, _, what string) error {
		warn("saved in " + ref + ": " + what)
		return nil
	}
	if err := errors.Join(os.MkdirAll(ws.StateDir, 0o700), ws.Adopt(false)); err != nil {
		return err
	}
	if err := ws.RefuseHalfDone(); err != nil {
		return fmt.Errorf("in %s: %w", p.Checkout.Dir, err)
	}
	if ws.Tree() != ws.Head().Tree {
		if _, err := ws.Rescue("edits that were left in the private worktree"); err != nil {
			return err
		}
	}
	return detach(ws, p.Checkout.Private.Start)
}

func detach(ws *workspace.Workspace, commit string) error {
	return errors.Join(ws.Switch("", commit), markVisited(ws, commit))
}

// markVisited keeps a ref on the owner's commit that a private worktree stands on. Once the
// owner had amended that commit, it would otherwise look like work that no branch holds.
func markVisited(ws *workspace.Workspace, commit string) error {
	if ws.Checkout.Private == nil || ws.Head().Commit != commit {
		return nil
	}
	return ws.Checkout.SetRef("refs/worktree/ralph-visited", commit)
}

// proveBase has the site prove the base. In a private worktree, a failure may be for want of the owner's ignored files.
func (r *Run) proveBase(ctx context.Context, commit string) error {
	err := errors.Join(r.site.proveBase(ctx, r.to, commit), markVisited(r.ws, commit))
	if work.KindOf(err) == work.Broken && ctx.Err() == nil {
		if advice := CopyAdvice(r.project.Checkout.Repo); advice != "" {
			return fmt.Errorf("%w\n%s", err, advice)
		}
	}
	return err
}

// CopyAdvice follows a failure of prepare or the gate. It is "" unless a private worktree lacks ignored files of its owner's.
func CopyAdvice(repo *git.Repo) string {
	if repo.Private == nil {
		return ""
	}
	lacking := repo.Lacks(repo.Private.Owner)
	if len(lacking) == 0 {
		return ""
	}
	return "The private worktree lacks these files that git ignores in your checkout: " + workspace.List(lacking) +
		". If one is needed, list it in the setting copy-ignored, or have a prepare command make it."
}

// guarded returns the records' files that a job must leave alone. Those in the owner's checkout are the owner's to edit at any time.
func (p *Project) guarded(records Records) []work.OwnFile {
	return slices.DeleteFunc(records.Files(), func(file work.OwnFile) bool {
		return p.Checkout.Private != nil && strings.HasPrefix(file.Path, p.Checkout.Main().Dir+string(filepath.Separator))
	})
}

// onOwnersWork calls do with a copy of the owner's working tree laid in the private one. What do changes is kept under a ref.
func (r *Run) onOwnersWork(what string, do func() error) error {
	owner, err := r.project.Checkout.Main().Checkout(filepath.Join(r.ws.StateDir, "owner"))
	if err != nil {
		return err
	}
	head, headErr := owner.Head()
	tree, err := owner.Snapshot()
	if err := errors.Join(headErr, err, r.ws.Adopt(false)); err != nil {
		return err
	}
	if err := detach(r.ws, head.Commit); err != nil {
		return err
	}
	if err := r.ws.Lay(tree); err != nil {
		return err
	}
	failure := do()
	if work.KindOf(failure) == work.Tampered {
		return failure
	}
	after, err := r.ws.Take(func(string) bool { return true })
	if err == nil && after != tree {
		_, _, err = r.ws.Save("attempts", after, what)
	}
	if err == nil {
		err = r.ws.Lay(head.Tree)
	}
	return errors.Join(failure, err)
}
