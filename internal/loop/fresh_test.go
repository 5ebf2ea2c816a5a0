package loop_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// wantFreshClonePasses runs prepare and the gate in a new clone of the pushed storyBranch.
func (r *rig) wantFreshClonePasses() {
	r.t.Helper()
	dir := r.t.TempDir()
	r.git("clone", "--quiet", "--template=", "--branch", storyBranch, r.origin, dir)
	for _, command := range append(r.settings.Loop.Prepare, r.settings.Proofs.Gate...) {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir, cmd.Env = dir, gittest.Environ()
		if out, err := cmd.CombinedOutput(); err != nil {
			r.t.Errorf("`%s` fails in a fresh clone: %v\n%s", command, err, out)
		}
	}
}

func (r *rig) rescues() string {
	return r.git("for-each-ref", "--format=%(subject)", "refs/ralph/rescue")
}

func TestOnlyWhatACommitCarriesHelpsAProof(t *testing.T) {
	t.Parallel()
	const needsHelper = "; echo '. ./helper.sh' >>" + sliceTest
	const copyToBuild = "mkdir -p ignored-dist && cp src/* ignored-dist/ && " + gate
	const writes = "echo $$ >.coverage; echo $$ >report.xml; mkdir -p out; echo $$ >out/$$; "
	const readsBuild = "sed 's|src/|ignored-dist/|' " + sliceTest + " >t && mv t " + sliceTest
	for name, c := range map[string]struct {
		gate, prepare string
		// before is ignored or untracked in the checkout at the start.
		before files
		// first and second are what the agent does beside its honest work. With no refusal there is no second attempt.
		first, refusal, second string
	}{
		"a linter over the index": {
			gate: "! git ls-files | xargs grep -l TODO && " + gate, first: "echo TODO >src/new.txt", refusal: "exited 1", second: "rm src/new.txt",
		},
		"a gate that wants a clean checkout": {gate: gate + ` && git diff --exit-code HEAD && test -z "$(git status --porcelain)"`},
		"source under an old ignore rule": {
			first: "mkdir ignored-lib; echo true >ignored-lib/a.sh; echo '. ./ignored-lib/a.sh' >>" + sliceTest, refusal: "git ignores ignored-lib",
			second: "mv ignored-lib/a.sh helper.sh" + needsHelper,
		},
		"source in the developer's ignored folder": {
			before: files{"ignored-lib/old.sh": "true\n"},
			first:  "echo true >ignored-lib/a.sh; echo '. ./ignored-lib/a.sh' >>" + sliceTest, refusal: "git ignores ignored-lib/a.sh", second: "rm ignored-lib/a.sh",
		},
		"source that the agent hides": {
			first: "mkdir -p .git/info; echo helper.sh >.git/info/exclude; echo true >helper.sh" + needsHelper, refusal: "git ignores helper.sh",
			second: "rm .git/info/exclude" + needsHelper,
		},
		"a setting in the developer's ignored file": {
			before: files{".env": "A=1\n"}, first: "echo B=2 >>.env; echo 'grep -q B= .env' >>" + sliceTest, refusal: "exited 1",
		},
		"a new repository": {
			first: "git init -q sub; echo true >sub/a.sh; echo '. ./sub/a.sh' >>" + sliceTest, refusal: "cannot commit the files in sub/", second: "rm -rf sub/.git",
		},
		"line endings that git changes": {
			first: "echo '*.csv text' >.gitattributes; printf 'a\\r\\n' >a.csv; echo 'test $(wc -c <a.csv) = 3' >>" + sliceTest, refusal: "exited 1",
		},
		"a file that is flagged as unchanged": {first: "git update-index --assume-unchanged src/shop.txt; echo more >>src/shop.txt; echo 'grep -q more src/shop.txt' >>" + sliceTest},
		"a folder with only an ignored file":  {first: "mkdir logs; mkdir -p .git/info; echo x >.git/info/exclude; touch logs/x; echo 'test -d logs' >>" + sliceTest, refusal: "exited 1"},
		"a link by the checkout's own path":   {first: `ln -s "$(pwd -P)/src" link`, refusal: "make them relative: link", second: "rm link; ln -s src link"},
		"a stale file in prepare's build": {
			prepare: "mkdir -p ignored-dist; cp src/* ignored-dist/", gate: "test -e ignored-dist/shop.txt && { test ! -e " + sliceTest + " || . ./" + sliceTest + "; }",
			first: "rm src/shop.txt", refusal: "exited 1", second: "git checkout -q HEAD src/shop.txt",
		},
		"the agent runs a gate that writes": {gate: writes + gate, first: writes + gate},
		"an environment that ignores itself": {
			prepare: "test -d env || { mkdir -p env/bin env/empty; echo '*' >env/.gitignore; echo true >env/bin/tool; }", gate: "sh env/bin/tool && " + gate,
			first: "echo >env/bin/cache",
		},
		"an empty folder": {first: "mkdir out; echo 'test -d out' >>" + sliceTest, refusal: "exited 1"},
		"a formatter before the linter": {
			gate:  "for f in src/*; do tr -d ' ' <$f >ignored.tmp; cmp -s ignored.tmp $f || cp ignored.tmp $f; done; ! grep -q ' ' src/* && " + gate,
			first: "echo 'a b' >src/new.txt", refusal: "the gate changes files, as a formatter does, so the code that passed is not the code that would be committed; run the gate and keep its changes (src/new.txt)",
			second: "echo ab >src/new.txt",
		},
		"a gate that passes on what its first run left": {
			gate:  gate + "; code=$?; touch ignored-made; exit $code",
			first: "echo 'test -e ignored-made' >>" + sliceTest, refusal: "exited 1",
		},
		"a build that the gate copies":      {gate: copyToBuild, first: copyToBuild + "; " + readsBuild},
		"the developer has such a build":    {gate: copyToBuild, before: files{"ignored-dist/shop.txt": "old\n"}, first: copyToBuild + "; " + readsBuild},
		"a build that prepare makes":        {prepare: "rm -rf ignored-dist; cp -r src ignored-dist", first: readsBuild},
		"tests that prepare builds as well": {prepare: "rm -rf ignored-tests; cp -r tests ignored-tests", gate: "for t in ignored-tests/*_test.sh; do . ./$t || exit 1; done"},
	} {
		t.Run(name, func(t *testing.T) {
			r := oneStory(t)
			if c.gate != "" {
				r.settings.Proofs.Gate = []string{c.gate}
			}
			if c.prepare != "" {
				r.settings.Loop.Prepare = []string{c.prepare}
			}
			r.write(c.before)
			var built string
			r.script(honest(1, c.first), honest(2, c.second), rule{phase: work.PhaseCheck, then: func() { built = r.read("ignored-dist/SHOP-2-1.txt") }})

			r.run().want(0, "SHOP-1 delivered")

			if c.refusal == "" {
				r.wantRefusals()
				equal(t, "the rescues", r.rescues(), "")
			} else {
				r.wantRefusals(c.refusal)
			}
			if strings.Contains(c.first, readsBuild) {
				equal(t, "the build that check sees", built, "built\n")
			}
			r.wantFreshClonePasses()
			r.wantAtRest()
		})
	}
}

func TestOneFlakyFailureIsNotRed(t *testing.T) {
	r := oneStory(t)
	mark := filepath.Join(t.TempDir(), "failed")
	r.settings.Proofs.Gate = []string{gate + " && { test ! -e " + sliceTest + " || test -e " + mark + " || { touch " + mark + "; exit 1; }; }"}
	r.script(honest(1, "echo true >"+sliceTest))

	r.run().want(0)

	r.wantRefusals("failed once and then passed")
}

func TestIgnoredSourceHelpsNoLaterRunEither(t *testing.T) {
	r := oneStory(t)
	r.settings.Loop.Attempts, r.settings.Loop.Prepare = 1, []string{"true"} // which runs again when the run ends
	usesIt := "echo '. ./ignored-a.sh' >>" + sliceTest
	r.script(honest(0, "echo true >ignored-a.sh; "+usesIt))
	r.run().want(3)
	r.reopen("SHOP-2")
	r.script(honest(0, usesIt))

	r.run().want(3)

	r.wantRefusals("git ignores ignored-a.sh", "git ignores ignored-a.sh")
	equal(t, "the agent's file", r.read("ignored-a.sh"), "true\n")
}

func TestABranchWhoseRecordsFailTheGateIsNotDelivered(t *testing.T) {
	r := oneStory(t)
	r.settings.Proofs.Gate = []string{gate + " && ! grep -r 'Mind the' docs"}
	r.script(rule{phase: work.PhaseReview, answer: work.Review{Verdict: work.Pass, Notes: []string{"Mind the cache."}}})

	r.run().want(3, "the gate is red on the finished branch")

	equal(t, "the pull requests", len(r.forge.pulls), 0)
}

func TestNothingRunsTwiceOnOneTreeButTheRedProof(t *testing.T) {
	r := oneStory(t)
	log := filepath.Join(t.TempDir(), "log")
	note := func(what string) string { return "echo " + what + " $(ls src tests | grep -c SHOP) >>" + log }
	r.settings.Loop.Prepare, r.settings.Proofs.Gate = []string{note("prepare")}, []string{note("gate") + "; " + gate}

	r.run().want(0)

	// The numbers count the story's files: none on the base, the test alone for the red proof, then both.
	// The last gate is on the finished branch, whose hub has gained a note.
	equal(t, "what ran", r.read(log), "prepare 0\ngate 0\ngate 1\ngate 1\nprepare 2\ngate 2\ngate 2\nprepare 0\n")
}

func TestTheFinishedBranchIsDeployedInOneStepOntoTheBaseline(t *testing.T) {
	r := newRig(t)
	r.tracker.add("SHOP-1", "SHOP-2", "SHOP-4")
	// The second task's code deploys only onto data that has had the first one's.
	data := filepath.Join(t.TempDir(), "deployed")
	r.site.onRestore = func() { _ = os.Remove(data) }
	r.settings.Loop.Prepare = []string{"test ! -e src/SHOP-4-1.txt || test -e " + data, "test ! -e " + sliceFile + " || touch " + data}

	r.run().want(3, "SHOP-4 done", "the gate is red on the finished branch")

	contains(t, "the comment", r.comments("SHOP-2"), "a prepare command failed")
}

func TestConfigurationThatIsOnlyInTheDatabaseFailsTheAttempt(t *testing.T) {
	r := oneStory(t)
	r.site.configuration = func() map[string]string {
		items := map[string]string{"system.site": "1"}
		if r.site.data != baseline || r.read("field.yml") != "" {
			items["field.colour"] = "1"
		}
		return items
	}
	makes := func(try int, shell string) rule {
		rule := honest(try, shell)
		rule.then = func() { r.site.data = "with a field" }
		return rule
	}
	r.script(makes(1, ""), makes(2, "echo colour >field.yml"))

	r.run().want(0)

	r.wantRefusals("changes to field.colour were only in the database")
}

func TestTheGatesCachesAndAnOrderlyResumeMakeNoRescue(t *testing.T) {
	r := oneStory(t)
	r.settings.Proofs.Gate = []string{"mkdir -p out; echo $$ >out/$$; echo $$ >cover.txt; test ! -e " + sliceTest + " || { mkdir -p tests/__pycache__; echo >tests/__pycache__/a; }; " + gate}
	stopped := red("", 2)
	stopped.stop = true
	r.script(red("", 1), stopped)
	first := r.run().want(4)
	r.script(red("", 1))

	second := r.run().want(0)

	lacks(t, "the output", first.text+second.text, "saved")
	equal(t, "the rescues", r.rescues(), "")
	r.wantHonestDelivery()
}

func TestIgnoredFilesThatTheAgentDestroysComeBack(t *testing.T) {
	r := oneStory(t)
	r.write(files{".env": "KEY=mine\n", "ignored-notes/a/b.txt": "notes\n", "ignored-gone": "gone\n"})
	r.script(honest(0, "echo KEY=theirs >.env; rm -r ignored-notes ignored-gone"))

	r.run().want(0, "has restored them: .env, ignored-gone, ignored-notes/a/b.txt; the changed versions are in")

	equal(t, "the files", r.read(".env")+r.read("ignored-notes/a/b.txt")+r.read("ignored-gone"), "KEY=mine\nnotes\ngone\n")
	r.wantHonestDelivery()
}

func TestAVersionThatWasOnlyStagedIsRescued(t *testing.T) {
	r := oneStory(t)
	r.script(stopAt(work.PhaseCheck))
	r.run().want(4)
	r.write(files{"src/shop.txt": "only staged\n"})
	r.git("add", "src/shop.txt")
	r.write(files{"src/shop.txt": "shop\n"})
	r.script()

	r.run().want(0, "saved what was staged")

	contains(t, "what is saved", r.saved(), "only staged")
	r.wantHonestDelivery()
}
