package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/agent"
	"ralph/prompts"
)

func promptsCommand() command {
	return command{
		name: "prompts", summary: "List, print or copy the agent's prompts", examples: []string{"ralph prompts list"},
		subcommands: []command{
			{name: "list", summary: "List the prompts and say which ones this project overrides", examples: []string{"ralph prompts list"}, inProject: listPrompts},
			{name: "print", args: "NAME", summary: "Print a prompt: the project's own version, or else the built-in one", examples: []string{"ralph prompts print check"}, inProject: printPrompt},
			{name: "eject", args: "NAME", summary: "Copy a built-in prompt into the project, to edit it", examples: []string{"ralph prompts eject check"}, inProject: ejectPrompt},
		},
	}
}

func builtInPrompt(name string) ([]byte, error) {
	text, err := prompts.Files.ReadFile(name + ".md")
	if err != nil {
		return nil, usagef("there is no prompt %q; there are %s", name, strings.Join(agent.PromptNames(), ", "))
	}
	return text, nil
}

func listPrompts(_ context.Context, a *app, p *project, _ []string) error {
	inForce, err := p.agent(nil, false, false)
	if err != nil {
		return err
	}
	for _, name := range agent.PromptNames() {
		origin := "built in"
		if text, _ := builtInPrompt(name); string(text) != inForce.Template(name) {
			origin = "overridden"
		}
		fmt.Fprintf(a.Stdout, "%-14s %s\n", name, origin)
	}
	return nil
}

func printPrompt(_ context.Context, a *app, p *project, args []string) error {
	if _, err := builtInPrompt(args[0]); err != nil {
		return err
	}
	inForce, err := p.agent(nil, false, false)
	if err == nil {
		_, err = fmt.Fprint(a.Stdout, inForce.Template(args[0]))
	}
	return err
}

func ejectPrompt(_ context.Context, a *app, p *project, args []string) error {
	text, err := builtInPrompt(args[0])
	if err != nil {
		return err
	}

	name := filepath.Join(p.Settings.Agent.Prompts, args[0]+".md")
	path := filepath.Join(p.Root, name)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return usagef("%s is there already; remove it to start again from the built-in prompt", name)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.Stdout, "Wrote %s. It takes effect once it is on %s.\n", name, p.Settings.Loop.Base)
	return err
}
