package e2e

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/work"
)

func TestPlanOnlyNamesAFileWhoseEditTheNextRunBuilds(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Settings: privateSettings})
	const lead = "You may edit the PRD: "
	_, rest, _ := strings.Cut(w.Ralph("run", "--task", "Add a total", "--no-pr", "--plan-only").Want(0, lead).Stdout, lead)
	path, _, _ := strings.Cut(rest, "\n")
	text, err := os.ReadFile(path)
	w.must(err)
	w.must(os.WriteFile(path, []byte(strings.Replace(string(text), `"title": "`, `"title": "Edited: `, 1)), 0o600))

	w.Ralph("run", "--task", "Add a total", "--no-pr").Want(0, "1 delivered")

	w.wantCalls(work.PhaseDraft, 1)
	committed := w.Repo.Git("show", prd.DraftBranch("Add a total")+":prd.json")
	wantStories(t, committed, "US-001:done")
	Contains(t, "the committed PRD", committed, "Edited: ")
}
