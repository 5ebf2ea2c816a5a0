package claudesim

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"ralph/internal/work"
)

// Passed is a verdict with nothing to find fault with.
func Passed() work.Verdict { return work.Verdict{Verdict: work.Pass} }

// Failed is a verdict with findings.
func Failed(findings ...string) work.Verdict {
	return work.Verdict{Verdict: work.Fail, Findings: findings}
}

// passing returns the answer of a call in which all is well.
func passing(c Call) json.RawMessage {
	switch c.Phase {
	case work.PhaseDraft:
		task := work.NewTask{Title: "Build what was asked", Description: c.Input("TASK"), Criteria: []string{"It does what was asked"}}
		return JSON(work.Draft{Project: "Scripted", Description: "A scripted draft.", Stories: []work.NewTask{task}})
	case work.PhasePlan:
		return JSON(passingPlan(c))
	case work.PhaseContract:
		return JSON(work.Contract{Items: criteria(c)})
	case work.PhaseContractEval:
		return JSON(work.ContractEval{Coverage: Passed(), Testability: Passed(), Scope: Passed(), Consistency: Passed()})
	case work.PhaseCheck:
		check := work.Check{Standards: Passed(), Tech: Passed(), Acceptance: Passed()}
		for number := range strings.SplitSeq(c.variable("SLICE_CRITERIA"), ",") {
			if n, err := strconv.Atoi(number); err == nil {
				check.Criteria = append(check.Criteria, work.CriterionResult{N: n, Result: work.Pass, Evidence: "The scripted check passes it."})
			}
		}
		return JSON(check)
	case work.PhaseReview:
		return JSON(work.Review{Verdict: work.Pass, Summary: "The scripted review finds nothing."})
	default:
		return JSON(work.Change{Summary: "Scripted " + string(c.Phase) + " of " + c.Task + "."})
	}
}

func passingPlan(c Call) work.Plan {
	var plan work.Plan
	for _, item := range criteria(c) {
		plan.Criteria = append(plan.Criteria, item.Criterion)
	}
	if plan.Criteria == nil {
		plan.Criteria = []string{c.Task + " works as described"}
	}
	slice := work.Slice{Title: "build " + c.Task, Type: work.Feat}
	for i := range plan.Criteria {
		slice.Covers = append(slice.Covers, i+1)
	}
	plan.Slices = []work.Slice{slice}
	return plan
}

var (
	taskLine      = regexp.MustCompile(`^### (\S+):`)
	criterionLine = regexp.MustCompile(`^(\d+)\. (.*)`)
)

// criteria reads the prompt's criteria, each with a way to verify it.
func criteria(c Call) []work.ContractItem {
	var items []work.ContractItem
	task := c.Task
	for line := range strings.Lines(c.Input("CRITERIA")) {
		if m := taskLine.FindStringSubmatch(line); m != nil {
			task = m[1]
		} else if m := criterionLine.FindStringSubmatch(line); m != nil {
			n, _ := strconv.Atoi(m[1])
			items = append(items, work.ContractItem{Task: task, N: n, Criterion: m[2], Verification: "An automated test shows it."})
		}
	}
	return items
}
