package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// commands returns what a phase may run on the host, each with any further arguments.
func (a *Agent) commands(phase work.Phase) []string {
	all := expand("git status|diff|log|show|blame|ls-files")
	if a.opts.DDEV {
		all = append(all, "ddev")
	}
	if all = append(all, a.gate...); phase.Writes() {
		all = append(all, a.toolchain...)
	}
	// A bracket would end the rule early, and the rest would be read as further rules.
	return slices.DeleteFunc(work.Unique(all), func(command string) bool { return strings.ContainsAny(command, "()") })
}

func bashRule(command string) string { return "Bash(" + command + " *)" }

// hostRules returns what the agent may do on the host, beside reading the checkout.
func (a *Agent) hostRules(call work.Call) []string {
	rules := []string{"Skill"}
	if call.Phase.Writes() {
		rules = append(rules, "Edit(./**)")
	} else if call.Phase == work.PhaseCheck { // so it can neither mend what it judges, nor overwrite what a person saves
		for _, mark := range work.ScratchMarks() {
			rules = append(rules, "Edit(./**/*"+mark+"*)")
		}
	}
	commands := a.commands(call.Phase)
	if call.Browser {
		commands = append(commands, "agent-browser", "printenv "+job.EnvOut)
	}
	for _, command := range commands {
		rules = append(rules, bashRule(command))
	}
	return append(rules, a.opts.Settings.AllowedTools...)
}

var addsNodePackage = regexp.MustCompile(`^(npm|pnpm|bun) (install|add|remove)$`)

// hostBans keeps the commands that add a dependency from installing for the whole machine.
func (a *Agent) hostBans(phase work.Phase) (rules []string) {
	for _, command := range a.commands(phase) {
		if addsNodePackage.MatchString(command) {
			rules = append(rules, "Bash("+command+"* -g*)", "Bash("+command+"* --global*)")
		}
	}
	return rules
}

// allowed tells the agent what it may run. It is the same for all calls of a phase, and "" in a container, where anything goes.
func (a *Agent) allowed(phase work.Phase) string {
	if a.opts.Isolated {
		return ""
	}
	text := "With Bash you may run these, also with further arguments: `" + strings.Join(a.commands(phase), "`, `") + "`, and commands that only read, such as `ls`."
	if phase.Writes() {
		text += " `mv`, `cp`, `rm` and `mkdir` work within the checkout."
	}
	if further := a.opts.Settings.AllowedTools; len(further) > 0 {
		text += " These rules allow more: " + strings.Join(further, ", ") + "."
	}
	return text + "\nYou may chain these. Anything else is refused, and so is a chain or a pipe that holds anything else. Do not work around a refusal: go on without it, and say so in your answer."
}

// denial is an entry of a result's permission_denials.
type denial struct {
	Tool  string `json:"tool_name"`
	Input struct {
		Command, URL string
		Path         string `json:"file_path"`
	} `json:"tool_input"`
}

var (
	// commandName matches a program, with its verb or module if it has one.
	commandName = regexp.MustCompile(`^(?:\w+=[\w./-]* )*([\w./-]+)(?: (?:-m|run|exec) [\w./:-]+| \w[\w./:-]*)?`)
	// noRuleFor are the programs that are refused for where they reach or because the runner owns git, or only with the rest of their line.
	noRuleFor = strings.Fields("git cd ls cat head tail grep find wc sort echo printf sed awk tee rm mv cp mkdir touch sudo")
)

// denied tells a person what the call was refused, with the setting that would allow it. It returns "" if nothing was.
func (a *Agent) denied(call work.Call, denials []denial) string {
	var uses []string
	have, rules := a.hostRules(call), slices.Clone(a.opts.Settings.AllowedTools)
	for _, d := range denials {
		uses = append(uses, "`"+brief(cmp.Or(d.Input.Command, d.Tool+" "+d.Input.Path+d.Input.URL))+"`")
		for _, rule := range d.wants(have) {
			have, rules = append(have, rule), append(rules, rule)
		}
	}
	if len(uses) == 0 {
		return ""
	}
	text := fmt.Sprintf("in %s, the agent was not allowed to use %s", call.Phase, clip.List(work.Unique(uses), 3))
	if a.opts.Isolated || len(rules) == len(a.opts.Settings.AllowedTools) {
		return text
	}
	for i, rule := range rules {
		rules[i] = strconv.Quote(rule)
	}
	return text + "; to allow that, put this into ralph.toml on the base branch: allowed-tools = [" + strings.Join(rules, ", ") + "]"
}

// wants returns the rules that a refused use lacks. Where files may be read and written is not for a rule to widen.
func (d denial) wants(have []string) (rules []string) {
	if d.Input.Command == "" && !slices.Contains([]string{"Bash", "Read", "Grep", "Glob", "Edit", "Write"}, d.Tool) && !slices.Contains(have, d.Tool) {
		return []string{d.Tool}
	}
	for _, command := range simpleCommands(d.Input.Command) {
		covers := func(rule string) bool {
			start, isBash := strings.CutPrefix(strings.TrimSuffix(rule, "*)"), "Bash(")
			return isBash && strings.HasPrefix(command+" ", start)
		}
		if m := commandName.FindStringSubmatch(command); m != nil && !slices.Contains(noRuleFor, m[1]) && !slices.ContainsFunc(slices.Concat(have, rules), covers) {
			rules = append(rules, bashRule(m[0]))
		}
	}
	return rules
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
