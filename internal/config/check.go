package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/work"
)

// The values of the runtime setting.
const (
	RuntimeDagger = "dagger"
	RuntimeHost   = "host"
)

// The values of the workspace setting.
const (
	WorkspaceCheckout = "checkout"
	WorkspacePrivate  = "private"
)

// A rule judges one text, or one item of a list.
type rule func(text string) error

var rules = map[string]rule{
	"runtime":          oneOf(RuntimeDagger, RuntimeHost),
	"workspace":        oneOf(WorkspaceCheckout, WorkspacePrivate),
	"backlog":          oneOf(work.JiraBacklog, work.GitHubBacklog),
	"copy-ignored":     pattern,
	"critic":           oneOf("architect", "critic", "codex"),
	"agent":            oneOf(AgentClaude, AgentCodex, AgentOpenCode),
	"agent-command":    plainCommand,
	"prices":           modelAndPrice,
	"goal-policy":      oneOf("refuse", "adopt_existing", "artifact_only"),
	"qa-plan":          oneOf(QAPlanRequired, QAPlanOptional),
	"jira.driver":      oneOf("rest", "acli"),
	"db.source":        oneOf("mittwald", "file", "current", "none"),
	"tests":            pattern,
	"test-exempt":      pattern,
	"protected":        pattern,
	"front-end":        pattern,
	"sensitive":        pattern,
	"allow":            storyAndPattern,
	"hubs":             projectPath,
	"refactoring-pool": projectPath,
	"calibration":      projectPath,
	"prompts":          projectPath,
	"base":             gitName,
	"remote":           gitName,
	"branch-prefix":    gitName,
	"jira.url":         address,
	"webhook":          address,
	"pass-env":         variableName,
}

// mayBeUnset names the settings that have a default and still mean something at zero or empty.
var mayBeUnset = []string{"max-wait", "max-discovered", "keep-runs", "keep-for", "branch-prefix", "jira.status-blocked", "mutants", "mutation-time"}

// check refuses a value that the key cannot mean. The message continues the key's name.
func (k Key) check(value reflect.Value) error {
	defaults := Defaults()
	needed := !k.field(&defaults).IsZero() && !slices.Contains(mayBeUnset, k.Path())
	switch k.Type() {
	case Switch: // both values mean something
	case Count, Amount, Duration:
		number := value.Convert(reflect.TypeFor[float64]()).Float()
		switch {
		case math.IsNaN(number) || math.IsInf(number, 0):
			return errors.New("must be a finite number")
		case needed && number <= 0:
			return errors.New("must be more than zero")
		case number < 0:
			return errors.New("must not be negative")
		}
	case Text:
		if needed || value.String() != "" {
			return k.checkText(value.String(), "must not be empty")
		}
	case List:
		for i := range value.Len() {
			if err := k.checkText(value.Index(i).String(), "has an empty item"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k Key) checkText(text, ifBlank string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New(ifBlank)
	}
	name := k.Path()
	if k.Group == "Agent" { // a phase's key follows the rule of the general one
		name = k.Name
	}
	if judge := rules[name]; judge != nil {
		return judge(text)
	}
	return nil
}

func oneOf(choices ...string) rule {
	return func(text string) error {
		if slices.Contains(choices, text) {
			return nil
		}
		return fmt.Errorf("must be one of %s, not %q", strings.Join(choices, ", "), text)
	}
}

func pattern(text string) error {
	switch {
	case !doublestar.ValidatePattern(text):
		return fmt.Errorf("has the pattern %q, in which a [ or { is not closed", text)
	case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../"):
		return fmt.Errorf("has the pattern %q, which can never match; write it from the project's root, such as src/**", text)
	case strings.HasSuffix(text, "/"):
		return fmt.Errorf("has the pattern %q, which matches no file; write %q", text, text+"**")
	}
	return nil
}

func storyAndPattern(text string) error {
	story, rest, _ := strings.Cut(text, ":")
	if story == "" || rest == "" {
		return fmt.Errorf("has %q; write it as STORY:PATTERN, such as SHOP-12:phpunit.xml", text)
	}
	return pattern(rest)
}

func projectPath(text string) error {
	if !filepath.IsLocal(text) {
		return fmt.Errorf("must be a path inside the project, not %q", text)
	}
	return nil
}

func gitName(text string) error {
	if strings.HasPrefix(text, "-") || strings.Contains(text, "..") || strings.ContainsAny(text, " \t\n~^:?*[\\") {
		return fmt.Errorf("must be a name that git allows, not %q", text)
	}
	return nil
}

// address never quotes its text, since a webhook's URL is a secret.
func address(text string) error {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http"):
		return errors.New("must be a URL that starts with https://")
	case parsed.User != nil:
		return errors.New("must not contain a user or a password; credentials come only from the environment")
	}
	return nil
}

func plainCommand(text string) error {
	if strings.ContainsAny(text, "$`|&;<>\n") || strings.Contains(strings.Fields(text)[0], "=") {
		return errors.New("takes a program and its arguments, and no variables, pipes or redirections; put those into a script")
	}
	return nil
}

func variableName(text string) error {
	if strings.ContainsAny(text, "=, ") {
		return errors.New("takes the name of one variable per item, with no value")
	}
	return nil
}
