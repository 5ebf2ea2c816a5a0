package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/config"
)

// Warnings names the lines of the project's own .env that would stop `dagger call`, or only look like settings.
// They are the site's, so ralph leaves them as they are. No value is shown, since it may be a password.
func (w Wiring) Warnings(environ []string) []string {
	if w.envIsLink() {
		return []string{fmt.Sprintf("Dagger cannot read a .env that is a symbolic link, so type `%s` in place of `dagger call`, or use `ralph run`", w.Command())}
	}
	var warnings []string
	text := string(w.read(".env"))
	for _, match := range ralphName.FindAllStringSubmatch(text, -1) {
		if name := match[1]; !config.IsModuleArgument(match[2]) && config.Getenv(environ, name) == "" {
			warnings = append(warnings, name+" in .env has no effect; export it, or put the setting into ralph.toml")
		}
	}
	for _, fault := range envFaults(text, environ, !w.hasOwnModule()) {
		warnings = append(warnings, fmt.Sprintf("`%s` will stop at .env %s, or use `ralph run`, which does not read that file", w.Command(), fault))
	}
	return warnings
}

var (
	exportWord = regexp.MustCompile(`^export\s+`)
	ralphName  = regexp.MustCompile(`(?m)^(?:export\s+)?(RALPH_(\w+))=`)
	// plainLine is what Dagger takes as it stands. It hands any other line to a shell's parser.
	plainLine = regexp.MustCompile(`^[A-Za-z_]\w*(=([^$'"\\` + "`" + `]|\$+[^A-Za-z_{($'"\\` + "`" + `])*\$*)?$`)
	// wayToBridge matches the module's arguments that a site may well have a variable for.
	wayToBridge = regexp.MustCompile(`(?i)^(bridge|socket|token|overlay)$`)
)

// envFaults reads a .env as Dagger does: line by line, each as shell. Under a blueprint
// Dagger also refuses a variable that is not set, and takes names without a prefix as the module's arguments.
func envFaults(text string, environ []string, blueprint bool) (faults []string) {
	lines, known := strings.Split(text, "\n"), slices.Clone(environ)
	for i, line := range lines {
		lines[i] = exportWord.ReplaceAllString(strings.TrimSpace(line), "")
		name, _, _ := strings.Cut(lines[i], "=")
		known = append(known, name+"=set")
	}
	for i, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		words, ok := shellWords(line)
		if !ok {
			// The lines that follow may be the rest of this one's value.
			return append(faults, fmt.Sprintf("line %d: Dagger needs NAME=value on one line, with its quotes closed and no byte order mark; correct that line", i+1))
		}
		if blueprint && wayToBridge.MatchString(name) {
			faults = append(faults, fmt.Sprintf("line %d: Dagger takes %s as an argument of ralph's module; rename it", i+1, name))
		} else if _, err := expand.Fields(&expand.Config{Env: expand.ListEnviron(known...), NoUnset: blueprint}, words...); err != nil {
			faults = append(faults, fmt.Sprintf("line %d: Dagger cannot expand the value of %s; put it in single quotes", i+1, name))
		}
	}
	return faults
}

// shellWords returns what Dagger would expand in a line, or false if it is no single assignment.
func shellWords(line string) ([]*syntax.Word, bool) {
	if plainLine.MatchString(line) {
		return nil, true
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return nil, err == nil
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) != 1 {
		return nil, false
	}
	if value := call.Assigns[0].Value; value != nil {
		return append(call.Args, value), true
	}
	return call.Args, true
}
