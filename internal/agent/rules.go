package agent

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// hostRules returns what the agent may do on the host, beside reading the checkout.
func hostRules(call work.Call, gate, further []string) []string {
	rules := []string{"Skill"}
	if call.Phase.Writes() {
		rules = append(rules, "Edit(./**)")
	} else if call.Phase == work.PhaseCheck { // so it can neither mend what it judges, nor overwrite what a person saves
		for _, mark := range work.ScratchMarks() {
			rules = append(rules, "Edit(./**/*"+mark+"*)")
		}
	}
	commands := []string{"git status", "git diff", "git log", "git show", "git blame", "git ls-files", "ddev"}
	if call.Browser {
		commands = append(commands, "agent-browser", "printenv "+job.EnvOut)
	}
	for _, line := range gate {
		commands = append(commands, simpleCommands(line)...)
	}
	for _, command := range commands {
		// A bracket would end the rule early, and the rest would be read as further rules.
		if !strings.ContainsAny(command, "()") {
			rules = append(rules, "Bash("+command+" *)")
		}
	}
	return append(rules, further...)
}

// simpleCommands returns the parts of a command line that Claude Code judges one by one, as they are written.
// A line that does not parse has none: the gate reports it.
func simpleCommands(line string) []string {
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var commands []string
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause:
			commands = append(commands, line[node.Pos().Offset():node.End().Offset()])
		}
		return true
	})
	return commands
}
