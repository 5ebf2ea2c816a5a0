package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// maxStories bounds the stories on one page.
const maxStories = 100

// reading is what the events of a page's runs have come to. It can go on when the
// journal has grown, and then reads only the new events and the stories that they touch.
type reading struct {
	// run is the newest that the page covers. With all it covers the earlier ones too.
	run    journal.Run
	all    bool
	offset int64
	// revision is that of the live page that is being made.
	revision int

	figures figures
	summary Summary
	budget  journal.Budget
	queue   journal.Queued
	// pending are the pull requests that need work, as the newest run listed them. That may be later than run.
	pending []work.PendingPull
	// keys are the stories in the order in which they were taken. reached has the skipped ones too, as false.
	keys    []string
	reached map[string]bool
	// call is the start of the call that has not ended, and last the newest event that began or ended a step.
	call, last journal.Event

	stories map[string]*storyView
}

func newReading(run journal.Run, all bool) *reading {
	r := &reading{run: run, all: all, summary: Summary{Run: run.ID, Command: run.Command}, reached: map[string]bool{}, stories: map[string]*storyView{}}
	if !all {
		r.offset = run.Offset
	}
	return r
}

func (r *reading) add(e journal.Event) {
	r.summary.Add(e)
	if listed, ok := e.Body.(*journal.Pending); ok {
		r.pending = listed.Pulls
	} else if journal.Is[*journal.RunStarted](e) {
		r.pending = nil
	}
	if !r.all && e.Run != r.run.ID {
		return
	}
	r.figures.add(e)
	switch body := e.Body.(type) {
	case *journal.RunStarted:
		r.budget, r.queue = body.Budget, journal.Queued{}
	case *journal.Queued:
		r.queue = *body
	case *journal.CallStarted:
		r.call = e
	case *journal.CallEnded:
		r.call = journal.Event{}
	}
	switch e.Body.(type) {
	case *journal.Note, *journal.Warning, *journal.Restored: // these come within a step
	default:
		r.last = e
	}
	if e.Story != "" && !r.reached[e.Story] {
		if r.reached[e.Story] = !journal.Is[*journal.Skipped](e); r.reached[e.Story] {
			r.keys = append(r.keys, e.Story)
		}
	}
}

// page reads on as far as the state goes. holder is the run that is at work, if any.
func (r *reading) page(s Source, state journal.State, holder journal.Holder) (*page, error) {
	if err := s.Home.Between(r.offset, state.Offset, r.add); err != nil {
		return nil, err
	}
	r.offset = state.Offset
	r.figures.rankPhases()
	p := &page{Project: s.Project, Scope: "Run " + r.run.ID, Made: time.Now(), figures: r.figures, Skips: r.summary.Skips, Saved: SavedWork(state.Rescues, s.Refs)}
	for _, listed := range slices.Backward(state.Runs) {
		p.Runs = append(p.Runs, runView{Run: listed, State: runState(listed, holder)})
		if listed.ID == r.run.ID {
			r.run, p.State = listed, runState(listed, holder)
		}
	}
	if p.Active() { // its attempt in progress is nothing to get back
		p.Saved = slices.DeleteFunc(p.Saved, func(saved Saved) bool {
			story, pinned := pinOf(saved.Ref)
			return pinned && story == state.Open
		})
	}
	if p.State == Killed {
		p.Ending = &stopped{"The run was killed before it could finish.", r.summary.Next()}
	} else if why := r.summary.reason(); why != "" {
		p.Ending = &stopped{why, r.summary.Next()}
	}
	keys := slices.Clone(r.keys)
	if r.all {
		p.Scope = "All runs"
		slices.Reverse(keys)
	} else {
		p.Meters = meters("the run", p.Cost, work.Cost{CostUSD: r.budget.USD, Tokens: r.budget.Tokens})
		p.Queue = r.queued(state)
	}
	p.MoreStories = max(0, len(keys)-maxStories)
	return p, r.addStories(p, s.Home, state, keys[:len(keys)-p.MoreStories])
}

func (r *reading) addStories(p *page, home journal.Home, state journal.State, shown []string) error {
	told, err := home.Decisions("")
	if err != nil {
		return err
	}
	earlier := slices.DeleteFunc(slices.Sorted(maps.Keys(state.Stories)), func(key string) bool {
		return !r.stillWaits(state.Stories[key]) || slices.Contains(shown, key)
	})
	files := newPageFiles(home)
	for i, key := range slices.Concat(shown, earlier) {
		story, err := r.story(home, state, key, files)
		if err != nil {
			return err
		}
		decisions := decisionsOn(key, told)
		needs := needsOfStory{ID: story.ID, Key: key, Title: cmp.Or(story.Title, draftTitle), Link: story.Link, Shown: i < len(shown) && story.Outcome != ""}
		if needs.Items = story.questions(decisions); needs.Shown {
			needs.Items, p.Stories = append(needs.Items, story.needs...), append(p.Stories, story)
		} else if isStalled(story.Outcome) {
			needs.Items, needs.Earlier = append(needs.Items, story.needs...), story.events[len(story.events)-1].Time
		}
		if len(needs.Items) > 0 {
			p.Needs = append(p.Needs, needs)
		}
		if i < len(shown) {
			p.Decisions = append(p.Decisions, decisions...)
		}
	}
	for _, pull := range r.pending {
		p.addPending(pull, titleOf(state, pull.Key))
	}
	return nil
}

// stalledFor is how long an earlier run's block or draft stays listed. The journal never learns that a person has dealt with it.
const stalledFor = 7 * 24 * time.Hour

func isStalled(outcome journal.Outcome) bool {
	return outcome == journal.Blocked || outcome == journal.Draft
}

// stillWaits reports whether a story needs a person although the run did not work on it. One that it skipped is still in the backlog.
func (r *reading) stillWaits(story *journal.Story) bool {
	_, skipped := r.reached[story.Key]
	return len(story.Questions) > 0 || isStalled(story.Outcome) && (skipped || r.run.Started.Sub(story.Updated) < stalledFor)
}

// titleOf returns "" for a story that was never worked on.
func titleOf(state journal.State, key string) string {
	return cmp.Or(state.Stories[key], &journal.Story{}).Title
}

// story tells a story from its start up to the page's run, since a resumed one began earlier.
func (r *reading) story(home journal.Home, state journal.State, key string, files *pageFiles) (*storyView, error) {
	spans, known := state.Stories[key].Spans, r.stories[key]
	end := spans[len(spans)-1][1]
	if known != nil && known.end == end {
		files.text, files.images = max(0, files.text-known.text), max(0, files.images-known.images)
		return known, nil
	}
	events, err := home.StoryEvents(state, key)
	if err != nil {
		return nil, err
	}
	before := *files
	story := viewOf(key, slices.DeleteFunc(events, func(e journal.Event) bool { return e.Run > r.run.ID }), files)
	story.end, story.text, story.images = end, before.text-files.text, before.images-files.images
	for i, part := range story.Parts {
		// Steps are only ever added to a story's last part.
		if part.Changed = r.revision; known != nil && i < len(known.Parts)-1 {
			part.Changed = known.Parts[i].Changed
		}
	}
	r.stories[key] = story
	return story, nil
}

// queueView is the stories that the run has not come to. It takes at most Max in all.
type queueView struct {
	Stories   []Item
	More, Max int
}

// maxQueued bounds the waiting stories that a page names.
const maxQueued = 10

func (r *reading) queued(state journal.State) queueView {
	queue := queueView{Max: r.queue.Max}
	for _, key := range r.queue.Stories {
		switch _, reached := r.reached[key]; {
		case reached:
		case len(queue.Stories) == maxQueued:
			queue.More++
		default:
			queue.Stories = append(queue.Stories, Item{Key: key, Title: titleOf(state, key)})
		}
	}
	return queue
}
