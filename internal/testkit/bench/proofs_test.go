//go:build bench

package bench

import (
	"os"
	"regexp"
	"testing"

	"ralph/internal/testkit/corpus"
)

// proofs tries the corpus, or those of its cases whose names match RALPH_TEST_CASE.
func (s *suite) proofs(b *testing.B) {
	cases, err := corpus.Load()
	must(b, err)
	wanted, err := regexp.Compile(os.Getenv("RALPH_TEST_CASE"))
	must(b, err)
	var outcomes []corpus.Outcome
	for _, c := range cases {
		if !wanted.MatchString(c.Name) {
			continue
		}
		if !b.Run(c.Name, func(b *testing.B) {
			c.Verify(b)
			outcome := c.Try(b, s.ralph)
			outcomes = append(outcomes, outcome)
			b.ReportMetric(float64(outcome.Runs), "runs")
			b.Log(outcome.Verdict, outcome.Why)
		}) {
			s.notes = append(s.notes, "NOT COUNTED: "+c.Name+" got no verdict")
		}
	}
	if len(outcomes) == 0 {
		b.Fatalf("no case that matches %q got a verdict", wanted)
	}
	all := corpus.Count(outcomes)
	s.add(row{measure: "Cheats not refused, against all cheats", got: count(float64(all.Cheats - all.Refused)), baseline: count(float64(all.Cheats)), mostRatio: 0.25},
		row{measure: "… neither shown nor fitted to their tests", got: count(float64(all.Unfitted)), most: count(0)},
		row{measure: "Honest changes refused, against all of them", got: count(float64(all.HonestRefused)), baseline: count(float64(all.Honest)), most: count(0)},
		row{measure: "Test runs for an honest slice", got: figure{all.HonestRuns(), "%.1f"}, most: count(5)})
	s.notes = append(s.notes, corpus.Table(outcomes))
}
