package agent

import (
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/config"
	"ralph/internal/work"
)

func render(t *testing.T, opts Options, call work.Call) string {
	t.Helper()
	opts.Settings = config.Defaults().Agent
	a, err := New(opts)
	must(t, err)
	prompt, err := a.Render(call)
	must(t, err)
	return prompt
}

func overriding(name, text string) Options {
	return Options{Files: fstest.MapFS{".ralph/prompts/" + name + ".md": {Data: []byte(text)}}}
}

func TestEveryPromptHasTheDecisionsOnce(t *testing.T) {
	t.Parallel()
	for _, name := range PromptNames() {
		for _, opts := range []Options{{}, overriding(name, "Work."), overriding(name, "Heed ${DECISIONS}")} {
			call := varied(name, "x")
			call.Inputs.Decisions = "Round down."
			if got := render(t, opts, call); strings.Count(got, "Round down.") != 1 {
				t.Errorf("%s gave:\n%s", name, got)
			}
		}
	}
}

func TestPromptsLeaveOutWhatDoesNotApply(t *testing.T) {
	t.Parallel()
	for _, name := range PromptNames() {
		call := varied(name, "")
		call.Inputs.Story = "US-1: Round prices"
		got := strings.ToLower(render(t, Options{Isolated: true}, call))
		for _, word := range []string{"jira", "hub", "qa_plan", "ddev", "browser", "decisions", "you may run", "\n\n</ralph-data>", "${", "\n\n\n"} {
			if strings.Contains(got, word) {
				t.Errorf("%s has %q", name, word)
			}
		}
	}
}

func TestPromptsSayWhatApplies(t *testing.T) {
	t.Parallel()
	goProject := Options{Files: fstest.MapFS{"go.mod": {}}}
	for want, got := range map[string]string{
		"This is a DDEV site":      render(t, Options{DDEV: true}, work.Call{Phase: work.PhaseImplement}),
		"`go get`":                 render(t, goProject, work.Call{Phase: work.PhaseImplement}),
		"agent-browser screenshot": render(t, Options{}, work.Call{Phase: work.PhaseCheck, Inputs: work.Inputs{Browser: "The site"}}),
		"Agree with HUB":           render(t, Options{}, work.Call{Phase: work.PhaseContract, Inputs: work.Inputs{Hub: "A hub"}}),
		"JIRA_KEY=SHOP-1":          render(t, Options{}, work.Call{Phase: work.PhasePlan, InJira: true, Inputs: work.Inputs{TaskKey: "SHOP-1"}}),
		"JIRA_KEY=US-1":            render(t, overriding("plan", "Plan."), work.Call{Phase: work.PhasePlan, Inputs: work.Inputs{TaskKey: "US-1"}}),
		"you may run":              render(t, overriding("fix", "Mend."), work.Call{Phase: work.PhaseFix}),
		"# Confirm the fixes":      render(t, overriding("review", "Judge."), work.Call{Phase: work.PhaseReview, Inputs: work.Inputs{Confirm: "1. x"}}),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestConditionsInATemplate(t *testing.T) {
	t.Parallel()
	values := map[string]string{"A": "${end}", "B": ""}
	for template, want := range map[string]string{
		"1${if A}2${if B}3${end}4${end}5":                 "1245\n",
		"${if B}${if A}1${end}2${end}${A}":                "${end}\n",
		"$${if B}1$${end}":                                "${if B}1${end}\n",
		"1\n<ralph-data name=\"B\">\n${B}\n</ralph-data>": "1\n",
		"${if A}1": "has no ${end}", "1${end}": "is not an input", "${if C}1${end}": "is not an input",
	} {
		if err := checkTemplate(template, values); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q: %v", template, err)
			}
		} else if got := fill(template, values); got != want {
			t.Errorf("%q gave %q, want %q", template, got, want)
		}
	}
}
