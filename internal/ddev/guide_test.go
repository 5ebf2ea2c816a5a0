package ddev

import (
	"os"
	"strings"
	"testing"

	"ralph/internal/config"
)

func TestTheGuidesSettingsLoadAndItsCommandsAreAllowed(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/drupal.md")
	must(t, err)
	_, text, _ := strings.Cut(string(page), "```toml\n")
	text, _, _ = strings.Cut(text, "```")
	layer, err := config.FromFile("docs/drupal.md", strings.NewReader(text))
	must(t, err)
	settings := config.Merge(layer)
	if from, err := source(settings.DB, true); from != config.SourceMittwald || len(settings.Proofs.Gate) == 0 {
		t.Fatalf("the source is %q, %v, and the gate %q", from, err, settings.Proofs.Gate)
	}
	for _, line := range append(settings.Proofs.Gate, settings.Loop.Prepare...) {
		if _, err := (policy{verbs: settings.DDEV.Verbs}).translate(strings.Fields(line)[1:], ""); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}
