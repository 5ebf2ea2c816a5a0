package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/backlog/prd"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// prdStatus is what `prd status` shows, and its JSON form.
type prdStatus struct {
	Path   string `json:"path"`
	Key    string `json:"key"`
	Branch string `json:"branch"`
	// OnBranch says that the stories are as the branch has them, and not the working tree.
	OnBranch bool             `json:"on_branch"`
	Stories  []prdStoryStatus `json:"stories"`
	Stale    []string         `json:"stale,omitempty"`
	// Format, Documents, OtherFields and Remarks say how the file was read.
	Format      string       `json:"format"`
	Documents   []string     `json:"documents,omitempty"`
	OtherFields []string     `json:"other_fields,omitempty"`
	Remarks     []prd.Remark `json:"remarks,omitempty"`
}

type prdStoryStatus struct {
	ID          string           `json:"id"`
	Title       string           `json:"title"`
	State       prd.State        `json:"state"`
	Revision    string           `json:"revision"`
	Criteria    []string         `json:"criteria"`
	Amendments  []work.Amendment `json:"amendments,omitempty"`
	Line        int              `json:"line"`
	DependsOn   []string         `json:"depends_on,omitempty"`
	OtherFields []string         `json:"other_fields,omitempty"`
	// Why says why it is skipped.
	Why string `json:"why,omitempty"`
}

func fieldNames(fields []prd.Field) (names []string) {
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return names
}

// text has more to say of a task that is still to be built.
func (s prdStoryStatus) text(d *prd.Document) string {
	text := fmt.Sprintf("  %-5s  %s  %s", s.State, s.ID, clip.Line(s.Title))
	if len(s.Amendments) > 0 {
		text += fmt.Sprintf(" (corrected criteria: %d)", len(s.Amendments))
	}
	facts := []string{fmt.Sprint("line ", s.Line)}
	switch {
	case s.State == prd.Skipped:
		facts = append(facts, s.Why)
	case s.State != prd.Open:
		return text
	case len(s.Criteria) == 0:
		facts = append(facts, "no criteria yet; planning adds them")
	default:
		facts = append(facts, fmt.Sprint("criteria: ", len(s.Criteria)))
	}
	after := slices.DeleteFunc(slices.Clone(s.DependsOn), func(id string) bool { return d.Story(id).State != prd.Open })
	if len(after) > 0 && s.State == prd.Open {
		facts = append(facts, "after "+clip.List(after, 6))
	}
	if len(s.OtherFields) > 0 && s.State == prd.Open {
		facts = append(facts, "the agent also gets: "+clip.List(s.OtherFields, 6))
	}
	return text + "\n         " + clip.Line(strings.Join(facts, "; "))
}

func prdStatusCommand() command {
	var asJSON bool
	return command{
		name: "status", args: "[FILE]", settings: prdSettings,
		summary:  "List a PRD's tasks in the order in which they are built, with the state of each",
		help:     "If the PRD is committed and work on it has begun, this shows the version on the story's branch.",
		examples: []string{"ralph prd status", "ralph prd status specs/001-cart/tasks.md", "ralph prd status --json"},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&asJSON, "json", false, "print JSON, with each task's criteria; the tasks are under the key \"stories\"")
		},
		inProject: withPRD(func(a *app, p *project, backlog *prd.Backlog) error {
			return a.showPRD(p, backlog, asJSON)
		}),
	}
}

func (a *app) showPRD(p *project, backlog *prd.Backlog, asJSON bool) error {
	d, branch, err := backlog.Latest()
	if err != nil {
		return err
	}
	_, running, err := p.Home.Running()
	if err != nil {
		return err
	}
	stale, err := p.staleness(backlog, !running)
	if err != nil {
		return err
	}
	status := prdStatus{
		Path: backlog.Path(), Key: backlog.Key, Branch: backlog.Branch, OnBranch: branch != "",
		Format: d.Format, Documents: backlog.Documents(d), OtherFields: fieldNames(d.Others), Remarks: d.Remarks,
	}
	for _, s := range d.Ordered() {
		status.Stories = append(status.Stories, prdStoryStatus{
			ID: s.ID, Title: s.Title, State: s.State, Revision: s.Revision(), Criteria: append([]string{}, s.Criteria...), Amendments: s.Amendments,
			Line: s.Line, DependsOn: s.DependsOn, OtherFields: fieldNames(s.Others), Why: s.Why,
		})
	}
	a.warnOfRemarks(backlog, d, len(d.Remarks))
	if stale.Stale() {
		status.Stale = stale.Signals
		a.warn(backlog.Warning(stale))
	}
	if asJSON {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	}
	a.println(fmt.Sprintf("%s (%s, branch %s)", status.Path, status.Key, status.Branch))
	if status.OnBranch {
		a.println("Work has begun, so this is the PRD as that branch has it.")
	}
	a.println("Read as: " + clip.Line(status.Format))
	if given := append(status.Documents, status.OtherFields...); len(given) > 0 {
		a.println("The agent also gets: " + clip.Line(clip.List(given, 12)))
	}
	for _, s := range status.Stories {
		a.println(s.text(d))
	}
	a.println(prdCounts(d))
	return nil
}
