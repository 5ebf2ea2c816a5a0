package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text/clip"
)

// Git checks git's version and that it knows the user.
func Git(repo *git.Repo) Check {
	return Check{"git", func(context.Context) []Finding {
		version, err := repo.Run("version")
		if err != nil {
			return Failed(err)
		}
		findings := judgeGitVersion(version)
		if _, err := repo.Committer(); err != nil {
			return append(findings, Failed(err)...)
		}
		ident, err := repo.Run("var", "GIT_COMMITTER_IDENT")
		if err != nil {
			return append(findings, Failed(err)...)
		}
		return append(findings, Findingf(OK, "commits are made as %s", ident[:strings.LastIndexByte(ident, '>')+1])...)
	}}
}

// judgeGitVersion asks for 2.38, which brought `merge-tree --write-tree`.
func judgeGitVersion(output string) []Finding {
	var major, minor int
	if _, err := fmt.Sscanf(output, "git version %d.%d", &major, &minor); err != nil || major < 2 || (major == 2 && minor < 38) {
		return Findingf(Failure, "found %q, and ralph needs 2.38 or newer; update git", output)
	}
	return Findingf(OK, "%s", output)
}

// Checkout checks that no run is at work and that the tree is clean, apart from the PRD's files in loose, which need no commit.
func Checkout(repo *git.Repo, home journal.Home, loose ...string) Check {
	return Check{"checkout", func(context.Context) []Finding {
		if holder, running, err := home.Running(); err != nil {
			return Failed(err)
		} else if running {
			return Findingf(Warning, "run %s is in progress (process %d); wait for it, or end it with `ralph stop`", holder.Run, holder.PID)
		}
		state, err := home.State()
		if err != nil {
			return Failed(err)
		}
		if live := state.Live(); len(live) > 0 {
			return Findingf(OK, "the next run carries on with %s", strings.Join(live, ", "))
		}
		if repo.Private != nil {
			return Findingf(OK, "runs work in a private worktree, which does not include your uncommitted work")
		}
		dirty, err := repo.Dirty()
		if err != nil {
			return Failed(err)
		}
		if dirty = slices.DeleteFunc(dirty, func(path string) bool { return slices.Contains(loose, path) }); len(dirty) > 0 {
			return Findingf(Failure, "a run does not start while there is uncommitted work; commit, stash or ignore %s", some(dirty))
		}
		return Findingf(OK, "the working tree is clean")
	}}
}

// Base checks the base branch, and unless the run stays local, that the remote has it.
func Base(repo *git.Repo, loop config.Loop) Check {
	return Check{"base", func(ctx context.Context) []Finding {
		if loop.NoPR {
			if tip, err := repo.Tip(loop.Base); err != nil {
				return Failed(err)
			} else if tip == "" {
				return Findingf(Failure, "the branch %s has no commit; make one, or set base", loop.Base)
			}
			return Findingf(OK, "%s", loop.Base)
		}
		if address, _ := repo.RemoteURL(loop.Remote); address == "" {
			return Findingf(Failure, "there is no remote %s; add it with `git remote add %[1]s URL`, or pass --no-pr to stop at a local branch", loop.Remote)
		}
		// ls-remote brings no object into the repository.
		tip, err := repo.Main().Command(ctx, "ls-remote", "--heads", "--", loop.Remote, "refs/heads/"+loop.Base).CombinedOutput()
		switch {
		case err != nil:
			return Findingf(Failure, "git cannot read %s; make `git fetch %[1]s` work without a prompt:\n%s", loop.Remote, tip)
		case !strings.Contains(string(tip), "\trefs/heads/"+loop.Base+"\n"):
			return Findingf(Failure, "%s has no branch %s; push it with `git push -u %[1]s %[2]s`, or set base", loop.Remote, loop.Base)
		}
		ahead, err := unpushed(repo, loop, string(tip))
		if err != nil {
			return Failed(err)
		} else if ahead && repo.Private != nil {
			return Findingf(Warning, "your %s has commits that %s lacks, and stories start without them; push them with `git push %[2]s %[1]s`", loop.Base, loop.Remote)
		} else if ahead {
			return Findingf(Failure, "a run does not start while your %s has commits that %s lacks; push them with `git push %[2]s %[1]s`, or move them to a branch", loop.Base, loop.Remote)
		}
		return Findingf(OK, "%s on %s", loop.Base, loop.Remote)
	}}
}

// unpushed reports whether the local base has commits of its own, given the remote's listing of that branch.
// A remote tip that has not been fetched cannot be compared, and the last fetch stands in for it.
func unpushed(repo *git.Repo, loop config.Loop, listing string) (bool, error) {
	local, err := repo.Tip(loop.Base)
	if err != nil || local == "" {
		return false, err
	}
	listing, _, _ = strings.Cut(listing, "\trefs/heads/"+loop.Base+"\n")
	for _, name := range []string{listing[strings.LastIndexByte(listing, '\n')+1:], "refs/remotes/" + loop.Remote + "/" + loop.Base} {
		if pushed, _ := repo.Resolve(name + "^{commit}"); pushed != "" {
			has, err := repo.Contains(pushed, local)
			return !has, err
		}
	}
	return false, nil
}

// some lists the first few names and counts the rest.
func some(names []string) string { return clip.List(names, 5) }
