package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	issues "ralph/internal/backlog/github"
	"ralph/internal/journal"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// addressee is what a decision is on. task is empty for the whole story.
type addressee struct {
	story, task string
	// ready and notReady say what the tracker has just answered: whether a run would take it.
	ready, notReady bool
}

func addresseeOf(story, task string) addressee {
	if task == story {
		task = ""
	}
	return addressee{story: story, task: task}
}

func (to addressee) String() string {
	if to.task == "" {
		return to.story
	}
	return to.task + " of " + to.story
}

func (to addressee) fullKey() string { return strings.TrimSuffix(to.story+"/"+to.task, "/") }

// choose returns the one that the key names, or the zero value. Letter case counts only between several.
func choose(key string, among []addressee) (addressee, error) {
	var found, exact []string
	named, issue := map[string]addressee{}, ""
	if ref, ok := issues.ParseReference(key); ok && ref.Repo == "" {
		issue = ref.Key()
	}
	for _, to := range among {
		short, full := cmp.Or(to.task, to.story), to.fullKey()
		if _, seen := named[full]; seen || !strings.EqualFold(key, short) && !strings.EqualFold(key, full) && issue != short {
			continue
		}
		if named[full], found = to, append(found, full); key == short || key == full {
			exact = append(exact, full)
		}
	}
	if len(exact) > 0 {
		found = exact
	}
	switch len(found) {
	case 0:
		return addressee{}, nil
	case 1:
		return named[found[0]], nil
	}
	return addressee{}, usagef("%q could mean %s; name one of these", key, clip.List(found, 10))
}

// addressee looks a key up among the open questions, in a PRD that is named, in the journal's stories from the newest, and then in the backlog.
func (a *app) addressee(ctx context.Context, p *project, state journal.State, key string) (addressee, error) {
	stories := slices.SortedFunc(maps.Values(state.Stories), func(a, b *journal.Story) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Key, b.Key))
	})
	var asking []addressee
	for _, story := range stories {
		for _, q := range story.Questions {
			asking = append(asking, addresseeOf(story.Key, q.Task))
		}
	}
	if to, err := choose(key, asking); err != nil || to.story != "" {
		return to, err
	}
	if p.Settings.PRD.Path != "" {
		if to, err := a.inPRD(p, key); err == nil {
			return to, nil
		}
	}
	for _, story := range stories {
		events, err := p.Home.StoryEvents(state, story.Key)
		if err != nil {
			return addressee{}, err
		}
		if to, err := choose(key, namedIn(story.Key, events)); err != nil || to.story != "" {
			return to, err
		}
	}
	if err := a.chooseBacklog(p, key); err != nil {
		return addressee{}, err
	}
	find := func() (addressee, error) { return a.askTracker(ctx, p, key) }
	if p.prdMode() {
		find = func() (addressee, error) { return a.inPRD(p, key) }
	}
	to, err := find()
	if work.KindOf(err) == work.Usage {
		err = usagef("no run in this checkout has worked on %q, and it was not found in the backlog: %w", key, err)
	}
	return to, err
}

// namedIn returns a story and the tasks that its claims and surveys hold.
func namedIn(story string, events []journal.Event) []addressee {
	all := []addressee{{story: story}}
	for _, e := range events {
		var tasks []work.Task
		switch body := e.Body.(type) {
		case *journal.Claiming:
			tasks = body.Claim.Story.Tasks
		case *journal.Surveyed:
			if body.Survey != nil {
				tasks = body.Survey.Tasks
			}
		}
		for _, task := range tasks {
			all = append(all, addresseeOf(story, task.Key))
		}
	}
	return all
}

func (a *app) inPRD(p *project, key string) (addressee, error) {
	backlog, err := a.openPRD(p)
	if err != nil {
		return addressee{}, err
	}
	document, _, err := backlog.Latest()
	if err != nil {
		return addressee{}, err
	}
	all := []addressee{{story: backlog.Key}}
	for _, story := range document.Stories {
		all = append(all, addresseeOf(backlog.Key, story.ID))
	}
	to, err := choose(key, all)
	if err == nil && to.story == "" {
		err = usagef("%s has the key %s and no such task; `ralph prd status` lists its tasks", backlog.Path(), backlog.Key)
	}
	return to, err
}

func (a *app) askTracker(ctx context.Context, p *project, key string) (to addressee, err error) {
	issue := strings.ToUpper(key[strings.LastIndex(key, "/")+1:])
	if ref, ok := issues.ParseReference(key); ok && p.onGitHub() {
		p.namedIssue, issue, key = key, ref.Key(), ref.Key()
	}
	read := func(ctx context.Context, sandbox job.Sandbox) error {
		tracker, err := p.tracker(p.trackerName(), sandbox, a.printed(), p.github(sandbox, a.printed()))
		if err != nil {
			return err
		}
		story, err := tracker.Story(ctx, issue)
		if err != nil {
			return err
		}
		if to, _ = choose(key, []addressee{addresseeOf(story.Key, issue)}); to.story == "" {
			return usagef("%s belongs to %s", issue, story.Key)
		}
		to.ready = slices.ContainsFunc(story.Tasks, func(t work.Task) bool { return to.task == "" || t.Key == to.task })
		to.notReady = !to.ready
		return nil
	}
	if !p.trackerRunsJobs() {
		err = read(ctx, nil)
		return to, err
	}
	err = a.inRuntime(ctx, func(ctx context.Context, p *project) error {
		site, err := a.site(p, a.printed())
		if err != nil {
			return err
		}
		defer site.Close()
		return read(ctx, a.sandbox(p, site, nil, a.printed()))
	})
	return to, err
}
