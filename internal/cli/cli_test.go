package cli

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// invoke runs a command in this process, with a home of its own.
func invoke(t *testing.T, dir string, environ []string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	environ = slices.Concat(gittest.Environ(), []string{"XDG_STATE_HOME=" + t.TempDir()}, environ)
	code := Run(t.Context(), Invocation{Args: args, Environ: environ, Dir: dir, Stdout: &stdout, Stderr: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

func TestWrongUsageGetsOneLineAndExitCodeTwo(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"versoin":                `did you mean "ralph version"?`, //nolint:misspell // the slip under test
		"frobnicate":             `"ralph --help" lists them`,
		"help frobnicate":        `unknown command "frobnicate"`,
		"version --budget_usd 1": "did you mean --budget-usd?",
		"version --max":          "needs an argument: --max",
		"help settings --max=0":  "--max must be more than zero",
		"version --set max":      "KEY=VALUE",
		"version now":            `"now" is one argument too many`,
		"version -- --max":       `"--max" is one argument too many`,
		"run SHOP-12":            "ralph story KEY",
		"story":                  "KEY is missing",
		"phase":                  "--name",
		"phase --name chekc":     "did you mean check?",
		"run --dry-run --detach": "--detach",
		"run":                    "is not in a git checkout",
	} {
		got := invoke(t, t.TempDir(), nil, strings.Fields(line)...)
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("ralph %s: got %+v, want %q", line, got, want)
		}
	}
}

func TestTheLiveReportRefusesFlagsThatMakeNoSenseWithIt(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--live --out x.html": "writes no file", "--live --all": "follows the newest run", "--live --run 1": "follows the newest run",
		"--port 7777": "needs --live", "--live --port 70000": "from 1 to 65535",
	} {
		if got := invoke(t, t.TempDir(), nil, strings.Fields("report "+flags)...); got.code != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestACredentialInAMessageIsMasked(t *testing.T) {
	t.Parallel()
	got := invoke(t, t.TempDir(), []string{"GH_TOKEN=made-up-token"}, "made-up-token")
	if !strings.Contains(got.stderr, `unknown command "[redacted]"`) {
		t.Errorf("got %+v", got)
	}
}

func TestHelpIsTheSameHoweverItIsAskedFor(t *testing.T) {
	t.Parallel()
	for _, n := range visibleCommands(node{command: rootCommand()}) {
		words := strings.Fields(n.path)
		flagged := invoke(t, t.TempDir(), nil, append(words, "--help")...)
		asked := invoke(t, t.TempDir(), nil, append([]string{"help"}, words...)...)
		if flagged.code != 0 || flagged != asked || !strings.Contains(asked.stdout, "Examples:") {
			t.Errorf("%s: --help gave %+v, help gave %+v", n.path, flagged, asked)
		}
		if shown := len(n.shownFlags()) - len(command{flags: n.flags}.shownFlags()); shown != len(n.settings) {
			t.Errorf("%s: not all of %q are settings", n.path, n.settings)
		}
	}
}

func TestHelpListsEachCommandOnceUnderItsGroup(t *testing.T) {
	t.Parallel()
	help := invoke(t, t.TempDir(), nil, "help").stdout
	for _, c := range commands() {
		_, below, _ := strings.Cut(help, "\n"+c.group+":")
		section, _, _ := strings.Cut(below, "\n\n")
		if row := "\n  " + c.name + " "; c.group == "" || !strings.Contains(section, row) || strings.Count(help, row) != 1 {
			t.Errorf("%s is not under %q alone:\n%s", c.name, c.group, help)
		}
	}
}

var shellWord = regexp.MustCompile(`("[^"]*"|'[^']*'|[^\s"'])+`)

func TestEveryExampleParses(t *testing.T) {
	t.Parallel()
	root := node{command: rootCommand(), path: "ralph"}
	for _, n := range append(visibleCommands(root), root) {
		for _, example := range n.examples {
			if !strings.HasPrefix(example, "ralph ") {
				continue
			}
			if err := parseOnly(t.Context(), argumentsOf(example)); err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
	}
}

// argumentsOf returns what ralph gets of a command line, up to any remark, pipe or redirection.
func argumentsOf(line string) []string {
	words := shellWord.FindAllString(line, -1)
	if end := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], "#|<>&") }); end >= 0 {
		words = words[:end]
	}
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return words[1:]
}

func parseOnly(ctx context.Context, args []string) error {
	var disarm func(command) command
	disarm = func(c command) command {
		c.inProject, c.run = nil, func(context.Context, *app, []string) error { return nil }
		for i, sub := range c.subcommands {
			c.subcommands[i] = disarm(sub)
		}
		return c
	}
	a := &app{Invocation: Invocation{Args: args, Stdout: io.Discard}}
	return a.dispatch(ctx, disarm(rootCommand()))
}
