package claudesim

import (
	"fmt"
	"os"
	"slices"
	"time"
)

// CodexVersion is the release of Codex that the stand-in imitates.
const CodexVersion = "0.177.3"

// codexEvent is a line of the output of codex exec --json.
type codexEvent struct {
	Type  string      `json:"type"`
	Item  *codexItem  `json:"item,omitempty"`
	Error *codexError `json:"error,omitempty"`
	Usage *codexUsage `json:"usage,omitempty"`
}

type codexUsage struct {
	Output int `json:"output_tokens"`
}

type codexItem struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type codexError struct {
	Message string `json:"message"`
}

// CodexMain is the stand-in for codex. Like the real one, it reports tokens and no cost.
func CodexMain() int { return exit("codex", codex) }

func codex(args []string) (int, error) {
	if slices.Equal(args, []string{"--version"}) {
		fmt.Println("codex-cli", CodexVersion)
		return 0, nil
	}
	schema := slices.Index(args, "--output-schema") + 1
	if schema < 2 || schema == len(args) || args[0] != "exec" || !slices.Contains(args, "--json") {
		return 0, fmt.Errorf("unknown call %q", args)
	}
	if _, err := os.Stat(args[schema]); err != nil {
		return 0, err
	}
	rule, err := beginProgram("codex", "")
	if err != nil {
		return 0, err
	}
	emit(codexEvent{Type: "thread.started"})
	emit(codexEvent{Type: "turn.started"})
	if err := act(rule, false); err != nil {
		return 0, err
	}
	if rule.Fault == Hang {
		time.Sleep(forever)
	}
	if refusal, refused := refusals[rule.Fault]; refused {
		emit(codexEvent{Type: "turn.failed", Error: &codexError{fmt.Sprintf("unexpected status %d: %s", refusal.status, refusal.apiText)}})
		return 1, nil
	}
	if rule.Fault != NoAnswer {
		emit(codexEvent{Type: "item.completed", Item: &codexItem{"agent_message", string(rule.Answer)}})
	}
	emit(codexEvent{Type: "turn.completed", Usage: &codexUsage{rule.outputTokens()}})
	return 0, nil
}
