package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/peterbourgon/ff/v3"
	"github.com/peterbourgon/ff/v3/ffcli"

	"ralph/internal/config"
)

// command is one verb of ralph's, or a group of them.
type command struct {
	name string
	// group is the heading under which its parent's help lists it.
	group string
	// args names the arguments, and so fixes their number: "KEY", "[KEY]", "TEXT...".
	args string
	// instead says what somebody who gives one argument too many may have meant.
	instead string
	// summary is one line with no full stop, and help says the rest.
	summary, help string
	// examples are whole command lines, each with an optional "  # remark".
	examples []string
	// flags defines the command's own. It also gets --config, --set and every setting that it does not shadow.
	flags func(*flag.FlagSet)
	// settings names the flags of the settings that its help shows.
	settings []string
	run      func(ctx context.Context, a *app, args []string) error
	// inProject is run for a command that needs the project's settings.
	inProject   func(ctx context.Context, a *app, p *project, args []string) error
	subcommands []command
	// hidden commands are for ralph's own use.
	hidden bool
}

func rootCommand() command {
	var version bool
	return command{
		name:    "ralph",
		summary: "ralph has a coding agent work through your backlog unattended, tests the work itself, and opens the pull requests",
		help: `A story is what one pull request delivers: a Jira story, a GitHub issue, or a whole PRD (a file that lists
what to build). A task is one part of a story. The gate is your project's own test and lint commands.
"ralph help COMMAND" explains a command.`,
		examples: []string{
			"ralph demo  # try it with no accounts",
			"ralph run --max 5",
			`ralph run --task "Add a --json flag" --gate "go test ./..." --no-pr`,
		},
		flags: func(set *flag.FlagSet) { set.BoolVar(&version, "version", false, "print the version") },
		run: func(ctx context.Context, a *app, _ []string) error {
			if version {
				return runVersion(ctx, a, nil)
			}
			return flag.ErrHelp
		},
		subcommands: commands(),
	}
}

// dispatch finds the command that the arguments name, and runs it.
func (a *app) dispatch(ctx context.Context, root command) error {
	args, literal := a.Args, []string(nil)
	if at := slices.Index(args, "--"); at >= 0 {
		args, literal = args[:at], args[at+1:]
	}
	var reached node
	tree := a.build(root, "", literal, &reached)
	if err := tree.Parse(args); err != nil {
		return a.explain(reached, err)
	}
	return tree.Run(ctx)
}

// node is a command in its place in the tree.
type node struct {
	command
	path string
	set  *flag.FlagSet
}

// build makes ffcli's tree. A command whose flags do not parse is stored in reached.
func (a *app) build(c command, parent string, literal []string, reached *node) *ffcli.Command {
	n := node{command: c, path: strings.TrimSpace(parent + " " + c.name), set: c.ownFlags()}
	if n.set.Lookup("config") == nil {
		n.set.StringVar(&a.configFile, "config", a.getenv("RALPH_CONFIG"), "")
	}
	a.flags.Register(n.set)
	built := &ffcli.Command{
		Name: c.name, FlagSet: n.set,
		UsageFunc: func(*ffcli.Command) string { *reached = n; return "" },
		Exec:      func(ctx context.Context, rest []string) error { return a.execute(ctx, n, rest, literal) },
	}
	for _, sub := range c.subcommands {
		// Each command has every setting as a flag, so building them all would be most of a start.
		if slices.ContainsFunc(a.Args, func(arg string) bool { return strings.EqualFold(arg, sub.name) }) {
			built.Subcommands = append(built.Subcommands, a.build(sub, n.path, literal, reached))
		}
	}
	return built
}

func (c command) ownFlags() *flag.FlagSet {
	set := flag.NewFlagSet(c.name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	if c.flags != nil {
		c.flags(set)
	}
	return set
}

func (a *app) execute(ctx context.Context, n node, rest, literal []string) error {
	if len(rest) > 0 && len(n.subcommands) > 0 && n.args == "" {
		return n.unknownCommand(rest[0])
	}
	// The flag package stops at the first argument, but flags may follow it.
	var args []string
	for ; len(rest) > 0; rest = n.set.Args() {
		args = append(args, rest[0])
		if err := ff.Parse(n.set, rest[1:]); err != nil {
			return a.explain(n, err)
		}
	}
	args = append(args, literal...)
	if err := n.checkArgs(args); err != nil {
		return err
	}
	if _, err := a.flags.Layer(); err != nil {
		return err
	}
	if n.inProject != nil {
		p, err := a.project()
		if err != nil {
			return err
		}
		return n.inProject(ctx, a, p, args)
	}
	if n.run == nil {
		return a.explain(n, flag.ErrHelp)
	}
	err := n.run(ctx, a, args)
	if errors.Is(err, flag.ErrHelp) {
		return a.explain(n, err)
	}
	return err
}

func (n node) checkArgs(args []string) error {
	names := strings.Fields(n.args)
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return usagef("%s is missing; usage: %s", strings.TrimSuffix(names[len(args)], "..."), n.usage())
	}
	if len(args) > len(names) && !strings.Contains(n.args, "...") {
		return usagef("%q is one argument too many; %s", args[len(names)], cmp.Or(n.instead, "usage: "+n.usage()))
	}
	return nil
}

func (n node) unknownCommand(name string) error {
	var names []string
	for _, sub := range n.subcommands {
		names = append(names, sub.name)
	}
	if closest := config.Closest(name, names); closest != "" {
		return usagef("unknown command %q; did you mean \"%s %s\"?", name, n.path, closest)
	}
	return usagef("unknown command %q; \"%s --help\" lists them", name, n.path)
}

// explain answers a request for help, or turns the flag package's error into ralph's.
func (a *app) explain(n node, err error) error {
	if errors.Is(err, flag.ErrHelp) {
		n.printHelp(a.Stdout)
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return usagef("%s; see \"%s --help\"", strings.NewReplacer("flag -", "--", "argument: -", "argument: --").Replace(err.Error()), n.path)
	}
	var names []string
	n.set.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	if closest := config.Closest(name, names); closest != "" {
		return usagef("unknown flag --%s; did you mean --%s?", name, closest)
	}
	return usagef("unknown flag --%s; see \"%s --help\" and \"ralph help settings\"", name, n.path)
}
