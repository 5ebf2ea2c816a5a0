package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/work"
)

// Queue returns the keys of the stories that have the label, or a ready sub-task, in rank order. Like any search in Jira, it may be slightly out of date.
func (b *Backlog) Queue(ctx context.Context) ([]string, error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	stories, err := b.jira.parents(ctx, b.readyQuery()+byRank)
	if err == nil && b.filter != "" {
		if stories, err = b.narrowed(ctx, stories); err != nil {
			return nil, b.badFilter(err)
		}
	}
	if err == nil {
		// A sub-task's rank says nothing certain about its parent's. Ranks cannot be
		// compared between queries, so all open stories are listed, by key alone.
		stories, err = b.ranked(ctx, stories, b.openStories())
	}
	if err != nil {
		return nil, fmt.Errorf("search %s for ready issues: %w", b.cfg.Project, err)
	}
	for _, key := range stories {
		b.queued[key] = true
	}
	return stories, nil
}

const byRank = " ORDER BY Rank ASC"

func (b *Backlog) openStories() string {
	return b.inProject("issuetype in standardIssueTypes() AND statusCategory != Done")
}

func (b *Backlog) readyQuery() string {
	return b.inProject(fmt.Sprintf("labels = %s AND statusCategory != Done AND status not in (%s)",
		quote(b.cfg.Label), slices.Concat(b.flow.done, b.flow.blocked).jql()))
}

// narrowed keeps the stories that jira.jql finds, or finds a ready sub-task of. A sprint or a version is often set on the story alone.
func (b *Backlog) narrowed(ctx context.Context, stories []string) ([]string, error) {
	byStory, err := b.jira.search(ctx, b.openStories()+" AND "+b.filter)
	if err != nil {
		return nil, err
	}
	byTask, err := b.jira.parents(ctx, b.readyQuery()+" AND "+b.filter)
	found := map[string]bool{}
	for _, key := range slices.Concat(byStory, byTask) {
		found[key] = true
	}
	return slices.DeleteFunc(stories, func(key string) bool { return !found[key] }), err
}

func (b *Backlog) badFilter(err error) error {
	if errors.Is(err, errRefused) || errors.Is(err, errNotFound) {
		return work.Faultf(work.Usage, "Jira does not accept jira.jql (%w): try the query in Jira's own search", err)
	}
	return fmt.Errorf("search %s with jira.jql: %w", b.cfg.Project, err)
}

var jqlToken = regexp.MustCompile(`(?is)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()]|\border\s+by\b`)

// bracketed makes a query one clause. The order, which a query that was copied from Jira ends in, is dropped.
func bracketed(jql string) (string, error) {
	depth, end := 0, len(jql)
	for _, at := range jqlToken.FindAllStringIndex(jql, -1) {
		switch jql[at[0]] {
		case '(':
			depth++
		case ')':
			depth--
		case 'o', 'O':
			end = min(end, at[0])
		}
		if depth < 0 {
			break
		}
	}
	if depth != 0 {
		return "", work.Faultf(work.Usage, "jira.jql is %q: its brackets do not match", jql)
	}
	if jql = strings.TrimSpace(jql[:end]); jql == "" {
		return "", nil
	}
	return "(" + jql + ")", nil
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
	order, err := b.jira.search(ctx, among+byRank)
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
