package cli

import (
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
		summary:  "Explain a command, or list the settings, credentials or exit-codes",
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
	var subcommands, flags, examples []string
	for _, sub := range n.subcommands {
		if !sub.hidden {
			subcommands = append(subcommands, strings.TrimSpace(sub.name+" "+sub.args)+"\t"+sub.summary)
		}
	}
	for _, f := range n.shownFlags() {
		flags = append(flags, f.spelling+"\t"+f.help)
	}
	for _, example := range n.examples {
		examples = append(examples, strings.Replace(example, "  # ", "\t# ", 1))
	}
	section("Commands", subcommands)
	section("Flags", flags)
	section("Examples", examples)
	if len(n.settings) > 0 || n.path == "ralph" {
		fmt.Fprintln(w, "\nEvery setting is a flag too: see \"ralph help settings\".")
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
