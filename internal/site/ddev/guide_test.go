package ddev

import (
	"os"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"ralph/internal/config"
)

func TestTheGuidesSettingsLoadAndItsCommandsAreAllowed(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/drupal.md")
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
		words, err := shell.Fields(line, nil)
		must(t, err)
		if _, err := (policy{verbs: settings.DDEV.Verbs}).translate(words[1:], ""); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}
