package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ralph/internal/git"
	"ralph/internal/work"
	"ralph/internal/workspace/ignored"
)

// provingSubject starts the subject of the commit that HEAD stands on while a tree is proven. The story's branch follows.
const provingSubject = "ralph is proving this tree for "

// Open begins a run's hold on the checkout. It undoes what a killed run left half done, and Close must follow.
func (w *Workspace) Open() error {
	if err := errors.Join(os.MkdirAll(w.StateDir, 0o700), load(w, generatedFile, &w.generated)); err != nil {
		return err
	}
	if _, err := w.RestoreLoose(); err != nil {
		return err
	}
	files := &ignored.Files{Root: w.Checkout.Dir, Dir: filepath.Join(w.StateDir, "ignored"), AsideDir: w.asideDir(), Passed: w.passesOver}
	killed, err := files.Open(w.LongestJob)
	if w.ignored = files; err != nil || killed == ignored.Person {
		return err
	}
	if err := w.loadKept(true); err != nil {
		return err
	}
	return w.lookAtIgnored(Job(killed))
}

// asideDir lies on the checkout's file system, so that moving a folder there is one step.
func (w *Workspace) asideDir() string {
	var root, gitDir syscall.Stat_t
	if syscall.Stat(w.Checkout.Dir, &root) == nil && syscall.Stat(w.Checkout.GitDir, &gitDir) == nil && root.Dev == gitDir.Dev {
		return filepath.Join(w.Checkout.GitDir, "ralph-aside")
	}
	return filepath.Join(w.StateDir, "aside")
}

// passesOver names the ignored files that are DDEV's, ralph's or an editor's, which write to them at any time.
func (w *Workspace) passesOver(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	name := filepath.Base(path)
	return slices.Contains([]string{".ddev", ".ralph", ".idea", ".vscode", "dagger.json"}, top) || slices.Contains(w.loose, path) ||
		name == ".DS_Store" || strings.HasSuffix(name, ".swp")
}

// lookAtIgnored follows a snapshot, and takes in what a job did to the files that git ignores.
// It puts back what an agent on the host changed.
func (w *Workspace) lookAtIgnored(after Job) error {
	if w.ignored == nil {
		return nil
	}
	listed := w.Checkout.LastIgnored()
	// What was ignored at the claim stays so, whatever the agent did to .gitignore.
	damage, err := w.ignored.Look(slices.Concat(listed, w.keptButNotListed(listed)), ignored.Author(after), after == Agent && !w.Isolated)
	if w.Unprepared = w.Unprepared || damage.Stale; len(damage.Restored) > 0 {
		text := "git-ignored files changed during the agent's call, and ralph has restored them: " + List(damage.Restored)
		if damage.KeptIn != "" {
			text += "; the changed versions are in " + damage.KeptIn
		}
		w.Warn(text)
	}
	if len(damage.Lost) > 0 {
		w.Warn(fmt.Sprintf("%s disappeared during the agent's call and cannot be restored: ralph keeps no copy of an ignored folder with more than %d files or %d MB",
			List(damage.Lost), ignored.MaxFiles, ignored.MaxBytes>>20))
	}
	return err
}

func (w *Workspace) keptButNotListed(listed []string) []string {
	set := map[string]bool{}
	for _, path := range listed {
		set[path] = true
	}
	return slices.DeleteFunc(slices.Clone(w.kept), func(path string) bool { return set[path] })
}

// WithoutLeftovers sets the ignored files that jobs have left aside while prepare runs, as a fresh clone has none.
func (w *Workspace) WithoutLeftovers(prepare func() error) error {
	if err := w.ignored.SetAsideForPrepare(); err != nil {
		return err
	}
	failure := prepare()
	if w.fresh {
		return failure
	}
	return errors.Join(failure, w.bringBack())
}

func (w *Workspace) bringBack() error {
	replaced, err := w.ignored.BringBack()
	if len(replaced) > 0 {
		w.Warn(fmt.Sprintf("the git-ignored %s was created again while ralph had moved it away for a proof; the new version stays, and the earlier one is in %s",
			List(replaced), w.ignored.ReplacedDir()))
	}
	return err
}

// LayFresh makes the checkout what a fresh clone of a tree would be: the files, the index and HEAD all show
// the tree, and the ignored files that jobs have left are set aside. LeaveFresh must follow.
func (w *Workspace) LayFresh(tree string) error {
	if w.paused != nil {
		return w.paused
	}
	w.fresh = true
	if err := w.ignored.SetAside(); err != nil {
		return err
	}
	if err := w.Lay(tree); err != nil {
		return err
	}
	if w.head.Tree != tree {
		home := cmp.Or(w.proving, w.head)
		commit, err := w.Checkout.CommitUnsigned(tree, provingSubject+home.Branch, home.Commit)
		if err != nil {
			return err
		}
		// Told where HEAD stands, git refuses to move it from a commit that a person has made meanwhile.
		if _, err := w.Checkout.Run("update-ref", "--no-deref", "-m", "ralph: proving", "HEAD", commit, w.head.Commit); err != nil {
			return cmp.Or(w.Expect(), err)
		}
		w.proving, w.head = home, git.Head{Commit: commit, Tree: tree}
	}
	return w.Stage()
}

// LeaveFresh lays a tree, returns HEAD to its branch, and brings the ignored files back. It returns those of them that only the agent made.
func (w *Workspace) LeaveFresh(tree string) (agents []string, err error) {
	w.fresh = false
	err = w.bringBack()
	agents = w.ignored.Agents()
	if w.paused == nil {
		err = errors.Join(err, w.Lay(tree))
	}
	home := w.proving
	if w.proving = (git.Head{}); home.Commit == "" {
		return agents, err
	}
	if w.paused != nil {
		if now, _ := w.Checkout.Head(); now != w.head {
			return agents, err // a person has moved HEAD, and that stands
		}
	}
	return agents, errors.Join(err, w.returnTo(home))
}

func (w *Workspace) returnTo(home git.Head) error {
	// While HEAD was off the branch, git let the owner check that out. A commit would now move it under them.
	if w.Checkout.Private != nil {
		if other, err := w.Checkout.CheckedOutElsewhere(home.Branch); err != nil {
			return err
		} else if other != "" {
			w.paused = work.Faultf(work.Paused, "the story's branch %s is checked out in %s; switch to another branch there, and run again to go on", home.Branch, other)
			return w.paused
		}
	}
	back := []string{"symbolic-ref", "-m", "ralph: proven", "HEAD", "refs/heads/" + home.Branch}
	if home.Branch == "" {
		back = []string{"update-ref", "--no-deref", "-m", "ralph: proven", "HEAD", home.Commit}
	}
	if _, err := w.Checkout.Run(back...); err != nil {
		return err
	}
	w.head = home
	return w.Stage()
}

// ReturnFromProof returns HEAD to the story's branch if a killed run left it on a tree that was being proven.
// Unless a person has edited that tree, the whole attempt is laid again, of which the red proof may have taken a part out.
func (w *Workspace) ReturnFromProof(branch string) error {
	if w.head.Branch != "" {
		return nil
	}
	subject, err := w.Checkout.Run("log", "-1", "--no-show-signature", "--format=%s", w.head.Commit, "--")
	tip, _ := w.Checkout.Tip(branch)
	if err != nil || subject != provingSubject+branch || tip == "" {
		return err
	}
	if pinned, _ := w.Checkout.Resolve(w.PinRef() + "^{tree}"); pinned != "" && w.tree == w.head.Tree {
		if err := w.Lay(pinned); err != nil {
			return err
		}
	}
	tree, err := w.Checkout.TreeOf(tip)
	if err != nil {
		return err
	}
	return w.returnTo(git.Head{Branch: branch, Commit: tip, Tree: tree})
}
