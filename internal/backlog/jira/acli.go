package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/config"
	"ralph/internal/work"
)

// acli is the driver that runs Atlassian's command-line tool.
type acli struct {
	host string
	opts Options
}

func (a *acli) login(context.Context) (user, error) {
	if a.opts.Sandbox == nil {
		return user{}, errors.New("the acli driver has no runtime to run acli in")
	}
	// Every job logs in, so the first request shows a bad token.
	return user{Email: a.opts.Credentials.JiraEmail}, nil
}

// statuses collects those that are in use, since acli cannot list them, and then asks JQL for the wanted names.
func (a *acli) statuses(ctx context.Context, project string, wanted []string) ([]Status, error) {
	var all statusSet
	scope := "project = " + quote(project)
	for jql := scope; ; jql = scope + " AND status not in (" + all.jql() + ")" {
		found, err := a.find(ctx, jql, "--limit", "100")
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, i := range found {
			if !all.has(i.Fields.Status) {
				all = append(all, i.Fields.Status)
			}
		}
		if len(all) == before {
			break
		}
	}
	for _, name := range wanted {
		if name == "" || slices.ContainsFunc(all, func(s Status) bool { return s.called(name) }) {
			continue
		}
		found, err := a.find(ctx, scope+" AND status = "+quote(name), "--limit", "1")
		switch {
		case errors.Is(err, errNotFound):
		case err != nil:
			return nil, err
		case len(found) == 0:
			all = append(all, Status{Name: name})
		default: // JQL knows a status that is in use by its English name
			if at := slices.IndexFunc(all, statusSet{found[0].Fields.Status}.has); at >= 0 {
				all[at].Untranslated = name
			}
		}
	}
	return all, nil
}

func (a *acli) find(ctx context.Context, jql string, extent ...string) ([]issue, error) {
	var found []issue
	err := a.read(ctx, &found, append([]string{"search", "--jql", jql, "--fields", "key,status", "--json"}, extent...)...)
	return found, err
}

func (a *acli) search(ctx context.Context, jql string) ([]string, error) {
	found, err := a.find(ctx, jql, "--paginate")
	var keys []string
	for _, i := range found {
		keys = append(keys, i.Key)
	}
	return work.Unique(keys), err
}

func (a *acli) first(ctx context.Context, jql string) (string, error) {
	found, err := a.find(ctx, jql, "--limit", "1")
	if len(found) == 0 {
		return "", err
	}
	return found[0].Key, err
}

// parents takes two calls a story, because acli's search refuses the parent field.
func (a *acli) parents(ctx context.Context, jql string) ([]string, error) {
	keys, err := a.search(ctx, jql)
	if err != nil {
		return nil, err
	}
	var parents []string
	placed := map[string]bool{}
	for _, key := range keys {
		if placed[key] {
			continue
		}
		var task, story issue
		if err = a.read(ctx, &task, "view", key, "--fields", "parent,issuetype", "--json"); err == nil {
			err = a.read(ctx, &story, "view", task.storyKey(), "--fields", "subtasks", "--json")
		}
		if errors.Is(err, errNotFound) { // deleted, and still in the index
			continue
		} else if err != nil {
			return nil, err
		}
		parents = append(parents, story.Key)
		for _, sibling := range story.Fields.Subtasks {
			placed[sibling.Key] = true
		}
	}
	return work.Unique(parents), nil
}

func (a *acli) issue(ctx context.Context, key string, more []string) (issue, error) {
	var found issueWithValues
	err := a.read(ctx, &found, "view", key, "--fields", fieldList(more), "--json")
	// A claim could hide among the rest, and acli's own list of comments loses their structure.
	if page := found.Fields.Comment; err == nil && len(page.Comments) < page.Total {
		err = work.Faultf(work.Usage, "acli shows only %d of its %d comments: set jira.driver to rest", len(page.Comments), page.Total)
	}
	return found.issue, err
}

func (*acli) listsTransitions() bool { return false }

func (*acli) transitions(context.Context, string) ([]transition, error) {
	return nil, errors.ErrUnsupported
}

func (*acli) fields(context.Context) ([]field, error) {
	return nil, fmt.Errorf("%w in acli", errors.ErrUnsupported)
}

func (*acli) flag(context.Context, string, string) error { return errors.ErrUnsupported }

func (*acli) download(context.Context, string, int) ([]byte, error) {
	return nil, errors.New("acli cannot download attachments: set jira.driver to rest")
}

func (a *acli) move(ctx context.Context, key string, by transition) error {
	err := a.write(ctx, nil, "transition", "--key", key, "--status="+by.To.Name, "--yes", "--json")
	if err != nil && noTransitionWords.MatchString(err.Error()) {
		return errNoTransition
	}
	return err
}

func (a *acli) assign(ctx context.Context, key string, to *user) error {
	whom := "--remove-assignee"
	if to != nil {
		whom = "--assignee=" + cmp.Or(to.ID, "@me")
	}
	return a.write(ctx, nil, "assign", "--key", key, whom, "--yes", "--json")
}

// label names the present labels too, since acli's manual leaves open whether it adds or replaces.
func (a *acli) label(ctx context.Context, key string, present []string, added string) error {
	return a.write(ctx, nil, "edit", "--key", key, "--labels="+strings.Join(append(present, added), ","), "--yes", "--json")
}

func (a *acli) addComment(ctx context.Context, key string, body adf.Node) error {
	return a.write(ctx, &body, "comment", "create", "--key", key, "--body-file", bodyFile, "--json")
}

func (a *acli) editComment(ctx context.Context, key, id string, body adf.Node) error {
	_, err := a.run(ctx, &body, "comment", "update", "--key", key, "--id", id, "--body-adf", bodyFile)
	return err
}

func (a *acli) deleteComment(ctx context.Context, key, id string) error {
	_, err := a.run(ctx, nil, "comment", "delete", "--key", key, "--id", id)
	return err
}

func (a *acli) read(ctx context.Context, into any, args ...string) error {
	for try := 0; ; try++ {
		out, err := a.run(ctx, nil, args...)
		switch {
		case err == nil:
			if err := json.Unmarshal(out, into); err != nil {
				return fmt.Errorf("acli %s printed no JSON: %w", args[0], err)
			}
			return nil
		case !errors.Is(err, errUnsure):
			return err
		case try == tries-1:
			return work.Faultf(work.Broken, "acli cannot reach %s (%s): check jira.url, %s and the network", a.host, err.Error(), config.JiraAPIToken)
		}
		if err := work.Wait(ctx, a.opts.RetryWait<<try); err != nil {
			return err
		}
	}
}

// write demands a stated success, because acli exits 0 when Jira refuses.
func (a *acli) write(ctx context.Context, body *adf.Node, args ...string) error {
	out, err := a.run(ctx, body, args...)
	if err != nil {
		return err
	}
	var reply struct {
		Results []struct{ Status, Message string }
	}
	switch {
	case json.Unmarshal(out, &reply) != nil || len(reply.Results) != 1:
		return fmt.Errorf("%w: acli %s printed no result", errUnsure, args[0])
	case reply.Results[0].Status != "SUCCESS":
		return classify(reply.Results[0].Message, errRefused)
	}
	return nil
}
