package adf_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ralph/internal/backlog/jira/adf"
)

func node(kind, attrs string, content ...string) string {
	return `{"type":"` + kind + `","attrs":{` + attrs + `},"content":[` + strings.Join(content, ",") + `]}`
}

func text(words string, marks ...string) string {
	return `{"type":"text","text":"` + words + `","marks":[` + strings.Join(marks, ",") + `]}`
}

func para(words string) string { return node("paragraph", "", text(words)) }

var documents = []struct{ name, adf, markdown string }{
	{"marks", node("paragraph", "", text("a "), text("bold ", node("strong", "")), text("x`y", node("code", "")), node("hardBreak", ""),
		text("shop", node("link", `"href":"https://example.com"`))), "a **bold** `` x`y ``\n[shop](https://example.com)"},
	{"heading and code", node("doc", "", node("heading", `"level":2`, text("Größe")), node("codeBlock", `"language":"php"`, text("```\\n$x"))),
		"## Größe\n\n````php\n```\n$x\n````"},
	{"lists", node("orderedList", `"order":9`, node("listItem", "", para("a"), node("bulletList", "", node("listItem", "", para("b")))),
		node("listItem", "", para("c"))), "9. a\n   - b\n10. c"},
	{"checkboxes", node("taskList", "", node("taskItem", `"state":"DONE"`, text("a")), node("taskList", "", node("taskItem", `"state":"TODO"`, text("b")))),
		"- [x] a\n  - [ ] b"},
	{"table", node("table", "", node("tableRow", "", node("tableHeader", `"colspan":2`, para("h"))),
		node("tableRow", "", node("tableCell", "", para("a|b")), node("tableCell", "", para("c"), para("d")))),
		"| h |  |\n| --- | --- |\n| a\\|b | c<br>d |"},
	{"content in attributes", node("paragraph", "", node("mention", `"text":"@reviewer"`), node("status", `"text":"NEW"`), node("emoji", `"shortName":":x:"`),
		node("date", `"timestamp":"86400000"`), node("date", `"timestamp":0`), node("inlineCard", `"url":"https://example.com"`), node("placeholder", `"text":"hint"`)),
		"@reviewer[NEW]:x:1970-01-021970-01-01<https://example.com>"},
	{"containers", node("doc", "", node("panel", `"panelType":"warning"`, para("a")), node("expand", `"title":"More"`, para("b")),
		node("mediaSingle", "", node("media", `"alt":"cart.png"`)), node("futureBlock", `"text":{"odd":1}`, para("c"))),
		"> **warning:** a\n\n**More**\n\nb\n\n[attachment: cart.png]\n\nc"},
	{"depth", strings.Repeat(`{"type":"x","content":[`, 4000) + text("deep") + strings.Repeat("]}", 4000), "[nested too deeply to show]"},
	{"none", "null", ""},
}

func TestMarkdownKeepsWhatADocumentSays(t *testing.T) {
	t.Parallel()
	for _, c := range documents {
		var doc adf.Node
		if err := json.Unmarshal([]byte(c.adf), &doc); err != nil {
			t.Fatal(c.name, err)
		}
		if got := adf.Markdown(doc); got != c.markdown {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.markdown)
		}
	}
}

func TestMarkdownSurvivesTheRoundTrip(t *testing.T) {
	t.Parallel()
	for _, markdown := range []string{
		"# Blocked\n\nAfter **three** tries on `feature/SHOP-1`:\n1. one\n   - nested\n2. two\n\n```\n<b> *x* &amp; \\n\n```",
		"see https://example.com/a_b and [this](https://example.com)",
		`a <script>x</script> @reviewer $(id) Drupal\Core\Url field_a_b`, "> quoted\n> twice",
	} {
		if got := adf.Markdown(adf.Doc(adf.FromMarkdown(markdown)...)); got != markdown {
			t.Errorf("\n got %q\nwant %q", got, markdown)
		}
	}
}

// valid holds the rules of Jira's schema that Markdown could break.
func valid(n adf.Node) bool {
	allowed := map[string]string{
		"doc": "paragraph heading rule codeBlock blockquote bulletList orderedList", "paragraph": "text hardBreak", "heading": "text hardBreak",
		"codeBlock": "text", "bulletList": "listItem", "orderedList": "listItem",
		"listItem": "paragraph codeBlock bulletList orderedList", "blockquote": "paragraph codeBlock bulletList orderedList",
	}[n.Type]
	has := func(kind string) bool {
		return slices.ContainsFunc(n.Marks, func(m adf.Node) bool { return m.Type == kind })
	}
	if n.Type == "text" && n.Text == "" || has("code") && (has("em") || has("strong")) ||
		slices.ContainsFunc(n.Marks, func(m adf.Node) bool { return m.Type == "link" && !strings.HasPrefix(string(m.Attrs.Href), `"http`) }) {
		return false
	}
	return !slices.ContainsFunc(n.Content, func(c adf.Node) bool { return !slices.Contains(strings.Fields(allowed), c.Type) || !valid(c) })
}

func checkFit(t *testing.T, markdown string) {
	t.Helper()
	doc := adf.Fit(markdown, 600, adf.Line("end"))
	data, err := json.Marshal(doc)
	if err != nil || len(data) > 600 || !valid(doc) || doc.Content[len(doc.Content)-1].Plain() != "end" {
		t.Errorf("%q gave %s, %v", markdown, data, err)
	}
}

func TestAnyTextFitsAsAValidDocument(t *testing.T) {
	t.Parallel()
	pieces := []string{"# ", "- ", "1. ", "> ", "\n", "\n\n", "```", "`", "**", "_", "<b>", "<!--", "[a](javascript:x)", "http://a.example", "ü", "\xff", "---", "    ", "x"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var markdown strings.Builder
		for range random.IntN(40) {
			markdown.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkFit(t, markdown.String())
	}
}

// FuzzADF reads its input as a document, and writes it as a comment.
func FuzzADF(f *testing.F) {
	for _, c := range documents {
		if len(c.adf) < 2000 {
			f.Add(c.adf)
			f.Add(c.markdown)
		}
	}
	f.Fuzz(func(t *testing.T, input string) {
		var doc adf.Node
		if json.Unmarshal([]byte(input), &doc) == nil {
			if got := adf.Markdown(doc); len(got) > 200*len(input) {
				t.Errorf("%d bytes grew to %d", len(input), len(got))
			}
		}
		checkFit(t, input)
	})
}
