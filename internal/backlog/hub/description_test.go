package hub

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/config"
	"ralph/internal/work"
)

func described(t *testing.T, paths config.Memory, description string, files fstest.MapFS) work.Brief {
	t.Helper()
	brief, err := New("", paths).Brief(files, work.Story{Key: "SHOP-1", Description: description})
	if err != nil {
		t.Fatal(err)
	}
	return brief
}

const listed = "- /cart → Größe wählen → Total is 4,50 €\n- /node/<nid> → Log out → 403"

func TestDescriptionsAsPeopleWriteThemGiveTheSamePlan(t *testing.T) {
	t.Parallel()
	for name, description := range map[string]string{
		"a table":              mdHub,
		"after typed tags":     "Set the <title> and add a <script>.\n\n<div> too\n\n### QA Plan\n" + listed + "\n\n# Acceptance criteria\n- old → new",
		"between bold lines":   "**Goal**\n- a → b\n\n**QA Plan:**\n" + listed + "\n\n**Technical notes**\n- /api/cart - returns JSON\n- old → new",
		"between plain titles": "Testplan:\n" + listed + "\n\nOut of scope:\n- mail - comes later",
		"in groups":            "**QA Plan**\n\n**As a customer**\n" + strings.Replace(listed, "\n", "\n\n**As a guest**\n", 1),
		"in one paragraph":     "Some words.\n**🧪 Test plan**\n/cart -> Größe wählen -> Total is 4,50 €\n/node/<nid> -> Log out -> 403\nThanks!",
		"with typed bullets":   "QA-Plan\n" + strings.ReplaceAll(listed, "- ", "• "),
		"with labels": "## QA\n\n**URL:** /cart\n**Action:** Größe\nwählen\n**Expected:** Total is 4,50 €\n\nThen, as a guest.\n\n" +
			"**URL:** /node/<nid>\n**Action:** Log out\n**Expected:** 403",
		"with lists under labels": "## QA Plan\n\nURL: /cart\n\n**Steps**\n1. Größe wählen\n\n**Expected result:**\n- Total is 4,50 €\n\n" +
			"### URL\n\n/node/<nid>\n\n### Steps\n\nLog out\n\n### Expected\n\n403\n\n## Notes\n\nNone.",
		"with rows under a label": "## QA Plan\n\nSteps:\n" + listed,
		"with a struck row":       "## QA Plan\n- ~~/old → Open → 200~~\n" + strings.Replace(listed, "403", "~~404~~ 403", 1),
	} {
		brief := described(t, paths, description, nil)
		if brief.Skip != "" || !reflect.DeepEqual(brief.QAPlan, rows) || brief.QASource != "the description of SHOP-1" || brief.HubPath != "" {
			t.Errorf("%s: got %q from %q, skip %q", name, brief.QAPlan, brief.QASource, brief.Skip)
		}
	}
}

func TestAPlanInAPanelWithMergedCellsSurvivesJirasFormat(t *testing.T) {
	t.Parallel()
	cell := func(attrs string, paragraphs ...string) string {
		for i, text := range paragraphs {
			paragraphs[i] = `{"type":"paragraph","content":[{"type":"text","text":"` + text + `"}]}`
		}
		return `{"type":"tableCell","attrs":{` + attrs + `},"content":[` + strings.Join(paragraphs, ",") + `]}`
	}
	row := func(cells ...string) string {
		return `{"type":"tableRow","content":[` + strings.Join(cells, ",") + `]}`
	}
	var doc adf.Node
	err := json.Unmarshal([]byte(`{"type":"doc","content":[
		{"type":"panel","attrs":{"panelType":"info"},"content":[{"type":"heading","attrs":{"level":2},"content":[{"type":"text","text":"QA Plan"}]}]},
		{"type":"table","content":[`+row(cell(`"rowspan":2`, "/a"), cell("", "b", "c"), cell("", "d | e"))+","+row(cell("", "f"), cell("", "g"))+`]}]}`), &doc)
	if err != nil {
		t.Fatal(err)
	}
	want := []work.QARow{{URL: "/a", Action: "b c", Expected: "d | e"}, {URL: "/a", Action: "f", Expected: "g"}}
	if brief := described(t, paths, adf.Markdown(doc), nil); !reflect.DeepEqual(brief.QAPlan, want) {
		t.Errorf("got %q, skip %q", brief.QAPlan, brief.Skip)
	}
}

func TestWhereThePlanComesFrom(t *testing.T) {
	t.Parallel()
	const other = "## QA Plan\n- /other → Open → 200"
	optional := paths
	optional.QAPlan = config.QAPlanOptional
	for _, c := range []struct {
		hub, description, url, skip string
		skipIfOptional              bool
	}{
		{hub: mdHub, description: other, url: "/cart"},
		{hub: "# Cart", description: other, url: "/other"},
		{hub: "## QA Plan\n- /a → Open → TODO", description: other, skip: "placeholder"},
		{hub: "Gr\xf6\xdfe", description: other, skip: "UTF-8", skipIfOptional: true},
		{description: "Words.", skip: `no hub docs/stories/SHOP-1-*.html or .md; the description of SHOP-1: it has no section headed "QA Plan"`},
		{description: "## QA Plan\n- click around", skip: `the description of SHOP-1: its QA plan has no usable row: "click around"`},
	} {
		files := fstest.MapFS{}
		if c.hub != "" {
			files["docs/stories/SHOP-1.md"] = &fstest.MapFile{Data: []byte(c.hub)}
		}
		brief := described(t, paths, c.description, files)
		if (brief.Skip == "") != (c.skip == "") || !strings.Contains(brief.Skip, c.skip) || c.url != "" && brief.QAPlan[0].URL != c.url {
			t.Errorf("%+v: got %q, skip %q", c, brief.QAPlan, brief.Skip)
		}
		if skip := described(t, optional, c.description, files).Skip; (skip != "") != c.skipIfOptional {
			t.Errorf("%+v: with an optional plan the skip is %q", c, skip)
		}
	}
	brief, err := New("", paths).Brief(fstest.MapFS{}, work.Story{Key: "SHOP-1", Tasks: []work.Task{{Key: "SHOP-2", Description: other}}})
	if err != nil || !strings.HasSuffix(brief.Skip, "move the QA plan of SHOP-2 into that description") {
		t.Errorf("a sub-task's plan gave %q, %v", brief.Skip, err)
	}
}

func TestAStoryWithNoHubKeepsItsNotesAlsoOnceItHasOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	records := New(dir, paths)
	write := func(id string) {
		if err := records.Write(t.Context(), story, work.Entry{ID: id, Notes: []string{id}, Refactorings: []string{"a find"}}); err != nil {
			t.Fatal(err)
		}
	}
	write("the first")
	if err := os.WriteFile(dir+"/docs/stories/SHOP-1-cart.md", []byte(mdHub), 0o644); err != nil {
		t.Fatal(err)
	}
	write("the second")
	brief, err := records.Brief(os.DirFS(dir), story)
	if _, later, _ := strings.Cut(brief.Notes, "the first"); err != nil || brief.Skip != "" || !strings.Contains(later, "the second") {
		t.Errorf("got the notes %q, skip %q, %v", brief.Notes, brief.Skip, err)
	}
}
