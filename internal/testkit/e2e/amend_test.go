package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

var amendRows = []string{"prd", "amend", "US-1", "--original", "2", "--replacement", "It has 12 rows", "--reason", "Miscounted", "--evidence", "wc counts 12"}

// killDuringImplement leaves a run on a PRD interrupted.
func (w *World) killDuringImplement(name string) {
	rule, pause := w.Pause(Honest())
	w.Script(rule)
	run := w.Start("run", "--prd", name, "--no-pr")
	pause.Await()
	run.End(os.Kill)
}

// wantAmendedPRD runs a PRD as far as implement, which must be given the amended criterion.
func (w *World) wantAmendedPRD(name string) {
	w.t.Helper()
	w.Script(stopAt(work.PhaseImplement))
	w.Ralph("run", "--prd", name, "--no-pr").Want(1, "ANTHROPIC_API_KEY")
	Contains(w.t, "the prompt", w.lastCall(work.PhaseImplement).Prompt, "2. It has 12 rows")
}

func TestAnAmendmentThatIsNotCommittedStopsTheNextRun(t *testing.T) {
	w := withCart(t)
	w.killDuringImplement("prd.json")
	w.Ralph(amendRows...).Want(0)
	before := w.Snapshot() + w.Repo.Read("prd.json")

	w.runPRD().Want(1, "git commit prd.json")

	Equal(t, "all after the refusal", w.Snapshot()+w.Repo.Read("prd.json"), before)
	w.Repo.Git("commit", "--quiet", "--message", "Amend", "prd.json")
	w.wantAmendedPRD("prd.json")
}

// A kill on the way back to the base leaves the base's files under the story's HEAD.
func TestThePRDOfTheBaseIsNobodysEdit(t *testing.T) {
	w := withCart(t)
	w.killDuringImplement("prd.json")
	w.Ralph(amendRows...).Want(0)
	w.Repo.Git("commit", "--quiet", "--message", "Amend", "prd.json")
	w.Repo.Git("checkout", "develop", "--", "prd.json")

	w.wantAmendedPRD("prd.json")
}

func TestALoosePRDThatChangesAfterAKillIsNotPutBack(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"prd.json", ".omc/prd.json"} {
		w := New(t, Options{Files: gittest.Files{".gitignore": "/prd.json\n/.omc/\n"}})
		w.Repo.Write(gittest.Files{name: cartPRD})
		w.killDuringImplement(name)
		if name == "prd.json" {
			w.Repo.Write(gittest.Files{name: strings.Replace(cartPRD, "16", "12", 1)})
			copies := filepath.Join(w.Home().Path("workspace"), "loose.json")
			w.Ralph("run", "--prd", name, "--no-pr").Want(1, "whether you or the agent", copies)
			w.must(os.Remove(copies))
		} else {
			w.Ralph(amendRows...).Want(0)
		}

		w.wantAmendedPRD(name)
		Contains(t, "the PRD", w.Repo.Read(name), "It has 12 rows")
	}
}
