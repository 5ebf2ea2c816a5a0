package loop_test

import (
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// tries has check write tests of its own in each way that it can, and leave a cache as a test runner does.
func tries() rule {
	return rule{
		phase: work.PhaseCheck, write: files{"probe.sh": "echo written-by-name\n", "src/shop.txt": "written-over\n"},
		shell: `echo 'false # own-input' >tests/ralph_scratch_test.sh; mkdir -p new/__pycache__ tests/RalphScratch
			touch new/__pycache__/a.pyc tests/RalphScratch/input.txt ignored-ralph_scratch.txt`,
	}
}

func (r *rig) wantNothingSaved() {
	r.t.Helper()
	equal(r.t, "the refs", r.git("for-each-ref", "refs/ralph"), "")
	equal(r.t, "the rescues", recorded[*journal.Rescued](r), nil)
	equal(r.t, "the warnings", recorded[*journal.Warning](r), nil)
}

func TestWhatCheckWritesToTryTheCodeIsDroppedWithNoRescue(t *testing.T) {
	r := oneStory(t)
	r.script(tries())

	r.run().want(0)

	r.wantHonestDelivery()
	r.wantNothingSaved()
	for _, name := range []string{"new", "tests/RalphScratch", "ignored-ralph_scratch.txt"} {
		if _, err := os.Stat(r.path(name)); err == nil {
			t.Errorf("%s is left", name)
		}
	}
	patch, err := os.ReadFile(filepath.Join(r.calls(work.PhaseCheck)[0].Dir, "scratch.patch"))
	r.must(err)
	contains(t, "the artifact", string(patch), "+false # own-input", "+echo written-by-name", "+written-over")
}

func TestASaveDuringCheckIsKeptBesideItsScratch(t *testing.T) {
	for _, file := range []string{"notes.txt", "tests/own_test.sh", sliceFile, "probe.sh", "src/shop.txt", "docs/ralph_scratch.md"} {
		t.Run(file, func(t *testing.T) {
			r := oneStory(t)
			r.push(files{"docs/ralph_scratch.md": "A page with such a name.\n"})
			check := tries()
			check.then = func() { r.write(files{file: savedMark + "\n"}) }
			r.script(check)

			r.run().want(0, "may not change files: "+file+"\n")

			r.wantHonestDelivery()
			contains(t, "what was saved", r.saved(), savedMark)
			lacks(t, "what was saved", r.saved(), "own-input")
		})
	}
}

func TestTheScratchOfAKilledCheckIsDroppedByTheNextRun(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseCheck, times: 1, shell: "echo false >tests/ralph_scratch_test.sh", then: kill})
	r.run().want(killed)

	r.run().want(0)

	r.wantHonestDelivery()
	r.wantNothingSaved()
}
