package worker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatWasGivenIsPassedOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ got, want CommandLine }{
		{CommandLine{"run"}.Int("max", nil).Bool("no-pr", nil).Switch("dry-run", false).Common("", "", nil).Arg(""), CommandLine{"run"}},
		{CommandLine{}.Int("max", new(0)).Bool("no-pr", new(false)).Switch("dry-run", true), CommandLine{"--max=0", "--no-pr=false", "--dry-run"}},
		{CommandLine{}.Text("task", "--rm $(it)").Arg("-KEY"), CommandLine{"--task=--rm $(it)", "--", "-KEY"}},
		{CommandLine{"story"}.Arg("SHOP-1"), CommandLine{"story", "SHOP-1"}},
		{CommandLine{}.Set([]string{"max=1", "jira.label=x"}), CommandLine{"--set=max=1", "--set=jira.label=x"}},
		{CommandLine{}.Set([]string{"tests=*.{js", "ts}", "gate=cut -f1", "2 A=b"}), CommandLine{"--set=tests=*.{js,ts}", "--set=gate=cut -f1,2 A=b"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestATailKeepsTheLastWholeLines(t *testing.T) {
	t.Parallel()
	var tail Tail
	for i := range 200_000 {
		fmt.Fprintln(&tail, "line", i)
	}
	note, rest, _ := strings.Cut(tail.String(), "\n")
	if !strings.Contains(note, "ralph logs") || !strings.HasPrefix(rest, "line ") || !strings.HasSuffix(rest, "line 199999\n") || len(rest) > 2*tailSize {
		t.Errorf("got %d bytes: %.80q", len(rest), tail.String())
	}
}
