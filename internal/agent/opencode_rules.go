package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

const allow, deny = "allow", "deny"

// permission is an action for a name, or further permissions below that name.
type permission struct {
	name, action string
	below        permissions
}

// permissions keep their order, since for OpenCode the last that matches counts.
type permissions []permission

// MarshalJSON writes an object.
func (p permissions) MarshalJSON() ([]byte, error) {
	var fields []string
	for _, entry := range p {
		name, _ := json.Marshal(entry.name) // plain values always encode
		value, _ := json.Marshal(entry.action)
		if entry.below != nil {
			value, _ = json.Marshal(entry.below)
		}
		fields = append(fields, string(name)+":"+string(value))
	}
	return []byte("{" + strings.Join(fields, ",") + "}"), nil
}

// with adds an action for each name. A repeated name would keep its first place in the object, so the earlier one goes.
func (p permissions) with(action string, names ...string) permissions {
	for _, name := range names {
		p = append(slices.DeleteFunc(p, func(e permission) bool { return e.name == name }), permission{name: name, action: action})
	}
	return p
}

// openCodePermissions gives a phase what Claude Code would have. What they do not name is left to the project's own settings.
func openCodePermissions(r request) permissions {
	// Nobody is there to ask, and the cost of a second agent is not reported.
	all := permissions{}.with(deny, "question", "task")
	if !r.call.Phase.Writes() {
		edit := permissions{}.with(deny, "*")
		for _, mark := range work.ScratchMarks() {
			if r.call.Phase == work.PhaseCheck {
				edit = edit.with(allow, "*"+mark+"*")
			}
		}
		all = append(all, permission{name: "edit", below: edit})
	} else if !r.opts.Isolated { // git would not show these edits if they were ignored, and the next call would run what they name
		all = append(all, permission{name: "edit", below: permissions{}.with(deny, ".git/*", "*.opencode/*", "*opencode.json", "*opencode.jsonc")})
	}
	if r.opts.Isolated {
		return all
	}

	// The tools of MCP servers are named SERVER_TOOL.
	all = all.with(deny, "webfetch", "websearch", "*_*").with(allow, "doom_loop")
	commands := []string{"ls *", "pwd", "cd *", "cat *", "head *", "tail *", "wc *", "grep *"}
	if r.call.Phase.Writes() {
		commands = append(commands, "mv *", "cp *", "rm *", "mkdir *")
	}
	for _, rule := range r.hostRules(r.call) {
		switch tool, ofServer := strings.CutPrefix(rule, "mcp__"); {
		case ofServer:
			all = all.with(allow, strings.Replace(tool, "__", "_", 1)+"*")
		case rule == "WebFetch" || rule == "WebSearch":
			all = all.with(allow, strings.ToLower(rule))
		case rule == "Bash":
			commands = append(commands, "*")
		case strings.HasPrefix(rule, "Bash("):
			commands = append(commands, bashPattern(rule))
		}
	}
	bash := permissions{}.with(deny, "*").with(allow, commands...)
	for _, rule := range r.hostBans(r.call.Phase) {
		bash = bash.with(deny, bashPattern(rule))
	}
	if !r.call.Phase.Writes() { // a command's redirection counts as one of its arguments
		bash = bash.with(deny, "*>*")
		for _, command := range commands {
			bash = bash.with(allow, strings.TrimRight(command, " *")+" *2>&1")
		}
		bash = bash.with(deny, "*>*>*", "git *--output*")
	}
	outside := permissions{}.with(deny, "*").with(allow, openCodeVariable(job.EnvIn)+"/*", openCodeVariable(job.EnvOut)+"/*")
	return append(all, permission{name: "bash", below: bash}, permission{name: "external_directory", below: outside})
}

// bashPattern takes the command out of one of Claude Code's rules, which may end in " *" or in ":*".
func bashPattern(rule string) string {
	return strings.Replace(strings.TrimSuffix(strings.TrimPrefix(rule, "Bash("), ")"), ":*", " *", 1)
}
