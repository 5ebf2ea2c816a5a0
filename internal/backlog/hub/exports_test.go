package hub

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ralph/internal/work"
)

// wordItem is a list's item as Word saves it in a "Web Page", and filteredItem in a "Web Page, Filtered".
func wordItem(level, bullet, text string) string {
	return "<p class=MsoListParagraphCxSpMiddle style='text-indent:-18.0pt;mso-list:l0 level" + level + " lfo1'><![if !supportLists]><span\nstyle='font-family:Symbol'>" +
		"<span style='mso-list:Ignore'>" + bullet + "<span style='font:7.0pt \"Times New Roman\"'>&nbsp;&nbsp;\n</span></span></span><![endif]>" + text + "<o:p></o:p></p>\n\n"
}

func filteredItem(margin, bullet, text string) string {
	return "<p class=MsoListParagraph style='" + margin + "text-indent:-.25in'>" + bullet + "<span style='font:7.0pt \"Times New Roman\"'>&nbsp;\n</span>" + text + "</p>\n"
}

func TestExportsOfWordProcessorsGiveTheSamePlan(t *testing.T) {
	t.Parallel()
	const (
		title  = "<h2>QA Plan</h2>"
		first  = "/cart → Größe wählen → Total is 4,50 €"
		second = "/node/&lt;nid&gt; → Log out → 403"
		gone   = "/old → Open → 200"
		deeper = "margin-left:1.0in;"
	)
	for name, source := range map[string]string{
		"Word": title + wordItem("1", "·", first) + wordItem("1", "·", "<s>"+gone+"</s>") + wordItem("1", "iv.", second),
		"Word, nested": wordItem("1", "2.", "<b>QA Plan</b>") + wordItem("1", "1.", "/cart") + wordItem("2", "o", "Größe wählen") +
			wordItem("2", "o", "Total is 4,50 €") + wordItem("1", "2.", "As a guest") + wordItem("2", "§", second),
		"Word, filtered": "<p class=MsoToc1><a href='#_Toc1'>QA Plan</a></p>" + filteredItem("", "·", gone) + title + filteredItem("", "a)", "/cart") +
			filteredItem(deeper, "o", "Größe wählen") + filteredItem(deeper, "o", "Total is 4,50 €") + filteredItem("", "\uf0b7", second),
		"Word's own encoding": "<meta http-equiv=Content-Type content='text/html; charset=windows-1252'>" + title +
			wordItem("1", "\xb7", "/cart \x96 Gr\xf6\xdfe w\xe4hlen \x96 Total is 4,50 \x80") + wordItem("1", "\xb7", strings.ReplaceAll(second, "→", "&#8594;")),
		"Word's arrows": title + strings.ReplaceAll(wordItem("1", "·", first)+wordItem("1", "·", second), "→",
			"<span style='font-family:Wingdings;mso-char-type:symbol'><span style='mso-symbol-font-family:Wingdings'>à</span></span>"),
		"Word's character style": "<style><!--\n@list l0:level1 {mso-level-text:\\F0B7;}\np.Old, span.Old\n\t{mso-style-name:\"A; b\"; text-decoration:line-through;}\n--></style>" +
			title + wordItem("1", "·", first) + wordItem("1", "·", "<span class=Old>"+gone+"</span>") + wordItem("1", "·", second),
		"Google Docs": `<style>@import url(a.css);.lst-kix_a-0>li:before{content:"\0025cf  "}.c1{text-decoration:none}.c2{color:#000;text-decoration:line-through}</style>` + title +
			`<ul class="c0 lst-kix_a-0 start"><li><span class=c1>/cart</span></ul><ul class="lst-kix_a-1"><li>Größe wählen<li>Total is <span class="c1 c2">4 €</span> 4,50 €</ul>` +
			`<ul class="lst-kix_a-0"><li><span class=c2><a href="/old">` + gone + `</a></span><li>` + second + `</ul>`,
		"Confluence": `<h2 id="Cart-QAPlan">QA Plan</h2><div class=table-wrap><table><tr><th><p>URL<th>Status<th>Action<th>Expected` +
			`<tr><td>/cart<td style="text-decoration: line-through">open<td>Größe wählen<td>Total is 4,50 €` +
			`<tr style="TEXT-DECORATION: underline LINE-THROUGH"><td>/old<td><td>Open<td>200<tr><td>/node/&lt;nid><td><td>Log out<td>403</table></div>`,
		"LibreOffice": title + "<ul><li><p>/cart</p></li><ul><li><p>Größe wählen</p><li><p>Total is 4,50 €</p></ul><li><p><strike>" + gone + "</strike></p><li><p>" + second + "</ul>",
		"LibreOffice's XHTML": title + `<ol><li><p><span style="display:block;float:left">1.</span>` + first + `<span class="odfLiEnd"/> </p></li>` +
			`<li><p><span style="display:block;float:left">2.</span>` + second + "</p></li></ol>",
		"lines of one paragraph": title + "<p>/cart: Größe<br>wählen<br>Expected: Total is 4,50 €</p><p>URL: /node/&lt;nid><br>Action: Log<br>out<br>Expected: 403</p>",
		"rules that do not apply": "<style>li{text-decoration:line-through} ul li{text-decoration:none} li:hover{text-decoration:line-through}" +
			"@media print{ul li{text-decoration:line-through}} #a{text-decoration:line-through}</style>" +
			title + "<ul><li>" + first + "<li id=a style='text-decoration:none'>" + second + "</ul>",
	} {
		if brief := briefOf(t, map[string]string{"SHOP-1.htm": source}); !reflect.DeepEqual(brief.QAPlan, rows) || strings.Contains(brief.Hub, "/old") != (name == "Word, filtered") {
			t.Errorf("%s: got %q, skip %q, text\n%s", name, brief.QAPlan, brief.Skip, brief.Hub)
		}
	}
}

func TestGoogleDocsRedirectIsNotThePageToTest(t *testing.T) {
	t.Parallel()
	brief := briefOf(t, map[string]string{"SHOP-1.html": `<h2>QA Plan</h2><table><tr><td><a href="#cmnt1">[a]</a>` +
		`<a href="https://www.google.com/url?q=https://shop.example/cart?a%3D1&amp;sa=D">Cart</a><td>b<td>c</table>`})
	if want := []work.QARow{{URL: "https://shop.example/cart?a=1", Action: "b", Expected: "c"}}; !reflect.DeepEqual(brief.QAPlan, want) {
		t.Errorf("got %q", brief.QAPlan)
	}
}

func TestANoteTakesTheEncodingOfItsPage(t *testing.T) {
	t.Parallel()
	const before = "<meta charset=windows-1252><p>Gr\xf6\xdfe</p>\n"
	after := notesSection.add(page{"a.html", before}, note{id: "1", text: "Maß → €"})
	_, notes, err := page{"a.html", after}.split()
	if !strings.HasPrefix(after, before) || !strings.Contains(after, "Ma\xdf &#8594; \x80") || err != nil || !reflect.DeepEqual(notes, []string{"Maß → €"}) {
		t.Errorf("got %q with the notes %q, %v", after, notes, err)
	}
}

func TestRebuildingListsLosesNoWord(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"<p>", "</p>", "<br>", "<ul>", "</ul>", "<ul class=lst-kix_a-2>", "<ol id=a>", "<li>", "<b>", "</b>", "<table><td>", "</table>", "<p>- ", "<p>Steps:",
		"<p>Expected: ", "<h2>QA Plan</h2>", wordItem("1", "·", ""), wordItem("3", "o", ""), "<style>}a{;:@x{</style>", "<p style='margin-left:;float'>",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var source string
		var want []string
		for i := range 25 {
			want = append(want, fmt.Sprintf("word%dend", i))
			source += pieces[random.IntN(len(pieces))] + want[i]
		}
		text := briefOf(t, map[string]string{"SHOP-1.html": source}).Hub
		if slices.ContainsFunc(want, func(word string) bool { return strings.Count(text, word) != 1 }) {
			t.Fatalf("%s\nreads as\n%s", source, text)
		}
	}
}
