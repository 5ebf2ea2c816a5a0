package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// Settle labels an issue as delivered or blocked, or hands it back. It stays open until its pull request is merged.
// One that is no longer in progress for ralph stays as it is.
func (b *Backlog) Settle(ctx context.Context, key string, to work.Status) error {
	return unlessGone(b.change(ctx, key, "label", func(now issue) error {
		if !now.labelled(inProgressLabel) {
			return nil
		}
		_, c, err := b.claimOver(ctx, now)
		if err != nil || c.Checkout != "" && c.Checkout != cmp.Or(b.checkout, c.Checkout) {
			return err
		}
		if c.Checkout == "" { // a person has freed the claim, so nobody is at work
			return b.relabel(ctx, now.outline, "", inProgressLabel)
		}
		if !c.HandingBack {
			c.HandingBack = true
			if err := b.rewrite(ctx, c); err != nil {
				return err
			}
		}
		return b.relabel(ctx, now.outline, labelFor(now, to), inProgressLabel)
	}))
}

func labelFor(i issue, to work.Status) string {
	unbuilt := func(sub outline) bool { return !sub.closed() && !sub.labelled(deliveredLabel) }
	switch {
	case i.closed(), to == work.StatusOpen:
		return ""
	case to == work.StatusBlocked:
		return blockedLabel
	case slices.ContainsFunc(i.subIssues, unbuilt):
		return ""
	}
	return deliveredLabel
}

// relabel adds one label, if it names any, and then removes another. So a kill never leaves the issue with neither.
func (b *Backlog) relabel(ctx context.Context, o outline, add, remove string) error {
	path := fmt.Sprintf("issues/%d/", o.Number)
	if add != "" && !o.labelled(add) {
		if err := b.createLabel(ctx, add); err != nil {
			return err
		}
		if err := b.gh.Write(ctx, http.MethodPost, path+"labels", map[string][]string{"labels": {add}}); err != nil {
			return err
		}
	}
	if !o.labelled(remove) {
		return nil
	}
	return unlessMissing(b.gh.Write(ctx, http.MethodDelete, path+gh.LabelPath(remove), nil))
}

type label struct {
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

var ownLabels = map[string]label{
	inProgressLabel: {inProgressLabel, "fbca04", "ralph is working on this"},
	blockedLabel:    {blockedLabel, "d93f0b", "ralph needs a person; remove this label to let ralph continue"},
	deliveredLabel:  {deliveredLabel, "0e8a16", "ralph has opened a pull request; remove this label to have the issue built again"},
}

func (b *Backlog) createLabel(ctx context.Context, name string) error {
	if b.labels[name] {
		return nil
	}
	exists, err := b.gh.HasLabel(ctx, name)
	if err == nil && !exists {
		if err = b.gh.Write(ctx, http.MethodPost, "labels", ownLabels[name]); gh.StatusOf(err) == http.StatusUnprocessableEntity {
			err = nil // another checkout has just made it
		}
	}
	b.labels[name] = err == nil
	return err
}

const mergedQuery = `query MergedPulls($owner: String!, $name: String!, $base: String!) {
	repository(owner: $owner, name: $name) {
		merged: pullRequests(baseRefName: $base, states: [MERGED], first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { body isCrossRepository mergedAt } }
		open: pullRequests(baseRefName: $base, states: [OPEN], first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { body isCrossRepository } }
	}
}`

var closingLine = regexp.MustCompile(`(?m)^Closes #(\d+)\s*$`)

type closingPull struct {
	Body              string
	IsCrossRepository bool
	MergedAt          time.Time
}

// closedBy returns the issues that the pull requests close, each with the time of its last merge, if any.
func closedBy(pulls []closingPull) map[int]time.Time {
	issues := map[int]time.Time{}
	for _, pull := range pulls {
		for _, line := range closingLine.FindAllStringSubmatch(pull.Body, -1) {
			// Anybody can edit what they sent from a fork.
			if number, err := strconv.Atoi(line[1]); err == nil && !pull.IsCrossRepository && !pull.MergedAt.Before(issues[number]) {
				issues[number] = pull.MergedAt
			}
		}
	}
	return issues
}

// CloseMerged closes the delivered issues whose pull request has been merged into the base, and returns their keys.
// GitHub does that itself only on the default branch. An issue stays open if a person has reopened it since, or another pull request for it is open.
func (b *Backlog) CloseMerged(ctx context.Context, base string) (closed []string, err error) {
	if err := b.Check(ctx); err != nil || base == b.defaultBranch {
		return nil, err
	}
	delivered, err := b.list(ctx, deliveredLabel)
	if err != nil || len(delivered) == 0 {
		return nil, err
	}
	var reply struct {
		Repository struct{ Merged, Open gh.Connection[closingPull] }
	}
	if err := b.gh.Query(ctx, mergedQuery, gh.Variables{Base: base}, &reply); err != nil {
		return nil, fmt.Errorf("list the pull requests that were merged into %s: %w", base, err)
	}
	merged, open := closedBy(reply.Repository.Merged.Nodes), closedBy(reply.Repository.Open.Nodes)
	for _, i := range delivered {
		if _, waits := open[i.Number]; waits || merged[i.Number].IsZero() {
			continue
		}
		now, err := b.read(ctx, i.Number)
		if unlessGone(err) != nil {
			return closed, err
		}
		reopened, _ := lastEvent(now.events, func(e event) bool { return e.Type == "ReopenedEvent" })
		if err != nil || !reopened.CreatedAt.Before(merged[i.Number]) {
			continue
		}
		if err := b.gh.Retry(ctx, func() error {
			return b.gh.Write(ctx, http.MethodPatch, fmt.Sprintf("issues/%d", i.Number), map[string]string{"state": "closed", "state_reason": "completed"})
		}); err != nil {
			return closed, b.explain(err, "close "+i.key())
		}
		closed = append(closed, i.key())
	}
	return closed, nil
}
