package e2e

import (
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestHonestWorkOfEveryKindGetsThroughAtTheFirstAttempt(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4", "SHOP-5", "SHOP-6", "SHOP-7", "SHOP-8")
	const implement = work.PhaseImplement
	flaked := filepath.Join(t.TempDir(), "flaked")
	w.Script(
		planned("SHOP-2", work.Slice{Type: work.Refactor}), only(implement, "SHOP-2", "echo tidy >>src/shop.txt"),
		planned("SHOP-3", work.Slice{Type: work.Test}), only(implement, "SHOP-3", "echo 'grep -q tidy src/shop.txt' >tests/tidy_test.sh"),
		only(implement, "SHOP-4", "mkdir config; echo 'name: Shop' >config/site.yml; echo 'p {}' >src/shop.css"),
		only(implement, "SHOP-5"),
		planned("SHOP-6", work.Slice{Type: work.Refactor, Files: []string{"tests/store_test.sh"}}),
		only(implement, "SHOP-6", "mv tests/shop_test.sh tests/store_test.sh"),
		planned("SHOP-7", work.Slice{Type: work.Test}),
		only(implement, "SHOP-7", "echo 'test -e "+flaked+" || { touch "+flaked+"; exit 1; }' >tests/flaky_test.sh"),
		claudesim.Rule{Phase: work.PhaseContract, Answer: claudesim.JSON(work.Contract{Items: []work.ContractItem{
			{Task: "SHOP-8", N: 1, Criterion: "It looks right", Verification: "Look at it", CheckOnly: true},
		}})},
		only(implement, "SHOP-8", "echo banner >src/banner.txt"),
	)

	w.Ralph("run").Want(0)

	w.wantRefusals()
	pull := w.GitHub.Pulls()[0]
	Equal(t, "whether it is a draft", pull.Draft, false)
	Contains(t, "the pull request", pull.Body, "only test-exempt paths changed", "already", "tests/shop", "flaky", "check-only")
	Equal(t, "the commits", w.Pushed("SHOP-1"), []string{
		"refactor(SHOP-2): part 1", "test(SHOP-3): part 1", "feat(SHOP-4): build SHOP-4", "chore(SHOP-5): confirm build SHOP-5",
		"refactor(SHOP-6): part 1", "test(SHOP-7): part 1", "feat(SHOP-8): build SHOP-8",
	})
}

func TestAPlanThatNeedsAProtectedPathWaitsForAPersonToAllowIt(t *testing.T) {
	w := oneStory(t)
	w.Script(planned("", work.Slice{Type: work.Chore, Files: []string{"AGENTS.md"}}), only(work.PhaseImplement, "", "echo Rules >AGENTS.md"))

	w.Ralph("run").Want(3)

	Equal(t, "the calls", len(w.Calls()), 1)
	const allow = `allow = ["SHOP-1:AGENTS.md"]`
	Contains(t, "the comment", w.Comments("SHOP-2"), allow)
	w.Push(gittest.Files{"ralph.toml": allow + "\n" + w.Repo.Read("ralph.toml")})
	w.reopenTask()

	w.Ralph("run").Want(0)

	Equal(t, "the delivered files", w.delivered(), []string{"AGENTS.md"})
	w.wantStatus("SHOP-2", jirasim.Done)
}
