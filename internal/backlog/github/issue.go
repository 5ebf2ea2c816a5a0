package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

const (
	actorFields = `{ __typename login }`
	pageFields  = `pageInfo { hasNextPage endCursor }`
	// An issue has at most 100 labels and 10 assignees.
	outlineFields = `number state repository { nameWithOwner } labels(first: 100) { nodes { name } } assignees(first: 10) { nodes { login } }`

	issueQuery = `query Issue($owner: String!, $name: String!, $number: Int!, $comments: String, $events: String, $subIssues: String, $blockers: String) {
	repository(owner: $owner, name: $name) { issue(number: $number) {
		` + outlineFields + `
		url title body locked createdAt lastEditedAt author ` + actorFields + ` editor ` + actorFields + `
		parent { ` + outlineFields + ` }
		subIssues(first: 100, after: $subIssues) { nodes { ` + outlineFields + ` } ` + pageFields + ` }
		blockedBy(first: 50, after: $blockers) { nodes { ` + outlineFields + ` parent { number repository { nameWithOwner } } } ` + pageFields + ` }
		comments(first: 100, after: $comments) {
			nodes { id body createdAt isMinimized viewerDidAuthor author ` + actorFields + ` editor ` + actorFields + ` }
			` + pageFields + `
		}
		timelineItems(first: 100, after: $events, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT, SUB_ISSUE_ADDED_EVENT, PARENT_ISSUE_ADDED_EVENT, REOPENED_EVENT]) {
			nodes {
				__typename
				... on ReopenedEvent { createdAt }
				... on LabeledEvent { createdAt actor ` + actorFields + ` label { name } }
				... on RenamedTitleEvent { createdAt actor ` + actorFields + ` previousTitle }
				... on SubIssueAddedEvent { createdAt actor ` + actorFields + ` subIssue { number repository { nameWithOwner } } }
				... on ParentIssueAddedEvent { createdAt actor ` + actorFields + ` parent { number repository { nameWithOwner } } }
			}
			` + pageFields + `
		}
	} }
}`
)

// actor is the zero value for a deleted account.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

func (a actor) isApp() bool { return a.Type == "Bot" }

func (a actor) String() string { return cmp.Or(a.Login, "a deleted account") }

// identity is the zero value for no issue, and for one that the token cannot see.
type identity struct {
	Number     int
	Repository struct{ NameWithOwner string }
}

// beside reports whether the other issue is in the same repository.
func (i identity) beside(other identity) bool { return i.Repository == other.Repository }

// nameOf returns how people write the other issue here.
func (i identity) nameOf(other identity) string {
	switch {
	case other.Number == 0:
		return "an issue that the token cannot see"
	case i.beside(other):
		return keyOf(other.Number)
	}
	return fmt.Sprintf("%s#%d", other.Repository.NameWithOwner, other.Number)
}

// outline is an issue without anybody's words.
type outline struct {
	identity
	State     string
	Labels    struct{ Nodes []struct{ Name string } }
	Assignees struct{ Nodes []actor }
	Parent    *outline
}

func (o outline) key() string  { return keyOf(o.Number) }
func (o outline) closed() bool { return o.State == "CLOSED" }

func (o outline) labelled(label string) bool {
	return slices.ContainsFunc(o.Labels.Nodes, func(l struct{ Name string }) bool { return strings.EqualFold(l.Name, label) })
}

// openParent returns the parent, if that is open and in the same repository.
func (o outline) openParent() (outline, bool) {
	if o.Parent == nil || o.Parent.closed() || !o.beside(o.Parent.identity) {
		return outline{}, false
	}
	return *o.Parent, true
}

// takenBy returns somebody to whom the issue is assigned, unless it is also this account's.
func (o outline) takenBy(me string) string {
	if all := o.Assignees.Nodes; len(all) > 0 && !slices.ContainsFunc(all, func(a actor) bool { return strings.EqualFold(a.Login, me) }) {
		return all[0].Login
	}
	return ""
}

// event has the fields of its own kind.
type event struct {
	Type             string `json:"__typename"`
	CreatedAt        time.Time
	Actor            actor
	Label            struct{ Name string }
	PreviousTitle    string
	SubIssue, Parent identity
}

// issue is as GitHub has it now. Title and Body may be anybody's words: see approvedWords.
type issue struct {
	outline
	URL, Title, Body        string
	Locked                  bool
	CreatedAt, LastEditedAt time.Time
	Author, Editor          actor

	subIssues, blockers []outline
	events              []event   // oldest first
	comments            []comment // anybody's, oldest first
	// claims are the live ones, oldest first, and notes ralph's other comments.
	claims []claim
	notes  []note
}

type issuePage struct {
	issue
	SubIssues, BlockedBy gh.Connection[outline]
	TimelineItems        gh.Connection[event]
	Comments             gh.Connection[comment]
}

func (i issue) hasOpenSubIssues() bool {
	return slices.ContainsFunc(i.subIssues, func(sub outline) bool { return !sub.closed() })
}

// member returns the issue itself or one of its sub-issues.
func (i issue) member(key string) (outline, bool) {
	for _, o := range append([]outline{i.outline}, i.subIssues...) {
		if i.beside(o.identity) && o.key() == key {
			return o, true
		}
	}
	return outline{}, false
}

var errNotFound = errors.New("there is no such issue")

func (b *Backlog) readKey(ctx context.Context, key string) (issue, error) {
	number, err := b.number(key)
	if err != nil {
		return issue{}, err
	}
	return b.read(ctx, number)
}

// read takes one request, and one more for each further page of the issue's longest list.
func (b *Backlog) read(ctx context.Context, number int) (i issue, err error) {
	if err := b.Check(ctx); err != nil {
		return i, err
	}
	type reply struct{ Repository struct{ Issue issuePage } }
	err = gh.Pages(ctx, b.gh, issueQuery, gh.Variables{Number: number}, func(r reply, vars *gh.Variables) bool {
		page := r.Repository.Issue
		if i.Number == 0 { // the events that are read later cover every change up to these words
			i = page.issue
		}
		return slices.Contains([]bool{
			page.SubIssues.AddTo(&i.subIssues, &vars.SubIssues), page.BlockedBy.AddTo(&i.blockers, &vars.Blockers),
			page.TimelineItems.AddTo(&i.events, &vars.Events), page.Comments.AddTo(&i.comments, &vars.Comments),
		}, true)
	})
	if gh.IsMissing(err) || err == nil && i.Number == 0 {
		return issue{}, work.Faultf(work.Usage, "%s: %w in %s; it may be a pull request, or have been moved or deleted", keyOf(number), errNotFound, b.gh.Repo)
	} else if err != nil {
		return issue{}, b.explain(err, "read "+keyOf(number))
	}
	return i, b.readMarks(ctx, &i)
}

// change reads an issue and lets write act on what it finds. When the reply to a write is
// lost it reads again, so that write sees whether there is anything left to do.
func (b *Backlog) change(ctx context.Context, key, doing string, write func(issue) error) error {
	number, err := b.number(key)
	if err != nil {
		return err
	}
	err = b.gh.Retry(ctx, func() error {
		now, err := b.read(ctx, number)
		if err != nil {
			return err
		}
		return write(now)
	})
	if work.KindOf(err) == work.Broken {
		return b.explain(err, doing+" "+keyOf(number))
	}
	return err
}

// unlessGone drops the error of an issue that has been deleted or moved.
func unlessGone(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
