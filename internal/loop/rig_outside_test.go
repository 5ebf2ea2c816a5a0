package loop_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// inProgress is the status of a claimed issue.
const inProgress work.Status = "in-progress"

// issue is a story, or a task of the story that parent names.
type issue struct {
	work.Task
	parent, holder string
	status         work.Status
	after          []string
	// withdrawn says how a person took it away. From then on ralph cannot move it.
	withdrawn string
	// unstartable is the workflow's reason that shows before a claim, and refusal one that shows only then.
	unstartable, refusal string
	// told holds ralph's comments, and ids their ids.
	told, ids []string
	questions []work.Question
}

// say adds a person's comment.
func (i *issue) say(text string) {
	i.Comments = append(i.Comments, work.Comment{Author: "A colleague", Text: text, Time: time.Now().Add(time.Second).UTC()})
}

// tracker keeps its issues in rank order.
type tracker struct {
	name   string
	issues []*issue
	// writes counts the calls that may change something. fail, if set, can refuse each by its method's name.
	writes int
	fail   func(method string) error
}

func (t *tracker) add(story string, tasks ...string) {
	t.issues = append(t.issues, &issue{Task: work.Task{Key: story, Title: "Story " + story}, status: work.StatusOpen})
	for _, key := range tasks {
		t.issues = append(t.issues, &issue{Task: work.Task{Key: key, Title: "Task " + key, Description: "Build " + key + "."}, parent: story, status: work.StatusOpen})
	}
}

func (t *tracker) issue(key string) *issue {
	return t.issues[slices.IndexFunc(t.issues, func(i *issue) bool { return i.Key == key })]
}

func (t *tracker) write(method string) error {
	if t.writes++; t.fail != nil {
		return t.fail(method)
	}
	return nil
}

func (t *tracker) Name() string                { return t.name }
func (t *tracker) Check(context.Context) error { return nil }
func (t *tracker) Unblocking() string          { return "reopen it" }

func (t *tracker) Attachments(context.Context, work.Story) ([]work.Attachment, error) {
	return nil, nil
}

func (t *tracker) Queue(context.Context) (keys []string, _ error) {
	for _, i := range t.issues {
		if i.parent != "" && i.status != work.StatusDone && !slices.Contains(keys, i.parent) {
			keys = append(keys, i.parent)
		}
	}
	return keys, nil
}

func (t *tracker) Story(_ context.Context, key string) (work.Story, error) {
	top := t.issue(key)
	if top.parent != "" {
		top = t.issue(top.parent)
	}
	story := work.Story{Key: top.Key, Title: top.Title, Description: top.Description, Comments: top.Comments, After: top.after, Holder: top.holder}
	for _, i := range t.issues {
		if i.parent != top.Key || i.status == work.StatusDone || i.withdrawn != "" {
			continue
		}
		story.Questions = append(story.Questions, i.questions...)
		if story.Tasks = append(story.Tasks, i.Task); i.status == work.StatusBlocked {
			story.Skip = i.Key + " is blocked"
		}
	}
	return story, nil
}

func (t *tracker) Claimed(_ context.Context, checkout string) (keys []string, _ error) {
	for _, i := range t.issues {
		if i.holder == checkout {
			keys = append(keys, i.Key)
		}
	}
	return keys, nil
}

func (t *tracker) Startable(_ context.Context, story work.Story) (string, error) {
	return t.issue(story.Key).unstartable, nil
}

func (t *tracker) Claim(_ context.Context, story work.Story, checkout string) (bool, error) {
	top := t.issue(story.Key)
	if err := t.write("Claim"); err != nil || top.holder != "" && top.holder != checkout {
		return false, err
	}
	if top.refusal != "" {
		return false, fmt.Errorf("%w: %s", work.ErrCannotStart, top.refusal)
	}
	top.holder, top.status = checkout, inProgress
	for _, task := range story.Tasks {
		t.issue(task.Key).status = inProgress
	}
	return true, nil
}

func (t *tracker) Withdrawn(_ context.Context, story work.Story) (string, error) {
	for _, task := range story.Tasks {
		if how := t.issue(task.Key).withdrawn; how != "" {
			return task.Key + " was " + how, nil
		}
	}
	return "", nil
}

func (t *tracker) Settle(_ context.Context, key string, to work.Status) error {
	err := t.write("Settle")
	if i := t.issue(key); err == nil && i.status == inProgress && i.withdrawn == "" {
		i.status = to
	}
	return err
}

func (t *tracker) Comment(_ context.Context, key, id, text string) error {
	err := t.write("Comment")
	if i := t.issue(key); err == nil && !slices.Contains(i.ids, id) {
		i.ids, i.told = append(i.ids, id), append(i.told, text)
		if strings.HasPrefix(text, work.QuestionHeading) {
			i.questions = append(i.questions, work.Question{Task: key, Text: strings.Split(text, "\n")[2], Time: time.Now()})
		}
	}
	return err
}

func (t *tracker) Release(_ context.Context, story work.Story, checkout string) error {
	err := t.write("Release")
	if i := t.issue(story.Key); err == nil && i.holder == checkout {
		i.holder = ""
	}
	return err
}

// pull is a pull request, with what it last said and the answers to its feedback by id.
type pull struct {
	work.PullRequest
	says      work.Delivery
	feedback  []work.Feedback
	answers   map[string][]string
	rounds    []string
	revisions []work.Revision
	merge     work.MergeState
}

// thread adds a reviewer's request, whose text is its id too.
func (p *pull) thread(text string) {
	p.feedback = append(p.feedback, work.Feedback{ID: text, Thread: text, Title: sliceFile + ":1", Text: text})
}

// forge keeps the pull requests for the origin's branches.
type forge struct {
	origin *checkout
	pulls  []*pull
	// down, if set, is what Check and Deliver return.
	down error
}

func (f *forge) Check(context.Context) error { return f.down }

func (f *forge) newest(branch string) *pull {
	for _, p := range slices.Backward(f.pulls) {
		if p.says.Branch == branch {
			if p.State == work.PullOpen {
				p.Head = strings.TrimSpace(f.origin.read(f.origin.origin + "/refs/heads/" + branch))
			}
			return p
		}
	}
	return &pull{}
}

func (f *forge) Find(_ context.Context, branch string) (work.PullRequest, error) {
	return f.newest(branch).PullRequest, nil
}

func (f *forge) Deliver(_ context.Context, delivery work.Delivery) (work.PullRequest, error) {
	if f.down != nil {
		return work.PullRequest{}, f.down
	}
	p := f.newest(delivery.Branch)
	if n := len(f.pulls) + 1; p.State != work.PullOpen {
		p = &pull{PullRequest: work.PullRequest{Number: n, URL: fmt.Sprint("https://forge.example/pull/", n), State: work.PullOpen, Mine: true}}
		p.answers, f.pulls = map[string][]string{}, append(f.pulls, p)
	}
	p.says, p.Draft = delivery, delivery.Draft
	return f.newest(delivery.Branch).PullRequest, nil
}

func (f *forge) Feedback(_ context.Context, to work.PullRequest) ([]work.Feedback, error) {
	p := f.pulls[to.Number-1]
	return slices.DeleteFunc(slices.Clone(p.feedback), func(item work.Feedback) bool { return p.answers[item.ID] != nil }), nil
}

func (f *forge) Answer(_ context.Context, to work.PullRequest, item work.Feedback, text string) error {
	p := f.pulls[to.Number-1]
	p.answers[item.ID] = append(p.answers[item.ID], text)
	if !slices.Contains(p.rounds, item.Round) {
		p.rounds = append(p.rounds, item.Round)
	}
	return nil
}

func (f *forge) Revise(_ context.Context, revision work.Revision) error {
	p := f.newest(revision.Added.Branch)
	p.revisions = append(p.revisions, revision)
	return nil
}

// Open knows of no conflict unless a test sets one, as GitHub does not at first.
func (f *forge) Open(ctx context.Context) (open []work.OpenPull, err error) {
	for _, p := range f.pulls {
		if f.newest(p.says.Branch); p.State != work.PullOpen {
			continue
		}
		o := work.OpenPull{PullRequest: p.PullRequest, Key: p.says.Story.Key, Branch: p.says.Branch, Base: p.says.Base, Merge: cmp.Or(p.merge, work.MergeUnknown), Rounds: len(p.rounds)}
		o.ConflictAnswered = p.answers[work.Conflict(p.PullRequest, o.Base, "").ID] != nil
		feedback, _ := f.Feedback(ctx, p.PullRequest)
		o.Count(feedback)
		open = append(open, o)
	}
	return open, f.down
}

// merge merges a pull request into develop, and fails the test on a conflict.
func (f *forge) merge(p *pull) {
	f.origin.t.Helper()
	git, branch := f.origin.originGit, p.says.Branch
	git("update-ref", "refs/heads/develop", git("commit-tree", "-m", "Merge", "-p", "develop", "-p", branch, git("merge-tree", "--write-tree", "develop", branch)))
	f.newest(branch).State = work.PullMerged
}

// site has a database of one text. Until Begin that is the developer's.
type site struct {
	data, developers string
	lent             bool
	url              string
	// down, rebuildFails and tampered, if set, are asked each time.
	down, rebuildFails, tampered func() bool
	// configuration and onRestore may be set too.
	configuration func() map[string]string
	onRestore     func()
}

const baseline = "the baseline"

func faultIf(holds func() bool, kind work.FaultKind, text string) error {
	if holds != nil && holds() {
		return work.Faultf(kind, "%s", text)
	}
	return nil
}

func (s *site) Arm() error                                { return s.Verify() }
func (s *site) Accept() error                             { return nil }
func (s *site) URL(context.Context) (string, error)       { return s.url, nil }
func (s *site) LoginLink(context.Context) (string, error) { return s.url + "/login/once", nil }
func (s *site) Verify() error                             { return faultIf(s.tampered, work.Tampered, "a hook was added") }

func (s *site) Healthy(context.Context) error {
	return faultIf(s.down, work.SiteDown, "the site does not answer")
}

func (s *site) Configuration(context.Context) (map[string]string, error) {
	if s.configuration == nil {
		return nil, nil
	}
	return s.configuration(), nil
}

func (s *site) Prepared(context.Context, []string) error {
	return faultIf(s.rebuildFails, work.Broken, "the caches cannot be rebuilt")
}

func (s *site) Begin(context.Context) error {
	if !s.lent {
		s.developers = s.data
	}
	s.lent, s.data = true, baseline
	return nil
}

func (s *site) Reset(_ context.Context, force bool) (bool, error) {
	restore := force || s.data != baseline
	if s.data = baseline; restore && s.onRestore != nil {
		s.onRestore()
	}
	return restore, nil
}

func (s *site) End(context.Context) error {
	if s.lent {
		s.lent, s.data = false, s.developers
	}
	return nil
}
