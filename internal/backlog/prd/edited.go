package prd

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/work"
)

// RefuseUnknownEdit returns a fault when a loose PRD asks for something else than before the job in
// which a run was killed. copies holds the loose files as they were then, and is stored in copiesFile.
func (o Options) RefuseUnknownEdit(copies map[string][]byte, copiesFile string) error {
	for name, data := range copies {
		absolute := name
		if !filepath.IsAbs(name) {
			absolute = filepath.Join(o.Repo.Dir, name)
		}
		if now, err := os.ReadFile(absolute); err == nil && filepath.Base(name) != progressName && asksOtherwise(absolute, data, now) {
			return work.Faultf(work.Broken, "%s has changed since the last run was killed, and ralph cannot tell whether you or the agent changed it; "+
				"check that the file says what you want built, delete %s, and run again", name, copiesFile)
		}
	}
	return nil
}

// laterBranch is the ending of a branch on which a story started afresh.
var laterBranch = regexp.MustCompile(`-r\d+$`)

// RefuseUncommitted returns a fault when the interrupted PRD with the key has an edit on its branch that
// going on would put aside. pinned names the files as the agent last left them, which are no person's edit.
func (o Options) RefuseUncommitted(key, branch, pinned string) error {
	tip, err := o.Repo.Tip(branch)
	if err != nil {
		return err
	}
	head, err := o.Repo.Head()
	if err != nil {
		return err
	}
	// A run that is killed during a proof leaves HEAD detached, just ahead of the branch.
	if ahead, err := o.Repo.Contains(head.Commit, tip); err != nil || !ahead || head.Branch != branch && head.Branch != "" {
		return err
	}
	changed, err := o.Repo.List("diff-index", "--name-only", "-z", "--diff-filter=M", tip, "--")
	for _, name := range changed {
		if key != keyOf(name, branch) && key != keyOf(name, laterBranch.ReplaceAllString(branch, "")) {
			continue
		}
		// What cannot be read is no PRD, and the run reports that.
		committed, _ := readBounded(o.Repo.FS(tip), name)
		now, _ := file{root: o.Repo.Dir, name: name}.read()
		if asksOtherwise(filepath.Join(o.Repo.Main().Dir, name), committed, now) && !o.couldHaveLeft(name, now, pinned) {
			commit := "git commit " + shellescape.Quote(name)
			if head.Branch == "" {
				commit = "git symbolic-ref HEAD refs/heads/" + branch + " && " + commit
			}
			return work.Faultf(work.Broken, "%s has a change that is not committed on %s, and the interrupted run would go on without it; "+
				"keep it with `%s`, or drop it with `git checkout %[2]s -- %[4]s`, and run again", name, branch, commit, shellescape.Quote(name))
		}
	}
	return err
}

// couldHaveLeft reports whether a run may have written a file's text: it is the agent's, or the base's.
// On the way back to the base, the files change before HEAD does.
func (o Options) couldHaveLeft(name string, text []byte, pinned string) bool {
	return slices.ContainsFunc([]string{pinned, "refs/heads/" + o.Base, "refs/remotes/" + o.Remote + "/" + o.Base}, func(rev string) bool {
		held, _ := readBounded(o.Repo.FS(rev), name)
		return slices.Equal(held, text)
	})
}

// asksOtherwise reports whether a PRD's text differs from an earlier version in more than what the runner writes.
func asksOtherwise(name string, earlier, text []byte) bool {
	tag := currentTag(name)
	was, err := parse(name, earlier, tag)
	if err != nil {
		return false // it is no PRD
	}
	now, err := parse(name, text, tag)
	if err != nil || !slices.Equal(now.Others, was.Others) || now.Description != was.Description || now.Words != was.Words || now.BranchName != was.BranchName {
		return true
	}
	kept := 0
	for _, s := range now.Stories {
		old := was.Story(s.ID)
		if old == nil && s.fields.get(discoveredField) != nil {
			continue
		}
		if kept++; old == nil || old.asksOtherwise(s) {
			return true
		}
	}
	return kept != len(was.Stories)
}

func (s *Story) asksOtherwise(now *Story) bool {
	criteria := s.Criteria
	for _, a := range now.Amendments {
		if amended, err := a.Apply(criteria, nil); err == nil && a.Authority == work.AgentAuthority {
			criteria = amended
		}
	}
	// Reconciling adds a note to the story that it lets pass.
	reconciled := s.State == Open && now.State == Built && strings.HasPrefix(now.Notes, strings.TrimSpace(s.Notes))
	return s.Title != now.Title || s.Description != now.Description || !slices.Equal(criteria, now.Criteria) ||
		!slices.Equal(s.Others, now.Others) || s.priority != now.priority || !slices.Equal(s.DependsOn, now.DependsOn) || s.Notes != now.Notes && !reconciled
}
