package jira

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"ralph/internal/jira/adf"
	"ralph/internal/work"
)

// maxPages ends a listing that never does. At Jira's usual page size it allows 200,000 issues.
const maxPages = 2000

func (r *rest) login(ctx context.Context) (user, error) {
	var me user
	err := r.get(ctx, "myself", &me)
	// A token does not show its kind, and a scoped one works only through the gateway.
	if work.KindOf(err) == work.Credential && r.gateway != "" && r.base == r.site {
		var tenant struct {
			CloudID string `json:"cloudId"`
		}
		if r.fetch(ctx, r.site+"/_edge/tenant_info", &tenant) != nil || tenant.CloudID == "" {
			return me, err
		}
		r.base = r.gateway + "/ex/jira/" + url.PathEscape(tenant.CloudID)
		if err = r.get(ctx, "myself", &me); err != nil {
			r.base = r.site
		}
	}
	if errors.Is(err, errNotFound) || err == nil && me.ID == "" {
		return me, work.Faultf(work.Usage, "%s is not a Jira Cloud site: check jira.url", r.site)
	} else if errors.Is(err, errRefused) {
		return me, badLogin(r.site, r.creds, err.Error())
	}
	return me, err
}

func (r *rest) statuses(ctx context.Context, project string, _ []string) ([]Status, error) {
	var types []struct {
		Statuses []Status `json:"statuses"`
	}
	err := r.get(ctx, "project/"+project+"/statuses", &types)
	var all statusSet
	for _, t := range types {
		all = append(all, statusSet(t.Statuses).where(func(s Status) bool { return !all.has(s) })...)
	}
	return all, err
}

func (r *rest) search(ctx context.Context, jql string) ([]string, error) {
	return r.pages(ctx, jql, "key", func(i issue) string { return i.Key })
}

func (r *rest) parents(ctx context.Context, jql string) ([]string, error) {
	return r.pages(ctx, jql, "parent,issuetype", issue.storyKey)
}

// pages follows a search to its end. Jira shortens pages at will, so only the token tells where that is.
func (r *rest) pages(ctx context.Context, jql, fields string, pick func(issue) string) ([]string, error) {
	query := url.Values{"jql": {jql}, "fields": {fields}, "maxResults": {"5000"}}
	var keys []string
	for seen := map[string]bool{}; len(seen) < maxPages; {
		var page struct {
			Issues []issue `json:"issues"`
			Next   string  `json:"nextPageToken"`
			IsLast bool    `json:"isLast"`
		}
		if err := r.get(ctx, "search/jql?"+query.Encode(), &page); err != nil {
			return nil, err
		}
		for _, found := range page.Issues {
			keys = append(keys, pick(found))
		}
		if page.Next == "" || page.IsLast {
			return unique(keys), nil
		}
		if seen[page.Next] {
			return nil, errors.New("the search gave the same page token twice, so its results are incomplete: run again later")
		}
		seen[page.Next] = true
		query.Set("nextPageToken", page.Next)
	}
	return nil, fmt.Errorf("the search has not ended after %d pages", maxPages)
}

func (r *rest) issue(ctx context.Context, key string) (issue, error) {
	var found issue
	if err := r.get(ctx, "issue/"+key+"?fields="+issueFields, &found); err != nil {
		return issue{}, err
	}
	if len(found.Fields.Comment.Comments) >= found.Fields.Comment.Total {
		return found, nil
	}
	// The issue carries only some of a long discussion.
	var all []comment
	for range maxPages {
		var page commentPage
		if err := r.get(ctx, fmt.Sprintf("issue/%s/comment?orderBy=created&maxResults=5000&startAt=%d", key, len(all)), &page); err != nil {
			return issue{}, err
		}
		if all = append(all, page.Comments...); len(page.Comments) == 0 || len(all) >= page.Total {
			found.Fields.Comment.Comments = all
			return found, nil
		}
	}
	return issue{}, fmt.Errorf("its comments have not ended after %d pages", maxPages)
}

// transitions returns the ids of the issue's transitions, and where each leads.
func (r *rest) transitions(ctx context.Context, key string) (ids []string, targets statusSet, err error) {
	var reply struct {
		Transitions []struct {
			ID string `json:"id"`
			To Status `json:"to"`
		} `json:"transitions"`
	}
	err = r.get(ctx, "issue/"+key+"/transitions", &reply)
	for _, t := range reply.Transitions {
		ids, targets = append(ids, t.ID), append(targets, t.To)
	}
	return ids, targets, err
}

func (r *rest) reachable(ctx context.Context, key string) ([]Status, error) {
	_, targets, err := r.transitions(ctx, key)
	return targets, err
}

func (r *rest) move(ctx context.Context, key string, to []Status) error {
	ids, targets, err := r.transitions(ctx, key)
	if err != nil {
		return err
	}
	for _, want := range to {
		if at := slices.IndexFunc(targets, statusSet{want}.has); at >= 0 {
			return r.write(ctx, http.MethodPost, "issue/"+key+"/transitions", map[string]map[string]string{"transition": {"id": ids[at]}})
		}
	}
	return fmt.Errorf("%w: no transition leads there, only to: %s", errRefused, targets)
}

func (r *rest) assign(ctx context.Context, key string, to user) error {
	return r.write(ctx, http.MethodPut, "issue/"+key+"/assignee", map[string]string{"accountId": to.ID})
}

func (r *rest) addComment(ctx context.Context, key string, body adf.Node) error {
	return r.write(ctx, http.MethodPost, "issue/"+key+"/comment", map[string]adf.Node{"body": body})
}

func (r *rest) editComment(ctx context.Context, key, id string, body adf.Node) error {
	return r.write(ctx, http.MethodPut, "issue/"+key+"/comment/"+url.PathEscape(id), map[string]adf.Node{"body": body})
}

func (r *rest) deleteComment(ctx context.Context, key, id string) error {
	return r.write(ctx, http.MethodDelete, "issue/"+key+"/comment/"+url.PathEscape(id), nil)
}
