package loop

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"ralph/internal/git"
	"ralph/internal/work"
)

// The trailers of ralph's commits. With no journal, the first two say what is finished.
const (
	taskTrailer  = "Ralph-Task"
	sliceTrailer = "Ralph-Slice"
	issueTrailer = "-Issue" // after the tracker's name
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

// message is what a commit says. built is the evidence for a slice, which goes into the journal.
type message struct {
	kind          work.SliceType
	task          work.Task
	subject, body string
	hub, tracker  string
	mark          sliceMark
	built         *work.Built
	// provenAs, declared and checkOnly are what the slice's proofs were told, which `ralph prove` must be told too.
	provenAs  work.SliceType
	declared  []work.TestChange
	checkOnly string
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
	trailer(m.tracker+issueTrailer, m.task.URL)
	trailer(hubTrailer, m.hub)
	for _, change := range m.declared {
		change.Reason = cmp.Or(oneLine(change.Reason, 300), "no reason was given")
		// A name that was cut short would declare nothing.
		fmt.Fprintf(&b, "%s: %s\n", work.ChangedTestTrailer, inert(change.Declaration()))
	}
	trailer(work.ChangeTypeTrailer, string(m.provenAs))
	trailer(work.CheckOnlyTrailer, inert(m.checkOnly))
	return b.String()
}

// githubCommands finds what GitHub acts on in a commit message: closing keywords, mentions and orders to skip CI.
var githubCommands = regexp.MustCompile(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s*(?:[\w./-]*#\d|gh-\d|https?://))|(\B@)(\w)|(\[)((?:skip|no|ci|actions) (?:ci|skip|actions)\])`)

// inert keeps text as text, with an invisible word joiner in each command.
func inert(text string) string {
	return githubCommands.ReplaceAllString(text, "${1}${3}${5}\u2060${2}${4}${6}")
}
