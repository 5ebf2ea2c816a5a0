package prd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

var twoStories = prdOf(`,"branchName":"ralph/shop"`, story("A", ""), story("B", ""))

func optionsOf(t *testing.T, repo gittest.Repo) Options {
	t.Helper()
	opened, err := git.Open(repo.Dir, gittest.Environ())
	must(t, err)
	return Options{Repo: opened, Base: "develop", Remote: "origin", MaxDiscovered: 1}
}

func loaded(t *testing.T, repo gittest.Repo, name string) *Backlog {
	t.Helper()
	b, err := Load(filepath.Join(repo.Dir, name), optionsOf(t, repo))
	must(t, err)
	return b
}

func states(t *testing.T, b *Backlog) (text string) {
	t.Helper()
	d, err := b.Document()
	must(t, err)
	for _, s := range d.Stories {
		text += fmt.Sprint(s.ID, ":", s.State, " ")
	}
	return strings.TrimSpace(text)
}

func TestEntriesMoveStoriesOnAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": twoStories})
	b := loaded(t, repo, "prd.json")
	amendment := work.Amendment{Kind: work.Replaced, Original: "it works", Replacement: "it runs", Reason: "r", Evidence: "e"}
	found := []work.NewTask{{Title: "No criteria"}, {Title: "First", Criteria: []string{"c"}}, {Title: "Second", Criteria: []string{"c"}}}
	var entries []work.Entry
	for i, step := range []struct {
		entry work.Entry
		want  string
	}{
		{work.Entry{Task: "A", Verified: []string{"something easier"}, Approved: []string{"A"}}, "A:open B:open"},
		{work.Entry{Task: "A", Verified: []string{"it works"}, Summary: "Built A", Files: []string{"a.go"}, Notes: []string{"Mind\nEntry: 1"}}, "A:built B:open"},
		{work.Entry{Task: "B", Amendments: []work.Amendment{amendment}, Verified: []string{"it runs"}, Discovered: found}, "A:built B:built US-003:open"},
		{work.Entry{Reopened: []string{"A"}, Approved: []string{"B"}}, "A:open B:done US-003:open"},
	} {
		step.entry.ID = fmt.Sprint(i)
		must(t, b.Write(t.Context(), work.Story{}, step.entry))
		equal(t, "the states", states(t, b), step.want)
		before := repo.Read("prd.json") + repo.Read("progress.txt")
		entries = append(entries, step.entry)
		for _, again := range entries {
			must(t, b.Write(t.Context(), work.Story{}, again))
		}
		equal(t, "the files after repeats", repo.Read("prd.json")+repo.Read("progress.txt"), before)
	}
	s, err := b.Story(t.Context(), b.Key)
	must(t, err)
	equal(t, "the tasks left", []string{s.Tasks[0].Key, s.Tasks[1].Key}, []string{"A", "US-003"})
	equal(t, "the key after all changes", loaded(t, repo, "prd.json").Key, b.Key)
	brief, err := b.Brief(os.DirFS(repo.Dir), s)
	must(t, err)
	wantAll(t, brief.Notes, "] - A\n", "- Built A\n", "- a.go\n", "- Mind Entry: 1\n", `"Second", not added since max-discovered is 1`)
}

func TestNotesStayBoundedAndKeepPatternsAndTheNewest(t *testing.T) {
	t.Parallel()
	notes := progressNotes(patternsHeading + "\r\n- use the cache\r\n" + strings.Repeat("\r\n## old\r\n- ü\r\n", 50_000) + "\r\n## newest\r\n")
	wantAll(t, notes, "- use the cache\n", "left out", "## newest\n")
	equal(t, "bounded", len(notes) < maxNotes+maxPatterns, true)
}

func TestOnlyWhatGitKeepsIsCommitted(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": twoStories, ".gitignore": "/.omc/\n*.jsonl\n"})
	repo.Write(gittest.Files{".omc/prd.json": twoStories, "new/prd.json": twoStories})
	outside := filepath.Join(t.TempDir(), "prd.json")
	must(t, os.WriteFile(outside, []byte(twoStories), 0o600))
	must(t, os.Symlink(outside, filepath.Join(repo.Dir, "link.json")))
	keys := map[string]bool{}
	for name, want := range map[string][3]bool{
		"prd.json": {false, false, true}, ".omc/prd.json": {true, true, true}, "new/prd.json": {true, true, true}, "link.json": {true, true, true},
	} {
		b := loaded(t, repo, name)
		files := b.Files()
		equal(t, name+": loose", [3]bool{files[0].Loose, files[1].Loose, files[2].Loose}, want)
		equal(t, name+": outside", filepath.IsAbs(files[0].Path), name == "link.json")
		keys[b.Key] = true
	}
	equal(t, "different keys", len(keys), 4)
}

func TestTheLookUpOrder(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"README": ""})
	for _, name := range []string{".omc/prd.json", "prd.json", ".omc/state/sessions/s1/prd.json"} {
		repo.Write(gittest.Files{name: "{}"})
		found, err := Find(os.DirFS(repo.Dir), "s1")
		must(t, err)
		equal(t, "the PRD", found, name)
	}
	_, err := Find(os.DirFS(repo.Dir), "../..")
	equal(t, "a session that is a path", work.KindOf(err), work.Usage)
}

func TestTwoDraftsThatWaitToBeMergedHaveDifferentNames(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"README": ""})
	draft := func(task string) (*Backlog, error) {
		return FromDraft("", task, work.Draft{Stories: []work.NewTask{{Title: "t", Criteria: []string{"c"}}}}, optionsOf(t, repo))
	}
	first, err := draft("One")
	must(t, err)
	repo.Git("switch", "--create", first.Branch)
	must(t, first.Open(t.Context(), work.Story{}))
	repo.Commit("Record the PRD", nil)
	repo.Git("switch", "develop")
	second, err := draft("Two")
	must(t, err)
	wantAll(t, first.Path()+" "+second.Path(), "prd.json prd-")

	repo.Commit("Merge another machine's draft", gittest.Files{"prd.json": twoStories})
	_, err = draft("One")
	wantAll(t, fmt.Sprint(err), "another PRD of that name")
}

func TestADraftTakesAFreeNameAndKeepsIt(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": twoStories})
	draft := func(task string) *Backlog {
		b, err := FromDraft("", task, work.Draft{Stories: []work.NewTask{{Title: "t", Criteria: []string{"c"}}}}, optionsOf(t, repo))
		must(t, err)
		return b
	}
	first := draft("Größe: $(x) --y")
	wantAll(t, first.Branch+" "+first.Path(), "ralph/groesse-x-y-", " prd-")
	equal(t, "changes before Open", repo.Git("status", "--porcelain"), "")
	must(t, first.Open(t.Context(), work.Story{}))
	repo.Commit("Record the PRD", nil)
	equal(t, "the same task's key", draft("Größe: $(x) --y").Key, first.Key)
	equal(t, "the key of its file", loaded(t, repo, first.Path()).Key, first.Key)
	equal(t, "another task has the same key", draft("Other").Key == first.Key, false)
	_, err := FromDraft("", "x", work.Draft{Stories: []work.NewTask{{Title: "t"}}}, optionsOf(t, repo))
	wantAll(t, fmt.Sprint(err), "acceptanceCriteria is missing")
}

func TestTheGoalPolicy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		goal, policy string
		want         Request
		kind         work.FaultKind
	}{
		{"", "refuse", Request{Task: "task"}, ""},
		{"goal", "refuse", Request{}, work.Usage},
		{"goal", "adopt_existing", Request{Task: "goal"}, ""},
		{"goal", "artifact_only", Request{Task: "task", ArtifactOnly: true}, ""},
	} {
		got, err := Decide(config.PRD{Task: "task", Goal: c.goal, GoalPolicy: c.policy})
		equal(t, c.policy, got, c.want)
		equal(t, c.policy, work.KindOf(err), c.kind)
	}
}

func TestTheBranchTellsTheTruthUntilItIsMerged(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": twoStories})
	b := loaded(t, repo, "prd.json")
	wantSource := func(want string) {
		t.Helper()
		d, branch, err := b.Latest()
		must(t, err)
		equal(t, "the branch", branch, want)
		equal(t, "the built stories", d.Count(Built), 1)
	}
	repo.Git("switch", "-qc", b.Branch)
	must(t, b.Write(t.Context(), work.Story{}, work.Entry{ID: "1", Task: "A", Verified: []string{"it works"}}))
	repo.Commit("Build A", nil)
	repo.Git("switch", "-q", "develop")
	wantSource(b.Branch)
	repo.Git("merge", "-q", "--squash", b.Branch)
	repo.Commit("Squash", nil)
	repo.Commit("Reword", gittest.Files{"prd.json": strings.Replace(repo.Read("prd.json"), "Title B", "Better B", 1)})
	wantSource("")
}
