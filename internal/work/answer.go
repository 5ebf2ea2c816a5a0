package work

// Draft is the draft phase's answer: a PRD for a task in words.
type Draft struct {
	Project     string    `json:"project"`
	Description string    `json:"description"`
	Stories     []NewTask `json:"stories"`
	WayOut
}

// NewTask is work that the agent proposes for a PRD.
type NewTask struct {
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Criteria    []string `json:"criteria"`
}

// Plan is the plan phase's answer for one task.
type Plan struct {
	Criteria []string `json:"criteria"`
	Slices   []Slice  `json:"slices"`
	WayOut
}

// Slice is the work of one commit.
type Slice struct {
	Title    string    `json:"title"`
	Type     SliceType `json:"type"`
	Files    []string  `json:"files"`
	Covers   []int     `json:"covers"`          // criteria, from 1
	Grade    string    `json:"grade,omitempty"` // low, medium or high
	Approach string    `json:"approach,omitempty" jsonschema:"How to build it, for the builder and the checker."`
}

// SliceType is the type of the slice's commit.
type SliceType string

// The types of slice.
const (
	Feat     SliceType = "feat"
	Fix      SliceType = "fix"
	Refactor SliceType = "refactor"
	Docs     SliceType = "docs"
	Test     SliceType = "test"
	Chore    SliceType = "chore"
)

// Contract is the contract phase's answer for a story.
type Contract struct {
	Items []ContractItem `json:"items"`
	WayOut
}

// ContractItem says how one criterion will be verified.
type ContractItem struct {
	Criterion    string `json:"criterion"`
	Verification string `json:"verification"`
	Task         string `json:"task,omitempty"`
	N            int    `json:"n,omitempty"`
	// CheckOnly marks a criterion that no automated test can show.
	CheckOnly bool `json:"check_only,omitempty"`
}

// Result is the outcome of a judgement.
type Result string

// The results. Only a criterion can be inconclusive.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// Verdict is one judgement with its reasons.
type Verdict struct {
	Verdict  Result   `json:"verdict"`
	Findings []string `json:"findings"`
}

// ContractEval is the contract-eval phase's answer.
type ContractEval struct {
	Coverage    Verdict `json:"coverage"`
	Testability Verdict `json:"testability"`
	Scope       Verdict `json:"scope"`
	Consistency Verdict `json:"consistency"`
}

// Change is the answer of implement, fix and deslop.
type Change struct {
	Summary string `json:"summary" jsonschema:"The commit's body: what the whole change does and why, with the edits of earlier attempts."`
	// Notes are for later phases and for whoever merges.
	Notes []string `json:"notes,omitempty"`
	// Refactorings are finds outside the story's scope.
	Refactorings []string    `json:"refactorings,omitempty"`
	Amendments   []Amendment `json:"amendments,omitempty"`
	// Discovered is further work that a PRD needs.
	Discovered []NewTask `json:"discovered,omitempty"`
	// ChangedTests are the old tests that the work is meant to break.
	ChangedTests []TestChange `json:"changed_tests,omitempty" jsonschema:"Old tests that a criterion overturns. Any other must still pass in its old form."`
	// Declined says why a reviewer's request, or a finding, was not acted on.
	Declined string `json:"declined,omitempty"`
	// Type counts only for a slice that no plan gave one.
	Type SliceType `json:"type,omitempty" jsonschema:"The kind of change, where the slice leaves that to you."`
	// Stuck ends the attempts, and has the task planned once more.
	Stuck string `json:"stuck,omitempty" jsonschema:"Why the slice cannot be built as planned. The task is then planned again."`
	WayOut
}

// Check is the check phase's answer for one slice.
type Check struct {
	Standards  Verdict           `json:"standards"`
	Tech       Verdict           `json:"tech"`
	Acceptance Verdict           `json:"acceptance"`
	Criteria   []CriterionResult `json:"criteria"`
	Notes      []string          `json:"notes,omitempty"`
	// ChangedTests has a judgement for each test that implement declared.
	ChangedTests []Confirmation `json:"changed_tests,omitempty" jsonschema:"One entry for each test that the builder declared as changed."`
}

// Confirmation says whether a criterion calls for a declared change to a test.
type Confirmation struct {
	Test      string `json:"test"`
	Confirmed bool   `json:"confirmed" jsonschema:"True only if its criterion calls for the change."`
	Reason    string `json:"reason,omitempty"`
}

// CriterionResult is check's finding on one criterion.
type CriterionResult struct {
	N        int    `json:"n"`
	Result   Result `json:"result"`
	Evidence string `json:"evidence"`
	// Tests name the tests that show it.
	Tests []string `json:"tests,omitempty" jsonschema:"The project's tests that show it, named as the test runner prints them."`
}

// Review is the review phase's answer for a story.
type Review struct {
	Verdict      Result    `json:"verdict"`
	Findings     []Finding `json:"findings"`
	Summary      string    `json:"summary,omitempty"`
	Notes        []string  `json:"notes,omitempty"`       // for later work on the story
	MergeNotes   []string  `json:"merge_notes,omitempty"` // for whoever merges and deploys
	Refactorings []string  `json:"refactorings,omitempty"`
	// Fixes is read only from the call that is to confirm them.
	Fixes []FixVerdict `json:"fixes,omitempty" jsonschema:"Only when you are given numbered findings whose fix is to be confirmed: one entry for each. One with no entry stays open."`
}

// FixVerdict says whether a severe finding is mended.
type FixVerdict struct {
	N        int    `json:"n"`
	Fixed    bool   `json:"fixed" jsonschema:"True only if the code as it is now no longer has the fault."`
	Evidence string `json:"evidence" jsonschema:"The file and line that show it."`
}

// Finding is one point of a review.
type Finding struct {
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	Fixable  bool     `json:"fixable"`
	Task     string   `json:"task,omitempty"` // the task that it concerns
}

// Severity grades a finding. A high one that stays open makes the pull request a draft.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)
