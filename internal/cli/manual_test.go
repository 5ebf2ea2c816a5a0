package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"ralph/internal/config"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/settings.md")

const (
	settingsPage  = "../../docs/settings.md"
	generatedMark = "<!-- `make docs` writes everything below from the commands and the settings. -->\n"
)

func TestTheSettingsPageIsCurrent(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(settingsPage)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), generatedMark)
	want := written + generatedMark + reference()
	if *update {
		if err := os.WriteFile(settingsPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/settings.md is out of date; run `make docs`")
	}
}

// visibleCommands lists the commands below n that people can run.
func visibleCommands(n node) []node {
	var nodes []node
	for _, sub := range n.subcommands {
		if sub.hidden {
			continue
		}
		child := node{command: sub, path: n.path + " " + sub.name}
		if sub.run != nil || sub.inProject != nil {
			nodes = append(nodes, child)
		}
		nodes = append(nodes, visibleCommands(child)...)
	}
	return nodes
}

func reference() string {
	var page strings.Builder
	row := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(&page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		page.WriteString("|\n")
	}
	table := func(heading string, columns ...string) {
		fmt.Fprintf(&page, "\n%s\n\n", heading)
		row(columns...)
		page.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	}
	code := func(text string) string {
		if text == "" {
			return ""
		}
		return "`" + text + "`"
	}

	table("## Commands", "Command", "Does", "Its own flags")
	for _, n := range visibleCommands(node{command: rootCommand(), path: "ralph"}) {
		var flags []string
		n.settings = nil
		for _, f := range n.shownFlags() {
			flags = append(flags, code(f.spelling)+": "+f.help)
		}
		row(code(strings.TrimSpace(n.path+" "+n.args)), n.summary, strings.Join(flags, "<br>"))
	}

	fmt.Fprintf(&page, "\n## Settings\n\nA key with a dot belongs to a table. `PHASE` is one of %s.\n", phaseNames())
	group := ""
	for _, key := range distinctKeys() {
		if key.Group != group {
			group = key.Group
			table("### "+group, "Key", "Type", "Default", "Means")
		}
		row(code(key.Path()), string(key.Type()), code(key.Show(config.Defaults())), key.Help)
	}

	table("## Credentials", "Variable", "Use")
	for _, credential := range credentialUses {
		row(code(credential.name), credential.use)
	}
	table("## Exit codes", "Code", "Means")
	for _, exit := range exitMeanings {
		row(fmt.Sprint(exit.code), exit.meaning)
	}
	return page.String()
}
