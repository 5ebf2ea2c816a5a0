package jira

import (
	"context"
	"fmt"
	"slices"
)

// Inspection is what doctor shows of Jira.
type Inspection struct {
	Account  string
	Statuses statusSet
	// Blocking says how ralph marks an issue where the project has no blocked status, and is empty otherwise.
	// MissingStatus is the name that the settings give for that status.
	Blocking, MissingStatus string
	// Routes are samples, since Jira shows the transitions only of an issue's present status.
	// There are none with acli, which cannot list transitions.
	Routes []Route
	// Problems name the moves that ralph needs and a sample cannot make. Doubts name what may be one.
	Problems, Doubts []string
}

// Route is where one issue can go next.
type Route struct {
	Issue     string
	From      string
	Reachable []string
}

// Inspect checks the login, the statuses and the settings, and samples the workflow. It changes nothing.
func (b *Backlog) Inspect(ctx context.Context) (Inspection, error) {
	if err := b.Check(ctx); err != nil {
		return Inspection{}, err
	}
	found := Inspection{Account: b.me.String(), Statuses: b.flow.all}
	if !b.HasBlockedStatus() {
		found.Blocking, found.MissingStatus = b.Blocking(), b.cfg.StatusBlocked
	}
	if b.filter != "" {
		key, err := b.jira.first(ctx, b.inProject(b.filter))
		if err != nil {
			return found, b.badFilter(err)
		} else if key == "" {
			found.Doubts = append(found.Doubts, "jira.jql finds no issue in "+b.cfg.Project+" at present, so the queue is empty")
		}
	}
	if !b.jira.listsTransitions() {
		return found, nil
	}
	for _, types := range []string{"subTaskIssueTypes()", "standardIssueTypes()"} {
		if err := b.inspectType(ctx, types, &found); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (b *Backlog) inspectType(ctx context.Context, types string, found *Inspection) error {
	waiting, err := b.sample(ctx, types, b.flow.open)
	if err != nil {
		return err
	}
	started, err := b.sample(ctx, types, b.flow.inProgress)
	if err != nil {
		return err
	}
	ends := []destination{b.flow.onward(b.flow.review)}
	for _, i := range []issue{waiting, started} {
		if i.Fields.Type.Subtask || b.ready(i) {
			ends = []destination{b.flow.onward(b.flow.delivered(i)), {goal: b.flow.blocked}}
		}
	}
	if waiting.Key != "" {
		w := b.walker(waiting)
		if err := found.try(ctx, w, b.flow.toStart()); err != nil {
			return err
		}
		if started.Key == "" {
			return found.checkScreens(ctx, w, ends)
		}
	}
	if started.Key == "" {
		return nil
	}
	return found.try(ctx, b.walker(started), ends...)
}

// sample returns an issue in one of the statuses, one of ralph's if it can, or the zero value.
func (b *Backlog) sample(ctx context.Context, types string, in statusSet) (issue, error) {
	if len(in) == 0 {
		return issue{}, nil
	}
	for _, narrower := range []string{" AND labels = " + quote(b.cfg.Label), ""} {
		keys, err := b.jira.search(ctx, b.inProject(fmt.Sprintf("issuetype in %s AND status in (%s)%s ORDER BY Rank ASC", types, in.jql(), narrower)))
		if err != nil {
			return issue{}, fmt.Errorf("search %s for a sample issue: %w", b.cfg.Project, err)
		}
		for _, key := range keys[:min(len(keys), maxSamples)] {
			if now, err := b.read(ctx, key); err != nil || !now.epic() {
				return now, err
			}
		}
	}
	return issue{}, nil
}

// maxSamples is how many issues are read to find one that is no epic.
const maxSamples = 10

// try notes where the walker's issue can go, and each destination that it cannot be sure to reach.
func (in *Inspection) try(ctx context.Context, w *walker, needs ...destination) error {
	if err := w.readTransitions(ctx, destination{}); err != nil {
		return fmt.Errorf("read the transitions of %s: %w", w.issue.Key, err)
	}
	from := Route{Issue: w.issue.Key, From: w.at.Name}
	for _, s := range targets(w.transitions[w.at.Name]) {
		from.Reachable = append(from.Reachable, s.Name)
	}
	in.Routes = append(in.Routes, from)
	for _, to := range needs {
		if len(to.goal) == 0 || to.goal.has(w.at) {
			continue
		}
		switch route, err := w.plan(ctx, to); {
		case isStuck(w.explain(to, err)):
			in.Problems = append(in.Problems, w.explain(to, err).Error())
		case err != nil:
			return err
		case !to.goal.has(route[len(route)-1].To):
			in.Doubts = append(in.Doubts, fmt.Sprintf("%s has no transition from %s to %s; a run will try to get there through %s, but ralph found no issue in that status to check its transitions with",
				from.Issue, from.From, to.goal, targets(route)))
		}
	}
	return nil
}

// checkScreens looks for required fields from a waiting issue, when none is in progress. Most screens serve every way into their status.
func (in *Inspection) checkScreens(ctx context.Context, w *walker, ends []destination) error {
	transitions := w.transitions[w.at.Name]
	for _, to := range ends {
		at := slices.IndexFunc(transitions, func(t transition) bool { return to.goal.has(t.To) })
		if at < 0 {
			continue
		}
		if err := w.explain(to, w.checkFields(ctx, transitions[at:at+1])); isStuck(err) {
			in.Doubts = append(in.Doubts, err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}
