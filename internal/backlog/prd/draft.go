package prd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// Request is what the settings ask for once the goal policy is applied.
type Request struct {
	// Task is the words to draft a PRD from, if any.
	Task string
	// ArtifactOnly says to write the PRD and its notes, and to run nothing.
	ArtifactOnly bool
}

// Decide applies the goal policy. Two loops must not steer one checkout, so the default is to refuse.
func Decide(settings config.PRD) (Request, error) {
	switch {
	case blank(settings.Goal):
		return Request{Task: settings.Task}, nil
	case settings.GoalPolicy == "adopt_existing":
		return Request{Task: settings.Goal}, nil
	case settings.GoalPolicy == "artifact_only":
		return Request{Task: cmp.Or(settings.Task, settings.Goal), ArtifactOnly: true}, nil
	}
	return Request{}, work.Faultf(work.Usage, "a Claude Code /goal is active (%q) and goal-policy is refuse; "+
		"clear the goal, or pass --goal-policy adopt_existing or artifact_only", clip.Chars(settings.Goal, 80))
}

// DraftBranch is the branch of the PRD for a task. The same words give the same branch.
func DraftBranch(task string) string { return branchFor(task, clip.Line(task)) }

// FromDraft makes a PRD of the draft phase's answer. With no name it becomes prd.json, unless that is another PRD's.
// Open writes it on its branch, unless the options keep it out.
func FromDraft(name, task string, draft work.Draft, options Options) (*Backlog, error) {
	branch := DraftBranch(task)
	if options.Redact != nil {
		task = options.Redact(task)
	}
	data, err := draftText(branch, task, draft)
	if err != nil {
		return nil, err
	}
	named := name != ""
	if !named {
		if name, err = options.draftName(branch); err != nil {
			return nil, err
		}
	}
	b, err := load(name, data, options)
	if err == nil && b.Branch != branch {
		return nil, nameTaken(b.Path(), branch, options.Base)
	}
	if err != nil || !options.NoRecords && !options.PlanOnly {
		return b, err
	}
	if committed, err := b.committed(); err != nil || committed {
		return b, err
	}
	if !named {
		name = filepath.Join(options.draftFolder(branch), filepath.Base(name))
	}
	if err := writeNew(name, data); err != nil {
		return nil, err
	}
	if named {
		return Load(name, options)
	}
	return Kept(branch, options)
}

// nameTaken is for a branch whose PRD has the name of another one, which was merged first.
func nameTaken(name, branch, base string) error {
	return work.Faultf(work.Broken, "the branch %s was built from %s, but your checkout has another PRD of that name; merge %s into it by hand, and keep the %[2]s of %[3]s", branch, name, base)
}

func draftText(branch, task string, draft work.Draft) ([]byte, error) {
	d := &Document{dialect: dialect{shared: true, grows: true}}
	for i, story := range draft.Stories {
		if _, err := d.add(story); err != nil {
			return nil, fmt.Errorf("the drafted PRD is invalid: task number %d: %w; reword the text of --task", i+1, err)
		}
	}
	fields := newObject([]member{
		{"project", quote(draft.Project)}, {"branchName", quote(branch)}, {"description", quote(cmp.Or(draft.Description, task))}, {wordsField, quote(task)},
		{"userStories", array(d.Stories, (*Story).json)},
	}...)
	var out bytes.Buffer
	err := json.Indent(&out, fields.json(), "", "  ")
	return append(out.Bytes(), '\n'), err
}

func draftNames(branch string) []string {
	return []string{"prd.json", "prd-" + digest(branch) + ".json"}
}

// ownDraft finds the PRD that was drafted for the branch.
func ownDraft(files fs.FS, branch string) (name string, data []byte) {
	for _, name := range draftNames(branch) {
		if data, err := readBounded(files, name); err == nil {
			if d, err := parse(name, data, ""); err == nil && d.BranchName == branch {
				return name, data
			}
		}
	}
	return "", nil
}

// draftName keeps the name that an earlier run chose, and otherwise takes one that is free.
func (o Options) draftName(branch string) (string, error) {
	places := []fs.FS{os.DirFS(o.Repo.Dir)}
	for _, ref := range []string{"refs/heads/" + branch, "refs/heads/" + o.Base, "refs/remotes/" + o.Remote + "/" + branch, "refs/remotes/" + o.Remote + "/" + o.Base} {
		if commit, err := o.Repo.Resolve(ref); err != nil {
			return "", err
		} else if commit != "" {
			places = append(places, o.Repo.FS(commit))
		}
	}
	for _, files := range places {
		if name, _ := ownDraft(files, branch); name != "" {
			return filepath.Join(o.Repo.Dir, name), nil
		}
	}
	// Two branches that add different PRDs under one name could not both be merged.
	others, err := o.Repo.Run("for-each-ref", "--format=%(objectname)", "refs/heads/"+draftPrefix, "refs/remotes/"+o.Remote+"/"+draftPrefix)
	if err != nil {
		return "", err
	}
	for commit := range strings.FieldsSeq(others) {
		places = append(places, o.Repo.FS(commit))
	}
	for _, name := range draftNames(branch) {
		if !slices.ContainsFunc(places, func(files fs.FS) bool { _, err := fs.Stat(files, name); return err == nil }) {
			return filepath.Join(o.Repo.Dir, name), nil
		}
	}
	return "", work.Faultf(work.Usage, "%q already contain other PRDs; name a new file with --prd", draftNames(branch))
}

// OnBranch opens the PRD that was drafted for a branch: as the branch has it, or else as it is kept outside. It returns nil when there is none.
func OnBranch(branch string, options Options) (*Backlog, error) {
	tip, err := options.tip(branch)
	if err != nil {
		return nil, err
	}
	if tip != "" {
		if name, data := ownDraft(options.Repo.FS(tip), branch); name != "" {
			return load(filepath.Join(options.Repo.Dir, name), data, options)
		}
	}
	return Kept(laterBranch.ReplaceAllString(branch, ""), options)
}

// LeaveForGoal writes the PRD and a note into the working tree, for a goal's own loop to work from.
func (b *Backlog) LeaveForGoal(goal string) error {
	if err := b.writeDraft(); err != nil {
		return err
	}
	entry := work.Entry{ID: "goal\n" + goal, Notes: []string{"ralph ran nothing, since this goal was active: " + goal}}
	if progress, err := text(b.progress.read()); err != nil || strings.Contains(progress, entryMark(entry.ID)) {
		return err
	}
	return b.progress.append(progressEntry(b.Key, b.Now(), entry, nil), progressHeader)
}
