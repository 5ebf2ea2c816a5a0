package jira

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxMoves bounds one walk through a workflow.
const maxMoves = 12

// stuckError says that the workflow keeps an issue from a status.
type stuckError struct{ error }

func (e stuckError) Unwrap() error { return e.error }

func isStuck(err error) bool { return errors.As(err, new(stuckError)) }

// destination is where an issue should go.
type destination struct {
	// goal holds the statuses that will do, the best first.
	goal statusSet
	// explore holds those that the issue may enter without knowing where they lead.
	explore statusSet
}

// walker takes one issue through its workflow. Only administrators may read a workflow, so
// it learns where a status leads from another issue that is in it, or else by going there.
type walker struct {
	*Backlog
	issue       issue
	at          Status
	transitions map[string][]transition // by the status's name; nil where no issue shows them
	// beforeEntering is called with each status on the route, except the goal.
	beforeEntering func(Status) error
}

func (b *Backlog) walker(now issue) *walker {
	return &walker{Backlog: b, issue: now, at: now.Fields.Status, transitions: map[string][]transition{}}
}

// walk moves the issue in as many transitions as it takes. One that does not get there is brought back.
func (b *Backlog) walk(ctx context.Context, now issue, to destination, beforeEntering func(Status) error) error {
	w, origin := b.walker(now), statusSet{now.Fields.Status}
	w.beforeEntering = beforeEntering
	err := w.follow(ctx, to)
	if errors.Is(err, errRefused) && !origin.has(w.at) {
		switch back := w.follow(ctx, destination{origin, to.explore}); {
		case errors.Is(back, errRefused):
			err = fmt.Errorf("%w; the issue is left in %s, since no transition leads back from there", err, w.at.Name)
		case back != nil:
			err = back
		}
	}
	return w.explain(to, err)
}

// predictWalk returns the error that walk is sure to end in. It changes nothing.
func (b *Backlog) predictWalk(ctx context.Context, now issue, to destination) error {
	w := b.walker(now)
	err := w.readTransitions(ctx, to)
	if err == nil {
		_, err = w.plan(ctx, to)
	}
	return w.explain(to, err)
}

func (w *walker) explain(to destination, err error) error {
	if errors.Is(err, errRefused) {
		return stuckError{fmt.Errorf("%s cannot be moved from %s to %s: %w", w.issue.Key, w.issue.Fields.Status.Name, to.goal, err)}
	} else if err != nil {
		return fmt.Errorf("move %s to %s: %w", w.issue.Key, to.goal, err)
	}
	return nil
}

func (w *walker) follow(ctx context.Context, to destination) error {
	for moves := 0; !to.goal.has(w.at); moves++ {
		if moves == maxMoves {
			return fmt.Errorf("%w: %d transitions did not get it there", errRefused, maxMoves)
		}
		if err := w.readTransitions(ctx, to); err != nil {
			return err
		}
		if err := w.step(ctx, to); err != nil {
			return err
		}
	}
	return nil
}

// step makes the first transition of the best route.
func (w *walker) step(ctx context.Context, to destination) error {
	for {
		route, err := w.plan(ctx, to)
		if err != nil {
			return err
		}
		next := route[0]
		if !to.goal.has(next.To) && next.To.Name != w.issue.Fields.Status.Name {
			if err := w.beforeEntering(next.To); err != nil {
				return err
			}
		}
		if err = w.jira.move(ctx, w.issue.Key, next); err == nil {
			w.at = next.To
		}
		if !errors.Is(err, errNoTransition) {
			return err
		}
		w.transitions[w.at.Name] = slices.DeleteFunc(w.transitions[w.at.Name], func(t transition) bool { return t.To.Name == next.To.Name })
	}
}

// readTransitions reads the issue's own transitions. Where the driver cannot, any status may be one away until a try has failed.
func (w *walker) readTransitions(ctx context.Context, to destination) error {
	if w.jira.listsTransitions() {
		transitions, err := w.jira.transitions(ctx, w.issue.Key)
		w.remember(w.at, transitions)
		return err
	}
	if w.transitions[w.at.Name] == nil {
		for _, s := range slices.Concat(to.goal, statusSet{w.issue.Fields.Status}, to.explore) {
			w.transitions[w.at.Name] = append(w.transitions[w.at.Name], transition{To: s})
		}
	}
	return nil
}

// remember puts first the transitions that ask for least.
func (w *walker) remember(from Status, transitions []transition) {
	transitions = append([]transition{}, transitions...)
	slices.SortStableFunc(transitions, func(a, b transition) int { return len(a.required()) - len(b.required()) })
	w.transitions[from.Name] = transitions
}

// transitionsFrom returns nil when no issue of the same type shows where the status leads.
func (w *walker) transitionsFrom(ctx context.Context, from Status) ([]transition, error) {
	if transitions, asked := w.transitions[from.Name]; asked {
		return transitions, nil
	}
	w.transitions[from.Name] = nil
	if !w.jira.listsTransitions() || w.issue.Fields.Type.ID == "" {
		return nil, nil
	}
	key, err := w.jira.first(ctx, w.inProject(fmt.Sprintf("issuetype = %s AND status in (%s)", w.issue.Fields.Type.ID, statusSet{from}.jql())))
	if err != nil || key == "" {
		return nil, err
	}
	sample, err := w.read(ctx, key)
	if errors.Is(err, errNotFound) || err == nil && sample.Fields.Status.ID != from.ID { // search lags
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	transitions, err := w.jira.transitions(ctx, key)
	if len(transitions) > 0 { // none means that the sample is closed to this account
		w.remember(from, transitions)
	}
	return w.transitions[from.Name], err
}

// plan returns the shortest known route to the goal, or else the shortest to a status that is worth exploring.
func (w *walker) plan(ctx context.Context, to destination) ([]transition, error) {
	var guess []transition
	seen := map[string]bool{w.at.Name: true}
	for routes := [][]transition{nil}; len(routes) > 0; routes = routes[1:] {
		route, end := routes[0], w.at
		if len(route) > 0 {
			end = route[len(route)-1].To
		}
		transitions, err := w.transitionsFrom(ctx, end)
		if err != nil {
			return nil, err
		}
		if transitions == nil && guess == nil && to.explore.has(end) {
			guess = route
		}
		for _, want := range to.goal {
			if at := slices.IndexFunc(transitions, func(t transition) bool { return statusSet{want}.has(t.To) }); at >= 0 {
				route = append(route, transitions[at])
				return route, w.checkFields(ctx, route)
			}
		}
		for _, t := range transitions {
			if !seen[t.To.Name] && w.flow.passable(t.To) {
				seen[t.To.Name], routes = true, append(routes, append(slices.Clone(route), t))
			}
		}
	}
	if guess != nil {
		return guess, w.checkFields(ctx, guess)
	}
	if !w.jira.listsTransitions() {
		return nil, errNoTransition
	}
	return nil, fmt.Errorf("%w, only to: %s", errNoTransition, targets(w.transitions[w.issue.Fields.Status.Name]))
}

// checkFields refuses a route on which a screen requires a field that the issue lacks.
func (w *walker) checkFields(ctx context.Context, route []transition) error {
	for _, t := range route {
		ids := t.required()
		if len(ids) == 0 {
			continue
		}
		now, err := w.jira.issue(ctx, w.issue.Key, ids)
		if err != nil {
			return err
		}
		var missing []string
		for _, id := range ids {
			if !now.has(id) {
				missing = append(missing, quote(t.Fields[id].Name))
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("%w: the transition to %s requires %s, which ralph cannot fill in", errRefused, t.To.Name, strings.Join(missing, " and "))
		}
	}
	return nil
}
