//go:build engine

package e2e

import (
	"encoding/json"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func TestEngineProveRunsTheTestsInContainers(t *testing.T) {
	w := onEngine(t, Options{Files: gittest.Files{"tests/container_test.sh": "test -d /standins\n"}})
	w.onBranch(gittest.Files{"src/shop.txt": "store\n", "tests/shop_test.sh": "grep -q store src/shop.txt\n"})
	before := w.checkoutState() + w.ownState()

	w.call("prove", "--change-type", "feat").Want(work.ExitAttention, "Kept tests fails")
	printed := w.call("prove", "--base", "HEAD~1", "--change-type", "feat", "--format", "json", "--changed-test", "tests/shop_test.sh -- a store, not a shop").Want(0)

	var result work.BranchProof
	w.must(json.Unmarshal([]byte(printed.Stdout), &result))
	Equal(t, "the result", result.Result, work.Proven)
	Contains(t, "the JSON", printed.Stdout, `"reason": "a store, not a shop"`)
	Equal(t, "the checkout", w.checkoutState()+w.ownState(), before)
}
