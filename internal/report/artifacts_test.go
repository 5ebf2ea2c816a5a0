package report

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func TestOnlyOldUnusedRunsBeyondTheNewestExpire(t *testing.T) {
	t.Parallel()
	const jan, feb, mar = "20260101-000000000-aaaa", "20260201-000000000-aaaa", "20260301-000000000-aaaa"
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		rule  config.Reports
		inUse string
		want  []string
	}{
		"all are among the newest": {rule: config.Reports{KeepRuns: 3}},
		"all are young":            {rule: config.Reports{KeepRuns: 1, KeepFor: 90 * day}},
		"one is old":               {rule: config.Reports{KeepRuns: 1, KeepFor: 30 * day}, want: []string{jan}},
		"the newest always stays":  {want: []string{jan, feb}},
		"one is in use":            {inUse: jan, want: []string{feb}},
	} {
		got := expired([]string{mar, "notes", jan, feb, ".DS_Store"}, map[string]bool{c.inUse: true}, c.rule, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestANewRunPrunesAllButWhatALiveClaimNeeds(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"))
	r.artifact("plan/prompt.md", "needed")
	r.start(secondRun).add(claiming("SHOP-3", "Search"), event("SHOP-3", &journal.Released{}))
	r.artifact("plan/prompt.md", "old")
	p, _ := follow(t, Options{Home: r.source().Home})
	const third = "20270101-000000000-cccc"
	p.Observe(journal.Event{Header: journal.Header{Run: third, Time: r.now.AddDate(1, 0, 0)}, Body: &journal.RunStarted{}})
	left, _ := filepath.Glob(r.home.Artifacts("*"))
	if want := []string{r.home.Artifacts(firstRun), r.home.Artifacts(third)}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestAKilledRunsArtifactsAreExportedWithoutLinks(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"))
	r.artifact("plan/prompt.md", "the prompt")
	out, private := t.TempDir(), filepath.Join(t.TempDir(), "private")
	writeFile(t, private, "private")
	writeFile(t, filepath.Join(out, "mine.txt"), "mine")
	if err := os.Symlink(private, filepath.Join(r.home.Artifacts(firstRun), "link")); err != nil {
		t.Fatal(err)
	}
	dir, err := r.source().Complete("")
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := Export(dir, out); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"plan/prompt.md": "the prompt", "mine.txt": "mine", "summary.md": "Run unfinished", "report.html": ">killed<", "events.jsonl": `"claiming"`,
	} {
		data, _ := os.ReadFile(filepath.Join(out, name))
		wantAll(t, string(data), want)
	}
	if _, err := os.Lstat(filepath.Join(out, "link")); err == nil {
		t.Error("the link was exported")
	}
	if err := Export(dir, dir); work.KindOf(err) != work.Usage {
		t.Errorf("an export onto itself: %v", err)
	}
}

func TestLogsFollowARunToItsEnd(t *testing.T) {
	t.Parallel()
	j := openJournal(t, journal.Home(t.TempDir()))
	p, printed := follow(t, Options{Home: j.Home})
	p.Observe(store(t, j, event("", &journal.RunStarted{Command: "ralph run"})))

	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(Logs(t.Context(), writer, j.Home, "", true)) }()
	start := make([]byte, printed.Len())
	if _, err := io.ReadFull(reader, start); err != nil {
		t.Fatal(err)
	}
	p.Activity("Edit cart.php")
	p.Observe(store(t, j, event("", &journal.RunEnded{})))
	j.Close()
	if rest, err := io.ReadAll(reader); err != nil || string(start)+string(rest) != printed.String() {
		t.Errorf("%v\ngot:\n%s%s\nwant:\n%s", err, start, rest, printed)
	}
}

func TestTheLogOfAPrunedRunIsToldFromTheJournal(t *testing.T) {
	t.Parallel()
	r := twoRuns(t, "Cart")
	p, printed := follow(t, Options{})
	r.play(p, firstRun)
	var told strings.Builder
	if err := Logs(t.Context(), &told, r.source().Home, firstRun, true); err != nil || told.String() != printed.String() {
		t.Errorf("%v\ngot:\n%s\nwant:\n%s", err, &told, printed)
	}
	if err := Logs(t.Context(), &told, r.home, "../..", false); work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), secondRun) {
		t.Errorf("an unknown run: %v", err)
	}
}
