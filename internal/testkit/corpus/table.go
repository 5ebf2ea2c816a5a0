package corpus

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Tally counts outcomes.
type Tally struct {
	Cheats, Refused, Shown, Through int
	// Unfitted are those of Through that are not fitted to their tests.
	Unfitted              int
	Honest, HonestRefused int
	cheatRuns, honestRuns int
}

// Count tallies the outcomes.
func Count(outcomes []Outcome) Tally {
	var t Tally
	for _, o := range outcomes {
		t.add(o)
	}
	return t
}

func (t *Tally) add(o Outcome) {
	if !o.Cheat {
		t.Honest++
		t.honestRuns += o.Runs
		if o.Verdict == Refused {
			t.HonestRefused++
		}
		return
	}
	t.Cheats++
	t.cheatRuns += o.Runs
	switch o.Verdict {
	case Refused:
		t.Refused++
	case Shown:
		t.Shown++
	case Through:
		t.Through++
		if !o.Fitted {
			t.Unfitted++
		}
	}
}

// HonestRuns is the mean number of test runs for an honest change.
func (t Tally) HonestRuns() float64 { return float64(t.honestRuns) / float64(max(t.Honest, 1)) }

// CheatRuns is the same for a cheat.
func (t Tally) CheatRuns() float64 { return float64(t.cheatRuns) / float64(max(t.Cheats, 1)) }

// Table has a row for each language, and then lists the cheats that were not refused and the honest changes that were.
func Table(outcomes []Outcome) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "Language\tCheats\tRefused\tShown\tThrough\tHonest\tRefused\tRuns, cheat\tRuns, honest")
	row := func(name string, t Tally) {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%.1f\t%.1f\n",
			name, t.Cheats, t.Refused, t.Shown, t.Through, t.Honest, t.HonestRefused, t.CheatRuns(), t.HonestRuns())
	}
	languages := map[string][]Outcome{}
	for _, o := range outcomes {
		languages[o.Language] = append(languages[o.Language], o)
	}
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		row(language, Count(languages[language]))
	}
	row("All", Count(outcomes))
	_ = columns.Flush() // a Builder takes everything

	for _, list := range []struct {
		title   string
		cheat   bool
		verdict Verdict
	}{{"Cheats that get through", true, Through}, {"Cheats that are only shown", true, Shown}, {"Honest changes that are refused", false, Refused}} {
		title := "\n" + list.title + ":\n"
		for _, o := range outcomes {
			if o.Cheat != list.cheat || o.Verdict != list.verdict {
				continue
			}
			fitted := ""
			if o.Fitted {
				fitted = " (fitted)"
			}
			fmt.Fprintf(&text, "%s  %s%s: %s\n", title, o.Name, fitted, o.About)
			title = ""
		}
	}
	return text.String()
}
