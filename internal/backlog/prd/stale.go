package prd

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// LastRun is what the journal knows of earlier work on a PRD.
type LastRun struct {
	Begun bool
	// Abnormal says that its run was killed, or stopped by an error.
	Abnormal bool
	// Base is the commit of the base that it started from. A branch that still stands there has no work to merge.
	Base string
}

// Staleness says why an unfinished PRD may be out of date. It never completes a story.
type Staleness struct {
	Unfinished, Stories int
	Age                 time.Duration
	Signals             []string
}

// Stale reports whether there is anything to warn of.
func (s Staleness) Stale() bool { return s.Unfinished > 0 && len(s.Signals) > 0 }

// Warning tells a person of the stale PRD.
func (b *Backlog) Warning(s Staleness) string {
	return fmt.Sprintf("%s may be out of date (stale): %d of %d tasks are open, it was last changed %s ago, and %s. `ralph prd status` lists the tasks, and `ralph prd reconcile` marks those whose checks show that they are done",
		b.prd.Path, s.Unfinished, s.Stories, s.Age.Round(time.Second), strings.Join(s.Signals, ", and "))
}

// staleFacts decide whether a PRD is stale.
type staleFacts struct {
	LastRun
	age, limit time.Duration
	branch     string
	// exists and inBase are about the PRD's branch; atBase says that it points at the same commit as the base.
	exists, inBase, atBase bool
	// empty says that the last run made no commit on it.
	empty bool
}

func (s staleFacts) signals() (signals []string) {
	if s.Abnormal {
		signals = append(signals, "its last run ended abnormally")
	}
	if s.age > s.limit {
		signals = append(signals, "it is older than "+s.limit.String())
	}
	switch {
	case s.empty:
	case !s.exists && s.Begun:
		signals = append(signals, "its branch "+s.branch+" is gone")
	case s.inBase && (!s.atBase || s.Begun && !s.Abnormal):
		signals = append(signals, "its branch "+s.branch+" is merged")
	}
	return signals
}

// Watch returns the PRD's staleness, and keeps it for Open to reconcile.
func (b *Backlog) Watch(last LastRun) (Staleness, error) {
	d, branch, err := b.Latest()
	if err != nil {
		return Staleness{}, err
	}
	s := staleFacts{LastRun: last, limit: d.reconciliation.staleAfter, branch: b.Branch}
	s.Begun = s.Begun || d.BranchName != "" && d.Count(Open) < len(d.Stories)
	tip, err := b.tip(b.Branch)
	if err != nil {
		return Staleness{}, err
	}
	s.empty = tip != "" && tip == last.Base
	for _, ref := range []string{"refs/heads/" + b.Base, "refs/remotes/" + b.Remote + "/" + b.Base} {
		base, err := b.Repo.Resolve(ref)
		if s.exists = tip != ""; err == nil && s.exists && base != "" && !s.inBase {
			s.atBase = base == tip
			s.inBase, err = b.Repo.Contains(base, tip)
		}
		if err != nil {
			return Staleness{}, err
		}
	}
	if branch == "" {
		tip = ""
	}
	s.age = max(0, b.Now().Sub(b.changed(tip)))
	b.stale = Staleness{Unfinished: d.Unfinished(), Stories: len(d.Stories), Age: s.age, Signals: s.signals()}
	return b.stale, nil
}

// changed returns when the PRD last changed, as of a commit or else in the working
// tree. A checkout renews a file's time, so for a committed PRD its commit counts too.
func (b *Backlog) changed(commit string) time.Time {
	changed := b.Now()
	if commit == "" {
		if info, err := os.Stat(b.prd.absolute()); err == nil {
			changed = info.ModTime()
		}
		if edits, err := b.Repo.Run("status", "--porcelain", "--", b.prd.name); b.prd.Loose || err != nil || edits != "" {
			return changed
		}
		commit = "HEAD"
	}
	out, _ := b.Repo.Run("log", "-1", "--no-show-signature", "--format=%ct", commit, "--", b.prd.name) // with no commit, the file's time stands
	if seconds, err := strconv.ParseInt(out, 10, 64); err == nil && seconds < changed.Unix() {
		return time.Unix(seconds, 0)
	}
	return changed
}
