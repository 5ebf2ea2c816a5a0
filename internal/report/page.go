package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxStories bounds the stories on one page.
const maxStories = 100

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Source is a checkout, as far as reports need it.
type Source struct {
	Home    journal.Home
	Project string
	// Refs maps the refs under refs/ralph/ to their commits.
	Refs map[string]string
}

// Selection says which runs a page covers. The zero value is the newest run, also if that did nothing.
type Selection struct {
	Run string
	All bool
}

type page struct {
	Project, Scope string
	Style          template.CSS
	Made           time.Time
	State          State
	Error, Next    string

	work.Cost
	Calls               int
	Worked              time.Duration
	Delivered, Attempts int
	Refused             int
	Phases              []*phaseCost

	// Left is what the stories leave to people, and Decisions what those have said with `ralph tell`.
	Left      []leftView
	Decisions []work.Decision

	Stories     []*storyView
	MoreStories int
	Skips       []Item
	Warnings    []string
	Saved       []Saved
	Runs        []runView
}

type leftView struct {
	Key, Title string
	Remarks    []remark
}

type phaseCost struct {
	Phase work.Phase
	work.Cost
	Calls int
	// Share is its cost in percent of the most expensive phase's.
	Share float64
}

type runView struct {
	journal.Run
	State State
}

// WritePage writes one HTML page that needs no other file, no script and no network.
func (s Source) WritePage(w io.Writer, which Selection) error {
	p, err := s.page(which)
	if err != nil {
		return err
	}
	layout, err := template.New("page").Funcs(template.FuncMap{
		"span": span, "count": count, "link": webLink, "outcome": outcomeWord,
		"text":    func(text string) string { return clip.Chars(visible(text), maxText) },
		"date":    func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
		"clock":   func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", share) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

func (s Source) page(which Selection) (*page, error) {
	state, holder, err := readState(s.Home)
	if err != nil {
		return nil, err
	}
	run, err := findRun(state, which.Run)
	if err != nil {
		return nil, err
	}
	p := &page{
		Project: s.Project, Scope: "Run " + run.ID, Style: template.CSS(pageStyle), Made: time.Now(),
		State: runState(run, holder), Error: run.Error, Saved: SavedWork(state.Rescues, s.Refs),
	}
	for _, listed := range slices.Backward(state.Runs) {
		p.Runs = append(p.Runs, runView{Run: listed, State: runState(listed, holder)})
	}
	from := run.Offset
	if which.All {
		p.Scope, from = "All runs", 0
	}
	var keys []string
	seen := map[string]bool{"": true}
	summary := Summary{Run: run.ID, Command: run.Command}
	err = s.Home.Events(from, func(e journal.Event) error {
		summary.Add(e)
		if which.All || e.Run == run.ID {
			p.tally(e)
			if !journal.Is[*journal.Skipped](e) && !seen[e.Story] {
				keys, seen[e.Story] = append(keys, e.Story), true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if p.Skips = summary.Skips; p.State != Running && p.State != Waiting {
		p.Next = summary.Next()
	}
	p.rankPhases()
	if which.All {
		slices.Reverse(keys)
	}
	return p, p.addStories(s.Home, state, keys, run.ID)
}

// addStories tells each story from its start up to the given run, since a resumed one began earlier.
func (p *page) addStories(home journal.Home, state journal.State, keys []string, run string) error {
	all, err := home.Decisions("")
	if err != nil {
		return err
	}
	files := newPageFiles(home)
	p.MoreStories = max(0, len(keys)-maxStories)
	for _, key := range keys[:len(keys)-p.MoreStories] {
		events, err := home.StoryEvents(state, key)
		if err != nil {
			return err
		}
		events = slices.DeleteFunc(events, func(e journal.Event) bool { return e.Run > run })
		story, decisions := viewOf(key, events, files), decisionsOn(key, all)
		if story.Outcome != "" {
			p.Stories = append(p.Stories, story)
		}
		if remarks := leftBy(events, decisions).remarks(); len(remarks) > 0 {
			p.Left = append(p.Left, leftView{key, cmp.Or(story.Title, draftTitle), remarks})
		}
		p.Decisions = append(p.Decisions, decisions...)
	}
	return nil
}

// Taken counts the stories, shown or not.
func (p *page) Taken() int { return len(p.Stories) + p.MoreStories }

func (p *page) tally(e journal.Event) {
	p.Worked += e.Duration()
	switch body := e.Body.(type) {
	case *journal.CallEnded:
		at := slices.IndexFunc(p.Phases, func(c *phaseCost) bool { return c.Phase == body.Phase })
		if at < 0 {
			at, p.Phases = len(p.Phases), append(p.Phases, &phaseCost{Phase: body.Phase})
		}
		p.Phases[at].Count(body.Cost())
		p.Phases[at].Calls++
		p.Count(body.Cost())
		p.Calls++
		if body.Phase == work.PhaseImplement && body.Fault == "" {
			p.Attempts++
		}
	case *journal.AttemptFailed:
		if e.Slice > 0 {
			p.Refused++
		}
	case *journal.Finished:
		if body.Outcome == journal.Delivered {
			p.Delivered++
		}
	case *journal.Warning:
		if e.Story == "" && len(p.Warnings) < maxListed {
			p.Warnings = append(p.Warnings, body.Text)
		}
	}
}

func (p *page) rankPhases() {
	var highest float64
	size := func(phase *phaseCost) float64 {
		if p.CostUSD == 0 {
			return float64(phase.Tokens)
		}
		return phase.CostUSD
	}
	for _, phase := range p.Phases {
		highest = max(highest, size(phase))
	}
	for _, phase := range p.Phases {
		phase.Share = 100 * size(phase) / cmp.Or(highest, 1)
	}
	slices.SortFunc(p.Phases, func(a, b *phaseCost) int {
		return slices.Index(work.Phases(), a.Phase) - slices.Index(work.Phases(), b.Phase)
	})
}
