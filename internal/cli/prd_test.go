package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestThePRDCommandsWorkOnAPlan(t *testing.T) {
	t.Parallel()
	const plan = "# Cart\n- [x] T001 Set up\n- [ ] T002 Add up\n  - [ ] It has 16 rows\n- [ ] T002 Print\n"
	repo := gittest.New(t, gittest.Files{"tasks.md": plan, "spec.md": "# Cart\n", "notes.md": "# Notes\n\n[ ] Soon\n"})
	for _, c := range []struct {
		line string
		code int
		want []string
	}{
		{"validate tasks.md", 0, []string{"is valid. Tasks: 3 (1 done", "tasks.md: line 5: the id T002 is used in line 3 too"}},
		{"validate notes.md", 2, []string{"notes.md: line 3: this is not read as a checkbox"}},
		{"status tasks.md", 0, []string{"Read as: spec-kit", "The agent also gets: spec.md", "open   T002  Add up\n         line 3; criteria: 1", "line 5; no criteria yet"}},
		{"amend T002 --prd tasks.md --original 1 --replacement Twelve --reason r --evidence e", 0, []string{"stored in tasks.md.ralph.json"}},
		{"supersede T002-2 --prd tasks.md --original 1 --reason r --evidence e", 2, []string{"line 5: task T002-2 has no criteria in the file"}},
		{"status tasks.md --json", 0, []string{`"Twelve"`, `"original": "It has 16 rows"`, `"line": 5`}},
		{"reconcile tasks.md", 0, []string{"is not stale"}},
	} {
		got := invoke(t, repo.Dir, nil, strings.Fields("prd "+c.line)...)
		for _, want := range c.want {
			if got.code != c.code || !strings.Contains(got.stdout+got.stderr, want) {
				t.Errorf("%s: want exit code %d and %q, got %+v", c.line, c.code, want, got)
			}
		}
	}
	if got := repo.Read("tasks.md"); got != plan {
		t.Errorf("the plan has changed: %q", got)
	}
}

func TestOnlyAKilledOrFailedRunMakesAPRDStale(t *testing.T) {
	t.Parallel()
	for exit, stale := range map[int]bool{work.ExitPaused: false, work.ExitError: true, -1: true} {
		u := newUser(t, gittest.Files{"README.md": ""})
		u.Write(gittest.Files{"tasks.md": "# Cart\n- [ ] T001 Add up\n"})
		var status prdStatus
		u.must(json.Unmarshal([]byte(u.ralph("prd status tasks.md --json", 0)), &status))
		u.Git("branch", status.Branch, u.Git("commit-tree", "-m", "Work", "-p", "HEAD", "HEAD^{tree}"))
		log := u.startRun(status.Key)
		if exit >= 0 {
			u.must(log.Add("", &journal.RunEnded{Exit: exit}))
		}
		log.Close()
		if text := u.ralph("prd status tasks.md", 0); strings.Contains(text, "its last run") != stale {
			t.Errorf("after exit code %d:\n%s", exit, text)
		}
	}
}
