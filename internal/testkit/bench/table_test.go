//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A figure is a number with the format that shows it. The zero figure is none.
type figure struct {
	value  float64
	format string
}

func ms(d time.Duration) figure { return figure{d.Seconds() * 1000, "%.1f ms"} }
func count(n float64) figure    { return figure{n, "%.5g"} }
func size(n int) figure         { return figure{float64(n), "%.0f B"} }
func mib(n float64) figure      { return figure{n, "%.0f MiB"} }

func (f figure) String() string {
	if f.format == "" {
		return ""
	}
	return fmt.Sprintf(f.format, f.value)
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
		target, limit = fmt.Sprintf("%g x", r.mostRatio), r.mostRatio*r.baseline.value
	} else {
		target = r.most.String()
	}
	if target != "" {
		if verdict = "met"; r.got.value > limit {
			verdict = "MISSED"
		}
	}
	return []string{r.measure, r.got.String(), r.baseline.String(), ratio, target, verdict}
}

type table struct {
	rows  []row
	notes []string
}

func (t *table) add(rows ...row) { t.rows = append(t.rows, rows...) }

func (t *table) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "Measure (baseline)\tralph\tBaseline\tRatio\tAt most\t")
	for _, r := range t.rows {
		fmt.Fprintln(columns, strings.Join(r.cells(), "\t"))
	}
	_ = columns.Flush() // a Builder takes everything
	return text.String() + "\n" + strings.Join(t.notes, "\n")
}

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
