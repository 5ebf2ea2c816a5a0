package setup

import (
	"context"
	"fmt"
	"io"
	"strings"

	"ralph/internal/report"
)

// Level says what a finding means for a run.
type Level string

// The levels. Only a failure would stop a run.
const (
	OK      Level = "ok"
	Skipped Level = "-"
	Warning Level = "warn"
	Failure Level = "FAIL"
)

// Finding is one thing that a check saw. A warning or a failure says how to mend it.
type Finding struct {
	Level Level
	Text  string
}

// Check looks at one thing that a run needs.
type Check struct {
	Name string
	Look func(context.Context) []Finding
}

// Findingf returns a list of one finding.
func Findingf(level Level, format string, args ...any) []Finding {
	return []Finding{{Level: level, Text: fmt.Sprintf(format, args...)}}
}

// Failed reports an error. Those of ralph's own packages say what to do next.
func Failed(err error) []Finding { return []Finding{{Level: Failure, Text: err.Error()}} }

// Examine runs every check, whatever the others found, and prints each finding as it comes.
// It reports whether a run could start.
func Examine(ctx context.Context, w io.Writer, checks []Check) (bool, error) {
	tally := map[Level]int{}
	for _, check := range checks {
		findings := check.Look(ctx)
		if err := ctx.Err(); err != nil {
			return false, err
		}
		for _, finding := range findings {
			tally[finding.Level]++
			text := strings.ReplaceAll(report.Plain(strings.TrimSpace(finding.Text)), "\n", "\n"+strings.Repeat(" ", 17))
			fmt.Fprintf(w, "%-5s %-10s %s\n", finding.Level, check.Name, text)
		}
	}
	verdict := "Ready to run"
	if tally[Failure] > 0 {
		verdict = "Not ready"
	}
	_, err := fmt.Fprintf(w, "\n%s: %d failed, %d to look at. Nothing was spent.\n", verdict, tally[Failure], tally[Warning])
	return tally[Failure] == 0, err
}
