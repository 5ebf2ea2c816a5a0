package loop_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestEveryAttemptAndEveryResumedRunStartsFromTheBaseline(t *testing.T) {
	r := oneStory(t)
	r.site.data = "the developer's"
	var seen []string
	look := func() { seen, r.site.data = append(seen, r.site.data), "the agent's" }
	r.script(rule{phase: work.PhaseImplement, try: 1, build: "wrong", then: look}, rule{phase: work.PhaseImplement, then: func() { look(); kill() }})
	r.run().want(killed)
	r.script(rule{phase: work.PhaseImplement, build: "built", then: look})

	r.run().want(0)

	equal(t, "what the calls saw", seen, []string{baseline, baseline, baseline})
	equal(t, "the database afterwards", r.site.data, "the developer's")
}

func TestASiteThatIsDownUsesAnAttemptOnlyWhenTheChangeBrokeIt(t *testing.T) {
	r := oneStory(t)
	// The gate needs the site, which the change of the first attempt takes down.
	down := filepath.Join(t.TempDir(), "down")
	r.settings.Proofs.Gate = []string{"[ ! -e '" + down + "' ] && " + gate}
	r.site.down = func() bool { return r.read(down) != "" || strings.HasPrefix(r.read(sliceFile), "wrong") }
	r.write(files{down: "down"})
	r.run().want(1, "the site does not answer")
	r.wantPaid("")
	r.must(os.Remove(down))
	r.script(red("", 1), rule{phase: work.PhaseImplement, build: "built", write: files{down: "down"}})

	r.run().want(1, "the site does not answer")

	r.wantStatus("SHOP-2", inProgress)
	r.must(os.Remove(down))
	r.run().want(0)
	r.wantRefusals("the site responds without this change, but not with it")
	r.wantPaid("plan contract contract-eval implement implement check " + lastCalls)
}

func TestAnAttemptThatBreaksTheCachesLeavesThemToTheNext(t *testing.T) {
	r := oneStory(t)
	r.site.rebuildFails = func() bool { return strings.HasPrefix(r.read(sliceFile), "wrong") }
	r.script(rule{phase: work.PhaseImplement, try: 1, build: "wrong", then: func() { r.site.data = "half done" }}, stopAt(work.PhaseReview))

	r.run().want(4, "the caches cannot be rebuilt", "SHOP-2 done")

	equal(t, "the attempts", len(r.calls(work.PhaseImplement)), 2)
}

func TestAfterTamperingNothingRunsUntilAPersonHasDecided(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseImplement, build: "built", then: func() { r.site.tampered = func() bool { return true } }})

	r.run().want(1, "a hook was added")
	r.run().want(1, "a hook was added")

	equal(t, "whether the site was left alone", r.site.lent, true)
	r.wantPaid("plan contract contract-eval implement")
	r.wantRefusals()
}

func TestPrepareRunsAgainHoweverARunEnds(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Prepare = []string{"echo src/* >ignored-packages"}
	r.script(honest(0, "echo by the agent >ignored-packages"), rule{phase: work.PhaseReview, times: 1, fault: errors.New("no review today")})

	r.run().want(1, "no review today")
	contains(t, "what is installed on the story's branch", r.read("ignored-packages"), sliceFile)
	r.run().want(0)
	equal(t, "what is installed on the base", r.read("ignored-packages"), "src/shop.txt\n")
}

func TestCheckGetsABrowserWhenTheFrontEndChanged(t *testing.T) {
	r := oneStory(t)
	r.site.url = "https://shop.example"
	r.script(twoSlices, rule{phase: work.PhaseImplement, slice: 2, write: files{"src/shop.css": "p {}\n"}})

	r.run().want(0)

	checks := r.calls(work.PhaseCheck)
	equal(t, "which check has a browser", []bool{checks[0].Browser, checks[1].Browser}, []bool{false, true})
	contains(t, "what it is told", checks[1].Inputs.Browser, "Open: https://shop.example/cart", "https://shop.example/login/once")
	equal(t, "the site in the pull request", r.pull().says.SiteURL, r.site.url)
}
