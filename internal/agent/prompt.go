package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/textfile"
	"ralph/internal/work"
	"ralph/prompts"
)

const (
	maxTemplateMiB = 1
	maxPrompt      = 10_000_000 // the most that Claude Code reads from its input
)

var (
	placeholder = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)\}`)
	fence       = regexp.MustCompile(`(?i)<(/?ralph-data)`)
)

// PromptNames lists the prompts: one for each phase, and one for each critic.
func PromptNames() []string {
	var names []string
	for _, phase := range work.Phases() {
		names = append(names, string(phase))
	}
	return append(names, "architect", "critic", "codex")
}

// Template returns the prompt in force under one of PromptNames, with its placeholders unfilled.
func (a *Agent) Template(name string) string { return a.templates[name] }

func (a *Agent) loadPrompts() error {
	known, _ := inputs(work.Call{})
	for _, name := range PromptNames() {
		named := a.phase(work.Phase(name)).Prompt
		file := path.Clean(cmp.Or(named, path.Join(a.opts.Settings.Prompts, name+".md")))
		text, err := textfile.Read(a.opts.Files, file, maxTemplateMiB)
		if named == "" && (a.opts.Settings.Prompts == "" || errors.Is(err, fs.ErrNotExist)) {
			text, err = textfile.Read(prompts.Files, name+".md", maxTemplateMiB)
		}
		if err == nil && strings.TrimSpace(text) == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return work.Faultf(work.Usage, "prompt %s: %w; mend it on the base branch", file, err)
		}
		for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
			if _, ok := known[m[1]]; !ok && !strings.HasPrefix(m[0], "$$") {
				return work.Faultf(work.Usage, "prompt %s: %s is not an input; write $%[2]s to keep it as text, or use one of %s",
					file, m[0], strings.Join(slices.Sorted(maps.Keys(known)), ", "))
			}
		}
		a.templates[name] = text
	}
	// Claude Code reads AGENTS.md only where there is no CLAUDE.md, or where that imports it.
	agents, _ := textfile.Read(a.opts.Files, "AGENTS.md", maxTemplateMiB)
	for _, file := range []string{"CLAUDE.md", ".claude/CLAUDE.md"} {
		claude, err := textfile.Read(a.opts.Files, file, maxTemplateMiB)
		if err == nil && agents != "" && claude != agents && !strings.Contains(claude, "@AGENTS.md") {
			a.instructions = "The project's AGENTS.md, which applies to this work:\n\n" + agents + "\n\n---\n\n"
		}
	}
	return nil
}

// inputs returns what a prompt can name, and which of those names are variables too.
func inputs(call work.Call) (values map[string]string, env []string) {
	values, env = map[string]string{"RALPH_LOOP": "1", "RALPH_PHASE": string(call.Phase)}, []string{"RALPH_LOOP", "RALPH_PHASE"}
	for field, value := range reflect.ValueOf(call.Inputs).Fields() {
		name, isEnv := strings.CutSuffix(field.Tag.Get("input"), ",env")
		values[name] = value.String()
		if isEnv {
			env = append(env, name)
		}
	}
	return values, env
}

func callVariables(call work.Call) []string {
	values, env := inputs(call)
	for i, name := range env {
		env[i] = name + "=" + values[name]
	}
	return env
}

// fenced keeps a text from closing the block that it stands in, or opening another.
func fenced(text string) string { return fence.ReplaceAllString(text, "&lt;$1") }

// Render returns the prompt that Ask sends for the call.
func (a *Agent) Render(call work.Call) (string, error) {
	name := string(call.Phase)
	if call.Phase == work.PhaseReview {
		name = cmp.Or(call.Critic, name)
	}
	template, ok := a.templates[name]
	if !ok {
		return "", work.Faultf(work.Usage, "there is no prompt %q; there are %s", name, strings.Join(PromptNames(), ", "))
	}
	var prompt strings.Builder
	if name != "codex" { // Codex reads AGENTS.md itself, and has no Skill tool
		prompt.WriteString(a.instructions)
		if skills := a.phase(call.Phase).Skills; len(skills) > 0 {
			prompt.WriteString("First load these skills with the Skill tool: " + strings.Join(skills, ", ") +
				". Work by them, except where they differ from what follows.\n\n")
		}
	}
	values, _ := inputs(call)
	prompt.WriteString(placeholder.ReplaceAllStringFunc(template, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		return fenced(values[match[2:len(match)-1]])
	}))
	// Check must answer for each declared test, which it learns of only there.
	if call.Phase == work.PhaseCheck && call.Inputs.Proofs != "" && !strings.Contains(template, "${PROOFS}") {
		prompt.WriteString("\n<ralph-data name=\"PROOFS\">\n" + fenced(call.Inputs.Proofs) + "\n</ralph-data>\n")
	}
	prompt.WriteString("\n<ralph-data name=\"CALL\">\n" + fenced(strings.Join(callVariables(call), "\n")) + "\n</ralph-data>\n")
	prompt.WriteString(attachmentList(call.Attachments))
	if prompt.Len() > maxPrompt {
		return "", work.Faultf(work.Usage, "the %s prompt for %s is larger than 10 MB; shorten the issue's text", name, call.Inputs.TaskKey)
	}
	return prompt.String(), nil
}
