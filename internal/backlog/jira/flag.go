package jira

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

const (
	removeFlag  = "remove its flag"
	removeLabel = "remove its label `" + tracker.BlockedLabel + "`"
)

// flagged says how an issue is marked as needing a person, other than by its status, or returns "".
func (b *Backlog) flagged(i issue) string {
	switch {
	case b.custom.hasFlag(i):
		return "flagged"
	case i.labelled(tracker.BlockedLabel):
		return "labelled " + tracker.BlockedLabel
	}
	return ""
}

// HasBlockedStatus reports whether jira.status-blocked names a status of the project. It follows Check.
func (b *Backlog) HasBlockedStatus() bool { return len(b.flow.blocked) > 0 }

// Blocking says how ralph marks an issue where there is no blocked status. It follows Check.
func (b *Backlog) Blocking() string {
	if len(b.custom.flags) > 0 {
		return "flagged"
	}
	return "labelled " + tracker.BlockedLabel
}

// Unblocking says what a person does to an issue that ralph has blocked, as in "remove its flag". It follows Check.
func (b *Backlog) Unblocking() string {
	switch {
	case b.HasBlockedStatus():
		return "move it out of its blocked status"
	case len(b.custom.flags) > 0:
		return removeFlag
	}
	return removeLabel
}

// flag marks an issue as needing a person, and returns what that person does to undo it.
func (b *Backlog) flag(ctx context.Context, now issue) (string, error) {
	if b.custom.hasFlag(now) {
		return removeFlag, nil
	} else if now.labelled(tracker.BlockedLabel) {
		return removeLabel, nil
	}
	for _, id := range b.custom.flags {
		// Jira refuses a field that is not on the issue's screen.
		if err := b.jira.flag(ctx, now.Key, id); !errors.Is(err, errRefused) {
			return removeFlag, err
		}
	}
	err := b.jira.label(ctx, now.Key, slices.Clone(now.Fields.Labels), tracker.BlockedLabel)
	if errors.Is(err, errRefused) {
		// An issue with no mark would be taken, and paid for, by every run.
		return "", work.Faultf(work.Usage, "%s needs a person, but can be neither flagged nor labelled (%s): give %s the permission Edit issues, or move it yourself",
			now.Key, err.Error(), b.me)
	} else if err != nil {
		return "", fmt.Errorf("label %s: %w", now.Key, err)
	}
	return removeLabel, nil
}
