package loop_test

import (
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/journal"
	"ralph/internal/work"
)

const threeStories = `{"project": "Shop", "branchName": "ralph/cart", "userStories": [
  {"id": "US-0", "title": "Passed before", "acceptanceCriteria": ["It is there"], "passes": true},
  {"id": "US-1", "title": "Show a total", "acceptanceCriteria": ["It adds up", "It has 16 rows"]},
  {"id": "US-2", "title": "Show the tax", "acceptanceCriteria": ["It is right"]}
]}`

// withLooseStories works from threeStories in a file that git ignores.
func withLooseStories(t *testing.T) *rig {
	r := withCart(t, "ignored/prd.json")
	r.settings.Loop.NoDeslop = true
	r.write(files{"ignored/prd.json": threeStories})
	return r
}

func (r *rig) prdKey() string { return r.backlog("ignored/prd.json").Key }

func (r *rig) backlog(name string) *prd.Backlog {
	file, err := prd.Load(r.path(name), r.prdOptions())
	r.must(err)
	return file
}

// wantImplemented compares the tasks that were implemented since it was last used.
func (r *rig) wantImplemented(want string) {
	r.t.Helper()
	var keys []string
	for _, call := range r.calls(work.PhaseImplement) {
		keys = append(keys, call.Inputs.TaskKey)
	}
	r.agent.calls = nil
	equal(r.t, "the implemented tasks", strings.Join(keys, " "), want)
}

func TestStoriesWhoseCommitsAreGoneAreBuiltAgain(t *testing.T) {
	r := withLooseStories(t)
	r.script(rule{phase: work.PhaseImplement, task: "US-2", stop: true})
	r.run()
	r.script()
	r.wantImplemented("US-1 US-2")

	r.story(r.prdKey(), true).want(0, "US-1 is open again")
	r.wantImplemented("US-1 US-2")

	r.git("branch", "-f", cartBranch, cartBranch+"^")
	r.run().want(0, "US-2 is open again")
	r.wantImplemented("US-2")

	r.git("branch", "-D", cartBranch)
	r.push(files{"src/other.txt": "other\n"})
	r.run().want(0)
	r.wantImplemented("US-1 US-2")

	r.run().want(0)
	r.wantImplemented("")
	equal(t, "the first story's file", r.onCart("src/US-1-1.txt"), "built")
	r.wantStories(r.read("ignored/prd.json"), "US-0:done US-1:done US-2:done")
}

func TestMergedStoriesStayDone(t *testing.T) {
	r := withLooseStories(t)
	r.settings.Loop.NoPR = false
	r.run().want(0, "delivered")
	r.run().want(0) // its pull request is open, and the local branch is gone
	r.git("fetch", "--quiet")
	r.git("merge", "--squash", "origin/"+cartBranch)
	r.push(nil)
	r.push(files{"src/US-1-1.txt": "built\nand changed since\n"})
	r.git("push", "--quiet", "origin", ":"+cartBranch)

	r.run().want(0)
	r.story(r.prdKey(), true).want(0)

	r.wantImplemented("US-1 US-2")
	r.wantStories(r.read("ignored/prd.json"), "US-0:done US-1:done US-2:done")
}

func TestAStoryAddedAfterTheLastTaskIsBuiltWhenTheRunGoesOn(t *testing.T) {
	r := withLooseStories(t)
	r.script(stopAt(work.PhaseReview))
	r.run()
	r.script()
	r.write(files{"ignored/prd.json": strings.Replace(r.read("ignored/prd.json"), `"userStories": [`, `"userStories": [{"id": "US-3", "title": "More", "acceptanceCriteria": ["Yes"]},`, 1)})

	r.run().want(0, "US-3 done")
}

func TestAPRDThatChangedOnTheBaseIsMergedIntoTheInterruptedBranch(t *testing.T) {
	r := withCommittedCart(t)
	r.script(stopAt(work.PhaseImplement))
	r.run()
	r.script()
	r.git("switch", "--quiet", "develop")
	r.push(files{"prd.json": strings.Replace(cartPRD, "16 rows", "12 rows", 1)})

	r.run().want(0, "prd.json has changed on develop", "US-1 done")

	contains(t, "the criteria", r.last(work.PhaseImplement).Criteria, "12 rows")
}

func TestOnlyAStorysOwnBranchIsMoved(t *testing.T) {
	r := withCart(t, "ignored/prd.json")
	for _, name := range []string{"main", "old", "home"} {
		r.git("branch", name)
	}
	r.git("switch", "--quiet", "--create", "team")
	r.write(files{"team.txt": "theirs\n"})
	r.git("add", "team.txt")
	r.git("commit", "--quiet", "--message", "Theirs", "--author", "Other <other@example.com>")
	r.git("switch", "--quiet", "develop")
	r.push(files{"src/other.txt": "other\n"})
	r.git("push", "--quiet", "origin", "team", "home", "develop:deployed")
	r.git("remote", "set-head", "origin", "home")
	named := func(branch string) {
		r.write(files{"ignored/prd.json": strings.Replace(cartPRD, cartBranch, branch, 1)})
	}
	before := r.snapshot()
	for branch, why := range map[string]string{
		"main": "people share", "Develop": "the base", "home": "the default branch", "origin/old": "another branch",
		"old": "develop contains it", "deployed": "develop contains it", "team": "other@example.com",
	} {
		named(branch)
		r.run().want(2, why)
	}
	r.settings.Loop.NoPR = false
	named("deployed")
	r.story("US-1", true).want(2, "develop contains it")
	equal(t, "all after the refusals", r.snapshot(), before)

	r.git("branch", "just-made")
	named("just-made")
	r.run().want(0, "delivered")
}

func TestAHugeIssueKeepsItsEndsAndItsDigest(t *testing.T) {
	r := withCart(t, "ignored/prd.json")
	long := "First words. " + strings.Repeat("filler ", 25_000) + "Last words."
	r.write(files{"ignored/prd.json": strings.Replace(cartPRD, `"notes": ""`, `"description": "`+long+`", "notes": "`+long+`"`, 1)})
	r.script(stopAt(work.PhaseImplement))
	r.run()
	r.script()
	r.forgetPaid()

	r.run().want(0, "US-1 done")

	r.wantPaid("implement check " + lastCalls)
	task := r.last(work.PhaseImplement).Task
	if stored := recorded[*journal.Claiming](r)[0].Claim.Story.Tasks[0]; len(task) > 80<<10 || len(stored.Description+stored.Comments[0].Text) > 160<<10 {
		t.Errorf("the prompt has %d bytes of the task, and the journal %d", len(task), len(stored.Description))
	}
	equal(t, "the starts and ends in the prompt", strings.Count(task, "First words.")+strings.Count(task, "Last words."), 4)
	contains(t, "the commit", r.git("log", cartBranch), "Ralph-Slice: 1/1 0647f350a917") // the SHA-256 of the whole text
}
