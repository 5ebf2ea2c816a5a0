package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxQuestion bounds a question, and the reason for being stuck, in bytes.
const maxQuestion = 4000

// talk is what the agent and people say to each other about one story: questions, answers and decisions.
type talk struct {
	home    journal.Home
	story   *story
	log     *journal.Replay
	history *journal.History
}

func (t *talk) key() string { return cmp.Or(t.story.Key, t.history.Story) }

// decisions reads them anew, since a person may send one at any moment.
func (t *talk) decisions() ([]work.Decision, error) {
	if t.key() == "" {
		return nil, nil
	}
	return t.home.Decisions(t.key())
}

// text returns, for a prompt on a task or with "" on the story, all that was said in order. It also counts the story's decisions.
func (t *talk) text(task string) (string, int, error) {
	type said struct {
		time time.Time
		text string
	}
	var all []said
	add := func(at time.Time, who, text string) {
		all = append(all, said{at, who + ":\n" + clip.Middle(text, maxComment)})
	}
	task = cmp.Or(task, t.key())
	for _, q := range questionsOf(t.story.Story, t.history.All()) {
		if q.Task == task || q.Task == t.key() || task == t.key() {
			add(q.Time, "The agent asked, on "+q.Task, q.Text)
		}
	}
	if len(all) > 0 {
		asked := slices.MinFunc(all, func(a, b said) int { return a.time.Compare(b.time) }).time
		for _, comment := range commentsOn(t.story.Story, task) {
			if !comment.Time.Before(asked) {
				add(comment.Time, comment.Author+" replied on the issue", comment.Text)
			}
		}
	}
	decisions, err := t.decisions()
	for _, d := range decisions {
		if d.Concerns(task) {
			add(d.Time, "A person decided, on "+cmp.Or(d.Task, d.Story), d.Text)
		}
	}
	slices.SortStableFunc(all, func(a, b said) int { return a.time.Compare(b.time) })
	texts := mapped(all, func(_ int, s said) string { return s.text })
	return clip.Middle(strings.Join(texts, "\n\n"), maxIssueText), len(decisions), err
}

// questionsOf returns those that the tracker shows, and those that only the journal knows.
func questionsOf(story work.Story, events []journal.Event) []work.Question {
	questions := slices.Clone(story.Questions)
	for _, e := range events {
		if asked, ok := e.Body.(*journal.Asked); ok && !asked.Again && !slices.ContainsFunc(story.Questions, posts(e.Task, asked)) {
			questions = append(questions, work.Question{Task: e.Task, Text: asked.Question, Time: e.Time})
		}
	}
	return questions
}

func posts(task string, asked *journal.Asked) func(work.Question) bool {
	return func(q work.Question) bool {
		return q.Task == task && strings.Contains(clip.Line(q.Text), clip.Line(asked.Question))
	}
}

// commentsOn returns people's comments on a story, and on one of its tasks or, for the story's own key, on all.
func commentsOn(story work.Story, key string) []work.Comment {
	comments := slices.Clone(story.Comments)
	for _, t := range story.Tasks {
		if t.Key != story.Key && (t.Key == key || key == story.Key) {
			comments = append(comments, t.Comments...)
		}
	}
	return comments
}

// askedAbout changes when a person has written anything that could answer a question on the tasks.
func askedAbout(story work.Story, tasks []work.Task) string {
	return storyDigest(work.Story{Title: story.Title, Description: story.Description, Comments: story.Comments, Tasks: tasks})
}

func sourcesOf(tasks []*task) []work.Task {
	sources := make([]work.Task, len(tasks))
	for i, t := range tasks {
		sources[i] = t.Task
	}
	return sources
}

// ask has the work on the key wait, if an answer holds a question. told is what the call knew of the decisions.
func (t *talk) ask(key string, way work.WayOut, told int, tasks ...*task) (outcome, error) {
	text := shorten(strings.TrimSpace(way.Question), maxQuestion)
	if text == "" {
		return done, nil
	}
	return t.wait(key, &journal.Asked{Question: text, Digest: askedAbout(t.story.Story, sourcesOf(tasks)), Told: told})
}

func (t *talk) wait(key string, asked *journal.Asked) (outcome, error) {
	id := digest([]string{asked.Question, asked.Digest, fmt.Sprint(asked.Told)})
	return &waiting{task: key, question: asked.Question, id: id}, journal.Once(t.log, journal.Step{Name: "question/" + key, Task: key}, journal.InputsOf(id), asked)
}

// stillWaits has the work on the key wait on, at no cost, if an earlier round's question has no answer.
func (t *talk) stillWaits(key string, tasks ...*task) (outcome, error) {
	events := t.history.Earlier()
	asked, at := journal.Last(events, func(h journal.Header, _ *journal.Asked) bool { return h.Task == key })
	if asked == nil || answered(asked, t.story.Story, key, sourcesOf(tasks)) ||
		slices.ContainsFunc(events[at:], func(e journal.Event) bool { return e.Task == key && journal.Is[*journal.CallStarted](e) }) {
		return done, nil
	}
	again := *asked
	again.Again = true
	return t.wait(key, &again)
}

func answered(asked *journal.Asked, story work.Story, key string, tasks []work.Task) bool {
	since := story.Decisions[min(asked.Told, len(story.Decisions)):]
	return asked.Digest != askedAbout(story, tasks) || slices.ContainsFunc(since, func(d work.Decision) bool { return d.Concerns(key) })
}

// openQuestion returns a question without whose answer a new round could do nothing, or nil.
func (e earlierWork) openQuestion() *work.Question {
	if end, at := journal.Last[*journal.Finished](e.events, nil); end != nil && end.Outcome == journal.Asking && e.sameAs(end) {
		if asked, i := journal.Last[*journal.Asked](e.events[:at], nil); asked != nil {
			return &work.Question{Task: e.events[i].Task, Text: asked.Question}
		}
	}
	// On a CI runner or a colleague's machine the comment stands in for the journal.
	story := e.claim.Story
	for _, q := range story.Questions {
		tasks := slices.DeleteFunc(slices.Clone(story.Tasks), func(t work.Task) bool { return t.Key != q.Task && q.Task != story.Key })
		asked, _ := journal.Last(e.events, func(h journal.Header, asked *journal.Asked) bool { return posts(h.Task, asked)(q) })
		if asked != nil && !answered(asked, story, q.Task, tasks) || asked == nil && !saidSince(story, q.Task, q.Time) {
			return &q
		}
	}
	return nil
}

// saidSince reports whether a person has commented on a task, or decided anything for it, since a time.
func saidSince(story work.Story, key string, since time.Time) bool {
	return slices.ContainsFunc(commentsOn(story, key), func(c work.Comment) bool { return !c.Time.Before(since) }) ||
		slices.ContainsFunc(story.Decisions, func(d work.Decision) bool { return d.Concerns(key) && !d.Time.Before(since) })
}

func howToAnswer(key string) string { return fmt.Sprintf(`ralph tell %s "YOUR ANSWER"`, key) }
