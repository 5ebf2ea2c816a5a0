package worker

import (
	"fmt"
	"strings"
)

// CommandLine builds a command line of ralph's from a Dagger function's arguments. What was not
// given is left out, so that the environment and ralph.toml keep their say.
type CommandLine []string

// Text adds a flag unless its value is empty.
func (l CommandLine) Text(name, value string) CommandLine {
	if value == "" {
		return l
	}
	return append(l, "--"+name+"="+value)
}

// Switch adds a flag that is no setting, if it is on.
func (l CommandLine) Switch(name string, on bool) CommandLine {
	if !on {
		return l
	}
	return append(l, "--"+name)
}

// Int adds a flag that was given, even as zero.
func (l CommandLine) Int(name string, value *int) CommandLine { return given(l, name, value) }

// Bool adds a flag that was given, even as false.
func (l CommandLine) Bool(name string, value *bool) CommandLine { return given(l, name, value) }

func given[T int | bool](l CommandLine, name string, value *T) CommandLine {
	if value == nil {
		return l
	}
	return l.Text(name, fmt.Sprint(*value))
}

// Set adds settings. Dagger splits a list's items at commas, so a part with no key is joined to the one before.
func (l CommandLine) Set(pairs []string) CommandLine {
	for i, pair := range pairs {
		key, _, hasKey := strings.Cut(pair, "=")
		if i > 0 && (!hasKey || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz.-") != "") {
			l[len(l)-1] += "," + pair
		} else {
			l = append(l, "--set="+pair)
		}
	}
	return l
}

// Agent adds what every function takes that calls an agent, or checks one.
func (l CommandLine) Agent(agent, model string, budgetTokens *int) CommandLine {
	return l.Text("agent", agent).Text("model", model).Int("budget-tokens", budgetTokens)
}

// Common adds what every function takes.
func (l CommandLine) Common(image, config string, set []string) CommandLine {
	return l.Text("image", image).Text("config", config).Set(set)
}

// Arg ends the line with an argument, unless that is empty. It stays one even if it starts with a dash.
func (l CommandLine) Arg(value string) CommandLine {
	if value == "" {
		return l
	}
	if strings.HasPrefix(value, "-") {
		l = append(l, "--")
	}
	return append(l, value)
}
