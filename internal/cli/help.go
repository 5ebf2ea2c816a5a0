package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"ralph/internal/config"
)

func helpCommand() command {
	return command{
		name: "help", args: "[TOPIC...]",
		summary:  "Explain a command, or one of the topics: settings, credentials, exit-codes",
		examples: []string{"ralph help run", "ralph help settings", "ralph help credentials", "ralph help exit-codes"},
		run:      runHelp,
	}
}

func runHelp(_ context.Context, a *app, args []string) error {
	topics := map[string]func(io.Writer){"settings": printSettings, "credentials": printCredentials, "exit-codes": printExitCodes}
	if topic := topics[strings.Join(args, " ")]; topic != nil {
		table := newTable(a.Stdout)
		topic(table)
		return table.Flush()
	}
	n := node{command: rootCommand(), path: "ralph"}
	for _, name := range args {
		at := slices.IndexFunc(n.subcommands, func(c command) bool { return c.name == name })
		if at < 0 {
			return n.unknownCommand(name)
		}
		n = node{command: n.subcommands[at], path: n.path + " " + name}
	}
	n.printHelp(a.Stdout)
	return nil
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 3, ' ', 0) }

func (n node) usage() string {
	if len(n.subcommands) > 0 && n.args == "" {
		return n.path + " COMMAND [flags]"
	}
	return strings.TrimSpace(n.path + " [flags] " + n.args)
}

func (n node) printHelp(out io.Writer) {
	w := newTable(out)
	defer w.Flush()
	fmt.Fprintf(w, "%s.\n\nUsage: %s\n", n.summary, n.usage())
	if n.help != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(n.help))
	}
	section := func(title string, rows []string) {
		if len(rows) > 0 {
			fmt.Fprintf(w, "\n%s:\n  %s\n", title, strings.Join(rows, "\n  "))
		}
	}
	n.printCommands(w)
	var flags, examples []string
	for _, f := range n.shownFlags() {
		flags = append(flags, f.spelling+"\t"+f.help)
	}
	for _, example := range n.examples {
		examples = append(examples, strings.Replace(example, "  # ", "\t# ", 1))
	}
	section("Flags", flags)
	section("Examples", examples)
	if len(n.settings) > 0 || n.path == "ralph" {
		fmt.Fprintln(w, "\nAny setting can be given as a flag; \"ralph help settings\" lists them.")
	}
}

// printCommands pads the names itself, since a table would give each group a width of its own.
func (c command) printCommands(w io.Writer) {
	shown := slices.DeleteFunc(slices.Clone(c.subcommands), func(sub command) bool { return sub.hidden })
	width, heading := 0, ""
	for _, sub := range shown {
		width = max(width, len(sub.name+" "+sub.args))
	}
	for _, sub := range shown {
		if group := cmp.Or(sub.group, "Commands"); group != heading {
			heading = group
			fmt.Fprintf(w, "\n%s:\n", heading)
		}
		fmt.Fprintf(w, "  %-*s   %s\n", width, sub.name+" "+sub.args, sub.summary)
	}
}

type shownFlag struct{ spelling, help string }

// shownFlags returns the command's own flags, then the settings that matter most to it.
func (c command) shownFlags() []shownFlag {
	var shown []shownFlag
	c.ownFlags().VisitAll(func(f *flag.Flag) {
		value, help := flag.UnquoteUsage(f)
		shown = append(shown, shownFlag{strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value)), help})
	})
	for _, key := range config.Keys() {
		if slices.Contains(c.settings, key.Flag()) {
			shown = append(shown, settingFlag(key))
		}
	}
	return shown
}

func settingFlag(key config.Key) shownFlag {
	const longest = 30 // a longer default is left to the manual
	shown := shownFlag{"--" + key.Flag(), key.Help}
	switch key.Type() {
	case config.Switch:
	case config.List:
		shown.spelling += " TEXT..."
	default:
		shown.spelling += " " + strings.ToUpper(string(key.Type()))
	}
	if value := key.Show(config.Defaults()); value != "" && len(value) <= longest {
		shown.help += " (default: " + strings.Trim(value, `"`) + ")"
	}
	return shown
}
