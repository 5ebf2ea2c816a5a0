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

// Known returns a check that reports findings which the caller has made.
func Known(name string, findings []Finding) Check {
	return Check{name, func(context.Context) []Finding { return findings }}
}

// Checker runs checks, prints each finding as it comes, and counts the failures and warnings.
type Checker struct {
	Out io.Writer
	// RanGate says that the gate was run, and not only looked at.
	RanGate bool
	counts  map[Level]int
}

// Run goes through all the checks, whatever each finds, and reports whether none of them failed.
func (c *Checker) Run(ctx context.Context, checks ...Check) bool {
	if c.counts == nil {
		c.counts = map[Level]int{}
	}
	before := c.counts[Failure]
	for _, check := range checks {
		findings := check.Look(ctx)
		if ctx.Err() != nil { // what an interrupted check found is of no use
			return false
		}
		for _, finding := range findings {
			c.counts[finding.Level]++
			text := strings.ReplaceAll(report.Plain(strings.TrimSpace(finding.Text)), "\n", "\n"+strings.Repeat(" ", 15))
			fmt.Fprintf(c.Out, "%-4s  %-8s %s\n", finding.Level, check.Name, text)
		}
	}
	return c.counts[Failure] == before
}

// Conclude prints the verdict, and reports whether a run could start.
func (c *Checker) Conclude() bool {
	verdict := "Ready to run if the gate passes (`ralph doctor --gate` checks that)"
	if c.counts[Failure] > 0 {
		verdict = "Not ready"
	} else if c.RanGate {
		verdict = "Ready to run"
	}
	fmt.Fprintf(c.Out, "\n%s: %d failed, %d to look at. Nothing was spent.\n", verdict, c.counts[Failure], c.counts[Warning])
	return c.counts[Failure] == 0
}

// Settings reports which settings file a run would read. source is empty when there is none.
func Settings(source, base string, uncommitted bool) Check {
	findings := Findingf(OK, "%s", source)
	if uncommitted {
		findings = Findingf(Failure, "ralph.toml is not committed on %s, so a run would ignore it; commit it there. The checks below use the uncommitted file", base)
	} else if source == "" {
		findings = Findingf(Warning, "%s has no ralph.toml, so settings come only from flags and environment variables; `ralph init` writes one", base)
	}
	return Known("settings", findings)
}
