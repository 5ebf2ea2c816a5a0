package agent

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/work"
)

// varied returns a call whose inputs all hold the mark, but for those that are named.
func varied(prompt, mark string, steady ...string) work.Call {
	call := work.Call{Phase: work.Phase(prompt)}
	if !slices.Contains(work.Phases(), call.Phase) {
		call.Phase, call.Critic = work.PhaseReview, prompt
	}
	for field, value := range reflect.ValueOf(&call.Inputs).Elem().Fields() {
		if value.SetString(mark); slices.Contains(steady, field.Name) {
			value.SetString("steady " + field.Name)
		}
	}
	// These come with instructions of their own, or choose another prompt.
	if call.Inputs.Browser, call.Inputs.Decisions = "", ""; prompt != "confirm" {
		call.Inputs.Confirm = ""
	}
	return call
}

// parting returns where two texts begin to differ.
func parting(a, b string) (at int) {
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}

// A model's service caches a request from its start, so what changes least must come first.
func TestPromptsStartTheSameBetweenCalls(t *testing.T) {
	t.Parallel()
	a, err := New(Options{Settings: config.Defaults().Agent})
	must(t, err)
	dataOnly := regexp.MustCompile(`^[^<]*</ralph-data>(\s*<ralph-data name="\w+">[^<]*</ralph-data>)*\s*$`)
	ofTheRun := []string{"Gate", "Calibration", "Protected", "Tests"}
	ofTheStory := slices.Concat(ofTheRun, []string{"Story", "Hub", "QAPlan"})
	for _, name := range PromptNames() {
		for _, steady := range [][]string{ofTheRun, ofTheStory} {
			first, err := a.Render(varied(name, "first", steady...))
			must(t, err)
			second, err := a.Render(varied(name, "second", steady...))
			must(t, err)
			if rest := first[parting(first, second):]; !dataOnly.MatchString(rest) || strings.Contains(rest, "steady") {
				t.Errorf("%s: with %v the same, instructions or those inputs follow the first difference:\n%s", name, steady, rest)
			}
		}
	}
}
