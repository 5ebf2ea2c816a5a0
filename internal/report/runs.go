package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// findRun takes "" for the newest run.
func findRun(state journal.State, id string) (journal.Run, error) {
	for _, run := range slices.Backward(state.Runs) {
		if id == "" || id == run.ID {
			return run, nil
		}
	}
	if len(state.Runs) == 0 {
		return journal.Run{}, work.Faultf(work.Usage, "no run has been started in this checkout; `ralph run` starts one")
	}
	return journal.Run{}, work.Faultf(work.Usage, "%q is not one of this checkout's last %d runs; the newest is %s, and `ralph report` lists the others",
		id, len(state.Runs), state.Runs[len(state.Runs)-1].ID)
}

// RunOfNote returns the newest run that did anything or failed, and the newer one that this passes over, if any.
// When no run is of note it is the newest, and with no run at all it is "".
func RunOfNote(home journal.Home) (id, passedOver string, err error) {
	state, err := home.State()
	if err != nil || len(state.Runs) == 0 {
		return "", "", err
	}
	newest, from := state.Runs[len(state.Runs)-1].ID, int64(0)
	var idle []string // as far as their sums show
	for _, run := range slices.Backward(state.Runs) {
		if run.Calls > 0 || run.Ended.IsZero() || endState(run.Exit) == Failed {
			id = run.ID
			break
		}
		idle, from = append(idle, run.ID), run.Offset
	}
	if len(idle) > 0 {
		err = home.Events(from, func(e journal.Event) error {
			switch e.Body.(type) {
			case *journal.Claiming, *journal.Committed, *journal.Rescued, *journal.Finished:
				if slices.Contains(idle, e.Run) {
					id = e.Run
				}
			}
			return nil
		})
	}
	if id == "" || id == newest {
		return newest, "", err
	}
	return id, newest, err
}

// Again returns the command that goes on with a story which a command has begun. A restart must not be made twice.
func Again(command string) string {
	if !strings.HasPrefix(command, "ralph story ") {
		return command
	}
	return strings.Join(slices.DeleteFunc(strings.Split(command, " "), func(word string) bool {
		return slices.Contains([]string{"restart", "restart=true"}, strings.TrimLeft(word, "-")) && word[0] == '-'
	}), " ")
}

// LastCommand returns the command that last worked on a story, fit to be run again, or "" if that is not known.
func LastCommand(state journal.State, past *journal.History) string {
	for _, e := range slices.Backward(past.All()) {
		at := slices.IndexFunc(state.Runs, func(run journal.Run) bool { return run.ID == e.Run })
		if at < 0 {
			break
		}
		if command := state.Runs[at].Command; !strings.HasPrefix(command, "ralph phase") {
			return Again(command)
		}
	}
	return ""
}

// Resume returns the command that finishes an interrupted story. A key alone would name neither its PRD nor its gate.
func Resume(home journal.Home, state journal.State, key string) string {
	command := "ralph story " + key
	if past, err := home.History(state, key); err == nil {
		return cmp.Or(LastCommand(state, past), command)
	}
	return command
}

// ending is how a run ended, as far as the way to go on depends on that.
type ending struct {
	command string
	// begun says that it got as far as a story.
	begun  bool
	fault  work.FaultKind
	reason string
}

func (e ending) next() string {
	if e.begun {
		return Again(e.command)
	}
	return e.command
}

func (e ending) runAgain() string {
	if e.next() != e.command {
		return "run: " + e.next()
	}
	return "run the same command again: " + e.command
}

var lastStoryBudget = regexp.MustCompile(` --story-budget-usd[ =][\d.]+([^']*)$`)

// carryOn is for a run that was paused or killed. A story's budget, unlike a run's, stays spent.
func (e ending) carryOn() string {
	const storyBudget = "--story-budget-usd"
	if e.fault != work.Budget || !strings.Contains(e.reason, storyBudget) {
		return "To carry on from here, " + e.runAgain()
	}
	// The flag goes last, where it overrides an earlier value, but before a "--" that is not in quotes.
	flags, rest, _ := strings.Cut(e.next(), " -- ")
	if strings.Contains(flags, "'") {
		flags, rest = e.next(), ""
	}
	flags = lastStoryBudget.ReplaceAllString(flags, "$1")
	return "To carry on from here, give the story a higher budget: " + join(" -- ", flags+" "+storyBudget+" USD", rest)
}
