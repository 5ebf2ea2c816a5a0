package prd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"ralph/internal/work"
)

// handedOver is the name of a kept draft once a run has written it on its branch. Edits belong there from then on.
const handedOver = "as-committed.json"

func (o Options) draftFolder(branch string) string {
	return filepath.Join(o.Drafts, filepath.Base(branch))
}

// Kept opens the draft for a branch that lies outside the checkout, or returns nil when there is none.
// It is a loose PRD, until ForBuilding says otherwise.
func Kept(branch string, options Options) (*Backlog, error) {
	if options.Drafts == "" {
		return nil, nil
	}
	folder := options.draftFolder(branch)
	for _, name := range draftNames(branch) {
		if name = filepath.Join(folder, name); !exists(name) {
			continue
		}
		b, err := Load(name, options)
		if err == nil && b.Branch != branch {
			return nil, work.Faultf(work.Usage, "%s: branchName must stay %s, because ralph finds this draft by that name; for another branch, copy the file and name it with --prd", name, branch)
		} else if err == nil {
			b.source = b.prd.absolute()
		}
		return b, err
	}
	if name := filepath.Join(folder, handedOver); exists(name) {
		return options.toCommit(branch, name)
	}
	return nil, nil
}

// ForBuilding returns the PRD as a run takes it. A kept draft goes on its branch, unless the run only plans or it is
// to stay out. That it stays is marked by its progress file, so that a later run needs no setting to know.
func (b *Backlog) ForBuilding() (*Backlog, error) {
	switch {
	case filepath.Base(b.source) == handedOver && (b.NoRecords || b.PlanOnly):
		return b.takeBack()
	case b.source != b.prd.absolute() || exists(b.progress.absolute()):
		return b, nil
	case b.NoRecords:
		return b, b.progress.write([]byte(progressHeader))
	case b.PlanOnly:
		return b, nil
	}
	return b.toCommit(b.Branch, b.source)
}

// toCommit returns a PRD in the checkout, for Open to write with the text of a kept draft.
func (o Options) toCommit(branch, source string) (*Backlog, error) {
	data, err := readBounded(os.DirFS(filepath.Dir(source)), filepath.Base(source))
	if err != nil {
		return nil, err
	}
	name, err := o.draftName(branch)
	if err != nil {
		return nil, err
	}
	b, err := load(name, data, o)
	if err == nil {
		b.source = source
	}
	return b, err
}

// handOver takes a kept draft from under its name, so that nobody edits a text that no run reads.
func (b *Backlog) handOver() error {
	if b.source == "" || b.source == b.prd.absolute() || !exists(b.source) {
		return nil
	}
	return os.Rename(b.source, filepath.Join(filepath.Dir(b.source), handedOver))
}

// takeBack undoes handOver when the branch is gone, or never got the PRD.
func (b *Backlog) takeBack() (*Backlog, error) {
	if committed, err := b.committed(); err != nil || committed {
		return b, err
	}
	if err := os.Rename(b.source, filepath.Join(filepath.Dir(b.source), b.prd.name)); err != nil {
		return nil, err
	}
	kept, err := Kept(b.Branch, b.Options)
	if err != nil {
		return nil, err
	}
	return kept.ForBuilding()
}

// committed reports whether an earlier run has put the drafted PRD into the checkout or on its branch.
func (b *Backlog) committed() (bool, error) {
	tip, err := b.tip(b.Branch)
	if err != nil || tip == "" || filepath.IsAbs(b.prd.Path) {
		return exists(b.prd.absolute()), err
	}
	_, missing := fs.Stat(b.Repo.FS(tip), b.prd.name)
	return missing == nil || exists(b.prd.absolute()), nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func writeNew(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(name, data, 0o644)
}
