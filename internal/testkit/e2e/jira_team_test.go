package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestABugInATeamManagedProjectIsFlaggedAndThenDelivered(t *testing.T) {
	t.Parallel()
	w := New(t, Options{Bridge: true})
	w.Jira.SetQuirks(jirasim.Quirks{TeamManaged: true})
	w.Story("SHOP-1")
	w.Jira.Edit("SHOP-1", func(i *jirasim.Issue) {
		i.Labels, i.Assignee = []string{"ready-for-agent"}, jirasim.Colleague
		i.Fields = map[string]string{jirasim.Criteria: "- The total is rounded"}
		i.Attachments = []jirasim.Attachment{{Name: "error.log", Data: []byte("overflow in line 7")}, {Name: "film.mp4", Type: "video/mp4"}}
	})
	w.Setenv("RALPH_JIRA_CRITERIA_FIELD", "Acceptance Criteria")
	w.Script(Red("SHOP-1", 0))

	w.Ralph("run", "--attempts", "1").Want(3)

	blocked := w.Jira.Issue("SHOP-1")
	Equal(t, "the issue", []any{blocked.Flagged, blocked.Status, blocked.Assignee}, []any{true, jirasim.ToDo, jirasim.Colleague})
	Contains(t, "the comment", w.Comments("SHOP-1"), "Then remove its flag, and the next run takes it up again")
	w.Ralph("run", "--dry-run").Want(0, "the story is flagged")

	w.Jira.Edit("SHOP-1", func(i *jirasim.Issue) { i.Flagged = false })
	reading := Honest()
	reading.Shell = []string{`cp "$RALPH_JOB_IN"/attachments/*error.log src/seen.txt`}
	w.Script(reading)

	w.Ralph("run").Want(0, "1 delivered")

	w.wantStatus("SHOP-1", jirasim.Done)
	Contains(t, "what the agent read", w.OriginGit("show", "feature/SHOP-1:src/seen.txt"), "overflow in line 7")
	Contains(t, "the prompt", w.Calls(work.PhaseImplement)[0].Prompt, "1. The total is rounded", "\n/", "error.log", `Left out: "film.mp4"`)
	if stored, err := os.ReadFile(w.Home().Path("journal.jsonl")); err != nil || strings.Contains(string(stored), "error.log") {
		t.Errorf("the journal holds the attachment, or cannot be read: %v", err)
	}
	w.WantAtRest()
}

func TestInitAndDoctorFindOutThatThereIsNoBlockedStatus(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Jira.SetQuirks(jirasim.Quirks{TeamManaged: true})
	w.Ralph("doctor").Want(0, "the project has no status Blocked", `set jira.status-blocked to ""`)
	settings := filepath.Join(w.Repo.Dir, "ralph.toml")
	w.must(os.Remove(settings))

	w.Ralph("init", "--runtime=host", "--gate=sh tests/run.sh", "--jira-project=SHOP", "--jira-url="+w.serve(w.Jira)).Want(0, "SHOP has no blocked status")

	written, err := os.ReadFile(settings)
	w.must(err)
	Contains(t, "ralph.toml", string(written), `status-blocked = ""`)
	w.Push(gittest.Files{"ralph.toml": string(written)})
	w.Ralph("doctor", "--no-pr").Want(0, "an issue that needs a person is flagged", "jira.status-blocked is empty")
}
