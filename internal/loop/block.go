package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// failure is why one try was refused.
type failure struct {
	findings []string
	log      string
}

func proofFailure(refused []work.Proof) *failure {
	var f failure
	for _, p := range refused {
		finding := fmt.Sprintf("the %s proof failed: %s", p.Name, p.Note)
		if len(p.Paths) > 0 {
			finding += " (" + workspace.List(p.Paths) + ")"
		}
		f.findings, f.log = append(f.findings, finding), f.log+p.Log
	}
	return &f
}

// blocked ends a round because its tasks need a person. With no tasks it holds for all of the story's.
type blocked struct {
	tasks  []*task
	slice  int
	reason string
	tries  []failure
}

func (b *blocked) Error() string { return b.reason }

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

// account tells a person what was tried, in Markdown.
func (b *blocked) account() string {
	var text strings.Builder
	var log string
	for i, try := range b.tries {
		fmt.Fprintf(&text, "\n\nAttempt %d:\n%s", i+1, fenced(clip(bullets(try.findings), 4000)))
		log = cmp.Or(try.log, log)
	}
	if log != "" {
		text.WriteString("\n\nThe last failing output:\n" + fenced(log))
	}
	return text.String()
}

// fail records a try that was refused.
func (s *round) fail(stuck *blocked, at spot, phase work.Phase, f failure) error {
	stuck.tries = append(stuck.tries, f)
	return s.logOnce(at.event(journal.Event{Kind: journal.AttemptFailed, Step: at.name, Phase: phase, Findings: f.findings}))
}

// block hands the story back to people. Its branch stays, and its last attempt is kept under a ref.
func (s *round) block(ctx context.Context, stuck *blocked) error {
	var keys []string
	for _, t := range stuck.tasks {
		keys = append(keys, t.Key)
	}
	if len(keys) == 0 {
		for _, t := range s.claim.Story.Tasks {
			keys = append(keys, t.Key)
		}
	}
	where, err := s.keepBlockedWork(ctx)
	if err != nil {
		return err
	}
	text := "ralph is blocked on this task:\n" + fenced(stuck.reason) + "\n\n" + where + "\n\n" + s.howToGoOn() + stuck.account()
	claimed, _ := s.history.step(journal.Claiming, "")
	for _, key := range keys {
		if err := s.comment(ctx, key, "blocked-"+claimed.Run, text); err != nil {
			return err
		}
		if err := s.settle(ctx, "blocked/"+key, key, work.StatusBlocked); err != nil {
			return err
		}
	}
	if err := s.handBack(ctx, keys); err != nil {
		return err
	}
	return s.finish(journal.Event{Outcome: journal.Blocked, Task: keys[0], Slice: max(stuck.slice, 1), Text: stuck.reason, Findings: stuck.lastFindings()})
}

// keepBlockedWork saves the last attempt, pushes if the settings say so, and returns a sentence on where the work is.
func (s *round) keepBlockedWork(ctx context.Context) (string, error) {
	push := s.Settings.Loop.PushBlocked && s.Forge != nil
	place := map[bool]string{true: ", pushed to " + code(s.Settings.Loop.Remote) + ".", false: ", in the checkout " + code(s.id) + "."}
	if push {
		err := s.pushBranch(ctx)
		if _, overtaken := errors.AsType[withdrawn](err); overtaken {
			push = false
		} else if err != nil {
			return "", err
		}
	}
	where := "The green commits are on the branch " + code(s.claim.Branch) + place[push]
	if s.tree == s.headTree {
		return where, nil
	}
	ref, commit, err := s.ws.Save("attempts", s.tree, "the last attempt at the blocked story "+s.key)
	if err != nil {
		return "", err
	}
	// An attempt that holds a credential stays on this machine.
	leaks, err := s.prover(false).Leaks(s.head, s.tree, io.Discard)
	if push = push && !leaks; push && err == nil {
		err = s.push(ctx, "push-attempt", commit, ref)
	}
	return where + " The last attempt is in " + code(ref) + place[push], err
}

// handBack moves what the claim has put in progress back to where it waits, except for some tasks.
func (s *round) handBack(ctx context.Context, except []string) error {
	if len(s.claim.Feedback) > 0 { // a revise round has moved nothing
		return nil
	}
	for _, t := range s.claim.Story.Tasks {
		if !slices.Contains(except, t.Key) {
			if err := s.settle(ctx, "open/"+t.Key, t.Key, work.StatusOpen); err != nil {
				return err
			}
		}
	}
	return s.settle(ctx, "open/"+s.key, s.key, work.StatusOpen)
}

// withdrawn ends a round because a person, or another checkout, has taken the story.
type withdrawn string

func (w withdrawn) Error() string { return string(w) }

func (s *round) stillOurs(ctx context.Context) error {
	if s.claim.Branch == "" || len(s.claim.Feedback) > 0 {
		return nil // no claim was made in the backlog
	}
	how, err := s.Backlog.Withdrawn(ctx, s.claim.Story)
	if err == nil && how != "" {
		return withdrawn(how)
	}
	return err
}

// withdraw lets the person's change stand, and keeps the work.
func (s *round) withdraw(ctx context.Context, how string) error {
	if !s.history.has(journal.Claimed, "") {
		return s.finish(journal.Event{Outcome: journal.Withdrawn, Text: how})
	}
	if s.tree != s.headTree {
		if _, _, err := s.ws.Save("attempts", s.tree, "the unfinished attempt at "+s.key); err != nil {
			return err
		}
	}
	if err := s.handBack(ctx, nil); err != nil {
		return err
	}
	return s.finish(journal.Event{Outcome: journal.Withdrawn, Text: how + "; the work is kept on " + s.claim.Branch})
}
