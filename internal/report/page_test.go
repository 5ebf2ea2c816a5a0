package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/net/html"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func render(t *testing.T, source Source, which Selection) string {
	t.Helper()
	var page strings.Builder
	if err := source.WritePage(&page, which); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// readPage returns a page's words, and fails on anything that would run or be fetched.
func readPage(t *testing.T, page string) string {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for node := range root.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "style" {
			words = append(words, strings.Fields(node.Data)...)
		}
		if node.Type == html.ElementNode && slices.Contains([]string{"script", "link", "iframe", "svg"}, node.Data) {
			t.Errorf("the page has a <%s>", node.Data)
		}
		for _, a := range node.Attr {
			fetches := a.Key == "src" && !strings.HasPrefix(a.Val, "data:image/png;")
			strays := a.Key == "href" && !strings.HasPrefix(a.Val, "#story-") && a.Val != "https://example.com/pull/7"
			if fetches || strays || strings.HasPrefix(a.Key, "on") || strings.Contains(a.Val, "ZgotmplZ") {
				t.Errorf("<%s> has %s=%q", node.Data, a.Key, a.Val)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestThePageTellsAResumedStoryWholeAndCountsOnlyTheChosenRuns(t *testing.T) {
	t.Parallel()
	source := twoRuns(t, "Cart").source()
	for which, want := range map[Selection][]string{
		{}: {
			"shop finished", "Cost $2.75 3 calls", "implement $2.00 1× check $0.50 1× review $0.25 1×", "SHOP-5 Cart skipped", "SHOP-8 Cart blocked",
			"SHOP-2 · slice 1 Cart 2 attempts $3.50", "Attempt 1", "end of the gate's log", "Attempt 2", "1 file +1 −1 cart.php @@ -1 +1 @@ -old line +Cart",
			"pass The cart shows a total — Cart", "committed 01234567", "cart.png drawing.png (not shown",
		},
		{All: true}:     {"All runs", "Cost $4.00 5 calls", "Attempts 2 1 refused", "plan $0.25 1× implement $3.00 2×"},
		{Run: firstRun}: {"shop paused", "the budget is spent", "Cost $1.25 2 calls", "SHOP-1 Cart unfinished"},
	} {
		wantAll(t, readPage(t, render(t, source, which)), want...)
	}
}

func TestHostileTextStaysTextOnThePage(t *testing.T) {
	t.Parallel()
	wantAll(t, readPage(t, render(t, twoRuns(t, hostile).source(), Selection{})), `</title></style></pre><script>document.title='run'</script>`)
}

func TestThePageShowsTheCallThatIsRunning(t *testing.T) {
	t.Parallel()
	j := openJournal(t, journal.Home(t.TempDir()))
	defer j.Close()
	store(t, j, event("", &journal.RunStarted{}))
	store(t, j, claiming("SHOP-1", "Cart"))
	store(t, j, event("SHOP-1", &journal.CallStarted{Call: journal.Call{Phase: work.PhasePlan}, CapUSD: 8}))
	wantAll(t, readPage(t, render(t, Source{Home: j.Home, Project: "shop"}, Selection{})), "shop running", "plan has not ended yet", "Cost $0.00")
}

func TestHugeDiffsLeaveThePageBounded(t *testing.T) {
	t.Parallel()
	r := record(t).start(firstRun).add(claiming("SHOP-1", "Cart"))
	r.artifact("proofs/diff.patch", "diff --git a/a b/a\n@@ -0,0 +1 @@\n"+strings.Repeat("+"+strings.Repeat("x", 200)+"\n", 20_000))
	for range 100 {
		r.add(event("SHOP-1", &journal.Proved{Dir: "proofs"}))
	}
	page := render(t, r.source(), Selection{})
	if notes := strings.Count(page, "The rest is in "+firstRun+"/proofs/diff.patch"); len(page) > 2*maxPageText || notes != 100 {
		t.Errorf("%d bytes, %d notes", len(page), notes)
	}
}

func TestLinksAndPipesAmongTheArtifactsAreNotRead(t *testing.T) {
	t.Parallel()
	r := twoRuns(t, "Cart")
	private, proofs := filepath.Join(t.TempDir(), "key"), filepath.Join(r.home.Artifacts(secondRun), "proofs")
	writeFile(t, private, "a private key")
	if err := os.Symlink(private, filepath.Join(proofs, "gate.log")); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(filepath.Join(proofs, "../check/screenshots/pipe.png"), 0o600); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(render(t, r.source(), Selection{}), "a private key") {
		t.Error("the page shows a file from outside the artifacts")
	}
}

func TestADiffsLinesAreToldApartByTheirPlace(t *testing.T) {
	t.Parallel()
	got := parseDiff("diff --git a/a b.sql b/a b.sql\nnew file mode 100644\nindex 0..1\n--- /dev/null\n+++ b/a b.sql\n@@ -1 +1 @@\n--- comment\n+++ i\r\n same\n")
	want := []diffLine{{"file", "a b.sql"}, {"hunk", "new file mode 100644"}, {"hunk", "@@ -1 +1 @@"}, {"del", "--- comment"}, {"add", "+++ i"}, {"", " same"}}
	if !slices.Equal(got.Lines, want) || got.Added != 1 || got.Removed != 1 {
		t.Errorf("got %+v", got)
	}
}
