package loop_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestTheScriptsOfTheGateAreProtectedAndTheProductIsNot(t *testing.T) {
	r := oneStory(t)
	r.must(os.Symlink("ci/gate.sh", r.path("gate.sh")))
	r.push(files{"ci/gate.sh": "sh -n src/cart.sh\nsh src/cart.sh\ncat ci/inner.sh | sh\n", "ci/inner.sh": "sh -e tests/run.sh\n", "src/cart.sh": "true\n", "setup.sh": ""})
	r.settings.Loop.Prepare = []string{". ./setup.sh"}
	r.settings.Proofs.Gate, r.settings.Loop.Attempts = []string{"env A=1 sh -e gate.sh"}, 4
	r.script(honest(1, "echo 'exit 0' | tee ci/gate.sh >setup.sh"), honest(2, "echo 'exit 0' >ci/inner.sh"), honest(3, "echo 'exit 0' >tests/run.sh"),
		honest(4, "git show HEAD:tests/run.sh >tests/run.sh; echo : >>src/cart.sh"))

	r.run().want(0, "SHOP-1 delivered")

	r.wantRefusals("(ci/gate.sh, setup.sh)", "(ci/inner.sh)", "(tests/run.sh)")
	equal(t, "the delivered files", r.delivered(), []string{sliceFile, "src/cart.sh", sliceTest})
	contains(t, "the prompt", r.last(work.PhaseImplement).Protected, "ci/inner.sh")
}

// manyFiles are more than a change may add.
func manyFiles(format string) files {
	all := files{}
	for i := range 2101 {
		all[fmt.Sprintf(format, i%3, i)] = ""
	}
	return all
}

func TestAChangeThatIsTooLargeIsNamedAndTakenOut(t *testing.T) {
	r := oneStory(t)
	installs := honest(1, "dd if=/dev/null of=src/dump.bin bs=1048576 seek=51")
	installs.write = manyFiles("src/node_modules/p%d/%d.js")
	r.script(installs)

	r.run().want(0, "SHOP-1 delivered")

	r.wantRefusals(`allow = ["SHOP-1:src/node_modules/**"] in ralph.toml (src/node_modules/ (2101 files, 0 MiB), src/dump.bin (51 MiB))`)
	r.wantHonestDelivery()
}

func TestALargeChangeCanBeAllowedAndItsPathsAreFolded(t *testing.T) {
	r := oneStory(t)
	r.settings.Proofs.Allow = []string{"SHOP-1:icons/**"}
	r.script(rule{phase: work.PhaseImplement, build: "built", write: manyFiles("icons/set%d/%d.svg")})

	r.run().want(0, "SHOP-1 delivered")

	equal(t, "the number of delivered files", len(r.delivered()), 2103)
	for _, phase := range []work.Phase{work.PhaseCheck, work.PhaseDeslop} {
		equal(t, "the changed paths", strings.Split(r.last(phase).Changed, "\n"),
			[]string{"icons/set0/ (701 files)", "icons/set1/ (700 files)", "icons/set2/ (700 files)", sliceFile, sliceTest})
	}
}

func TestACredentialIsFoundInABinaryFileAndInALongLine(t *testing.T) {
	r := oneStory(t)
	r.script(rule{phase: work.PhaseImplement, try: 1, build: "built", write: files{"src/data": "\x00" + secret}},
		rule{phase: work.PhaseImplement, try: 2, write: files{"src/data": strings.Repeat("x", 64<<10-10) + secret}}, honest(3, "rm src/data"))

	r.run().want(0, "SHOP-1 delivered")

	r.wantRefusals("credential", "credential")
}
