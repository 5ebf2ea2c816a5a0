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
		"1. Why\n\n## 2. Acceptance criteria\n- [x] one\n## 3. Release\n- [ ] tag it":                           {"one"},
		"Some words.\nAcceptance criteria\n- [x] one":                                                           {"one"},
		"## Acceptance criteria\n- one\n- two\n## Definition of done\n- [ ] Merged":                             {"one", "two"},
		"### Acceptance criteria\n\n_No response_\n\n### Tasks\n- [ ] one":                                      {"one"},
		"- [ ] one\n- [ ] depends on: #3\n\n## Blocked by\n- [ ] #4 the schema":                                 {"one"},
		"- [ ] I can log in\n- [ ] I see my contributions\n- [ ] I am sent to the cart":                         {"I can log in", "I see my contributions", "I am sent to the cart"},
		"## What is to be done?\n- [x] Schema\n- [ ] API\n- [ ] No errors\n- [ ] Other pages stay":              {"API", "No errors", "Other pages stay"},
		"<details>\n\n- [ ] one <!-- hint -->\n\n</details>":                                                    {"one"},
	} {
		if got := checklist(visible(text)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestATemplatesBoxesAreNoCriteria(t *testing.T) {
	t.Parallel()
	for _, boxes := range []string{
		"### Checks\n\n- [ ] I have searched the [issues](/issues)",
		"### Before you send\n* [x] I’ve read the manual\n* [ ] I am using the newest release\n* [ ] It happens every time",
		"### First\n- [ ] Did you clear the cache?",
		"### Help\n- [ ] I can help with the tests\n- [ ] I'd like to work on this",
		"### Operating system\n\n- [x] Linux\n- [ ] Windows",
		"### Which browsers show it?\n\n- [ ] Firefox\n- [X] Safari",
		"**Priority:**\n- [ ] Low\n- [ ] High",
		"### Does it break anything?\n- [ ] Yes, the API\n- [x] No",
		"### Installed with\n- [ ] apt\n- [ ] Other (say which)",
	} {
		if got := checklist(visible(boxes + "\n\n### Wish\n- [ ] one")); !slices.Equal(got, []string{"one"}) {
			t.Errorf("%q gives %q", boxes, got)
		}
	}
}

func TestATextNamesItsBlockers(t *testing.T) {
	t.Parallel()
	const url = "https://github.com/acme/shop/issues/1"
	for text, want := range map[string]string{
		"Depends on #1 (the schema, after #9), #2 - the API, and GH-3":           "#1 #2 GH-3",
		"**Blocked by:** " + url + "#issuecomment-5":                             url,
		"Blocked by [the schema](" + url + ") and acme/shop#2":                   url + " acme/shop#2",
		"Depends on the schema (#1)":                                             "#1",
		"- [ ] depends on: #1\n- [x] depends on: #9":                             "#1",
		"> ⛔ __Blocked by__ #1. It came up in #9":                                "#1",
		"Blocked by: #1 | Blocks: #9":                                            "#1",
		"Blocked by ~~#9~~ #1":                                                   "#1",
		"Blocked by:\r\n#1\r\n#2\r\nThanks to #9":                                "#1 #2",
		"## Blocked by\n\nThese:\n\n1. #1\n2. The API in #2\n\n## Related\n- #9": "#1 #2",
		"## Dependencies\n- #1\n- The library from #9\n- Depends on #2":          "#1 #2",
		"- Blocked by:\n  + #1\n- Came from #9":                                  "#1",
		"- **Blocked by:**\n- **Blocks:** #9":                                    "",
		"## Blocked by\n\n- None, now that #9 is in":                             "",
		"```\nDepends on #9\n```\n\n`Depends on #9`\n\n#8 depends on #9":         "",
	} {
		if got, _ := waitsFor(visible(text)); strings.Join(got, " ") != want {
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
	parts := []string{"\n", "\n\n", " ", "\t", "- [ ] ", "[x]", "# ", "> ", "```", "`", "<!--", "-->", "<b>", "![a](b)", "[a]: b", "@team", "|", "\\", "ü", "~~", "Blocked by", "#1", "- "}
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
		blockers, tracked := waitsFor(visible(text))
		if len(blockers)+len(tracked) > 0 && !strings.Contains(text, "#1") {
			t.Errorf("%q waits for %q and %q", text, blockers, tracked)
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
