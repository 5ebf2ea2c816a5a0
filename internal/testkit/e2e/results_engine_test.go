//go:build engine

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"testing"

	"ralph/internal/testkit/standin/phpsite"
	"ralph/internal/work"
)

func TestEngineResultsComeOutOfAContainerAndThroughDDEV(t *testing.T) {
	files := phpsite.Files()
	files[".gitignore"] += "\n/build\n"
	files["src/tax.js"] = "exports.rate = 0\n"
	files["tests/tap.sh"] = `mkdir -p build; { echo 1..1; grep -q 19 src/tax.js || printf 'not '; echo ok 1 in a report; } >build/shop.tap`
	files["tests/all.sh"] = "test -d /standins || exit\nsh tests/tap.sh\nnode --test; node=$?\n" + phpsite.Gate + " && exit $node\n"
	w := onEngine(t, Options{Files: files})
	w.Setenv("RALPH_IMAGE", os.Getenv("RALPH_TEST_IMAGE_FULL")) // it has Node
	w.Setenv("RALPH_GATE", "sh tests/all.sh")
	w.Setenv("RALPH_TEST_REPORT", "build/*.tap")
	w.Setenv("RALPH_MUTANTS", "0")
	phpsite.Start(t, w.Bin, w.Repo.Dir)
	change := phpsite.RedTest()
	maps.Copy(change, phpsite.Fix())
	change["src/tax.js"] = "exports.rate = 19\n"
	change["tests/tax.test.js"] = "require('node:test')('in the container', () => require('node:assert').equal(require('../src/tax').rate, 19))\n"
	w.onBranch(change)

	var result work.BranchProof
	w.must(json.Unmarshal([]byte(w.call("prove", "--format", "json").Want(0).Stdout), &result))
	var named []string
	for _, proof := range result.Proofs {
		named = append(named, proof.Tests...)
	}
	Contains(t, "the tests that the proofs name", fmt.Sprint(named), "tests/tax.test.js > in the container", "PriceTest::", "in a report")
}
