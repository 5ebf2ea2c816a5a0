package github_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"ralph/internal/forge/github"
	"ralph/internal/work"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func delivery() work.Delivery {
	const jira = "https://example.atlassian.net/browse/"
	return work.Delivery{
		Story: work.Story{Key: "SHOP-1", Title: "Free shipping", URL: jira + "SHOP-1", Description: "## Goal\n\nOrders of 50 € or more ship free.\n\nMore."},
		Base:  "develop", Branch: branch, Draft: true, HubPath: "docs/stories/SHOP-1-shipping.html", SiteURL: "https://shop.ddev.site",
		Built: []work.Built{{
			Task: "SHOP-2", Title: "Threshold", TaskURL: jira + "SHOP-2", Slice: 1, Commit: strings.Repeat("a1", 20), Attempts: 2,
			Subject: "feat(SHOP-2): waive shipping from 50 €", Summary: "`Cart::shipping()` reads free_from.",
			Proofs: []work.Proof{
				{Name: work.ProofChange, Holds: true}, {Name: work.ProofProtected, Holds: true},
				{Name: work.ProofGreen, Holds: true, Found: "41 tests pass", Note: "failed once, then passed"},
				{Name: work.ProofKeptTests, Holds: true, Found: "37 old tests pass", Declared: []work.Declared{declared("CartTest::testFlatRate")},
					Shown: []work.Remark{{Kind: work.RemarkSkipped, Text: "CartTest::testAbroad is skipped now."}}},
				{Name: work.ProofRed, Holds: true, Found: "1 test failed twice without the change", Tests: []string{"CartTest::testFree"}},
				{Name: work.ProofMutants, Holds: true, Found: "the tests noticed 1 of 2 faults",
					Shown: []work.Remark{{Kind: work.RemarkSurvivor, Text: "No test noticed > in place of >= at src/Cart.php:31."}}},
			},
			Evidence: []work.Evidence{
				{N: 1, Criterion: "50 € ships free", Result: work.Pass, Proof: "Tried 49.99 € and 50 €.", Tests: []work.SeenTest{
					{Test: "CartTest::testTotal", Seen: work.PassesNow}, {Test: "CartTest::testFree", Seen: work.FailedBefore},
				}},
				{N: 2, Criterion: "The threshold is a setting", Result: work.Pass, Tests: []work.SeenTest{{Test: `Shop\SettingsTest::testSave`, Seen: work.UnloadedBefore}}},
				{N: 3, Criterion: "Coupons count", Result: work.Pass, Proof: "Read total().", Tests: []work.SeenTest{{Test: "CartTest::testCoupon", Seen: work.NotSeen}}},
			},
		}, {
			Task: "SHOP-3", Title: "Banner", Slice: 1, Commit: strings.Repeat("b2", 20), Subject: "feat(SHOP-3): style the banner",
			Proofs: []work.Proof{
				{Name: work.ProofGreen, Holds: true, Found: "41 tests pass"}, {Name: work.ProofRed, Holds: true, Excused: true, Note: "only CSS changed"},
			},
			Evidence: []work.Evidence{{N: 1, Criterion: "The banner prints well", Result: work.Inconclusive, Proof: "No printer"}},
		}, {
			Task: "SHOP-4", Title: "Tax", AlreadyMet: true, Proofs: []work.Proof{{Name: work.ProofChange, Note: "nothing changed"}},
		}, {
			Task: "SHOP-5", Title: "Mail", Commit: strings.Repeat("c3", 20), ByHand: true, Proofs: []work.Proof{{Name: work.ProofGreen, Holds: true, Found: "42 tests pass"}},
		}},
		Amendments: []work.Amendment{{Kind: work.Replaced, Original: "49 € ships free", Replacement: "50 € ships free", Reason: "The terms say 50", Evidence: "terms.html"}},
		Review: work.Reviewed{
			Verdict: work.Fail, Summary: "One gap is left.", MergeNotes: []string{"Run `drush cim`."}, Remarks: []string{"The clean-up was reverted: the gate failed."},
			Fixed:   []work.Finding{{Severity: work.High, Text: "The coupon code reaches the query unescaped"}},
			Changed: []work.Finding{{Severity: work.Low, Text: "Unused import"}},
			Open:    []work.Finding{{Severity: work.Low, Text: "Long method"}, {Severity: work.High, Task: "SHOP-2", Text: "Coupons are ignored"}},
		},
		QAPlan:  []work.QARow{{URL: "/cart", Action: "Add goods for 50 €", Expected: "Shipping is 0 €"}, {URL: "any page", Action: "Look", Expected: "A banner"}},
		CostUSD: 3.456, Calls: 12, Duration: 754 * time.Second,
	}
}

func declared(test string) work.Declared {
	return work.Declared{
		TestChange: work.TestChange{Test: test, Criterion: 1, Reason: "It charged shipping on 60 €."}, Broken: []string{test},
		Diff: "--- a/tests/CartTest.php\n+++ b/tests/CartTest.php\n@@ -12 +12 @@\n-$this->assertSame(490, shipping(6000));\n+$this->assertSame(0, shipping(6000));\n",
	}
}

func render(t *testing.T, d work.Delivery) github.Text {
	t.Helper()
	r, err := github.NewRenderer(nil, "", redact)
	if err != nil {
		t.Fatal(err)
	}
	text, err := r.Render(d)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestPullRequestMatchesTheGoldenFile(t *testing.T) {
	t.Parallel()
	const golden = "testdata/pull-request.md"
	text := render(t, delivery())
	got := "# " + text.Title + "\n\n" + text.Body + "\n"
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); got != string(want) {
		t.Errorf("%s differs (%v); -update rewrites it as:\n%s", golden, err, got)
	}
}

func TestTheQAPlanIsTheLastToBeCut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                  string
		proof, slices, steps  int
		keepsSlices, keepsQAs bool
	}{{"one long text", 200000, 1, 100, true, true}, {"many slices", 300, 400, 100, false, true}, {"a huge plan", 10, 1, 1500, false, false}} {
		d := delivery()
		d.Story.Title, d.Built, d.QAPlan = strings.Repeat("ü", 300), nil, nil
		for i := range c.slices {
			d.Built = append(d.Built, work.Built{Task: fmt.Sprint("T", i, "T"), Summary: strings.Repeat("ü", c.proof)})
		}
		for i := range c.steps {
			d.QAPlan = append(d.QAPlan, work.QARow{URL: "/cart", Action: strings.Repeat("a", 250), Expected: fmt.Sprint("Q", i, "Q")})
		}
		text := render(t, d)
		has := func(mark string, n int) bool { return strings.Contains(text.Body, fmt.Sprint(mark, n, mark)) }
		if len(text.Body) > 65536 || len(text.Body) < 60000 || utf8.RuneCountInString(text.Title) > 256 || !utf8.ValidString(text.Body) ||
			!strings.Contains(text.Body, "Cut to fit") || !has("Q", 0) || has("T", c.slices-1) != c.keepsSlices || has("Q", c.steps-1) != c.keepsQAs {
			t.Errorf("%s: %d bytes, last slice %v, last step %v", c.name, len(text.Body), has("T", c.slices-1), has("Q", c.steps-1))
		}
	}
}

// filled returns a delivery in which all that people or the model write is the given text.
func filled(text string) work.Delivery {
	findings := []work.Finding{{Severity: work.High, Task: text, Text: text}}
	return work.Delivery{
		Story: work.Story{Key: "SHOP-1", Title: text, Description: "x " + text}, HubPath: text,
		Built: []work.Built{{
			Task: text, Title: text, Subject: text, Summary: text, Proofs: []work.Proof{{Note: text, Paths: []string{text}}, {
				Name: work.ProofRed, Holds: true, Found: text, Tests: []string{text}, Shown: []work.Remark{{Text: text}},
				Declared: []work.Declared{{TestChange: work.TestChange{Test: text, Reason: text}, Broken: []string{text, text}, Diff: text}},
			}},
			Evidence: []work.Evidence{{Criterion: text, Result: work.Pass, Proof: text, Tests: []work.SeenTest{{Test: text, Seen: work.FailedBefore}}}},
		}},
		Review: work.Reviewed{Summary: text, Fixed: findings, Changed: findings, Open: findings, MergeNotes: []string{text}, Remarks: []string{text}},
		QAPlan: []work.QARow{{URL: text, Action: text, Expected: text}},
	}
}

func TestIssueTextStaysText(t *testing.T) {
	t.Parallel()
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	tag, harmless := regexp.MustCompile(`<[^>]*>`), regexp.MustCompile(`(?s)<code[^>]*>.*?</code>|<br>|<a href="http[^>]*>|</a>`)
	live := regexp.MustCompile(`(?i)(^|[^a-z0-9])@[a-z]|#\d|GH-\d|fixes http|s3cret`)
	structure := func(text string) ([]string, string) {
		got := render(t, filled(text))
		var page bytes.Buffer
		if err := markdown.Convert([]byte(got.Body), &page); err != nil {
			t.Fatal(err)
		}
		outside := harmless.ReplaceAllString(page.String(), " ")
		return tag.FindAllString(outside, -1), got.Title + " " + outside
	}
	plain, _ := structure("words")
	pieces := []string{
		"@reviewer", "@", "Closes #1", "GH-2", "fixes https://example.com/a/b/issues/3", "<script>", "<!--", "|", "`", " `a` ", "```", "\n", "\n\n", "\r",
		"# ", "- ", "1. ", "[x](y)", "![", "*", "_", "~~", `\`, "&#64;", "$(id)", "\"", " ", "    ", "===", secret,
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		text += "z"
		if tags, shown := structure(text); !slices.Equal(tags, plain) || live.MatchString(shown) {
			t.Fatalf("%q became markup, or left %q live: %v", text, live.FindString(shown), tags)
		}
	}
}

func TestAPullRequestClosesOnlyItsOwnIssuesWhateverItsTemplateAndLength(t *testing.T) {
	t.Parallel()
	d := delivery()
	d.Story = work.Story{Key: "GH-7", Title: "Fixes #9", Description: "Closes #9", Closes: []int{7, 8}}
	d.Built[0].Task = "GH-8"
	for _, template := range []string{"{{.Summary}}", "```\n" + strings.Repeat("long ", 20000)} {
		renderer, err := github.NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(template)}}, "pr.md", nil)
		if err != nil {
			t.Fatal(err)
		}
		text, err := renderer.Render(d)
		if err != nil || !strings.HasPrefix(text.Body, "Closes #7\nCloses #8\n\n") || len(text.Body) > 65000 || strings.Contains(text.Title+text.Body, "#9") {
			t.Errorf("%d bytes, %v: %.100s", len(text.Body), err, text.Body)
		}
		if !strings.HasPrefix(text.Title, "GH-7: Fixes") {
			t.Errorf("the title is %q", text.Title)
		}
		partly := d
		partly.Story.Closes = []int{7, 8, 10}
		if text, _ = renderer.Render(partly); !strings.HasPrefix(text.Body, "Closes #8\n\n") {
			t.Errorf("with a sub-issue that is not on the branch: %.100s", text.Body)
		}
	}
}

func TestAProjectsTemplate(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"\ufeff{{.Key}}\r\n{{range .QAPlan}}{{.Expected}};{{end}}": "SHOP-1\nShipping is 0 €;A banner;",
		`Intro {{template "findings" .}}`:                          "Intro ## Open Findings",
		`{{define "review"}}Ours{{end}}`:                           "person's.\n\nOurs\n\n## Open Findings",
		strings.Repeat("x", 70000):                                 "x\n\n_Cut to fit",
	} {
		r, err := github.NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(source)}}, "./pr.md", nil)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := r.Render(delivery()); !strings.Contains(text.Body, want) || len(text.Body) > 65536 {
			t.Errorf("%.60q gave %.300q, %v", source, text.Body, err)
		}
	}
	for source, want := range map[string]string{
		"{{.Key": "pr.md:1", "\n{{range .Amendments}}{{.Why}}{{end}}": "pr.md:2", "{{if not .Draft}}{{.Nope}}{{end}}": "Nope", strings.Repeat("x", 2<<20): "1 MiB",
	} {
		_, err := github.NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(source)}}, "pr.md", nil)
		wantFault(t, err, work.Usage, want)
	}
	_, err := github.NewRenderer(fstest.MapFS{}, "pr.md", nil)
	wantFault(t, err, work.Usage, "base branch")
}
