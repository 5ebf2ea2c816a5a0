//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/testkit/e2e"
)

// tenfoldRow is what ten times as much of something may cost.
func tenfoldRow(measure string, large, small time.Duration) row {
	return row{measure: "Per agent call, " + measure, got: ms(large), baseline: ms(small), mostRatio: 1.3}
}

func (s *suite) tenfold(measure string, turns int, mostRatio float64, large, small func() run) {
	got, base := inTurns(turns, func() time.Duration { return large().perCall() }, func() time.Duration { return small().perCall() })
	r := tenfoldRow(measure, got, base)
	r.mostRatio = mostRatio
	s.add(r)
}

// stories measures once: each run has a new project, and the large ones make hundreds of calls.
func (s *suite) stories(b *testing.B) {
	fresh := func() *project { return s.project(b, e2e.Options{}) }
	s.add(tenfoldRow("50 Jira stories against 5 ¹", fresh().runJira(50, 1).perCall(), fresh().runJira(5, 1).perCall()),
		tenfoldRow("a PRD of 100 tasks against 10 ¹", fresh().runPRD(100).perCall(), fresh().runPRD(10).perCall()))
}

func (s *suite) files(b *testing.B) {
	runIn := func(files int) func() run {
		p := s.project(b, e2e.Options{}).withFiles(files)
		return func() run { return p.runPRD(10) }
	}
	middle := runIn(manyFiles / 10)
	s.tenfold("2,000 files against 200", 3, 1.3, middle, runIn(manyFiles/100))
	// Git reads and writes its whole index to change one entry.
	s.tenfold("20,000 files against 2,000", 3, 2, runIn(manyFiles), middle)
}

func (s *suite) journal(b *testing.B) {
	long, short := s.project(b, e2e.Options{}), s.project(b, e2e.Options{})
	long.growJournal(100_000)
	short.growJournal(10_000)
	status := func() time.Duration {
		took, output := long.timed(long.command(long.ralph, "status"))
		e2e.Contains(b, "the status", output, "delivered")
		return took
	}
	s.tenfold("a journal of 100,000 events against 10,000", 7, 1.3, func() run { return long.runJira(1, 3) }, func() run { return short.runJira(1, 3) })

	var times []time.Duration
	for range 9 {
		times = append(times, status())
	}
	long.dropCheckpoint()
	s.add(row{measure: "`ralph status` on 100,000 events", got: ms(median(times)), most: ms(200 * time.Millisecond)},
		row{measure: "… after its cache file was deleted, until the next run writes one ¹", got: ms(status())})
}

// growJournal repeats the events of one real run, each time for another story.
func (p *project) growJournal(events int) {
	p.runJira(1, 3)
	one, err := os.ReadFile(p.Home().Log())
	must(p.b, err)
	var all []byte
	for n := 0; n*bytes.Count(one, []byte("\n")) < events; n++ {
		all = append(all, bytes.ReplaceAll(one, []byte("SHOP-"), fmt.Appendf(nil, "OLD%d-", n))...)
	}
	must(p.b, os.WriteFile(p.Home().Log(), all, 0o600))
	p.dropCheckpoint()
	p.build(0, p.command(p.ralph, "run")) // leaves a checkpoint, as every run does
}

func (p *project) dropCheckpoint() {
	found, err := filepath.Glob(p.Home().Path("state-*.cache"))
	if err != nil || len(found) != 1 {
		p.b.Fatalf("looked for one checkpoint, and found %q: %v", found, err)
	}
	must(p.b, os.Remove(found[0]))
}

// picking counts Jira's requests up to the choice of the first story.
func (s *suite) picking(b *testing.B) {
	const tasksEach, pageSize = 5, 100
	var requests, pages [2]float64
	for i, stories := range []int{1000, 100} {
		p := s.project(b, e2e.Options{})
		p.addStories(1, tasksEach)
		for range stories - 1 {
			keys := p.keys(1 + tasksEach)
			p.StoryWithoutHub(keys[0], keys[1:]...)
		}
		if _, output := p.timed(p.command(p.ralph, "run", "--dry-run", "--max", "1")); !strings.Contains(output, "SHOP-1") {
			b.Fatalf("the first story was not picked:\n%s", output)
		}
		requests[i], pages[i] = float64(len(p.Jira.Requests())), float64(stories*(1+tasksEach)/pageSize)
	}
	s.add(row{measure: "Jira requests to choose among 5,000 tasks, against 500", got: count(requests[0]), baseline: count(requests[1])},
		row{measure: "… the added requests, against the added pages of 100 issues", got: count(requests[0] - requests[1]), baseline: count(pages[0] - pages[1]), mostRatio: 1})
}
