package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/job"
	"ralph/internal/work"
)

func (a *Agent) claudeJob(call work.Call) job.Job {
	s := a.opts.Settings
	// Every tool's description is sent with every request, so only those of use here are named.
	tools := []string{"Bash", "Read", "Grep", "Glob", "Skill"}
	if call.Phase.Writes() {
		tools = append(tools, "Edit", "Write")
	}
	for _, rule := range s.AllowedTools {
		if name, _, _ := strings.Cut(rule, "("); !slices.Contains(tools, name) && name != "Edit" && name != "Write" {
			tools = append(tools, name)
		}
	}
	argv := []string{
		"claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--json-schema", string(schemaJSON(call.Phase, false)), "--model", a.model(call), "--tools", strings.Join(tools, ","),
	}
	if s.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(s.MaxTurns))
	}
	if call.BudgetUSD > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(call.BudgetUSD, 'f', -1, 64))
	}
	if a.opts.Isolated {
		argv = append(argv, "--permission-mode", "bypassPermissions")
	} else {
		mode := "dontAsk"
		if call.Phase.Writes() { // this also lets it move and delete files, within the checkout
			mode = "acceptEdits"
		}
		argv = append(argv, "--permission-mode", mode)
		for _, rule := range hostRules(call, a.opts.Gate, s.AllowedTools) {
			argv = append(argv, "--allowedTools", rule)
		}
	}
	argv = append(argv, a.phase(call.Phase).Flags...)
	// Only the job knows where its folders are, so a shell adds the options that name them.
	var late string
	if call.Browser && !a.opts.Isolated { // to look at its screenshots
		late += ` --add-dir "$` + job.EnvOut + `"`
	}
	if slices.ContainsFunc(call.Attachments, given) {
		late += ` --add-dir "` + jobIn + "/" + attachmentsDir + `"`
	}
	if late != "" {
		argv = append([]string{"sh", "-c", `exec "$@"` + late, "sh"}, argv...)
	}
	// A gate may take far longer than the two minutes that a command gets by default.
	patience := max(s.PhaseTimeout, 10*time.Minute).Milliseconds()
	return job.Job{
		Argv: argv, Secrets: []string{config.AnthropicAPIKey, config.ClaudeOAuthToken},
		Env: []string{
			"DISABLE_AUTOUPDATER=1", fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", patience), fmt.Sprint("BASH_MAX_TIMEOUT_MS=", patience),
			// The runner commits and keeps the notes, and the skills that count are the project's. Each of these is text in every request.
			"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS=1",
		},
	}
}

var commandSeparator = regexp.MustCompile(`&&|\|\||[;|\n]`)

// hostRules returns what the agent may do on the host, beside reading the checkout.
func hostRules(call work.Call, gate, further []string) []string {
	rules := []string{"Skill"}
	if call.Phase.Writes() {
		rules = append(rules, "Edit(./**)")
	}
	commands := []string{"git status", "git diff", "git log", "git show", "git blame", "git ls-files", "ddev"}
	if call.Browser {
		commands = append(commands, "agent-browser", "printenv "+job.EnvOut)
	}
	// Claude Code judges each part of a compound command by itself.
	for _, command := range gate {
		commands = append(commands, commandSeparator.Split(command, -1)...)
	}
	for _, command := range commands {
		// A bracket would end the rule early, and the rest would be read as further rules.
		if command = strings.TrimSpace(command); command != "" && !strings.ContainsAny(command, "()") {
			rules = append(rules, "Bash("+command+" *)")
		}
	}
	return append(rules, further...)
}
