package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// spot is a place in a round. Its name is the same on every replay.
type spot struct {
	name           string
	task           string
	slice, attempt int
}

func (at spot) step(what string) string { return path.Join(at.name, what) }

func (at spot) try(n int) spot {
	at.name, at.attempt = at.step(fmt.Sprintf("try-%d", n)), n
	return at
}

func (at spot) event(e journal.Event) journal.Event {
	e.Task, e.Slice, e.Attempt = at.task, at.slice, at.attempt
	return e
}

// ask returns a phase's answer, or why the agent gave none. A call that the round has made is read from the
// journal, and its inputs are not even gathered. After a phase that writes, the round's tree holds its edits.
func ask[Answer any](ctx context.Context, s *round, at spot, phase work.Phase, fill func(*work.Call) error) (answer Answer, failure string, err error) {
	step := at.step(string(phase))
	end, ok := s.history.step(journal.CallEnded, step)
	if ok && phase.Writes() && end.Tree != "" {
		s.tree = end.Tree // also the edits of a call that was cut short, to go on from
	}
	for retries, answered := 0, ok && end.Fault == ""; !answered; retries++ {
		var fault error
		end, fault = s.call(ctx, at, step, phase, fill)
		if answered = fault == nil; !answered {
			if err := s.outwait(ctx, fault, retries); err != nil {
				return answer, "", err
			}
		}
	}
	if end.Reply.Failure != "" {
		return answer, end.Reply.Failure, nil
	}
	if err := json.Unmarshal(end.Reply.Answer, &answer); err != nil {
		return answer, fmt.Sprintf("the answer does not fit its schema (%v)", err), nil
	}
	return answer, "", nil
}

// call makes one call, within the budgets, and records it however it ends.
func (s *round) call(ctx context.Context, at spot, step string, phase work.Phase, fill func(*work.Call) error) (journal.Event, error) {
	if reasons := s.history.breakdowns(step); len(reasons) >= maxBreakdowns && !s.insist {
		return journal.Event{}, work.Faultf(work.Broken, "%s of %s was paid for and cut short in %d runs, last because: %s; mend that, then insist with `ralph story %[2]s`",
			phase, s.key, len(reasons), reasons[len(reasons)-1])
	}
	allowance, spent := s.allowance()
	if allowance < minCallUSD {
		return journal.Event{}, spent
	}
	if err := s.ready(ctx); err != nil {
		return journal.Event{}, err
	}
	call, err := s.newCall(at, phase, fill)
	if err == nil {
		call.Attachments, err = s.attachments(ctx)
	}
	if err != nil {
		return journal.Event{}, err
	}
	e := at.event(journal.Event{Kind: journal.CallStarted, Step: step, Phase: phase, Branch: s.ws.Head().Branch, Commit: s.head, Tree: s.tree, CostUSD: allowance})
	if call.Dir, e.Dir, err = s.artifactDir(s.key, step); err != nil {
		return e, err
	}
	call.BudgetUSD, call.Activity = allowance, s.Activity
	// With all of it staged, the agent's git diff shows new files too.
	if err := errors.Join(s.ws.CopyLoose(), s.ws.NoteRefs(), s.stageOwn()); err != nil {
		return e, err
	}
	if _, err := s.log(e); err != nil {
		return e, err
	}

	started, slept := time.Now(), s.slept()
	reply, fault := s.Agent.Ask(ctx, call)
	switch {
	case fault != nil:
	case reply.Capped && spent != nil:
		fault = spent
	case reply.Failure != "" && s.slept()-slept > time.Minute:
		fault = work.Faultf(work.Transient, "the machine slept during the call")
	default:
		fault = s.saveReply(call.Dir, reply)
	}
	e.Kind, e.Reply, e.Duration, e.CostUSD = journal.CallEnded, &reply, time.Since(started), counted(reply, allowance)
	s.spentUSD += e.CostUSD
	if work.KindOf(fault) != work.Tampered {
		if err := s.collect(phase, &reply, fault); err != nil {
			fault = err
		} else {
			e.Tree = s.tree
		}
	}
	if fault != nil {
		e.Fault, e.Text = work.KindOf(fault), fault.Error()
	}
	if errors.Is(fault, context.Canceled) {
		e.Text = "the run was stopped"
	}
	e, err = s.log(e)
	return e, cmp.Or(err, fault)
}

// stageOwn leaves the index alone when a phase runs by itself on the developer's work.
func (s *round) stageOwn() error {
	if s.claim.Branch == "" {
		return nil
	}
	return s.Checkout.Stage()
}

func (s *round) saveReply(dir string, reply work.Reply) error {
	data, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, replyFile), s.Redactor.Bytes(data), 0o600)
}

// collect takes in the edits of a phase that writes, and undoes those of any other.
func (s *round) collect(phase work.Phase, reply *work.Reply, fault error) error {
	loose, err := s.ws.Collect(workspace.Agent, fault)
	if err != nil {
		return err
	}
	if !phase.Writes() {
		return s.ws.Sweep(s.tree, workspace.Agent, false)
	}
	if len(loose) > 0 {
		reply.Answer, reply.Failure = nil, "it changed "+workspace.List(loose)+", which only the runner may change"
	}
	if s.tree == s.ws.Tree() {
		return nil
	}
	s.tree = s.ws.Tree()
	return s.ws.Pin()
}

// artifactDir makes a new folder for a step's artifacts. It returns the path, and its name within the run's folder.
func (r *Runner) artifactDir(story, step string) (dir, name string, err error) {
	var parts []string
	for part := range strings.SplitSeq(story+"/"+step, "/") {
		parts = append(parts, unsafeInNames.ReplaceAllString(part, "_"))
	}
	first := path.Join(parts...)
	for n := 1; ; n++ {
		if name = first; n > 1 {
			name = fmt.Sprintf("%s-%d", first, n)
		}
		dir = filepath.Join(r.Journal.Artifacts(), name)
		if _, err := os.Stat(dir); err != nil || name == "" {
			return dir, name, os.MkdirAll(dir, 0o700)
		}
	}
}
