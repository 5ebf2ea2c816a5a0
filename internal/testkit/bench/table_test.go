//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A figure is a number with the format that shows it. The zero figure is none.
type figure struct {
	value  float64
	format string
}

func ms(d time.Duration) figure { return figure{d.Seconds() * 1000, "%.0f ms"} }
func count(n float64) figure    { return figure{n, "%.0f"} }
func size(n int) figure         { return figure{float64(n), "%.0f B"} }
func mib(n float64) figure      { return figure{n, "%.0f MiB"} }

func (f figure) String() string {
	if f.format == "" {
		return ""
	}
	return message.NewPrinter(language.English).Sprintf(f.format, f.value)
}

// row is one measure. Its target is an upper limit on the figure, or else on its ratio to the baseline.
type row struct {
	measure       string
	got, baseline figure
	most          figure
	mostRatio     float64
}

func (r row) cells() []string {
	var ratio, target, verdict string
	if r.baseline.value > 0 {
		ratio = fmt.Sprintf("%.2f", r.got.value/r.baseline.value)
	}
	limit := r.most.value
	if r.mostRatio > 0 {
		target, limit = fmt.Sprintf("ratio %g", r.mostRatio), r.mostRatio*r.baseline.value
	} else {
		target = r.most.String()
	}
	if target != "" {
		if verdict = "met"; r.got.value > limit {
			verdict = "**missed**"
		}
	}
	return []string{r.measure, r.got.String(), r.baseline.String(), ratio, target, verdict}
}

// page gathers Markdown tables, which go into the manual as they are.
type page struct {
	// heading is that of the table that gets the next rows, and written that of the last table in text.
	heading, written string
	text             strings.Builder
	notes            []string
}

func (p *page) add(rows ...row) {
	for _, r := range rows {
		p.addCells([]string{"Measure", "ralph", "Against", "Ratio", "Target: at most", ""}, r.cells())
	}
}

func (p *page) addCells(columns, cells []string) {
	if p.written != p.heading {
		p.written = p.heading
		fmt.Fprintf(&p.text, "\n## %s\n\n%s|---|%s\n", p.heading, tableLine(columns), strings.Repeat("--:|", len(columns)-1))
	}
	p.text.WriteString(tableLine(cells))
}

func tableLine(cells []string) string {
	return strings.Join(strings.Fields("| "+strings.Join(cells, " | ")+" |"), " ") + "\n"
}

func (p *page) String() string { return p.text.String() + "\n" + strings.Join(p.notes, "\n\n") }

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// inTurns returns the median of each side. They take turns, so that a busy
// moment of the machine hits both, and the first turn only warms the caches.
func inTurns(turns int, ours, baseline func() time.Duration) (got, base time.Duration) {
	var first, second []time.Duration
	for range 1 + turns {
		first, second = append(first, ours()), append(second, baseline())
	}
	return median(first[1:]), median(second[1:])
}
