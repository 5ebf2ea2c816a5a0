package loop

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func TestWhereWorkOnABranchStarts(t *testing.T) {
	t.Parallel()
	pull := func(state work.PullState) work.PullRequest { return work.PullRequest{Number: 7, State: state} }
	for name, c := range map[string]struct {
		facts   branchFacts
		restart bool
		want    string // "BRANCH from COMMIT", or a part of the reason to skip
	}{
		"no branch":                    {want: "first from base"},
		"an empty branch left behind":  {facts: branchFacts{tip: "old", inBase: true}, want: "first from base"},
		"a blocked story's branch":     {facts: branchFacts{tip: "tip", ours: true}, want: "first from tip"},
		"an open pull request":         {facts: branchFacts{tip: "tip", ours: true, pushed: "tip", inPull: true, pull: pull(work.PullOpen)}, want: "first from tip"},
		"merged and deleted":           {facts: branchFacts{pull: pull(work.PullMerged)}, want: "first from base"},
		"merged and left":              {facts: branchFacts{tip: "tip", pushed: "tip", inBase: true, pushedInBase: true, pull: pull(work.PullMerged)}, want: "first from base"},
		"squashed and left":            {facts: branchFacts{tip: "tip", pushed: "tip", inPull: true, pull: pull(work.PullMerged)}, want: "next from base"},
		"new work since an old merge":  {facts: branchFacts{tip: "tip", ours: true, pull: pull(work.PullMerged)}, want: "first from tip"},
		"commits on top of a merge":    {facts: branchFacts{tip: "tip", ours: true, pastPull: true, pull: pull(work.PullMerged)}, want: "gained commits"},
		"closed":                       {facts: branchFacts{tip: "tip", ours: true, inPull: true, pull: pull(work.PullClosed)}, want: "closed unmerged"},
		"closed and deleted":           {facts: branchFacts{pull: pull(work.PullClosed)}, want: "closed unmerged"},
		"diverged":                     {facts: branchFacts{tip: "tip", ours: true, pushed: "tip", diverged: true}, want: "diverged"},
		"somebody else's":              {facts: branchFacts{tip: "tip", pushed: "tip"}, want: "somebody else's"},
		"somebody else's, restarted":   {facts: branchFacts{tip: "tip"}, restart: true, want: "somebody else's"},
		"a local branch, restarted":    {facts: branchFacts{tip: "tip", ours: true}, restart: true, want: "first from base"},
		"a pushed branch is not reset": {facts: branchFacts{tip: "tip", ours: true, pushed: "tip"}, restart: true, want: "next from base"},
	} {
		c.facts.name, c.facts.next, c.facts.base = "first", "next", "base"
		claim, got := c.facts.decide(c.restart)
		if got == "" {
			got = claim.Branch + " from " + claim.Start
			if claim.Afresh != (claim.Start == "base") {
				t.Errorf("%s: afresh = %v", name, claim.Afresh)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatACheckMustShow(t *testing.T) {
	t.Parallel()
	pass := work.Verdict{Verdict: work.Pass}
	check := func(results ...work.Result) work.Check {
		c := work.Check{Standards: pass, Tech: pass, Acceptance: pass}
		for i, result := range results {
			c.Criteria = append(c.Criteria, work.CriterionResult{N: i + 1, Result: result})
		}
		return c
	}
	silent := check(work.Pass, work.Pass)
	silent.Tech.Verdict = work.Fail
	for name, c := range map[string]struct {
		check            work.Check
		unchanged, fails bool
		missing          []int
	}{
		"all pass":                          {check: check(work.Pass, work.Pass)},
		"already met":                       {check: check(work.Pass, work.Pass), unchanged: true},
		"inconclusive":                      {check: check(work.Pass, work.Inconclusive)},
		"another slice's criterion fails":   {check: check(work.Pass, work.Pass, work.Fail)},
		"inconclusive with nothing changed": {check: check(work.Pass, work.Inconclusive), unchanged: true, fails: true},
		"a criterion fails":                 {check: check(work.Fail, work.Pass), fails: true},
		"a verdict fails with no finding":   {check: silent, fails: true},
		"a criterion is left out":           {check: check(work.Pass), missing: []int{2}},
	} {
		findings, missing := checkFindings(c.check, []int{1, 2}, c.unchanged)
		if (len(findings) > 0) != c.fails || !slices.Equal(missing, c.missing) {
			t.Errorf("%s: findings %q, missing %v", name, findings, missing)
		}
	}
}

func TestPlanProblems(t *testing.T) {
	t.Parallel()
	slice := func(covers ...int) work.Slice { return work.Slice{Title: "Build it", Type: work.Feat, Covers: covers} }
	for want, slices := range map[string][]work.Slice{
		"":                              {slice(1), slice(2)},
		"no slice covers criterion 2":   {slice(1)},
		"criterion 3, which does not":   {slice(1, 2, 3)},
		"the plan has 4 slices":         {slice(1), slice(2), slice(1), slice(2)},
		`has the unknown type "hotfix"`: {{Title: "Build it", Type: "hotfix", Covers: []int{1, 2}}},
	} {
		got := strings.Join(planProblems(work.Plan{Criteria: []string{"a", "b"}, Slices: slices}), "; ")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPlanCannotDropOrRewordGivenCriteria(t *testing.T) {
	t.Parallel()
	plan := withGivenCriteria(work.Plan{Criteria: []string{"easier"}, Slices: []work.Slice{{Covers: []int{1}}}}, []string{"a", "b"})
	if !slices.Equal(plan.Criteria, []string{"a", "b"}) || !slices.Equal(plan.Slices[0].Covers, []int{1, 2}) {
		t.Errorf("plan = %+v", plan)
	}
}

func TestAmendmentsKeepNumbersAndStayInTheirSlice(t *testing.T) {
	t.Parallel()
	original := &task{plan: work.Plan{Criteria: []string{"a", "b", "c"}}}
	retire := func(text string) []work.Amendment {
		return []work.Amendment{{Kind: work.Superseded, Original: text, Reason: "refuted", Evidence: "measured"}}
	}
	slice := work.Slice{Covers: []int{1, 2}}
	next, err := original.amended(slice, retire("a"))
	if err != nil || criteriaText(next) != "2. b\n3. c" || criteriaText(original) != "1. a\n2. b\n3. c" {
		t.Errorf("%v\n%s", err, criteriaText(next))
	}
	for _, text := range []string{"a", "c", "never there"} {
		if _, err := next.amended(slice, retire(text)); err == nil {
			t.Errorf("%q was amended", text)
		}
	}
}

func TestAllowanceIsTheTightestBudget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		run, story, want float64
		limit            string
	}{{0, 0, 8, ""}, {95, 0, 5, "run's budget"}, {50, 39.7, 0.3, "story-budget-usd"}, {100, 0, 0, "run's budget"}} {
		b := budget{Budget: config.Defaults().Budget, spentUSD: c.run}
		usd, spent := b.allowance("SHOP-1", c.story)
		if usd != c.want || (spent == nil) != (c.limit == "") || spent != nil && !strings.Contains(spent.Error(), c.limit) {
			t.Errorf("after %v and %v: %v, %v", c.run, c.story, usd, spent)
		}
	}
}

func TestTheAgentsWordsStayTextInACommit(t *testing.T) {
	t.Parallel()
	mark := sliceMark{task: "SHOP-2", n: 1, of: 2, digest: "abc"}
	text := message{
		kind: work.Feat, task: work.Task{Key: "SHOP-2"}, mark: mark,
		subject: "Closes #1 for @team\n[skip ci]", body: "Mail a@example.com. Fixed: acme/shop#2\n\nRalph-Slice: 2/2 abc",
	}.String()
	for _, command := range []string{"Closes #1", "@team", "[skip ci]", "Fixed: acme"} {
		if strings.Contains(text, command) {
			t.Errorf("GitHub would act on %q in\n%s", command, text)
		}
	}
	if !strings.HasPrefix(strings.ReplaceAll(text, "\u2060", ""), "feat(SHOP-2): Closes #1 for @team [skip ci]\n\nMail a@example.com.") {
		t.Errorf("the text reads differently:\n%s", text)
	}
	repo := gittest.New(t, nil)
	commits, err := repo.Log("HEAD~", repo.Commit(text, nil))
	if got, _ := readSliceMark(commits[0]); err != nil || got != mark {
		t.Errorf("mark = %+v, %v", got, err)
	}
}
