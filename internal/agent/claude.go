package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

func (a *Agent) claudeJob(ctx context.Context, call work.Call) (job.Job, error) {
	s, phase := a.opts.Settings, a.phase(call.Phase)
	// A gate may take far longer than the two minutes that a command gets by default.
	timeoutMS := max(s.PhaseTimeout, 10*time.Minute).Milliseconds()
	j := job.Job{Argv: slices.Concat(a.claudeCommand(call), a.permissions(call)), Env: []string{
		"DISABLE_AUTOUPDATER=1", fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", timeoutMS), fmt.Sprint("BASH_MAX_TIMEOUT_MS=", timeoutMS),
		// The runner commits and keeps the notes, and the skills that count are the project's. Each of these is text in every request.
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS=1",
	}}
	if !s.PersonalSetup {
		skills, err := a.linkSkills(filepath.Join(a.opts.StateDir, "skills"), phase.Skills)
		if err != nil {
			return j, fmt.Errorf("link the personal skills of %s: %w", call.Phase, err)
		}
		j.Argv = slices.Concat(j.Argv, skills, []string{"--setting-sources", "project"})
		j.Env = append(j.Env, "ENABLE_CLAUDEAI_MCP_SERVERS=false") // the connectors of a person's account
	}
	settings, flags, err := a.opts.Login.settingsFor(phase.Flags)
	if err != nil {
		return j, err
	}
	j.Argv = append(j.Argv, flags...)

	// Only the job knows where its folders are, so a shell adds the options that name them.
	var late string
	if settings != nil {
		j.Files = append(j.Files, job.File{Name: "settings.json", Data: settings})
		late += ` --settings "` + jobIn + `/settings.json"`
	}
	if call.Browser && !a.opts.Isolated { // to look at its screenshots
		late += ` --add-dir "$` + job.EnvOut + `"`
	}
	if slices.ContainsFunc(call.Attachments, given) {
		late += ` --add-dir "` + jobIn + "/" + attachmentsDir + `"`
	}
	if late != "" {
		j.Argv = throughShell(`exec "$@"`+late, j.Argv)
	}
	return a.opts.Login.Apply(ctx, j, a.opts.Redactor)
}

// throughShell returns a command that runs the script with argv as "$@".
func throughShell(script string, argv []string) []string {
	return append([]string{"sh", "-c", script, "sh"}, argv...)
}

func (a *Agent) claudeCommand(call work.Call) []string {
	s := a.opts.Settings
	// Every tool's description is sent with every request, so only those of use here are named.
	tools := []string{"Bash", "Read", "Grep", "Glob", "Skill"}
	if call.Phase.Writes() {
		tools = append(tools, "Edit", "Write")
	} else if call.Phase == work.PhaseCheck {
		tools = append(tools, "Write")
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
	return argv
}

func (a *Agent) permissions(call work.Call) []string {
	if a.opts.Isolated {
		return []string{"--permission-mode", "bypassPermissions"}
	}
	mode := "dontAsk"
	if call.Phase.Writes() { // this also lets it move and delete files, within the checkout
		mode = "acceptEdits"
	}
	options := []string{"--permission-mode", mode}
	for _, rule := range a.hostRules(call) {
		options = append(options, "--allowedTools", rule)
	}
	for _, rule := range a.hostBans(call.Phase) {
		options = append(options, "--disallowedTools", rule)
	}
	return options
}
