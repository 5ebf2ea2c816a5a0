package work

import (
	"encoding/json"
	"slices"
	"strings"
)

// Phase names one kind of agent call.
type Phase string

// The phases, in the order of the loop.
const (
	PhaseDraft        Phase = "draft" // turns a task in words into a PRD
	PhasePlan         Phase = "plan"
	PhaseContract     Phase = "contract"
	PhaseContractEval Phase = "contract-eval"
	PhaseImplement    Phase = "implement"
	PhaseCheck        Phase = "check"
	PhaseReview       Phase = "review"
	PhaseFix          Phase = "fix"
	PhaseDeslop       Phase = "deslop"
)

// Phases lists every phase.
func Phases() []Phase {
	return []Phase{
		PhaseDraft, PhasePlan, PhaseContract, PhaseContractEval,
		PhaseImplement, PhaseCheck, PhaseReview, PhaseFix, PhaseDeslop,
	}
}

// Writes reports whether the phase may change files.
func (p Phase) Writes() bool {
	return p == PhaseImplement || p == PhaseFix || p == PhaseDeslop
}

// ScratchMarks are what check puts into the path of a file with which it tries the code. Test runners
// find tests by folder and by name, so no one place would do. Some want a class's name, hence the second.
func ScratchMarks() []string { return []string{"ralph_scratch", "RalphScratch"} }

// IsScratch reports whether a path has one of the ScratchMarks. Like Claude Code's rules, it ignores case.
func IsScratch(path string) bool {
	return slices.ContainsFunc(ScratchMarks(), func(mark string) bool { return strings.Contains(strings.ToLower(path), strings.ToLower(mark)) })
}

// Call is one request to the agent.
type Call struct {
	Phase  Phase
	Inputs Inputs
	// Attachments are listed at the end of the prompt, whatever its template.
	Attachments []Attachment
	// Grade, for implement, is how hard the plan holds the slice to be. It may be empty.
	Grade Severity
	// Scrutiny, for review, says how able a model the work calls for.
	Scrutiny Scrutiny
	// Critic chooses the reviewer in PRD mode: architect, critic or codex. It is empty otherwise.
	Critic string
	// InJira says that the task is an issue in Jira.
	InJira bool
	// BudgetUSD caps the call, and BudgetTokens does if its model has no price. Zero is no cap.
	BudgetUSD    float64
	BudgetTokens int
	// Browser asks for a browser, whose screenshots are kept under Dir.
	Browser bool
	// Dir is an existing folder that receives the prompt, the transcript and the answer.
	Dir string
	// Activity, if set, hears in one short line each thing that the agent does.
	Activity func(line string)
}

// Scrutiny says how much hangs on a review. Which model that takes is for the agent's driver to say.
type Scrutiny int

// The degrees of scrutiny. With none, the configured model reviews.
const (
	// FinalScrutiny is for a verdict that closes tasks, which the smallest models must not give.
	FinalScrutiny Scrutiny = iota + 1
	// CloseScrutiny is for such a verdict on a large or sensitive change.
	CloseScrutiny
)

// Attachment is a file on an issue: an image or a text that the agent can read, or only a name.
type Attachment struct {
	Issue string // the key of the issue that holds it
	// Name is the file's name there, and may be any text. Claude Code knows an image by its extension.
	Name string
	Data []byte
	// LeftOut says why the agent does not get the file, such as "larger than 5 MB". Data is empty then.
	LeftOut string
}

// Inputs are the texts that a prompt can name as ${NAME}. Those marked env are
// in the agent's environment too. One that does not apply to a phase is empty.
type Inputs struct {
	TaskKey       string `input:"JIRA_KEY,env"` // the story's key in phases that span the story
	StoryKey      string `input:"STORY_KEY,env"`
	HubPath       string `input:"STORY_HUB_PATH,env"`
	SliceNum      string `input:"SLICE_NUM,env"`
	SliceBase     string `input:"SLICE_BASE,env"`     // the commit to diff against; for review, fix and deslop the story's base
	SliceCriteria string `input:"SLICE_CRITERIA,env"` // such as 1,3
	Iteration     string `input:"ITERATION,env"`      // the attempt or round, from 1

	Story       string `input:"STORY"`         // title, description and people's comments
	Task        string `input:"TASK"`          // the same for the sub-task; for draft, the user's words
	Criteria    string `input:"CRITERIA"`      // lines "N. text"; across a story, under a line "### KEY: title" per task
	Plan        string `input:"PLAN"`          // the slices of the task, or of all tasks
	Slice       string `input:"SLICE"`         // the slice at hand: title, type, files
	Contract    string `input:"CONTRACT"`      // how each criterion is to be verified
	Hub         string `input:"HUB"`           // the story hub as text
	QAPlan      string `input:"QA_PLAN"`       // its rows
	Notes       string `input:"NOTES"`         // what earlier phases left for later ones
	Calibration string `input:"CALIBRATION"`   // example verdicts and the project's lessons
	Decisions   string `input:"DECISIONS"`     // the agent's questions, and what people have answered or decided
	Findings    string `input:"FINDINGS"`      // why the last try was refused, or what to fix
	Confirm     string `input:"CONFIRM"`       // for review, the numbered findings whose fix alone it is to judge
	Amendments  string `input:"AMENDMENTS"`    // criteria that were refuted, with the evidence
	Commits     string `input:"COMMITS"`       // what the branch holds already
	Changed     string `input:"CHANGED_FILES"` // one path a line
	Diff        string `input:"DIFF"`          // cut, with a note, when long
	Proofs      string `input:"PROOFS"`        // what the runner proved, with the red test's log
	Gate        string `input:"GATE"`          // the gate's commands
	Protected   string `input:"PROTECTED"`     // patterns of paths that must not change
	Tests       string `input:"TESTS"`         // which paths count as tests, and which need none
	Browser     string `input:"BROWSER"`       // the site's address, the URLs to open and a login link
}

// Reply is what came of a call. Its cost counts even when the call ended in a fault.
type Reply struct {
	// Answer fits the phase's schema. It is nil when Failure is set.
	Answer json.RawMessage `json:"answer,omitempty"`
	// Failure says why the agent gave no usable answer through its own doing:
	// it hung, ran out of turns or time, or answered nothing or nonsense.
	Failure string `json:"failure,omitempty"`
	// Capped is set, beside Failure, when the call stopped at its budget.
	Capped  bool    `json:"capped,omitempty"`
	CostUSD float64 `json:"cost_usd"`
	// Tokens is what the call used, if its model has no price.
	Tokens int `json:"tokens,omitempty"`
	// CostUnknown is set when the call may have spent money or tokens, and reported none.
	CostUnknown bool   `json:"cost_unknown,omitempty"`
	Model       string `json:"model,omitempty"`
	Turns       int    `json:"turns,omitempty"`
	// Denied tells a person what the agent was not allowed to do, and how to allow it.
	Denied string `json:"-"`
	// Wrote has, for check, the text that the agent last asked to write to each path in the checkout.
	Wrote map[string]string `json:"-"`
}

// RunningCommand starts a line of activity that tells of a command of the project's, which ralph runs itself.
const RunningCommand = "ralph is running "
