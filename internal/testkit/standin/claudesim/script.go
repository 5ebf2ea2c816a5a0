// Package claudesim plays the model from a Script. One script drives a stand-in
// for the claude program, one for codex, and the HTTP APIs that the real programs call.
package claudesim

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/testkit/standin"
	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

// Version is the release of Claude Code that the stand-in imitates.
const Version = "2.1.328"

// DefaultCostUSD is the cost of a call whose rule names none.
const DefaultCostUSD = 0.01

// Script says what the model does. The first rule that matches a call plays it.
// A call that no rule matches changes nothing and gives a passing answer.
type Script struct {
	Rules []Rule
}

// Rule matches calls and says what happens in them. A matcher left out matches every call.
// In Write and Answer, ${JIRA_KEY}, ${STORY_KEY}, ${SLICE_NUM} and ${ITERATION} stand for the call's.
type Rule struct {
	Phase     work.Phase
	Story     string
	Task      string
	Slice     int
	Iteration int
	PromptHas string
	// Times limits the rule to the first calls that it matches, across runs.
	Times int

	// The actions happen in this order, in the call's working folder.
	Say             string
	ReadAttachments bool     // reads each file that the prompt lists
	Skills          []string // the API only
	Read            []string
	Write           map[string]string // path: content
	Shell           []string          // one that fails does not fail the call

	// Answer defaults to a passing one. See JSON.
	Answer json.RawMessage `json:",omitempty"`
	// CostUSD above the call's budget ends the call there, with no answer.
	CostUSD float64
	Fault   Fault
	// ResetsIn is how far off the end of a UsageLimit is.
	ResetsIn time.Duration
}

// Fault is a way for a call to go wrong.
type Fault string

// Faults of the agent. The rule's actions come first.
const (
	NoAnswer        Fault = "no-answer"         // success with no structured output
	InvalidAnswer   Fault = "invalid-answer"    // an answer that does not fit the schema
	OutOfTurns      Fault = "out-of-turns"      // stops at --max-turns
	Crash           Fault = "crash"             // exits with no result; the program only
	Hang            Fault = "hang"              // falls silent; reports its cost on SIGINT
	HangAfterResult Fault = "hang-after-result" // the program only
	HoldStdout      Fault = "hold-stdout"       // answers, and leaves a child in a session of its own
	HugeLine        Fault = "huge-line"         // answers after a line of 70 MB; the program only
	QuotedError     Fault = "quoted-error"      // answers after quoting the service's errors
	SecondResult    Fault = "second-result"     // answers, and gives a result with no answer when a background command ends
	LateAnswer      Fault = "late-answer"       // gives a result with no answer, and answers when a background command ends
)

// Faults of the model's service. They cost CostUSD only when the rule sets it.
const (
	BadKey        Fault = "bad-key"
	NoCredit      Fault = "no-credit"
	UsageLimit    Fault = "usage-limit"
	RateLimit     Fault = "rate-limit"
	Overloaded    Fault = "overloaded"
	Dropped       Fault = "dropped" // the connection ends with no reply
	UnknownModel  Fault = "unknown-model"
	TooLong       Fault = "too-long"
	Filtered      Fault = "filtered"    // the content filter blocks the reply
	BadRequest    Fault = "bad-request" // as from a gateway that lacks a feature
	BadImage      Fault = "bad-image"
	Refused       Fault = "refused"      // the model declines
	ContextFull   Fault = "context-full" // the context is full, and compacting it fails
	OutputTooLong Fault = "output-too-long"
)

const quotedErrors = `The log says "You've hit your 5-hour limit", "Invalid API key" and "API Error: 529", then
{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"api_error":"usage_limit_reached"}`

// JSON encodes a phase's answer, such as a work.Check, for a rule. Lists left nil become empty ones.
func JSON[T work.Draft | work.Plan | work.Contract | work.ContractEval | work.Change | work.Check | work.Review](answer T) json.RawMessage {
	data, _ := json.MarshalIndent(answer, "", "") // plain values always encode
	// With a value on each line, no null inside a string stands at a line's end.
	text := strings.NewReplacer(": null,\n", ": [],", ": null\n", ": []", "\n", "").Replace(string(data))
	return json.RawMessage(text)
}

const scriptFile = "claude-script.json"

// Install makes this executable callable as dir/claude and dir/codex, and saves the script.
// The executable must dispatch those names to Main and CodexMain.
func Install(dir string, script Script) error {
	return errors.Join(standin.Install(dir, "claude"), standin.Install(dir, "codex"), Save(dir, script))
}

// Save sets the script in dir. The log of calls stays, and each rule's Times starts anew.
func Save(dir string, script Script) error {

	return errors.Join(os.RemoveAll(filepath.Join(dir, usesDir)), os.MkdirAll(dir, 0o755), jsonfile.Write(filepath.Join(dir, scriptFile), script, 0o644))
}

func (r Rule) matches(c Call) bool {
	return cmp.Or(r.Phase, c.Phase) == c.Phase && cmp.Or(r.Story, c.Story) == c.Story && cmp.Or(r.Task, c.Task) == c.Task &&
		cmp.Or(r.Slice, c.Slice) == c.Slice && cmp.Or(r.Iteration, c.Iteration) == c.Iteration && strings.Contains(c.Prompt, r.PromptHas)
}

// boundTo fills in what the rule leaves to the call.
func (r Rule) boundTo(c Call) Rule {
	fill := strings.NewReplacer("${JIRA_KEY}", c.Task, "${STORY_KEY}", c.Story,
		"${SLICE_NUM}", strconv.Itoa(c.Slice), "${ITERATION}", strconv.Itoa(c.Iteration)).Replace
	write := map[string]string{}
	for path, content := range r.Write {
		write[fill(path)] = fill(content)
	}
	r.Write = write
	for line := range strings.Lines(c.Input("ATTACHMENTS")) {
		if file, _, _ := strings.Cut(line, ` ("`); r.ReadAttachments && filepath.IsAbs(file) {
			r.Read = append(r.Read, file)
		}
	}
	switch {
	case r.Fault == InvalidAnswer:
		r.Answer = json.RawMessage(`{"done":true}`)
	case r.Answer == nil:
		r.Answer = passing(c)
	default:
		r.Answer = json.RawMessage(fill(string(r.Answer)))
	}
	if r.Fault == QuotedError {
		r.Say = quotedErrors
	}
	if _, refused := refusals[r.Fault]; !refused {
		r.CostUSD = cmp.Or(r.CostUSD, DefaultCostUSD)
	}
	return r
}

// toolUse is one action as a call of one of Claude Code's tools.
type toolUse struct {
	Name  string
	Input toolInput
}

type toolInput struct {
	FilePath   string  `json:"file_path,omitempty"`
	Content    *string `json:"content,omitempty"`
	Command    string  `json:"command,omitempty"`
	Background bool    `json:"run_in_background,omitempty"`
	Skill      string  `json:"skill,omitempty"`
}

func (r Rule) toolUses() []toolUse {
	var uses []toolUse
	for _, skill := range r.Skills {
		uses = append(uses, toolUse{"Skill", toolInput{Skill: skill}})
	}
	for _, path := range r.Read {
		uses = append(uses, toolUse{"Read", toolInput{FilePath: path}})
	}
	for _, path := range slices.Sorted(maps.Keys(r.Write)) {
		uses = append(uses, toolUse{"Write", toolInput{FilePath: path, Content: new(r.Write[path])}})
	}
	for _, command := range r.Shell {
		uses = append(uses, toolUse{"Bash", toolInput{Command: command}})
	}
	return uses
}

// refusal is a fault of the service: what the API sends, and what Claude Code makes of it.
type refusal struct {
	status           int
	apiType, apiText string
	cliType, cliText string
}

var refusals = map[Fault]refusal{
	BadKey:       {401, "authentication_error", "invalid x-api-key", "authentication_failed", "Invalid API key"},
	NoCredit:     {400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", "billing_error", "Credit balance is too low"},
	UsageLimit:   {429, "rate_limit_error", "usage limit reached", "rate_limit", "You've hit your 5-hour limit"},
	RateLimit:    {429, "rate_limit_error", "rate limit exceeded", "rate_limit", "API Error: Request rejected (429)"},
	Overloaded:   {529, "overloaded_error", "Overloaded", "server_error", "API Error: Repeated 529 Overloaded errors"},
	Dropped:      {0, "", "", "server_error", "API Error: Connection refused"},
	UnknownModel: {404, "not_found_error", "model not found", "model_not_found", "There's an issue with the selected model"},
	TooLong:      {400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum", "invalid_request", "Prompt is too long"},
	Filtered:     {400, "invalid_request_error", "Output blocked by content filtering policy", "unknown", "API Error: 400 Output blocked by content filtering policy"},
	BadRequest:   {400, "invalid_request_error", "Extra inputs are not permitted", "unknown", "API Error: 400 Extra inputs are not permitted"},
	BadImage:     {400, "invalid_request_error", "Could not process image", "invalid_request", "API Error: an image in the conversation could not be processed"},
	// The API answers these with 200, and Claude Code reports no status.
	Refused:       {0, "", "", "invalid_request", "API Error: the model's safeguards flagged this message"},
	ContextFull:   {0, "", "", "invalid_request", "Prompt is too long · automatic compaction failed"},
	OutputTooLong: {0, "", "", "max_output_tokens", "API Error: Claude's response exceeded the 128000 output token maximum"},
}

// terminalReasons holds the refusals whose terminal_reason is not api_error, and stopReasons those that the model's turn ends with.
var (
	terminalReasons = map[Fault]string{TooLong: "prompt_too_long", ContextFull: "blocking_limit", BadImage: "image_error"}
	stopReasons     = map[Fault]string{Refused: "refusal", OutputTooLong: "max_tokens"}
)
