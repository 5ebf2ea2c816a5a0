package git

import (
	"path/filepath"
	"strings"

	"ralph/internal/work"
)

// Head is what is checked out. Branch is empty when HEAD is detached.
type Head struct {
	Branch, Commit, Tree string
}

// Head reads HEAD. On a branch with no commit only Branch is set.
func (r *Repo) Head() (Head, error) {
	out, err := r.remembered(r.localRefs, "rev-parse", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD", "--")
	if err != nil {
		branch, unborn := r.Run("symbolic-ref", "--short", "HEAD")
		if unborn != nil {
			return Head{}, err
		}
		return Head{Branch: branch}, nil
	}
	lines := strings.Split(out, "\n")
	head := Head{Commit: lines[0], Tree: lines[1]}
	if branch, ok := strings.CutPrefix(lines[2], "refs/heads/"); ok {
		head.Branch = branch
	}
	return head, nil
}

// Resolve returns the object that rev names, or "" when there is none.
func (r *Repo) Resolve(rev string) (string, error) {
	out, _, err := r.ask("rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	return out, err
}

// Tip returns a local branch's commit, or "".
func (r *Repo) Tip(branch string) (string, error) { return r.Resolve("refs/heads/" + branch) }

// TreeOf returns a commit's tree.
func (r *Repo) TreeOf(commit string) (string, error) {
	return r.remembered(objects(commit), "rev-parse", commit+"^{tree}")
}

// Refs maps the full names of the refs that match the for-each-ref patterns to their objects.
func (r *Repo) Refs(patterns ...string) (map[string]string, error) {
	out, err := r.Run(append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, patterns...)...)
	return parseRefs(out), err
}

func parseRefs(out string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		if parts := strings.Fields(line); len(parts) == 2 {
			refs[parts[1]] = parts[0]
		}
	}
	return refs
}

// Ref is where a ref points, and who committed that.
type Ref struct {
	Commit, Committer string
}

// Branches returns the local branches and the stash by their full names, and the name of the one checked out, if any.
func (r *Repo) Branches() (refs map[string]Ref, current string, err error) {
	out, err := r.remembered(r.localRefs, "for-each-ref", "--format=%(HEAD)%(refname) %(objectname) %(committername)", "refs/heads", "refs/stash")
	refs = map[string]Ref{}
	for line := range strings.Lines(out) {
		parts := strings.SplitN(strings.TrimSuffix(line[1:], "\n"), " ", 3)
		refs[parts[0]] = Ref{Commit: parts[1], Committer: parts[2]}
		if line[0] == '*' {
			current = parts[0]
		}
	}
	return refs, current, err
}

// UserMovedHead reports whether the reflog says that the last to move HEAD was the repository's own user.
func (r *Repo) UserMovedHead() bool {
	mover, err := r.Run("log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gn <%ge>", "HEAD", "--")
	user, _ := r.Run("var", "GIT_COMMITTER_IDENT")
	return err == nil && mover != "" && strings.HasPrefix(user, mover)
}

// MovedBy returns the name of whoever last moved a ref, or "" when its reflog does not say.
func (r *Repo) MovedBy(ref string) string {
	name, _ := r.Run("log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gn", ref, "--")
	return name
}

// SetRef points a ref, given by its full name, at an object. With no object it deletes the ref.
func (r *Repo) SetRef(name, object string) error {
	args := []string{"update-ref", "-m", "ralph", name, object}
	if object == "" {
		args = []string{"update-ref", "-d", name}
	}
	_, err := r.Run(args...)
	return err
}

// Contains reports whether ancestor is in commit's history. A commit that is not in the repository is in no history.
func (r *Repo) Contains(commit, ancestor string) (bool, error) {
	if commit == "" || ancestor == "" || commit == ancestor {
		return commit != "" && commit == ancestor, nil
	}
	_, yes, err := r.ask("merge-base", "--is-ancestor", ancestor, commit)
	if err != nil {
		for _, rev := range []string{commit, ancestor} {
			if found, _ := r.Resolve(rev + "^{commit}"); found == "" {
				return false, nil
			}
		}
	}
	return yes, err
}

// MergeBase returns the newest commit that both have in their history.
func (r *Repo) MergeBase(a, b string) (string, error) { return r.Run("merge-base", a, b) }

// CheckBranchName refuses a name that git would refuse, or would read as an option or a shorthand.
func (r *Repo) CheckBranchName(name string) error {
	_, valid, err := r.ask("check-ref-format", "refs/heads/"+name)
	if err == nil && (!valid || strings.HasPrefix(name, "-") || name == "HEAD" || name == "@") {
		return work.Faultf(work.Usage, "%q cannot be the name of a git branch", name)
	}
	return err
}

// Worktree is one of a repository's checkouts. Branch is empty when its HEAD is detached.
type Worktree struct{ Dir, Branch, Commit string }

// Worktrees returns all that git knows, the primary first.
func (r *Repo) Worktrees() (trees []Worktree, err error) {
	lines, err := r.List("worktree", "list", "--porcelain", "-z")
	for _, line := range lines {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "worktree":
			trees = append(trees, Worktree{Dir: value})
		case "HEAD":
			trees[len(trees)-1].Commit = value
		case "branch":
			trees[len(trees)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return trees, err
}

// CheckedOutElsewhere returns the other worktree that has the branch checked out, or "".
// To a private worktree the base always counts as its owner's, who must be free to check it out.
func (r *Repo) CheckedOutElsewhere(branch string) (string, error) {
	if r.Private != nil && branch == r.Private.Base {
		return r.Private.Owner.Dir, nil
	}
	if stampOf(filepath.Join(r.CommonDir, "worktrees")) == (stamp{}) { // git has no other
		return "", nil
	}
	trees, err := r.Worktrees()
	for _, tree := range trees {
		if branch != "" && tree.Branch == branch && (tree.Dir != r.Dir || r.Private != nil && tree.Dir == r.Private.Owner.Dir) {
			return tree.Dir, nil
		}
	}
	return "", err
}

// DefaultBase returns develop if there is such a branch, else the remote's
// default branch, else main or master, else the branch that is checked out.
func (r *Repo) DefaultBase(remote string) (string, error) {
	tracking := "refs/remotes/" + remote + "/"
	theirs, _, err := r.ask("symbolic-ref", "--quiet", tracking+"HEAD")
	if err != nil {
		return "", err
	}
	refs, err := r.Refs("refs/heads", tracking)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"develop", strings.TrimPrefix(theirs, tracking), "main", "master", "trunk"} {
		if refs["refs/heads/"+name] != "" || refs[tracking+name] != "" {
			return name, nil
		}
	}
	head, err := r.Head()
	if err == nil && head.Branch == "" {
		err = work.Faultf(work.Usage, "cannot tell which branch is the base; name it with --base")
	}
	return head.Branch, err
}
