package jira

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"ralph/internal/backlog/jira/adf"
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

func (r *rest) fields(ctx context.Context) (all []field, err error) {
	err = r.get(ctx, "field", &all)
	return all, err
}

// searchPage is one page of a search's results.
type searchPage struct {
	Issues []issue `json:"issues"`
	Next   string  `json:"nextPageToken"`
	IsLast bool    `json:"isLast"`
}

func (r *rest) first(ctx context.Context, jql string) (string, error) {
	var page searchPage
	err := r.get(ctx, "search/jql?"+url.Values{"jql": {jql}, "fields": {"key"}, "maxResults": {"1"}}.Encode(), &page)
	if len(page.Issues) == 0 {
		return "", err
	}
	return page.Issues[0].Key, err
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
		var page searchPage
		if err := r.get(ctx, "search/jql?"+query.Encode(), &page); err != nil {
			return nil, err
		}
		for _, found := range page.Issues {
			keys = append(keys, pick(found))
		}
		if page.Next == "" || page.IsLast {
			return work.Unique(keys), nil
		}
		if seen[page.Next] {
			return nil, errors.New("the search gave the same page token twice, so its results are incomplete: run again later")
		}
		seen[page.Next] = true
		query.Set("nextPageToken", page.Next)
	}
	return nil, fmt.Errorf("the search has not ended after %d pages", maxPages)
}

func (r *rest) issue(ctx context.Context, key string, more []string) (issue, error) {
	var reply issueWithValues
	if err := r.get(ctx, "issue/"+key+"?"+url.Values{"fields": {fieldList(more)}}.Encode(), &reply); err != nil {
		return issue{}, err
	}
	found := reply.issue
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

func (*rest) listsTransitions() bool { return true }

func (r *rest) transitions(ctx context.Context, key string) ([]transition, error) {
	var reply struct {
		Transitions []transition `json:"transitions"`
	}
	err := r.get(ctx, "issue/"+key+"/transitions?expand=transitions.fields", &reply)
	return reply.Transitions, err
}

func (r *rest) move(ctx context.Context, key string, by transition) error {
	type reference struct {
		ID string `json:"id"`
	}
	body := struct {
		Transition reference            `json:"transition"`
		Fields     map[string]reference `json:"fields,omitempty"`
	}{Transition: reference{by.ID}}
	if id := by.resolution(); id != "" {
		body.Fields = map[string]reference{resolutionField: {id}}
	}
	return r.write(ctx, http.MethodPost, "issue/"+key+"/transitions", body)
}

func (r *rest) assign(ctx context.Context, key string, to *user) error {
	var id *string
	if to != nil {
		id = &to.ID
	}
	return r.write(ctx, http.MethodPut, "issue/"+key+"/assignee", map[string]*string{"accountId": id})
}

// edit is the body of a change to an issue: for "fields" or "update", and for each field, a list of values or operations.
type edit map[string]map[string][]map[string]string

func (r *rest) flag(ctx context.Context, key, field string) error {
	return r.write(ctx, http.MethodPut, "issue/"+key, edit{"fields": {field: {{"value": impediment}}}})
}

func (r *rest) label(ctx context.Context, key string, _ []string, added string) error {
	return r.write(ctx, http.MethodPut, "issue/"+key, edit{"update": {"labels": {{"add": added}}}})
}

func (r *rest) addComment(ctx context.Context, key string, body adf.Node) error {
	return r.write(ctx, http.MethodPost, "issue/"+key+"/comment", map[string]adf.Node{"body": body})
}

func (r *rest) editComment(ctx context.Context, key, id string, body adf.Node) error {
	return r.write(ctx, http.MethodPut, "issue/"+key+"/comment/"+url.PathEscape(id)+"?notifyUsers=false", map[string]adf.Node{"body": body})
}

func (r *rest) deleteComment(ctx context.Context, key, id string) error {
	return r.write(ctx, http.MethodDelete, "issue/"+key+"/comment/"+url.PathEscape(id), nil)
}
