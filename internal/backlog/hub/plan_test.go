package hub

import (
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/config"
	"ralph/internal/work"
)

var (
	paths = config.Defaults().Memory
	story = work.Story{Key: "SHOP-1", Title: "Cart"}
	rows  = []work.QARow{
		{URL: "/cart", Action: "Größe wählen", Expected: "Total is 4,50 €"},
		{URL: "/node/<nid>", Action: "Log out", Expected: "403"},
	}
)

const (
	htmlRows  = "<tr><td>/cart<td>Größe wählen<td>Total is 4,50 €<tr><td>/node/&lt;nid&gt;<td>Log out<td>403"
	htmlTable = "<table><tr><th>URL<th>Action<th>Expected result" + htmlRows + "</table>"
	htmlHub   = "<html><body><h1>Cart</h1>\n<h2>QA Plan</h2>\n" + htmlTable + "\n</body></html>\n"
	mdHub     = "# Cart\n\n## QA Plan\n\n| URL | Action | Expected |\n|---|---|---|\n| `/cart` | Größe wählen | Total is **4,50 €** |\n| /node/<nid> | Log out | 403 |\n"
)

func briefOf(t *testing.T, files map[string]string) work.Brief {
	t.Helper()
	tree := fstest.MapFS{}
	for name, source := range files {
		tree["docs/stories/"+name] = &fstest.MapFile{Data: []byte(source)}
	}
	brief, err := New("", paths).Brief(tree, story)
	if err != nil {
		t.Fatal(err)
	}
	return brief
}

func TestHubsAsPeopleWriteThemGiveTheSamePlan(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"plain.html":   htmlHub,
		"plain.md":     mdHub,
		"wordy.md":     strings.Replace(mdHub, "Expected", "Expected result (what you must see there)", 1),
		"by-id.html":   "<SECTION ID=QA-Plan><h2>Abnahme</h2>" + htmlTable + "</SECTION><ul><li>a → b</ul>",
		"caption.html": strings.Replace(htmlTable, "<table>", "<table><caption>qa-plan</caption>", 1),
		"bold.html":    "<p><b>QA-Plan:</b></p>" + htmlTable + "<h3>Risks</h3><ul><li>a → b</ul>",
		"german.html": `<h2>3. QA-PLAN (manuell)</h2><table><tr><td colspan=5>Warenkorb<tr><td>Schritt<td>Erwartetes&nbsp;Ergebnis<td>Ergebnis<td>Aktion<td>Seite
			<tr><td>1<td>Total is 4,50&nbsp;&euro;<td>ok<td>Gr&ouml;&szlig;e
			wählen<td><a href="/cart">Warenkorb</a><tr><td><td><tr><td>2<td>403<td><td>Log out<td>/node/<nid></table>`,
		"headless.html": "<h2>Testplan</h2><table>" + htmlRows + "</table>",
		"decoys.html":   "<nav><a href=#qa-plan>QA Plan</a></nav><ul><li>a → b</ul><!-- <h2>QA Plan</h2><li>c → d -->" + htmlHub + "<h2>Other</h2>" + htmlTable,
		"arrows.html":   "<h2>QA Plan</h2><ol><li>/cart → Größe wählen → Total is 4,50 €<li><code>/node/&lt;nid&gt;</code> -> Log out -> 403</ol>",
		"labels.html":   "<h2>QA Plan</h2><ul><li><b>URL:</b> /cart<br>Aktion: Größe wählen<br>Erwartet: Total is 4,50 €<li>URL: /node/<nid>; Action: Log out; Expected result: 403</ul>",
		"terms.html":    "<h2>QA Plan</h2><dl><dt>URL<dd>/cart<dt>Action<dd>Größe wählen<dt>Expected<dd>Total is 4,50 €<dt>URL<dd>/node/&lt;nid><dt>Action<dd>Log out<dt>Expected<dd>403</dl>",
		"tasks.md":      "QA-Plan\n-------\n\n- [ ] /cart – Größe wählen – Total is 4,50 €\n- [x] `/node/<nid>`: Log out => 403\n",
		"nested.md":     "## QA Plan\n\n1. /cart\n   - Action: Größe wählen\n   - Expected: Total is 4,50 €\n2. /node/<nid>\n   - Log out\n   - 403\n",
		"grouped.md":    "## QA Plan\n\n- As a customer\n  - /cart | Größe wählen | Total is 4,50 €\n  - /node/<nid> | Log out | 403\n",
		"siblings.md":   "## QA Plan\n### One\n- URL: /cart\n- Action: Größe wählen\n- Expected: Total is 4,50 €\n### Two\nURL: /node/<nid>\nAction: Log out\nExpected: 403\n",
	} {
		for how, saved := range map[string]string{
			"as is": source, "by Windows": byteOrderMark + strings.ReplaceAll(source, "\n", "\r\n"), "decomposed": strings.ReplaceAll(source, "ä", "a\u0308"),
		} {
			if brief := briefOf(t, map[string]string{"SHOP-1-" + name: saved}); brief.Skip != "" || !reflect.DeepEqual(brief.QAPlan, rows) {
				t.Errorf("%s saved %s: got %q, skip %q", name, how, brief.QAPlan, brief.Skip)
			}
		}
	}
}

func TestACellThatSpansRowsCountsForEach(t *testing.T) {
	t.Parallel()
	brief := briefOf(t, map[string]string{"SHOP-1.html": "<h2>QA Plan</h2><table><tr><th>URL<th>Action<th>Expected<tr><td rowspan=2>/a<td>b<td>c<tr><td>d<td>e</table>"})
	if want := []work.QARow{{URL: "/a", Action: "b", Expected: "c"}, {URL: "/a", Action: "d", Expected: "e"}}; !reflect.DeepEqual(brief.QAPlan, want) {
		t.Errorf("got %q", brief.QAPlan)
	}
}

func TestAnUnfitHubIsSkippedWithFileAndCause(t *testing.T) {
	t.Parallel()
	table := func(row string) string {
		return "<h2>QA Plan</h2><table><tr><th>URL<th>Action<th>Expected" + row + "</table>"
	}
	for _, c := range []struct{ name, source, cause string }{
		{"SHOP-1-a.html", "<h1>Cart</h1>" + htmlTable, "no section"},
		{"SHOP-1-a.html", table(""), "no rows"},
		{"SHOP-1-a.html", Template(), "placeholder"},
		{"SHOP-1-a.html", table("<tr><td>/a<td>[action]<td>[expected result]"), "placeholder"},
		{"SHOP-1-a.html", table("<tr><td>/a<td>Open<td>–"), "no expected result"},
		{"SHOP-1-a.html", "<h2>QA Plan</h2><table><tr><th>Who<th>When<tr><td>a<td>b</table>", "does not name the columns"},
		{"SHOP-1-a.md", "## QA Plan\n- click around\n", "is not written as"},
		{"SHOP-1-a.md", "```\n" + mdHub + "```\n", "no section"},
		{"SHOP-1-a.html", htmlHub + "Gr\xf6\xdfe", "UTF-8"},
		{"SHOP-1-a.html", table(strings.Repeat("<tr><td>/a<td>b<td>c", maxRows+1)), "more than 500 rows"},
		{"SHOP-1-a.html", strings.Repeat("<div>", 10_000), "512"},
		{"SHOP-1-a.md", strings.Repeat(">", 10_000), "deep"},
		{"SHOP-1-a.md", "- a\n" + strings.Repeat("  ", 150) + "- b", "deep"},
		{"SHOP-1-a.md", strings.Repeat("[a](", 60_000), "brackets"},
		{"SHOP-1-a.html", strings.Repeat(" ", maxPage+1), "larger than"},
	} {
		brief := briefOf(t, map[string]string{c.name: c.source})
		if !strings.Contains(brief.Skip, c.cause) || !strings.Contains(brief.Skip, c.name) || brief.QAPlan != nil {
			t.Errorf("want a skip for %q, got %q", c.cause, brief.Skip)
		}
	}
}

func TestAHubBelongsToExactlyOneStory(t *testing.T) {
	t.Parallel()
	files := map[string]string{"SHOP-12-other.html": htmlHub, "XSHOP-1-other.html": htmlHub, "SHOP-1-mock.png": "", TemplateName: Template()}
	if skip := briefOf(t, files).Skip; !strings.Contains(skip, "no hub docs/stories/SHOP-1-*") {
		t.Errorf("another story's hub was taken: %q", skip)
	}
	files["shop-1-2fa.HTML"] = htmlHub
	if got := briefOf(t, files).HubPath; got != "docs/stories/shop-1-2fa.HTML" {
		t.Errorf("got the hub %q", got)
	}
	files["SHOP-1.md"] = mdHub
	if skip := briefOf(t, files).Skip; !strings.Contains(skip, "SHOP-1.md and docs/stories/shop-1-2fa.HTML") {
		t.Errorf("two hubs gave %q", skip)
	}
	link := fstest.MapFS{"docs/stories/SHOP-1.md": {Data: []byte("../../x.md"), Mode: fs.ModeSymlink}, "x.md": {Data: []byte(mdHub)}}
	if hub, err := New("", paths).Find(link, "SHOP-1"); err != nil || !strings.Contains(hub.Unfit, "link") {
		t.Errorf("a link gave %q, %v", hub.Unfit, err)
	}
}
