package loop

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// The trailers of ralph's commits. With no journal, the first two say what is finished.
const (
	taskTrailer  = "Ralph-Task"
	sliceTrailer = "Ralph-Slice"
	issueTrailer = "Jira-Issue"
	hubTrailer   = "Story-Hub"
)

// sliceMark says which slice of which task a commit holds, and how the task read at the time.
type sliceMark struct {
	task   string
	n, of  int
	digest string
}

func readSliceMark(commit git.Commit) (sliceMark, bool) {
	mark := sliceMark{task: commit.Trailers[taskTrailer]}
	_, err := fmt.Sscanf(commit.Trailers[sliceTrailer], "%d/%d %s", &mark.n, &mark.of, &mark.digest)
	return mark, err == nil
}

type message struct {
	kind          work.SliceType
	task          work.Task
	subject, body string
	hub           string
	mark          sliceMark
}

func (m message) firstLine() string {
	return fmt.Sprintf("%s(%s): %s", m.kind, oneLine(m.task.Key, 60), inert(oneLine(m.subject, 100)))
}

func (m message) String() string {
	var b strings.Builder
	b.WriteString(m.firstLine() + "\n\n")
	// As one paragraph the agent's words cannot pass for trailers.
	if body := oneLine(m.body, 2000); body != "" {
		b.WriteString(wrap(inert(body), 72) + "\n\n")
	}
	trailer := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", name, oneLine(value, 500))
		}
	}
	trailer(taskTrailer, m.task.Key)
	if m.mark.n > 0 {
		trailer(sliceTrailer, fmt.Sprintf("%d/%d %s", m.mark.n, m.mark.of, m.mark.digest))
	}
	trailer(issueTrailer, m.task.URL)
	trailer(hubTrailer, m.hub)
	return b.String()
}

// githubCommands finds what GitHub acts on in a commit message: closing keywords, mentions and orders to skip CI.
var githubCommands = regexp.MustCompile(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s*(?:[\w./-]*#\d|gh-\d|https?://))|(\B@)(\w)|(\[)((?:skip|no|ci|actions) (?:ci|skip|actions)\])`)

// inert keeps text as text, with an invisible word joiner in each command.
func inert(text string) string {
	return githubCommands.ReplaceAllString(text, "${1}${3}${5}\u2060${2}${4}${6}")
}

// replayCommit moves the round on to a commit that it has made for the step, if there is one.
func (s *round) replayCommit(step string) bool {
	done, ok := s.history.step(journal.Committed, step)
	if ok {
		s.head, s.headTree, s.tree, s.brief = done.Commit, done.Tree, done.Tree, nil
	}
	return ok
}

// commit commits the round's tree. The journal hears of it before the branch moves, so a kill between the two loses nothing.
func (s *round) commit(at spot, m message, built *work.Built) error {
	if err := s.ws.Lay(s.tree); err != nil {
		return err
	}
	brief, err := s.readBrief()
	if err != nil {
		return err
	}
	if !s.PRD {
		m.hub = brief.HubPath
	}
	commit, err := s.committer.Commit(s.tree, s.Redactor.String(m.String()), s.head)
	if err != nil {
		return err
	}
	if built != nil {
		built.Commit, built.Subject = commit, m.firstLine()
	}
	if _, err := s.log(at.event(journal.Event{Kind: journal.Committed, Step: at.name, Commit: commit, Tree: s.tree, Text: m.firstLine(), Built: built})); err != nil {
		return err
	}
	s.replayCommit(at.name)
	return s.ws.Advance(s.claim.Branch, commit)
}

// writeRecords adds a step's entry to the story's records, and so to the round's tree. The entry's name follows from the
// branch alone, so a repeated run writes the same. The branch's length tells apart rounds that changed no tracked file.
func (s *round) writeRecords(ctx context.Context, step string, entry work.Entry) error {
	length, err := s.Checkout.Run("rev-list", "--count", s.head, "--")
	if err != nil {
		return err
	}
	entry.ID = digest([]string{s.key, length, s.headTree, s.tree, step})
	if err := s.ws.Lay(s.tree); err != nil {
		return err
	}
	if err := s.Records.Write(ctx, s.claim.Story, entry); err != nil {
		return err
	}
	s.tree, err = s.ws.Take()
	return err
}

// commitRecords commits what the runner has written to the records, if git sees any of it.
func (s *round) commitRecords(step string, kind work.SliceType, subject string) (err error) {
	if s.tree, err = s.ws.Take(); err != nil || s.tree == s.headTree {
		return err
	}
	return s.commit(spot{name: step}, s.storyMessage(kind, subject, ""), nil)
}

func (s *round) storyMessage(kind work.SliceType, subject, body string) message {
	return message{kind: kind, task: work.Task{Key: s.key, URL: s.claim.Story.URL}, subject: subject, body: body}
}
