package github

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"

	"ralph/internal/forge/gh"
)

func TestTheChecklistGivesTheCriteria(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"No list.\n- a plain item": nil,
		"Do:\r\n\r\n- [ ] one `[x]`\r\n  goes on\r\n  - [ ] nested\r\n* [ ] two\r\n1. [ ] three\r\n":            {"one `[x]` goes on", "nested", "two", "three"},
		"### Checks\n\n- [x] I have searched\n\n### Wish\n\n- [ ] one\n- [ ] one":                               {"one"},
		"- [ ] I could help\n## Acceptance criteria\n- [x] one\n### Mobile\n- [ ] two\n## Notes\n- [ ] ask Ann": {"one", "two"},
		"**Acceptance Criteria**\n- [ ] one\n\nOn phones:\n- [ ] two\n\n**Out of scope**\n- [ ] tax":            {"one", "two"},
		"- [ ] one\n- [ ] ...\n\n### Will you help?\n\n- [ ] Yes, I am willing to submit a PR!":                 {"one"},
		"- [ ] one\n\n## QA Plan\n- [ ] open /cart\n\n## Out of scope\n- [ ] tax":                               {"one"},
		"- [ ] ~~struck~~\n- [ ] #12\n- [ ]\n- [ ] one":                                                         {"one"},
		"```\n- [ ] code\n```\n\n> - [ ] quoted\n\n<!--\n- [ ] hint\n-->":                                       nil,
		"<details>\n\n- [ ] one <!-- hint -->\n\n</details>":                                                    {"one"},
	} {
		if got := checklist(visible(text)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestOnlyWhatGitHubShowsIsKept(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a <!-- b --> c":                         "a  c",
		"a\n\n<!-- b\n\nb -->\nc":                "a\n\n\nc",
		"a\n\n<!-- never closed\n\nb":            "a",
		"<div>a<!-- b --></div>":                 "<div>a</div>",
		"a\U000E0062\U000E0063":                  "a",
		"[a][1]\n\n[1]: /url\n[2]: /b \"b\"":     "[a][1]\n\n[1]: /url",
		"`<!-- a -->`\n\n```\n<!-- b -->\n```\n": "`<!-- a -->`\n\n```\n<!-- b -->\n```",
	} {
		if got := visible(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextIsReadAndStaysTextInAComment(t *testing.T) {
	t.Parallel()
	parts := []string{"\n", "\n\n", " ", "\t", "- [ ] ", "[x]", "# ", "> ", "```", "`", "<!--", "-->", "<b>", "![a](b)", "[a]: b", "@team", "|", "\\", "ü", "~~"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range random.IntN(12) {
			text += parts[random.IntN(len(parts))]
		}
		for _, criterion := range checklist(visible(text)) {
			if criterion == "" || strings.Contains(criterion, "\n") {
				t.Errorf("%q gives the criterion %q", text, criterion)
			}
		}
		safe := inert(text)
		if strings.ReplaceAll(safe, gh.Joiner, "") != text {
			t.Errorf("%q reads as %q", text, safe)
		}
		walk(parse(safe), func(node ast.Node) {
			part, isText := node.(*ast.Text)
			mentions := isText && node.Parent().Kind() != ast.KindCodeSpan && strings.HasPrefix(string(part.Value([]byte(safe))), "@team")
			if mentions || slices.Contains([]ast.NodeKind{ast.KindRawHTML, ast.KindHTMLBlock, ast.KindImage}, node.Kind()) {
				t.Errorf("%q keeps a live %s as %q", text, node.Kind(), safe)
			}
		})
	}
}
