package jira_test

import (
	"slices"
	"testing"

	"ralph/internal/testkit/standin/jirasim"
)

func TestNoShortCutLeadsThroughADoneOrBlockedStatus(t *testing.T) {
	t.Parallel()
	for _, shortCut := range []string{jirasim.Done, jirasim.Blocked} {
		s := newSite(t)
		workflow := chain(jirasim.ToDo, jirasim.Selected, jirasim.Analysis, jirasim.InProgress, jirasim.Done)
		workflow[jirasim.ToDo] = append(workflow[jirasim.ToDo], shortCut)
		workflow[shortCut] = []string{jirasim.InProgress}
		s.SetQuirks(jirasim.Quirks{Workflow: workflow})
		// These show ralph that the short cut would get there.
		s.Add(jirasim.Issue{Key: "SHOP-8", Status: shortCut}, jirasim.Issue{Key: "SHOP-9", Parent: "SHOP-8", Status: shortCut})
		s.claimed()
		if got := s.Issue("SHOP-2").History; !slices.Equal(got, []string{jirasim.Selected, jirasim.Analysis, jirasim.InProgress}) {
			t.Errorf("with a short cut through %s, SHOP-2 went by %v", shortCut, got)
		}
	}
}
