package jira

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Inspection is what doctor shows of Jira.
type Inspection struct {
	Account  string
	Statuses []Status
	// Routes are samples, since Jira shows the transitions only of an issue's present status.
	// There are none with acli, which cannot list transitions.
	Routes []Route
	// Problems name the transitions that ralph needs and a sample lacks.
	Problems []string
}

// Route is where one issue can go next.
type Route struct {
	Issue     string
	From      string
	Reachable []string
}

// Inspect checks the login and the statuses, and samples the workflow. It changes nothing.
func (b *Backlog) Inspect(ctx context.Context) (Inspection, error) {
	if err := b.Check(ctx); err != nil {
		return Inspection{}, err
	}
	found := Inspection{Account: b.me.String(), Statuses: b.flow.all}
	for _, sample := range []struct {
		types string
		from  statusSet
		needs []statusSet
	}{
		{"subTaskIssueTypes()", b.flow.open, []statusSet{b.flow.inProgress}},
		{"subTaskIssueTypes()", b.flow.inProgress, []statusSet{b.flow.done, b.flow.blocked}},
		{"standardIssueTypes()", b.flow.open, []statusSet{b.flow.inProgress}},
		{"standardIssueTypes()", b.flow.inProgress, []statusSet{b.flow.review}},
	} {
		if len(sample.from) == 0 {
			continue
		}
		keys, err := b.jira.search(ctx, b.inProject(fmt.Sprintf(
			"issuetype in %s AND status in (%s) ORDER BY Rank ASC", sample.types, sample.from.jql())))
		if err != nil {
			return found, fmt.Errorf("search %s for a sample issue: %w", b.cfg.Project, err)
		}
		if len(keys) == 0 {
			continue
		}
		now, err := b.read(ctx, keys[0])
		if err != nil {
			return found, err
		}
		next, err := b.jira.reachable(ctx, now.Key)
		if errors.Is(err, errors.ErrUnsupported) {
			break
		} else if err != nil {
			return found, fmt.Errorf("read the transitions of %s: %w", now.Key, err)
		}
		found.add(now, next, sample.needs)
	}
	return found, nil
}

func (in *Inspection) add(sample issue, next statusSet, needs []statusSet) {
	route := Route{Issue: sample.Key, From: sample.Fields.Status.Name}
	for _, s := range next {
		route.Reachable = append(route.Reachable, s.Name)
	}
	in.Routes = append(in.Routes, route)
	for _, need := range needs {
		if len(need) > 0 && !need.has(sample.Fields.Status) && !slices.ContainsFunc(next, need.has) {
			in.Problems = append(in.Problems, fmt.Sprintf("%s has no transition from %s to %s; it can reach: %s", route.Issue, route.From, need, next))
		}
	}
}
