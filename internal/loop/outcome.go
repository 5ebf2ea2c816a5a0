package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// outcome is how a step came out.
//
//sumtype:decl
type outcome interface{ isOutcome() }

// done lets the next step follow. Every other outcome is handed up to the step that can act on it.
var done outcome

func stops(out outcome, err error) bool { return out != done || err != nil }

type (
	// refused ends one try. The next one is told why.
	refused struct {
		findings []string
		log      string
		// facts, if set, are the findings without what only the agent can act on.
		facts []string
	}
	// declined is the agent's reason for not doing what a reviewer asked.
	declined struct{ reason string }
	// blocked says that tasks need a person.
	blocked struct {
		tasks  []string
		slice  int
		reason string
		tries  []*refused
	}
	// stuck is implement's reason for giving a slice up.
	stuck struct{ reason string }
	// waiting says that a task, or the whole story, needs the answer to a question. id is the same in every round.
	waiting struct{ task, question, id string }
	// stalled is the end of a round that leaves tasks to a person, and with them those that depend on them.
	stalled struct {
		blocked   []*blocked
		waiting   []*waiting
		dependent []string
		attempts  []savedAttempt
		// where tells people where the work is kept.
		where string
	}
	// planned is the end of a round that was only to plan.
	planned struct{}
	// withdrawn says that a person, or another checkout, has taken the story.
	withdrawn struct {
		how string
		// needsPerson is set when the story cannot go on until somebody acts.
		needsPerson bool
	}
	// delivered is the end of the way. With no pull the work is on the local branch.
	delivered struct {
		pull *work.PullRequest
		// tasks are those that the round worked on, and unfinished those that make it a draft.
		tasks, unfinished []string
		whyDraft          string
	}
	// revised is the end of a revision. unmet says that some of the feedback could not be met.
	revised struct{ unmet bool }
)

func (*refused) isOutcome()   {}
func (*declined) isOutcome()  {}
func (*blocked) isOutcome()   {}
func (*stuck) isOutcome()     {}
func (*waiting) isOutcome()   {}
func (*stalled) isOutcome()   {}
func (*planned) isOutcome()   {}
func (*withdrawn) isOutcome() {}
func (*delivered) isOutcome() {}
func (*revised) isOutcome()   {}

func refuse(findings ...string) *refused { return &refused{findings: findings} }

// refuseFor returns done when there are no findings.
func refuseFor(findings []string) outcome {
	if len(findings) == 0 {
		return done
	}
	return refuse(findings...)
}

// retry makes up to limit tries at a step, each with the findings on the last. If all are refused it returns b.
func (b *blocked) retry(log *journal.Replay, at journal.Step, phase work.Phase, limit int, try func(journal.Step, []string) (outcome, error)) (outcome, error) {
	for n := 1; n <= limit; n++ {
		out, err := try(at.Try(n), b.lastFindings())
		refusal, again := out.(*refused)
		if err != nil || !again {
			return out, err
		}
		b.tries = append(b.tries, refusal)
		failed := &journal.AttemptFailed{Phase: phase, Findings: refusal.findings}
		if err := journal.Once(log, at.Try(n), journal.InputsOf(refusal.findings...), failed); err != nil {
			return done, err
		}
	}
	return b, nil
}

// lastFindings returns what the next try must know of the last one.
func (b *blocked) lastFindings() []string {
	if len(b.tries) == 0 {
		return nil
	}
	try := b.tries[len(b.tries)-1]
	if try.log == "" {
		return try.findings
	}
	return append(slices.Clone(try.findings), "the output was:\n"+fenced(try.log))
}

// reply tells a pull request's reviewers why the last try was refused.
func (b *blocked) reply() string {
	last := *b
	if n := len(b.tries); n > 0 && b.tries[n-1].facts != nil {
		last.tries = []*refused{{findings: b.tries[n-1].facts, log: b.tries[n-1].log}}
	}
	return b.reason + ". " + shorten(work.Relabel(strings.Join(last.lastFindings(), "\n")), 3000)
}

// account tells a person what was tried, in Markdown.
func (b *blocked) account() string {
	var text strings.Builder
	var log string
	for i, try := range b.tries {
		fmt.Fprintf(&text, "\n\nAttempt %d:\n%s", i+1, fenced(shorten(work.Relabel(bullets(try.findings)), 4000)))
		log = cmp.Or(try.log, log)
	}
	if log != "" {
		text.WriteString("\n\nThe last failing output:\n" + fenced(log))
	}
	return text.String()
}

// savedAttempt is a ref that holds an attempt, and its commit.
type savedAttempt struct{ ref, commit string }

// tasks returns the keys of all that are left.
func (s *stalled) tasks() []string {
	keys := mapped(s.waiting, func(_ int, w *waiting) string { return w.task })
	for _, b := range s.blocked {
		keys = append(keys, b.tasks...)
	}
	return append(keys, s.dependent...)
}

// reason names the tasks, unless there is only the one that the journal names anyway.
func (s *stalled) reason() string {
	if len(s.blocked) == 1 && len(s.waiting)+len(s.dependent) == 0 {
		return s.blocked[0].reason
	}
	parts := mapped(s.blocked, func(_ int, b *blocked) string { return b.tasks[0] + ": " + b.reason })
	for _, w := range s.waiting {
		parts = append(parts, w.task+" has a question")
	}
	if len(s.dependent) > 0 {
		parts = append(parts, "not started, since they depend on that: "+workspace.List(s.dependent))
	}
	return strings.Join(parts, "; ")
}
