package setup

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/cli/setup/stack"
	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/host"
	"ralph/internal/work"
)

// Outcome is what init found and did. Paths are relative to the repository's root.
type Outcome struct {
	// Stack is nil when there was a ralph.toml already. Unwritten says that the given settings differ from that one.
	Stack     *stack.Stack
	Unwritten bool
	Settings  config.Settings
	Branch    string
	HasRemote bool

	Wrote, Kept []string
	// Uncommitted are the kept files that still wait for their commit, as after an earlier init.
	Uncommitted []string
	// Wired are the files for Dagger that changed, and Call is how the module is called. Both are empty without Dagger.
	Wired []string
	Call  string
	// Warnings are about lines of the project's .env.
	Warnings []string
}

// Text tells what was done, and what the user must do next.
func (o Outcome) Text(environ []string) string {
	var b strings.Builder
	if o.Stack != nil {
		fmt.Fprintf(&b, "Found: %s\n", o.Stack.Name)
		for _, command := range o.Settings.Proofs.Gate {
			fmt.Fprintf(&b, "Gate:  %s\n", command)
		}
		b.WriteString("\n")
	}
	for _, name := range o.Wrote {
		fmt.Fprintf(&b, "  wrote  %s\n", name)
	}
	for _, name := range o.Kept {
		fmt.Fprintf(&b, "  kept   %s\n", name)
	}
	if len(o.Wired) > 0 {
		fmt.Fprintf(&b, "  wired  %s (for Dagger on this machine; hidden from git)\n", strings.Join(o.Wired, ", "))
	}
	b.WriteString("\nNext:\n")
	for i, step := range o.steps(environ) {
		fmt.Fprintf(&b, "  %d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n       "))
	}
	return b.String()
}

func (o Outcome) steps(environ []string) []string {
	var steps []string
	if _, err := host.LookPath(environ, "ralph"); err != nil {
		steps = append(steps, "Put ralph on your PATH, so that you can paste the commands that it suggests.")
	}
	if o.Unwritten {
		steps = append(steps, "Put the settings that you gave into ralph.toml yourself: init does not change that file.")
	}
	if len(o.Settings.Proofs.Gate) == 0 {
		steps = append(steps, "Set gate in ralph.toml to the commands that every commit must pass. ralph found no tests from which to guess them.")
	}
	if o.Stack != nil {
		steps = append(steps, o.Stack.Notes...)
	}
	if len(o.Wrote)+len(o.Uncommitted) > 0 {
		steps = append(steps, o.commitStep())
	}
	switch {
	case o.Settings.Runtime == config.RuntimeHost:
	case hasDagger(environ):
		steps = append(steps, "Export the model's credential, such as ANTHROPIC_API_KEY, and GH_TOKEN: from now on jobs run in containers, which lack your logins.\n"+
			`To use your logins instead, with no isolation, set runtime = "host" in ralph.toml.`)
	case o.Call != "":
		steps = append(steps, fmt.Sprintf(`Install Dagger %s, or set runtime = "host" in ralph.toml to run without containers.`, install.DaggerVersion))
	default:
		steps = append(steps, "Dagger is not installed, so jobs will run on this machine, where the agent is not isolated.\n"+
			"For containers, install Dagger "+install.DaggerVersion+" and run `ralph init` again.")
	}
	for _, warning := range o.Warnings {
		steps = append(steps, warning+".")
	}
	var local string
	if !o.HasRemote {
		local = " --no-pr"
	}
	steps = append(steps, "Check that a run has all it needs, and that the gate passes:\nralph doctor --gate"+local)
	run := "ralph run"
	if o.Call != "" {
		run = o.Call + " run"
	}
	if o.Settings.Backlog == work.GitHubBacklog {
		label := shellescape.Quote(o.Settings.GitHub.Label)
		steps = append(steps, "Read an issue, and label it to have it built:\ngh label create "+label+"\ngh issue edit NUMBER --add-label "+label)
	} else if o.Settings.Jira.URL == "" {
		return append(steps, `Fill in [jira] in ralph.toml or set backlog = "github" there. Or describe a task in words:`+"\n"+`ralph run --task "Say what you want"`+local)
	}
	return append(steps, "Look at the queue, then take one story:\nralph run --dry-run"+local+"\n"+run+" --max 1"+local)
}

// WantsDagger reports whether the checkout should be wired. Wiring makes Dagger the default
// runtime, so where Dagger is missing it is done only on request, or to keep an earlier wiring current.
func (o Outcome) WantsDagger(root string, environ []string) bool {
	if o.Settings.Runtime != "" {
		return o.Settings.Runtime == config.RuntimeDagger
	}
	return hasDagger(environ) || install.Installed(root)
}

func hasDagger(environ []string) bool {
	_, err := host.LookPath(environ, "dagger")
	return err == nil
}

func (o Outcome) commitStep() string {
	base := o.Settings.Loop.Base
	step := fmt.Sprintf("Commit this on %s: ralph reads its settings there.", base)
	if o.Branch != base {
		step += "\ngit switch " + base
	}
	step += "\ngit add " + shellescape.QuoteCommand(slices.Concat(o.Uncommitted, o.Wrote)) + "\n" + `git commit -m "Set up ralph"`
	if o.HasRemote {
		step += fmt.Sprintf("\ngit push %s %s", o.Settings.Loop.Remote, base)
	}
	return step
}
