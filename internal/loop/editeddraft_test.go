package loop_test

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/work"
)

func TestAnEditedDraftIsBuiltAfterPlanOnly(t *testing.T) {
	t.Parallel()
	for name, noRecords := range map[string]bool{"committed": false, "kept out": true} {
		t.Run(name, func(t *testing.T) {
			r := withDraft(t)
			r.settings.Loop.PlanOnly, r.settings.PRD.NoRecords = true, noRecords
			r.script(twoStories)
			r.run().want(0)
			r.wantAtRest()
			equal(t, "the commits after planning", r.git("rev-list", "--count", "develop.."+totalBranch), "0")
			path, key := r.keptPath(), r.last(work.PhasePlan).StoryKey
			r.write(files{path: "\ufeff" + strings.NewReplacer("It shows", "It shows in bold", "\n", "\r\n").Replace(r.read(path))})
			r.settings.Loop.PlanOnly = false
			r.killAt("branched", "")
			r.run().want(killed)
			r.useDraft(true)

			r.run().want(0)

			equal(t, "the drafts", len(r.calls(work.PhaseDraft)), 1)
			equal(t, "the story's key", r.last(work.PhaseCheck).StoryKey, key)
			contains(t, "the criteria", r.last(work.PhaseCheck).Criteria, "It shows in bold")
			if _, err := os.Stat(path); noRecords {
				r.wantStories(r.read(path), "US-001:done US-002:done")
			} else {
				r.wantStories(r.git("show", totalBranch+":prd.json"), "US-001:done US-002:done")
				equal(t, "whether the outdated file is gone", os.IsNotExist(err), true)
			}
			r.wantAtRest()
		})
	}
}
