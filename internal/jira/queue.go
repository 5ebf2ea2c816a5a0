package jira

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Queue returns the keys of the stories that have a ready sub-task, in rank order. It may lag.
func (b *Backlog) Queue(ctx context.Context) ([]string, error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	stories, err := b.jira.parents(ctx, b.readyQuery())
	if err == nil {
		// A sub-task's rank says nothing certain about its parent's. Ranks cannot be
		// compared between queries, so all open stories are listed, by key alone.
		stories, err = b.ranked(ctx, stories, b.inProject("issuetype in standardIssueTypes() AND statusCategory != Done"))
	}
	if err != nil {
		return nil, fmt.Errorf("search %s for ready sub-tasks: %w", b.cfg.Project, err)
	}
	for _, key := range stories {
		b.queued[key] = true
	}
	return stories, nil
}

func (b *Backlog) readyQuery() string {
	return b.inProject(fmt.Sprintf(
		"issuetype in subTaskIssueTypes() AND labels = %s AND statusCategory != Done AND status not in (%s) ORDER BY Rank ASC",
		quote(b.cfg.Label), slices.Concat(b.flow.done, b.flow.blocked).jql()))
}

// jql lists the statuses by id, since JQL may not know their translated names.
func (set statusSet) jql() string {
	var values []string
	for _, s := range set {
		values = append(values, cmp.Or(s.ID, quote(s.Name)))
	}
	return strings.Join(values, ", ")
}

// ranked sorts keys by their rank among what the query finds. Those that search does not show yet come last.
func (b *Backlog) ranked(ctx context.Context, keys []string, among string) ([]string, error) {
	if len(keys) < 2 {
		return keys, nil
	}
	order, err := b.jira.search(ctx, among+" ORDER BY Rank ASC")
	if err != nil {
		return nil, err
	}
	rank := make(map[string]int, len(order))
	for i, key := range order {
		rank[key] = i - len(order)
	}
	return slices.SortedStableFunc(slices.Values(keys), func(a, b string) int { return rank[a] - rank[b] }), nil
}

func (b *Backlog) inProject(jql string) string {
	return "project = " + quote(b.cfg.Project) + " AND " + jql
}

// quote returns text as a JQL string.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// unique drops repeats and keeps the order.
func unique(keys []string) []string {
	seen := make(map[string]bool, len(keys))
	return slices.DeleteFunc(keys, func(key string) bool {
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}
