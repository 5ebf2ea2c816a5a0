package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ralph/internal/sandbox/job"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// claude drives `claude -p`.
type claude struct {
	base         fs.FS
	found        claudeLogin
	instructions func() string
}

func newClaude(m Machine) claude {
	return claude{m.Base, readClaudeLogin(m), sync.OnceValue(func() string { return unreadInstructions(m.Base) })}
}

// unreadInstructions returns the project's AGENTS.md, if Claude Code would not read it by itself.
// It does so only where there is no CLAUDE.md, or where that imports it.
func unreadInstructions(base fs.FS) string {
	agents, _ := textfile.Read(base, "AGENTS.md", maxTemplateMiB)
	for _, file := range []string{"CLAUDE.md", ".claude/CLAUDE.md"} {
		own, err := textfile.Read(base, file, maxTemplateMiB)
		if err == nil && agents != "" && own != agents && !strings.Contains(own, "@AGENTS.md") {
			return "The project's AGENTS.md, which applies to this work:\n\n" + agents + "\n\n---\n\n"
		}
	}
	return ""
}

func (c claude) login(string) login { return c.found }

// model never gives a final verdict to less than Sonnet, and takes Opus for close scrutiny.
func (claude) model(named string, scrutiny work.Scrutiny) (string, error) {
	named = cmp.Or(named, "sonnet")
	switch small := strings.Contains(named, "haiku"); {
	case scrutiny == work.CloseScrutiny && (small || strings.Contains(named, "sonnet")):
		return "opus", nil
	case scrutiny == work.FinalScrutiny && small:
		return "sonnet", nil
	}
	return named, nil
}

func (c claude) brief(r request) briefing {
	b := briefing{head: c.instructions(), allowed: r.allowed(r.call.Phase)}
	if skills := r.role.skills; len(skills) > 0 {
		b.head += "First load these skills with the Skill tool: " + strings.Join(skills, ", ") + ". Work by them, except where they differ from what follows.\n\n"
	}
	return b
}

func (c claude) start(r request) (job.Job, reader, error) {
	s, call, timeoutMS := r.opts.Settings, r.call, r.commandTimeout().Milliseconds()
	j := job.Job{Argv: slices.Concat(r.role.command, claudeOptions(r), claudePermissions(r)), Env: []string{
		"DISABLE_AUTOUPDATER=1", fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", timeoutMS), fmt.Sprint("BASH_MAX_TIMEOUT_MS=", timeoutMS),
		// The runner commits and keeps the notes, and the skills that count are the project's. Each of these is text in every request.
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS=1",
	}}
	if !s.PersonalSetup {
		skills, err := c.linkSkills(filepath.Join(r.opts.StateDir, "skills"), r.role.skills)
		if err != nil {
			return j, nil, fmt.Errorf("link the personal skills of %s: %w", call.Phase, err)
		}
		j.Argv = slices.Concat(j.Argv, skills, []string{"--setting-sources", "project"})
		j.Env = append(j.Env, "ENABLE_CLAUDEAI_MCP_SERVERS=false") // the connectors of a person's account
	}
	settings, flags, err := c.found.settingsFor(r.role.flags)
	if err != nil {
		return j, nil, err
	}
	j.Argv = append(j.Argv, flags...)

	// Only the job knows where its folders are, so a shell adds the options that name them.
	var late string
	if settings != nil {
		j.Files = append(j.Files, job.File{Name: "settings.json", Data: settings})
		late += ` --settings "` + jobIn + `/settings.json"`
	}
	if call.Browser && !r.opts.Isolated { // to look at its screenshots
		late += ` --add-dir "$` + job.EnvOut + `"`
	}
	if slices.ContainsFunc(call.Attachments, given) {
		late += ` --add-dir "` + jobIn + "/" + attachmentsDir + `"`
	}
	if late != "" {
		j.Argv = throughShell(`exec "$@"`+late, j.Argv)
	}
	return j, &claudeReader{request: r, model: r.role.model, credential: cmp.Or(c.found.credential, "the login of claude")}, nil
}

func claudeOptions(r request) []string {
	s, call := r.opts.Settings, r.call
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
		"-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--json-schema", string(schemaJSON(call.Phase, false)), "--model", r.role.model, "--tools", strings.Join(tools, ","),
	}
	if s.MaxTurns > 0 {
		argv = append(argv, "--max-turns", strconv.Itoa(s.MaxTurns))
	}
	if call.BudgetUSD > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(call.BudgetUSD, 'f', -1, 64))
	}
	return argv
}

func claudePermissions(r request) []string {
	call := r.call
	if r.opts.Isolated {
		return []string{"--permission-mode", "bypassPermissions"}
	}
	mode := "dontAsk"
	if call.Phase.Writes() { // this also lets it move and delete files, within the checkout
		mode = "acceptEdits"
	}
	options := []string{"--permission-mode", mode}
	for _, rule := range r.hostRules(call) {
		options = append(options, "--allowedTools", rule)
	}
	for _, rule := range r.hostBans(call.Phase) {
		options = append(options, "--disallowedTools", rule)
	}
	return options
}
