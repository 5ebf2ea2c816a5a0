package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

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
	// Redact, if set, masks secrets on the page. Those that a run knew of were masked before they were stored.
	Redact func(string) string
}

// Selection says which runs a page covers. The zero value is the newest run, also if that did nothing.
type Selection struct {
	Run string
	All bool
}

// page is what page.html shows, saved or live.
type page struct {
	Project, Scope string
	Made           time.Time
	State          State
	figures
	// Meters set the run's cost against its budget.
	Meters []meter

	// Ending is set if the run stopped before its work was done.
	Ending    *stopped
	Needs     []needsOfStory
	Decisions []work.Decision

	Stories     []*storyView
	MoreStories int
	Queue       queueView
	Skips       []Item
	Saved       []Saved
	Runs        []runView

	// Live is nil on a saved page.
	Live *liveView
}

type stopped struct{ Why, Next string }

type runView struct {
	journal.Run
	State State
}

// Active reports whether the run is still going on.
func (p *page) Active() bool { return p.State == Running || p.State == Waiting }

// Taken counts the stories, shown or not.
func (p *page) Taken() int { return len(p.Stories) + p.MoreStories }

// Outcome names how a story came out.
func (p *page) Outcome(outcome journal.Outcome) string {
	if outcome == journal.Working && p.Active() {
		return "at work"
	}
	return outcomeWord(outcome)
}

// WritePage writes one HTML page that needs no other file, no script and no network.
func (s Source) WritePage(w io.Writer, which Selection) error {
	state, holder, err := readState(s.Home)
	if err != nil {
		return err
	}
	run, err := findRun(state, which.Run)
	if err != nil {
		return err
	}
	p, err := newReading(run, which.All).page(s, state, holder)
	if err != nil {
		return err
	}
	return s.layout().Execute(w, p)
}

func (s Source) mask(text string) string {
	if s.Redact == nil {
		return text
	}
	return s.Redact(text)
}

func (s Source) layout() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"span": span, "count": count, "link": webLink, "mask": s.mask, "restore": restoreCommand,
		"text":    func(text string) string { return clip.Chars(s.mask(visible(text)), maxText) },
		"date":    func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
		"clock":   func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", share) },
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"script":  func() template.JS { return template.JS(liveScript) },
	}).Parse(pageSource))
}
