package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

const (
	// answerTries bounds the calls of a phase that only reads, when its answers are unusable.
	answerTries = 3
	// maxBreakdowns is in how many runs one step may be paid for and cut short.
	maxBreakdowns = 3
	// replyFile holds a call's reply from the moment that it is known. Taking in the
	// agent's edits comes before the journal hears of the call's end, and that takes time.
	replyFile = "reply.json"
)

// question is what a step wants of the agent.
type question struct {
	at    journal.Step
	phase work.Phase
	// about lists what would make the answer wrong if it changed. The files count too, unless anyTree is set.
	about   []string
	anyTree bool
	// fill adds the phase's own inputs to the prompt. It is not called for an answer that is on record.
	fill func(*work.Call) error
	// unusable starts the finding on an answer that cannot be used.
	unusable string
}

// caller makes a story's agent calls, within the budgets.
type caller struct {
	*model
	log      *journal.Replay
	key      string
	branch   *branch
	ready    *preparer
	describe *describer
	// spentUSD is what the story has cost since it was claimed.
	spentUSD float64
	// told counts the decisions that the last answer could draw on.
	told int
}

// model is what all calls of a run share.
type model struct {
	agent    Agent
	journal  *journal.Journal
	budget   budget
	command  storyCommand
	redact   func([]byte) []byte
	activity func(line string)
	slept    func() time.Duration
	// insist is set when a person has named the story, which overrides the limits on repeating a fault.
	insist bool
}

// ask reads the agent's answer into answer. One that is missing or does not fit is a refusal.
func ask[Answer any](ctx context.Context, c *caller, q question, answer *Answer) (outcome, error) {
	_, out, err := askAt(ctx, c, q, answer)
	return out, err
}

// askAt is ask, and says when the answer came. After a phase that writes, the branch holds its edits.
func askAt[Answer any](ctx context.Context, c *caller, q question, answer *Answer) (time.Time, outcome, error) {
	q.at = q.at.Sub(string(q.phase))
	if !q.anyTree {
		q.about = append([]string{c.branch.tree}, q.about...)
	}
	q.at.Inputs = journal.InputsOf(q.about...)
	out := done
	end, err := journal.Do(c.log, q.at, q.at.Inputs, func() (end *journal.CallEnded, err error) {
		end, out, err = c.callUntilAnswered(ctx, q)
		return end, err
	})
	if stops(out, err) {
		return time.Time{}, out, err
	}
	c.takeEdits(end)
	if c.told = end.Told; end.Reply.Failure != "" {
		return end.Time, refuse(q.unusable + end.Reply.Failure), nil
	}
	if err := json.Unmarshal(end.Reply.Answer, answer); err != nil {
		return end.Time, refuse(fmt.Sprintf("%sthe answer does not fit its schema (%v)", q.unusable, err)), nil
	}
	return end.Time, done, nil
}

// waitFor has the work on the key wait, if the last answer holds a question.
func (c *caller) waitFor(key string, way work.WayOut, tasks ...*task) (outcome, error) {
	return c.describe.talk.ask(key, way, c.told, tasks...)
}

// unusable returns why ask refused an answer, or "".
func unusable(out outcome) string {
	if refusal, ok := out.(*refused); ok {
		return refusal.findings[0]
	}
	return ""
}

func (c *caller) takeEdits(end *journal.CallEnded) {
	if end.Phase.Writes() && end.Tree != "" {
		c.branch.edit(end.Tree)
	}
}

// callUntilAnswered waits out the faults of the model's service. It goes on from the edits of calls that were cut short.
func (c *caller) callUntilAnswered(ctx context.Context, q question) (*journal.CallEnded, outcome, error) {
	if err := c.resume(q); err != nil {
		return nil, done, err
	}
	for retries := 0; ; retries++ {
		capUSD, usedUp := c.budget.allowance(c.key, c.spentUSD)
		if capUSD < minCallUSD {
			return nil, done, usedUp
		}
		capTokens, err := c.budget.tokensLeft()
		if err != nil {
			return nil, done, err
		}
		if out, err := c.ready.forCall(ctx, q.phase.Writes()); stops(out, err) {
			return nil, out, err
		}
		call, started, err := c.begin(ctx, q, capUSD, capTokens)
		if err != nil {
			return nil, done, err
		}
		end, fault := c.call(ctx, call, started, usedUp)
		if fault == nil {
			return end, done, nil
		}
		if _, err := c.log.Add(q.at, end); err != nil {
			return nil, done, err
		}
		if err := c.wait(ctx, fault, retries); err != nil {
			return nil, done, err
		}
	}
}

// resume takes up the edits of the step's calls that were cut short, unless that has happened too often.
func (c *caller) resume(q question) error {
	var runs []string
	var reason string
	for _, e := range c.log.CutShort(q.at, q.at.Inputs) {
		end := e.Body.(*journal.CallEnded)
		if c.takeEdits(end); end.Fault == work.Broken && end.Cost() != (work.Cost{}) && !slices.Contains(runs, e.Run) {
			runs, reason = append(runs, e.Run), end.Error
		}
	}
	if len(runs) < maxBreakdowns || c.insist {
		return nil
	}
	return work.Faultf(work.Broken, "the %s call of %s was paid for and cut short in %d runs, so ralph does not repeat it unasked. The last cause was: %s. Fix that, then try again with %s",
		q.phase, c.key, len(runs), reason, c.command.of(c.key))
}

// begin gathers the call's inputs, and records that it starts.
func (c *caller) begin(ctx context.Context, q question, capUSD float64, capTokens int) (work.Call, *journal.CallStarted, error) {
	started := &journal.CallStarted{Call: journal.Call{Phase: q.phase, Branch: c.branch.ws.Head().Branch, Commit: c.branch.head, Tree: c.branch.tree}}
	call, err := c.describe.call(ctx, q)
	if err != nil {
		return call, started, err
	}
	call.BudgetUSD, call.BudgetTokens, call.Activity, started.Told = capUSD, capTokens, c.activity, c.describe.told
	if c.agent.Priced(call) {
		started.CapUSD = capUSD
	} else {
		started.Tokens = int(unreportedShare * float64(c.budget.RunTokens))
	}
	if call.Dir, started.Dir, err = c.journal.NewArtifactDir(c.key, q.at.Name); err != nil {
		return call, started, err
	}
	if err := c.branch.beforeCall(q.phase); err != nil {
		return call, started, err
	}
	_, err = c.log.Add(q.at, started)
	return call, started, err
}

// call makes one call and takes in what it did. It returns the call's end also with a fault.
func (c *caller) call(ctx context.Context, call work.Call, started *journal.CallStarted, usedUp error) (*journal.CallEnded, error) {
	began, slept := time.Now(), c.slept()
	reply, fault := c.agent.Ask(ctx, call)
	if reply.Denied != "" {
		c.journal.Warn(reply.Denied)
	}
	end := &journal.CallEnded{Call: started.Call, Reply: reply, Duration: time.Since(began)}
	end.CostUSD, end.Tokens = counted(reply, started)
	c.spentUSD, c.budget.spentUSD, c.budget.spentTokens = c.spentUSD+end.CostUSD, c.budget.spentUSD+end.CostUSD, c.budget.spentTokens+end.Tokens
	if _, noTokens := c.budget.tokensLeft(); noTokens != nil {
		usedUp = noTokens
	}
	switch {
	case fault != nil:
	case reply.Capped && usedUp != nil:
		fault = usedUp
	case reply.Failure != "" && c.slept()-slept > time.Minute:
		fault = work.Faultf(work.Transient, "the machine slept during the call")
	default:
		data, err := json.Marshal(reply)
		fault = cmp.Or(err, os.WriteFile(filepath.Join(call.Dir, replyFile), c.redact(data), 0o600))
	}
	if work.KindOf(fault) != work.Tampered { // after tampering even git is not safe to run
		own, err := c.branch.afterCall(call, reply, fault)
		if len(own) > 0 {
			end.Reply.Answer, end.Reply.Failure = nil, "it changed "+workspace.List(own)+", which only the runner may change"
		}
		if fault = cmp.Or(err, fault); err == nil {
			end.Tree = c.branch.tree
		}
	}
	if end.Fault = work.KindOf(fault); errors.Is(fault, context.Canceled) {
		end.Error = "the run was stopped"
	} else if fault != nil {
		end.Error = fault.Error()
	}
	return end, fault
}

func (c *caller) wait(ctx context.Context, fault error, retries int) error {
	until, err := c.budget.retryAt(time.Now().Round(0), fault, retries)
	if err != nil {
		return err
	}
	if _, err := c.log.Add(journal.Step{}, &journal.Waiting{Until: until, Fault: work.KindOf(fault), Reason: fault.Error()}); err != nil {
		return err
	}
	c.ready.lookAgain()
	return sleepUntil(ctx, until, c.ready.stopRequested)
}
