package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheAgentsSettingsAreChecked(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`check.agent = "gemini"`:                     "must be one of claude, codex, opencode",
		`review.agent-command = "a | b"`:             "put those into a script",
		`agent-command = "KEY=1 claude"`:             "put those into a script",
		`prices = ["m input=1"]`:                     "write it as",
		`prices = ["input=1 output=2"]`:              "write it as",
		`prices = ["m input=1,5 output=2"]`:          "write it as",
		`prices = ["m input=-1 output=2"]`:           "write it as",
		`prices = ["m input=NaN output=2"]`:          "write it as",
		`prices = ["m input=1 output=2 input=3"]`:    "write it as",
		`prices = ["m input=0 output=0"]`:            "set budget-tokens",
		`prices = ["m:7b  output=2 input=1.5"]`:      "{1.5 1.5 2}",
		`prices = "m:7b input=1 cached=.1 output=2"`: "{1 0.1 2}",
	} {
		layer, err := FromFile(FileName, strings.NewReader(text))
		price, _ := Merge(layer).Budget.PriceOf("m:7b")
		if got := fmt.Sprint(price, err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
