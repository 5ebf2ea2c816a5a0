package cli

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// toldCheckout has a PRD that no run has seen, and a journal of other stories that a run still holds.
func toldCheckout(t *testing.T) (home journal.Home, tell func(stdin string, args ...string) outcome) {
	t.Helper()
	repo := gittest.New(t, gittest.Files{"prd.json": `{"project": "Shop", "branchName": "ralph/new", "description": "A shop", "userStories": [
		{"id": "US-1", "title": "Sum", "acceptanceCriteria": ["It sums"], "priority": 1, "passes": false},
		{"id": "US-9", "title": "Tax", "acceptanceCriteria": ["It taxes"], "priority": 2, "passes": false}]}`})
	state := t.TempDir()
	home, err := journal.HomeOf(func(string) string { return state }, repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	log, err := journal.Open(home, "ralph run", strings.Clone)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	add := func(story, task string, body journal.Body) {
		if _, err := log.Append(journal.Event{Header: journal.Header{Story: story, Step: journal.Step{Task: task}}, Body: body}); err != nil {
			t.Fatal(err)
		}
	}
	round := func(story, backlog string, end *journal.Finished, asking []string, tasks ...string) {
		claim := &journal.Claim{Backlog: backlog}
		for _, task := range tasks {
			claim.Story.Tasks = append(claim.Story.Tasks, work.Task{Key: task})
		}
		add(story, "", &journal.Claiming{Claim: claim})
		for _, task := range asking {
			add(story, task, &journal.Asked{Question: "Which?"})
		}
		add(story, "", end)
		add(story, "", &journal.Released{})
	}
	waiting := &journal.Finished{Outcome: journal.Asking}
	pulled := &journal.Finished{Outcome: journal.Delivered, Pull: &work.PullRequest{URL: "https://example.com/pull/7"}}
	add("", "", &journal.RunStarted{Command: "ralph story SHOP-3 --restart --no-pr"})
	round("old", "prd:old", waiting, []string{"US-2", "US-3"}, "US-1", "US-2", "US-3")
	round("older", "prd:older", waiting, []string{"US-3"}, "US-3")
	round("last", "prd:last", pulled, nil, "US-1", "US-2")
	round("SHOP-1", work.JiraBacklog, pulled, nil, "SHOP-2")
	round("SHOP-3", work.JiraBacklog, &journal.Finished{Outcome: journal.Delivered}, nil, "SHOP-3")
	add("draft-1", "draft-1", &journal.Asked{Question: "Which?"})
	add("draft-2", "", &journal.CallStarted{Call: journal.Call{Phase: work.PhaseDraft}})

	environ := slices.Concat(gittest.Environ(), []string{"XDG_STATE_HOME=" + state, "GH_TOKEN=made-up-token"})
	return home, func(stdin string, args ...string) outcome {
		var stdout, stderr bytes.Buffer
		call := Invocation{Args: append([]string{"tell"}, args...), Environ: environ, Dir: repo.Dir, Stdout: &stdout, Stderr: &stderr}
		code := runReading(t.Context(), call, strings.NewReader(stdin))
		return outcome{code, stdout.String(), stderr.String()}
	}
}

func TestTellFindsWhatAKeyMeans(t *testing.T) {
	t.Parallel()
	home, tell := toldCheckout(t)
	for _, c := range []struct{ line, story, task, text, says string }{
		{"us-2 half up", "old", "US-2", "half up", "The run in progress"},
		{"US-1 yes", "last", "US-1", "yes", "US-1 of last"},
		{"older/us-3 yes", "older", "US-3", "yes", ""},
		{"OLD yes", "old", "", "yes", ""},
		{"shop-3 -- use --lean", "SHOP-3", "", "use --lean", "continue with: ralph story SHOP-3 --no-pr\n"},
		{"draft-1 made-up-token", "draft-1", "", "[redacted]", ""},
		{"us-9 -", "PRD-57f9954b", "US-9", "Größe\nzwei", "continue with: ralph run\n"},
		{"--prd prd.json US-1 yes", "PRD-57f9954b", "US-1", "yes", "ralph run --prd prd.json\n"},
	} {
		got := tell("\ufeffGröße\r\nzwei\r\n", strings.Fields(c.line)...)
		all, err := home.Decisions("")
		if got.code != 0 || err != nil || !strings.Contains(got.stdout, c.says) {
			t.Fatalf("%s: got %+v, %v", c.line, got, err)
		}
		if d := all[len(all)-1]; d.Story != c.story || d.Task != c.task || d.Text != c.text || d.Time.IsZero() {
			t.Errorf("%s: stored %+v", c.line, d)
		}
	}
}

func TestTellRefusesWhatNoCallCouldUse(t *testing.T) {
	t.Parallel()
	home, tell := toldCheckout(t)
	for _, c := range []struct{ line, stdin, says string }{
		{"US-7 yes", "", `worked on "US-7"`},
		{"US-3 yes", "", "older/US-3"},
		{"SHOP-2 yes", "", "pull/7, and run `ralph revise SHOP-1`"},
		{"draft-2 yes", "", "no open question"},
		{"US-1", "", "TEXT is missing"},
		{"US-1 use --lean here", "", "in quotes"},
		{"US-1 -", " \r\n", "empty"},
		{"US-1 -", "\xff\xfey\x00", "UTF-8"},
		{"US-1 -", strings.Repeat("ü", 1<<20), "longer than 8000 bytes"},
	} {
		if got := tell(c.stdin, strings.Fields(c.line)...); got.code != work.ExitUsage || !strings.Contains(got.stderr, c.says) {
			t.Errorf("%s: got %+v, want %q", c.line, got, c.says)
		}
	}
	if all, err := home.Decisions(""); len(all) > 0 || err != nil {
		t.Errorf("stored %+v, %v", all, err)
	}
}
