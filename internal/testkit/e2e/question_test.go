package e2e

import (
	"strings"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestAQuestionWaitsAtNoCostUntilSomebodyAnswers(t *testing.T) {
	t.Parallel()
	const question, answer, tell = "Round up or down?", "Half up, as the invoices do", `ralph tell SHOP-2 "YOUR ANSWER"`
	// Each way returns the checkout that goes on.
	for name, give := range map[string]func(here, there *World) *World{
		"a reply on the issue": func(_, there *World) *World {
			there.Jira.Say("SHOP-2", "A colleague", answer)
			return there
		},
		"ralph tell": func(here, _ *World) *World {
			here.Ralph("tell", "shop-2", answer).Want(0, "SHOP-2 of SHOP-1", "To go on: ralph run\n")
			here.Ralph("status").Want(0, "answered: "+answer)
			return here
		},
		"ralph tell with no journal": func(here, _ *World) *World {
			fresh := here.Clone()
			fresh.Ralph("tell", "SHOP-77", answer).Want(2, "SHOP-77")
			fresh.Ralph("tell", "shop-2", answer).Want(0, "SHOP-2 of SHOP-1", "To go on: ralph story SHOP-1\n")
			return fresh
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := New(t, Options{Settings: "lean = true"})
			w.Story("SHOP-1", "SHOP-2")
			w.Script(claudesim.Rule{Phase: work.PhaseImplement, Times: 1, Answer: claudesim.JSON(work.Change{WayOut: work.WayOut{Question: question}})})
			w.Ralph("run").Want(3, "1 waiting", question, tell)
			w.Ralph("status").Want(0, question, tell)

			other := w.Clone()
			w.Ralph("run").Want(3, question, tell)
			other.Ralph("run").Want(3, question, tell)
			w.Ralph("logs").Want(0, "SHOP-2 has a question", "the newest run did nothing")
			Equal(t, "the calls", len(w.Calls()), 1)
			Equal(t, "the comments with the question", strings.Count(w.Comments("SHOP-2"), question), 1)

			next := give(w, other)
			next.Ralph("run").Want(0, "1 delivered")
			Contains(t, "the next prompt", w.Calls(work.PhaseImplement)[1].Prompt, question, answer)
			next.WantAtRest()
		})
	}
}
