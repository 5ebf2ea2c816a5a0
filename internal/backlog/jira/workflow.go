package jira

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Status is one status of the project.
type Status struct {
	// ID is empty for a status that acli could confirm only by its name.
	ID string `json:"id"`
	// Name is in the account's language.
	Name         string `json:"name"`
	Untranslated string `json:"untranslatedName,omitempty"`
	Category     struct {
		Key string `json:"key"` // new, indeterminate or done
	} `json:"statusCategory,omitzero"`
}

func (s Status) String() string {
	if s.Untranslated == "" || s.Untranslated == s.Name {
		return s.Name
	}
	return s.Name + " (" + s.Untranslated + ")"
}

func (s Status) called(name string) bool {
	name = strings.TrimSpace(name)
	return name != "" && (strings.EqualFold(s.Name, name) || strings.EqualFold(s.Untranslated, name))
}

// statusSet holds what one name stands for: issue types can each have a status of that name.
type statusSet []Status

func (set statusSet) has(s Status) bool {
	return slices.ContainsFunc(set, func(known Status) bool {
		if known.ID == "" {
			return s.called(known.Name)
		}
		return known.ID == s.ID
	})
}

func (set statusSet) String() string {
	var names []string
	for _, s := range set {
		names = append(names, s.String())
	}
	return cmp.Or(strings.Join(work.Unique(names), ", "), "none")
}

func (set statusSet) where(keep func(Status) bool) statusSet {
	return slices.DeleteFunc(slices.Clone(set), func(s Status) bool { return !keep(s) })
}

// workflow is the project's statuses, sorted by what they mean to ralph.
type workflow struct {
	all, open, inProgress, done, blocked, review statusSet
}

func resolve(cfg config.Jira, all statusSet) (*workflow, error) {
	flow := &workflow{all: all}
	for _, role := range []struct {
		setting, name string
		set           *statusSet
	}{
		{"status-in-progress", cfg.StatusInProgress, &flow.inProgress},
		{"status-done", cfg.StatusDone, &flow.done},
		{"status-blocked", cfg.StatusBlocked, &flow.blocked},
		{"status-review", cfg.StatusReview, &flow.review},
	} {
		*role.set = all.where(func(s Status) bool { return s.called(role.name) })
		// Many projects have no status for blocked work, so only a name other than the default must exist.
		optional := role.set == &flow.review && role.name == "" ||
			role.set == &flow.blocked && (role.name == "" || role.name == config.Defaults().Jira.StatusBlocked)
		if len(*role.set) == 0 && !optional {
			var hint string
			if role.set == &flow.blocked {
				hint = `. With status-blocked = "", ralph flags a blocked issue instead of moving it`
			}
			return nil, work.Faultf(work.Usage, "jira.%s is %q, but project %s has no such status; it has: %s%s",
				role.setting, role.name, cfg.Project, all, hint)
		}
	}
	if flow.done.has(flow.inProgress[0]) || flow.blocked.has(flow.inProgress[0]) || flow.blocked.has(flow.done[0]) {
		return nil, work.Faultf(work.Usage, "jira.status-in-progress, status-done and status-blocked must be three different statuses of: %s", all)
	}
	flow.review = flow.review.where(func(s Status) bool { return !flow.inProgress.has(s) })
	flow.open = all.where(func(s Status) bool {
		return s.Category.Key == "new" && !flow.blocked.has(s) && !flow.inProgress.has(s) && !flow.done.has(s)
	})
	return flow, nil
}

// closed reports whether Jira itself counts the status as the end, such as Done or Won't Do.
func (w *workflow) closed(s Status) bool { return s.Category.Key == "done" && !w.blocked.has(s) }

// finished reports whether a sub-task needs no more work. status-done may be a review column.
func (w *workflow) finished(s Status) bool { return w.done.has(s) || w.closed(s) }

// delivered returns where a task goes when its pull request is open. A story of one task goes where stories go, if that is set.
func (w *workflow) delivered(task issue) statusSet {
	if !task.Fields.Type.Subtask && len(w.review) > 0 {
		return w.review
	}
	return w.done
}

// passable reports whether an issue may go through the status on its way to another.
func (w *workflow) passable(s Status) bool { return !w.finished(s) && !w.blocked.has(s) }

// Jira puts the statuses of a category in no order, so only their names hint at where they lie.
var (
	paused    = regexp.MustCompile(`(?i)hold|wait|block|pend|wart|pausiert`)
	afterWork = regexp.MustCompile(`(?i)review|test|\bqa\b|accept|deploy|release|prüf|abnahme`)
)

func (w *workflow) toStart() destination {
	return destination{w.inProgress, w.all.where(func(s Status) bool {
		return s.ID != "" && !paused.MatchString(s.Name) && (w.open.has(s) || !w.review.has(s) && !afterWork.MatchString(s.Name))
	})}
}

func (w *workflow) onward(goal statusSet) destination {
	return destination{goal, w.all.where(func(s Status) bool { return !w.open.has(s) && !paused.MatchString(s.Name) })}
}

// backward leads to where an issue was. Beside the statuses that it came by, only those in which work waits are explored.
func (w *workflow) backward(was Status, cameBy statusSet) destination {
	return destination{statusSet{was}, slices.Concat(cameBy, w.open.where(func(s Status) bool { return !paused.MatchString(s.Name) }))}
}
