package prd

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func TestTheSignalsOfStaleness(t *testing.T) {
	t.Parallel()
	begun := LastRun{Begun: true}
	for _, c := range []struct {
		staleFacts
		want string
	}{
		{staleFacts{}, ""},
		{staleFacts{exists: true, inBase: true, atBase: true}, ""},
		{staleFacts{LastRun: begun, exists: true}, ""},
		{staleFacts{LastRun: LastRun{Begun: true, Abnormal: true}, exists: true, inBase: true, atBase: true}, "its last run ended abnormally"},
		{staleFacts{age: 2 * time.Hour, limit: time.Hour}, "it is older than 1h0m0s"},
		{staleFacts{LastRun: begun, branch: "b"}, "its branch b is gone"},
		{staleFacts{LastRun: begun, exists: true, inBase: true, empty: true}, ""},
		{staleFacts{branch: "b", exists: true, inBase: true}, "its branch b is merged"},
		{staleFacts{LastRun: begun, branch: "b", exists: true, inBase: true, atBase: true}, "its branch b is merged"},
	} {
		equal(t, fmt.Sprint(c.staleFacts), strings.Join(c.signals(), ","), c.want)
	}
}

func TestAMergedBranchAloneCompletesNothing(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": twoStories})
	repo.Git("switch", "-qc", "ralph/shop")
	repo.Commit("feat(A): all of it", gittest.Files{"a.txt": "done"})
	repo.Git("switch", "-q", "develop")
	repo.Git("merge", "-q", "--no-ff", "-m", "Merge", "ralph/shop")
	b := loaded(t, repo, "prd.json")
	stale, err := b.Watch(LastRun{})
	must(t, err)
	wantAll(t, b.Warning(stale), "2 of 2 tasks are open", "ago", "its branch ralph/shop is merged")
	must(t, b.Open(t.Context(), work.Story{}))
	_, err = b.Reconcile(stale)
	must(t, err)
	equal(t, "the PRD", repo.Read("prd.json"), twoStories)
	wantAll(t, repo.Read(auditName), `"storyId":"A","decision":"skipped","previousPasses":false,"newPasses":false,"checks":[]`)
}

func TestOnlyAStaleStoryWhoseChecksAllPassIsReconciled(t *testing.T) {
	t.Parallel()
	const checks = `"observableChecks":{
		"A":[{"type":"fileExists","path":"a.txt"},{"type":"fileContains","path":"./a.txt","pattern":"x.*("},{"type":"gitGrep","pattern":"x.*("}],
		"B":[{"type":"fileExists","path":"a.txt"},{"type":"fileContains","path":"a.txt","pattern":"x.."}, {"type":"fileContains","path":"a.txt","pattern":"x"}],
		"C":[{"type":"gitGrep","pattern":"only in the PRD"}],
		"D":[{"type":"gitGrep","ref":"gone","pattern":"x"}]}`
	const untouched = "A:open B:open C:open D:open"
	for _, c := range []struct {
		settings  string
		later     time.Duration
		want, log string
	}{
		{"", 3 * time.Hour, "A:built B:open C:open D:open", `"storyId":"A","decision":"reconciled","previousPasses":false,"newPasses":true,"checks":[{"check":{"type":"fileExists"`},
		{`"autoReconcile":false,`, 3 * time.Hour, untouched, "autoReconcile is false"},
		{`"staleAfterMs":1e300,`, 3 * time.Hour, untouched, ""},
	} {
		source := prdOf(`,"reconciliation":{`+c.settings+checks+`}`, story("A", ""), story("B", ""), story("C", ""), story("D", ""))
		repo := gittest.New(t, gittest.Files{"plan.json": source, "a.txt": "x.*(", auditName: ""})
		b := loaded(t, repo, "plan.json")
		b.Now = func() time.Time { return time.Now().Add(c.later) }
		_, err := b.Watch(LastRun{})
		must(t, err)
		must(t, b.Open(t.Context(), work.Story{}))
		equal(t, c.settings, states(t, b), c.want)
		wantAll(t, repo.Read(auditName), c.log)
		equal(t, "there is a log", repo.Read(auditName) != "", c.log != "")
		if c.want != untouched {
			wantAll(t, repo.Read("plan.json"), `"architectVerified":false`, `"notes":"Reconciled on`)
		}
	}
}
