package agent

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/work"
)

// Neither program reports what a sub-agent costs, so one would spend outside the budgets.
func TestCodexAndOpenCodeAreToldToStartNoSubAgent(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`agent = "codex"`: "features.multi_agent=false",
		`agent = "opencode"; model = "openai/small"`: `"task":"deny"`,
	} {
		settings := settingsOf(t, text+"; budget-tokens = 1000")
		for _, isolated := range []bool{false, true} {
			a, err := New(Options{Settings: settings.Agent, Isolated: isolated, Budget: settings.Budget})
			must(t, err)
			j, _, err := a.start(t.Context(), work.Call{Phase: work.PhaseImplement}, func() {}, func() {})
			must(t, err)
			if given := strings.Join(slices.Concat(j.Argv, j.Env), " "); !strings.Contains(given, want) {
				t.Errorf("%s, isolated %t: no %s in %s", text, isolated, want, given)
			}
		}
	}
}
