package claudesim

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ralph/internal/testkit/standin"
)

// forever is longer than any test, yet finite, so that a process which a test leaves behind ends.
const forever = 20 * time.Minute

// event is a line of Claude Code's stream-json output.
type event struct {
	Subtype        string          `json:"subtype,omitempty"`
	Type           string          `json:"type"` // second, since it is not the first key of a real result
	Model          string          `json:"model,omitempty"`
	Skills         []string        `json:"skills,omitempty"`
	Message        *message        `json:"message,omitempty"`
	Error          string          `json:"error,omitempty"`
	Attempt        int             `json:"attempt,omitempty"`
	ErrorStatus    int             `json:"error_status,omitempty"`
	RateLimit      *rateLimit      `json:"rate_limit_info,omitempty"`
	IsError        bool            `json:"is_error,omitempty"`
	Result         string          `json:"result,omitempty"`
	Output         json.RawMessage `json:"structured_output,omitempty"`
	Turns          int             `json:"num_turns,omitempty"`
	Cost           *float64        `json:"total_cost_usd,omitempty"`
	TerminalReason string          `json:"terminal_reason,omitempty"`
	APIStatus      int             `json:"api_error_status,omitempty"`
	APIError       string          `json:"api_error,omitempty"`
	StopReason     string          `json:"stop_reason,omitempty"`
	Tasks          []string        `json:"tasks,omitempty"`
}

type rateLimit struct {
	Status   string `json:"status"`
	ResetsAt int64  `json:"resetsAt,omitempty"`
}

func emit[T event | codexEvent](e T) { _ = json.NewEncoder(os.Stdout).Encode(e) }

func say(b block) {
	emit(event{Type: "assistant", Message: &message{Role: "assistant", Content: []block{b}}})
}

// Main is the stand-in for claude.
func Main() int { return exit("claude", claude) }

func exit(program string, run func(args []string) (int, error)) int {
	code, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s stand-in: %v\n", program, err)
		return 1
	}
	return code
}

func claude(args []string) (int, error) {
	flags := flag.NewFlagSet("claude", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	version, batch, verbose := flags.Bool("version", false, ""), flags.Bool("p", false, ""), flags.Bool("verbose", false, "")
	format, schema, model := flags.String("output-format", "", ""), flags.String("json-schema", "", ""), flags.String("model", "", "")
	budget := flags.Float64("max-budget-usd", 0, "")
	sources := flags.String("setting-sources", "user,project,local", "")
	found := skillsIn(".claude", "")
	flags.Func("add-dir", "", func(dir string) error {
		found = append(found, skillsIn(filepath.Join(dir, ".claude"), "")...)
		return nil
	})
	flags.Func("plugin-dir", "", func(dir string) error {
		found = append(found, skillsIn(dir, filepath.Base(dir)+":")...)
		return nil
	})
	for name := range strings.FieldsSeq("max-turns permission-mode tools allowedTools disallowedTools mcp-config settings effort fallback-model append-system-prompt") {
		flags.String(name, "", "")
	}
	for name := range strings.FieldsSeq("no-session-persistence exclude-dynamic-system-prompt-sections strict-mcp-config") {
		flags.Bool(name, false, "")
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return 0, err
	case *version:
		fmt.Println(Version, "(Claude Code)")
		return 0, nil
	case !*batch || !*verbose || *format != "stream-json" || !json.Valid([]byte(*schema)) || flags.NArg() > 0:
		return 0, fmt.Errorf("unknown call %q", args)
	}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	rule, err := beginProgram("claude", *model)
	if err != nil {
		return 0, err
	}
	if strings.Contains(*sources, "user") {
		found = append(found, skillsIn(filepath.Join(os.Getenv("HOME"), ".claude"), "")...)
	}
	emit(event{Type: "system", Subtype: "init", Model: *model, Skills: found})
	if err := act(rule, true); err != nil {
		return 0, err
	}
	if err := playFault(rule.Fault, interrupted); err != nil {
		return 0, err
	}
	result := resultOf(rule, *budget)
	if len(interrupted) > 0 {
		emit(event{Type: "result", Subtype: "error_during_execution", IsError: true, TerminalReason: "aborted_tools", Cost: &rule.CostUSD})
		return 0, nil
	}
	emit(result)
	if rule.Fault == SecondResult {
		emit(event{Type: "result", Subtype: "success", Result: "Done.", Cost: &rule.CostUSD})
		emit(event{Type: "result", Subtype: "error_during_execution", IsError: true, Cost: new(0.0)})
	}
	if rule.Fault == HangAfterResult {
		await(interrupted)
	}
	if result.IsError {
		return 1, nil
	}
	return 0, nil
}

func beginProgram(program, model string) (Rule, error) {
	dir, err := standin.Dir()
	if err != nil {
		return Rule{}, err
	}
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return Rule{}, err
	}
	call := &Call{Program: program, Model: model, Prompt: string(prompt), Argv: os.Args[1:], Env: os.Environ(), PID: os.Getpid()}
	return call.begin(dir)
}

func skillsIn(dir, prefix string) []string {
	files, _ := fs.Glob(os.DirFS(dir), "skills/*/SKILL.md")
	for i, file := range files {
		files[i] = prefix + filepath.Base(filepath.Dir(file))
	}
	return files
}

// act carries out the rule's actions, and tells of them as Claude Code does if asked to.
func act(rule Rule, tell bool) error {
	if tell && rule.Say != "" {
		say(block{Type: "text", Text: &rule.Say})
	}
	for _, use := range rule.toolUses() {
		if tell {
			say(use.block("toolu_scripted"))
		}
		var err error
		switch in := use.Input; use.Name {
		case "Read":
			_, err = os.ReadFile(in.FilePath)
		case "Write":
			err = errors.Join(os.MkdirAll(filepath.Dir(in.FilePath), 0o755), os.WriteFile(in.FilePath, []byte(*in.Content), 0o644))
		case "Bash":
			cmd := exec.Command("/bin/sh", "-c", in.Command)
			cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
			_ = cmd.Run() // a failed command does not end a real call either
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns on SIGINT, and puts the signal back into the channel for the caller.
func await(interrupted chan os.Signal) {
	select {
	case s := <-interrupted:
		signal.Ignore(os.Interrupt)
		if len(interrupted) == 0 {
			interrupted <- s
		}
	case <-time.After(forever):
	}
}

// playFault plays the part of a fault that comes before the result.
func playFault(fault Fault, interrupted chan os.Signal) error {
	switch fault {
	case Crash:
		return errors.New("scripted crash")
	case Hang:
		await(interrupted)

	case BadKey: // the real one tries a refused key for three minutes
		for attempt := 1; attempt <= 3; attempt++ {
			emit(event{Type: "system", Subtype: "api_retry", Attempt: attempt, ErrorStatus: 401, Error: "authentication_failed"})
		}
		await(interrupted)
	case LateAnswer:
		emit(event{Type: "system", Subtype: "background_tasks_changed", Tasks: []string{"sleep"}})
		emit(event{Type: "result", Subtype: "success", Result: "Waiting.", Cost: new(0.0)})
		emit(event{Type: "system", Subtype: "background_tasks_changed"})
	case HoldStdout:
		child := exec.Command("/bin/sleep", fmt.Sprint(forever.Seconds()))
		child.Stdout, child.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
		return child.Start()
	case HugeLine:
		fmt.Print(`{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"`)
		chunk := strings.Repeat("x", 1e6)
		for range 70 {
			fmt.Print(chunk)
		}
		fmt.Println(`"}]}}`)
	default: // the other faults show in the result
	}
	return nil
}

// resultOf emits what leads up to the call's result, and returns that.
func resultOf(rule Rule, budget float64) event {
	result := event{Type: "result", Subtype: "success", Turns: 1 + len(rule.toolUses()), Cost: &rule.CostUSD}
	refusal, refused := refusals[rule.Fault]
	switch {
	case refused:
		// A plain 429 is reported as rejected too, only with no time.
		if refusal.status == 429 {
			limit := &rateLimit{Status: "rejected"}
			if rule.Fault == UsageLimit {
				limit.ResetsAt, result.APIError = time.Now().Add(rule.ResetsIn).Unix(), "usage_limit_reached"
			}
			emit(event{Type: "rate_limit_event", RateLimit: limit})
		}
		emit(event{Type: "assistant", Error: refusal.cliType, Message: &message{Role: "assistant", Content: []block{{Type: "text", Text: &refusal.cliText}}}})
		result.IsError, result.Result, result.APIStatus = true, refusal.cliText, refusal.status
		result.TerminalReason, result.StopReason = cmp.Or(terminalReasons[rule.Fault], "api_error"), stopReasons[rule.Fault]
	case budget > 0 && rule.CostUSD > budget:
		result.Subtype, result.IsError, result.TerminalReason, result.Cost = "error_max_budget_usd", true, "budget_exhausted", &budget
	case rule.Fault == OutOfTurns:
		result.Subtype, result.IsError, result.TerminalReason = "error_max_turns", true, "max_turns"
	case rule.Fault == NoAnswer:
		result.Result = "All done. <promise>COMPLETE</promise>"
	default:
		result.Output, result.Result = rule.Answer, string(rule.Answer)
	}
	return result
}
