package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"reflect"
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

// PromptNames lists the prompts: one for each phase, one for each critic, and one for the review that confirms fixes.
func PromptNames() []string {
	var names []string
	for _, phase := range work.Phases() {
		names = append(names, string(phase))
	}
	return append(names, "architect", "critic", "codex", "confirm")
}

// Template returns the prompt in force under one of PromptNames, with its placeholders unfilled.
func (a *Agent) Template(name string) string { return a.templates[name] }

func (a *Agent) loadPrompts() error {
	known := a.values(work.Call{}, "")
	for _, name := range PromptNames() {
		named := a.opts.Settings.Phase(work.Phase(name)).Prompt
		file := path.Clean(cmp.Or(named, path.Join(a.opts.Settings.Prompts, name+".md")))
		text, err := textfile.Read(a.opts.Files, file, maxTemplateMiB)
		if named == "" && (a.opts.Settings.Prompts == "" || errors.Is(err, fs.ErrNotExist)) {
			text, err = textfile.Read(prompts.Files, name+".md", maxTemplateMiB)
		}
		if err == nil && strings.TrimSpace(text) == "" {
			err = errors.New("it is empty")
		}
		if err == nil {
			err = checkTemplate(text, known)
		}
		if err != nil {
			return work.Faultf(work.Usage, "prompt %s: %w; fix that file on the base branch", file, err)
		}
		a.templates[name] = text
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

// values returns all that a prompt can name: the call's inputs, and the agent's working conditions.
func (a *Agent) values(call work.Call, allowed string) map[string]string {
	values, _ := inputs(call)
	values["ALLOWED"], values["DDEV"] = allowed, ""
	if a.opts.DDEV {
		values["DDEV"] = "1"
	}
	return values
}

// listedVariables returns the variables for the end of a prompt. A project's own prompt or skill may look for any of them.
func (r request) listedVariables(prompt string) []string {
	call := r.call
	variables := callVariables(call)
	if builtIn, _ := prompts.Files.ReadFile(prompt + ".md"); string(builtIn) != r.templates[prompt] || len(r.role.skills) > 0 {
		return variables
	}
	if i := slices.Index(variables, "JIRA_KEY="+call.Inputs.TaskKey); !call.InJira {
		variables[i] = "TASK_KEY=" + call.Inputs.TaskKey
	}
	return slices.DeleteFunc(variables, func(variable string) bool { return strings.HasSuffix(variable, "=") })
}

// decisionRule says what people's decisions mean for a phase.
func decisionRule(phase work.Phase) string {
	const all = "DECISIONS holds earlier questions with people's answers, and what people have decided unasked. A decision outranks " +
		"the issue's text and the criteria, and a later one outranks an earlier one. "
	switch phase {
	case work.PhaseDraft:
		return all + "Draft the stories to them, and do not ask again what is answered."
	case work.PhasePlan, work.PhaseContract:
		return all + "Work to them, and do not ask again what is answered. Copy a given criterion as it is even if one overturns it: the builder will amend it."
	case work.PhaseImplement:
		return all + "Build to them, and do not ask again what is answered. If one overturns a criterion of this slice, give an entry in `amendments`, with the decision as its evidence."
	case work.PhaseFix, work.PhaseDeslop:
		return all + "Undo nothing that one asks for."
	default:
		return all + "Hold the work against them: it fails where it goes against one. Accept an amendment, or any other departure from a criterion, that one calls for."
	}
}

// Render returns the prompt that Ask sends for the call.
func (a *Agent) Render(call work.Call) (string, error) {
	name := string(call.Phase)
	if call.Phase == work.PhaseReview {
		name = cmp.Or(call.Critic, name)
	}
	if call.Inputs.Confirm != "" {
		name = "confirm"
	}
	template, ok := a.templates[name]
	if !ok {
		return "", work.Faultf(work.Usage, "there is no prompt %q; there are %s", name, strings.Join(PromptNames(), ", "))
	}
	r, err := a.request(call)
	if err != nil {
		return "", err
	}
	briefing := r.role.brief(r)
	values := a.values(call, briefing.allowed)
	var prompt strings.Builder
	prompt.WriteString(briefing.head)
	prompt.WriteString(fill(template, values))
	lacks := func(input string) bool { return values[input] != "" && !strings.Contains(template, "${"+input+"}") }
	if lacks("ALLOWED") {
		prompt.WriteString("\n" + fenced(values["ALLOWED"]) + "\n")
	}
	// Check must answer for each declared test, which it learns of only there.
	if call.Phase == work.PhaseCheck && lacks("PROOFS") {
		prompt.WriteString(dataBlock("PROOFS", values["PROOFS"]))
	}
	if lacks("DECISIONS") {
		prompt.WriteString("\n" + decisionRule(call.Phase) + "\n" + dataBlock("DECISIONS", values["DECISIONS"]))
	}
	prompt.WriteString(dataBlock("CALL", strings.Join(r.listedVariables(name), "\n")))
	prompt.WriteString(attachmentList(call.Attachments))
	if prompt.Len() > maxPrompt {
		return "", work.Faultf(work.Usage, "the %s prompt for %s is larger than 10 MB; shorten the text of the story or its tasks", name, call.Inputs.TaskKey)
	}
	return prompt.String(), nil
}
