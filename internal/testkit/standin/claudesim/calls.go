package claudesim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ralph/internal/text/jsonfile"
	"ralph/internal/work"
)

const (
	callsDir = "claude-calls"
	usesDir  = "claude-rule-uses"
)

// Call is an entry of the log.
type Call struct {
	Program     string // claude, codex or opencode
	Phase       work.Phase
	Story, Task string
	Slice       int
	Iteration   int
	Model       string
	Prompt      string
	// Argv, Env and PID are the stand-in program's. An API knows only the first request: its body, path and header.
	Argv, Env []string
	PID       int
	Request   json.RawMessage `json:",omitempty"`
	Path      string          `json:",omitempty"`
	Header    http.Header     `json:",omitempty"`
}

// Calls returns the calls that were played from the script in dir, oldest first.
func Calls(dir string) ([]Call, error) {
	var calls []Call
	for n := 1; ; n++ {
		var call Call
		if err := jsonfile.Read(callPath(dir, n), &call); errors.Is(err, fs.ErrNotExist) {
			return calls, nil
		} else if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
}

func callPath(dir string, n int) string {
	return filepath.Join(dir, callsDir, strconv.Itoa(n)+".json")
}

// variable returns one of the variables that the runner lists at the end of each prompt.
func (c Call) variable(name string) string {
	for line := range strings.Lines(c.Input("CALL")) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Input returns the text that the prompt fences off under a name, such as FINDINGS.
func (c Call) Input(name string) string {
	_, text, _ := strings.Cut(c.Prompt, "\n<ralph-data name=\""+name+"\">\n")
	text, _, _ = strings.Cut(text, "</ralph-data>")
	return strings.TrimSpace(text)
}

// begin logs the call and returns its rule. Processes may begin calls at the
// same time and be killed at any moment, so each step is one atomic change.
func (c *Call) begin(dir string) (Rule, error) {
	c.Phase, c.Story, c.Task = work.Phase(c.variable("RALPH_PHASE")), c.variable("STORY_KEY"), cmp.Or(c.variable("JIRA_KEY"), c.variable("TASK_KEY"))
	c.Slice, _ = strconv.Atoi(c.variable("SLICE_NUM"))
	c.Iteration, _ = strconv.Atoi(c.variable("ITERATION"))
	if c.Phase == "" {
		return Rule{}, errors.New("the prompt names no phase")
	}
	var script Script
	if err := errors.Join(jsonfile.Read(filepath.Join(dir, scriptFile), &script), os.MkdirAll(filepath.Join(dir, callsDir), 0o755)); err != nil {
		return Rule{}, fmt.Errorf("read the script: %w", err)
	}
	if err := c.log(dir); err != nil {
		return Rule{}, err
	}
	for i, rule := range script.Rules {
		if rule.matches(*c) && (rule.Times == 0 || use(filepath.Join(dir, usesDir, strconv.Itoa(i)), rule.Times)) {
			return rule.boundTo(*c), nil
		}
	}
	return Rule{}.boundTo(*c), nil
}

// log gives the call the next free number.
func (c *Call) log(dir string) error {
	draft := filepath.Join(dir, callsDir, "draft-"+rand.Text())
	defer os.Remove(draft)
	if err := jsonfile.Write(draft, c, 0o644); err != nil {
		return err
	}
	for n := 1; ; n++ {
		if err := os.Link(draft, callPath(dir, n)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// use takes one of a rule's uses, if one is left.
func use(dir string, times int) bool {
	_ = os.MkdirAll(dir, 0o755)
	for n := range times {
		if os.Mkdir(filepath.Join(dir, strconv.Itoa(n)), 0o755) == nil {
			return true
		}
	}
	return false
}
