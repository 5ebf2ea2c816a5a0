package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/journal"
	"ralph/internal/report"
	"ralph/internal/work"
)

// maxDecision bounds a decision's text, in bytes. A prompt takes that much of it whole.
const maxDecision = 8000

func tellCommand() command {
	return command{
		name: "tell", args: "KEY TEXT...", settings: []string{"prd"},
		summary: "Answer the agent's question, or give it a decision on a story or a task",
		help: fmt.Sprintf(`The agent gets your text the next time it works on KEY. You can use this before, during and after a run.
A task that is built already is built again with your decision. Once a story from Jira or GitHub has its
pull request, write a review comment there instead, and run "ralph revise".
KEY is the key of a story or a task, as "ralph status" prints it. If two PRDs have a task of that name, write STORY/TASK.
TEXT may have up to %d bytes. Give - to read it from standard input.`, maxDecision),
		examples: []string{
			`ralph tell SHOP-13 "Round half up, as the invoices do"`,
			`ralph tell US-002 - < answer.md`,
		},
		inProject: runTell,
	}
}

func runTell(ctx context.Context, a *app, p *project, args []string) error {
	text, err := a.decisionText(args[1:])
	if err != nil {
		return err
	}
	state, err := p.Home.State()
	if err != nil {
		return err
	}
	to, err := a.addressee(ctx, p, state, args[0])
	if err != nil {
		return err
	}
	past, err := p.Home.History(state, to.story)
	if err != nil {
		return err
	}
	if err := refuseDecision(to, state, past); err != nil {
		return err
	}
	if err := p.Home.Tell(work.Decision{Story: to.story, Task: to.task, Text: p.Redactor.String(text), Time: time.Now().UTC()}); err != nil {
		return fmt.Errorf("store the decision: %w", err)
	}
	a.println("Stored for " + to.String() + ".")
	if to.notReady {
		a.println("The issue is not ready for ralph at present, so your decision is kept until it is. For a delivered pull request, use a review comment and `ralph revise`.")
	}
	if end := journal.InRound[*journal.Finished](past); end != nil && end.Outcome == journal.Blocked && inTracker(past) {
		a.println("Unblock the issue in " + work.TrackerOf(past.Claim().Backlog) + ", as ralph's comment on it says.")
	}
	holder, running, err := p.Home.Running()
	if next := p.goOnWith(to, state, past); running {
		a.println(fmt.Sprintf("The run in progress (process %d) gives this to the agent in its next call on that work. If the run ends before that, continue with: %s", holder.PID, next))
	} else {
		a.println("To go on: " + next)
	}
	return err
}

// decisionText returns the words, or standard input for a dash.
func (a *app) decisionText(words []string) (string, error) {
	text := strings.Join(words, " ")
	// A word such as --lean among them has been taken for a flag.
	typed := slices.DeleteFunc(slices.Clone(a.Args), func(arg string) bool { return arg == "--" })
	if len(words) > 1 && !slices.Equal(typed[max(0, len(typed)-len(words)):], words) && !slices.Contains(words, "--") {
		return "", usagef("there is a flag in or after the text; put the text in quotes")
	}
	if text == "-" {
		// The room beyond the limit is for what is taken out below.
		data, err := io.ReadAll(io.LimitReader(a.stdin, 4*maxDecision+1))
		if err != nil {
			return "", fmt.Errorf("read the text from standard input: %w", err)
		}
		if text = string(data); len(data) <= 4*maxDecision {
			text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
		}
	}
	switch {
	case len(text) > maxDecision:
		return "", usagef("the text is longer than %d bytes; put the detail in the task's description or a committed file, and name that", maxDecision)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", usagef("the text is not UTF-8; save it in that encoding")
	case strings.TrimSpace(text) == "":
		return "", usagef("the text is empty; say what you have decided")
	}
	return strings.TrimSpace(text), nil
}

// refuseDecision returns an error where no call would ever read one.
func refuseDecision(to addressee, state journal.State, past *journal.History) error {
	story := state.Stories[to.story]
	if story == nil || story.Live || len(story.Questions) > 0 || to.ready {
		return nil
	}
	if story.Outcome == "" && isDraft(past) {
		return usagef("%s has no open question; name the PRD that was drafted from it, or one of its tasks, which `ralph prd status` lists", to.story)
	}
	end := journal.InRound[*journal.Finished](past)
	if end != nil && end.Pull != nil && end.Outcome != journal.Draft && inTracker(past) {
		return usagef("%s is delivered; write that as a review comment on %s, and run `ralph revise %[1]s`", to.story, end.Pull.URL)
	}
	return nil
}

func inTracker(past *journal.History) bool { return work.TrackerOf(past.Claim().Backlog) != "" }

func isDraft(past *journal.History) bool {
	call, _ := journal.Last[*journal.CallStarted](past.All(), nil)
	return call != nil && call.Phase == work.PhaseDraft
}

// goOnWith prefers the command that last worked on the story, whose flags say where the work comes from and goes to.
func (p *project) goOnWith(to addressee, state journal.State, past *journal.History) string {
	if command := report.LastCommand(state, past); command != "" {
		return command
	}
	if p.Settings.PRD.Path != "" {
		return "ralph run --prd " + shellescape.Quote(p.Settings.PRD.Path)
	} else if p.prdMode() {
		return "ralph run"
	}
	return "ralph story " + shellescape.Quote(to.story)
}
