package github

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ralph/internal/work"
)

func TestTicksFollowTheirRows(t *testing.T) {
	for name, c := range map[string]struct{ wrote, saved, next, want string }{
		"moved":           {"", "## A\n- [X] one\n- [ ] two", "## B\n1. [ ] two\n2. [ ] one", "## B\n1. [ ] two\n2. [x] one"},
		"gone or changed": {"", "- [x] one\n- [x] two", "- [ ] two, and more", "- [ ] two, and more"},
		"repeated":        {"", "- [ ] a\n- [x] a", "- [ ] a\n- [ ] a\n- [ ] a", "- [ ] a\n- [x] a\n- [ ] a"},
		"under headings":  {"", "# A\n- [ ] a\n# B\n- [x] a", "# B\n- [ ] a\n# C\n- [ ] a", "# B\n- [x] a\n# C\n- [ ] a"},
		"nested":          {"", "- [x] A\n  - [ ] a\n- B\n  - [x] a", "- B\n  - [ ] a\n- [ ] A\n  - [ ] a", "- B\n  - [x] a\n- [x] A\n  - [ ] a"},
		"another site":    {"", "> * [x] [/cart](https://a.test/cart)  pay \r\n", "- [ ] /cart pay", "- [x] /cart pay"},
		"unticked":        {"- [x] a\n- [x] b", "- [ ] a\n- [x] b", "- [x] a\n- [x] b", "- [ ] a\n- [x] b"},
		"the template's":  {"- [x] a\n- [ ] b", "- [x] a\n- [ ] b", "- [ ] a\n- [x] b", "- [ ] a\n- [x] b"},
	} {
		if got := keepTicks(c.saved, ownTicks(c.wrote), c.next); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatCostsNoCall(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "LGTM!": false, "Thanks, looks good to me :+1: 🎉": false, "+1": false, "/deploy staging": false, "<!-- coverage -->\n91%": false,
		"LGTM, but rename it": true, "/cart shows no total any more": true, "Drop this:\n```\n<!-- old -->\n```": true, "请改成欧元": true, "Why?": true, "12 → 15": true,
		"> Done.\n> <!-- ralph:answer 01 -->\n\nIt is not.": true,
	} {
		if c := (commentNode{Body: text}); c.isAnswer() || asks(c) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestAnEditedThreadComesUpAgain(t *testing.T) {
	at := func(hour int64) time.Time { return time.Unix(hour*3600, 0) }
	released := commentNode{Body: "Done.\n\n<!-- ralph:answer " + digest("thread-1") + " -->", CreatedAt: at(2)}
	for edited, want := range map[time.Time]int{{}: 0, at(1): 0, at(3): 1} {
		thread := threadNode{}
		thread.Comments.Nodes = []commentNode{{ID: "1", Body: "round this", LastEditedAt: edited}, released}
		if d := (discussion{threads: []threadNode{thread}}); len(d.unanswered()) != want || d.rounds() != 1 {
			t.Errorf("edited at %v: got %+v in %d rounds", edited, d.unanswered(), d.rounds())
		}
	}
}

func TestATemplateOfTheUsersIsKnownByItsTitle(t *testing.T) {
	f := &Forge{}
	f.pr.Template = "pr.md"
	for title, want := range map[string]string{"GH-\u20607: Cart": "GH-7", "GH-7": "GH-7", "GH-77: Cart": "", "Release: GH-7": ""} {
		if got := f.keyIn(openNode{Title: title, HeadRefName: "feature/GH-7"}); got != want {
			t.Errorf("%q gives %q", title, got)
		}
	}
}

// Whatever people write wherever, and whichever checkout comes next, their lines and ticks stay while there is room.
func TestNoUpdateLosesWhatPeopleDid(t *testing.T) {
	template := "{{template \"summary\" .}}\n\n## QA\n{{range .QAPlan}}\n- [ ] {{.Action}}{{end}}\n\n{{template \"commits\" .}}"
	r, err := NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(template)}}, "pr.md", nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		d := work.Delivery{Story: work.Story{Key: "GH-1", Closes: []int{1}}, Branch: "a-->b", QAPlan: []work.QARow{{Action: "pay"}, {Action: "look"}}}
		text, _ := r.rewrite(description{}, d)
		body, notes := strings.Replace(text.Body, "[ ] pay", "[X] pay", 1), []string{}
		for step := range 6 {
			if lines := strings.Split(body, "\n"); random.IntN(2) == 0 {
				at := random.IntN(len(lines))
				notes = append(notes, fmt.Sprint("note ", step))
				lines[at] += "\n" + notes[len(notes)-1]
				body = strings.ReplaceAll(strings.ReplaceAll(strings.Join(lines, "\n"), "\r", ""), "\n", "\r\n")
			}
			built := work.Built{Commit: fmt.Sprint("c", step), Evidence: []work.Evidence{{}}}
			notes = append(notes, "| "+built.Commit+" |")
			d.Built, d.QAPlan[0], d.QAPlan[1] = append(d.Built[random.IntN(2)*len(d.Built):], built), d.QAPlan[1], d.QAPlan[0]
			if random.IntN(2) == 0 {
				body, err = r.revise(body, work.Revision{Added: work.Delivery{Built: []work.Built{built}}, Whole: &d})
			} else {
				text, err = r.rewrite(readDescription(body), d)
				body = text.Body
			}
			own := readDescription(body).own
			if err != nil || !strings.Contains(strings.ToLower(own), "[x] pay") || !strings.Contains(own, "[ ] look") || strings.Count(body, "Closes #1") != 1 {
				t.Fatalf("seed %d: %v\n%s", seed, err, body)
			}
			for _, note := range notes {
				if !strings.Contains(body, note) {
					t.Fatalf("seed %d lost %q:\n%s", seed, note, body)
				}
			}
		}
	}
}

func TestALongOldTextGivesWayToTheNew(t *testing.T) {
	r, _ := NewRenderer(nil, "", nil)
	text, err := r.rewrite(readDescription(strings.Repeat("old ", 16300)), work.Delivery{})
	if err != nil || len(text.Body) > maxBody || !strings.HasSuffix(text.Body, foldsLost) {
		t.Errorf("got %d bytes, %v", len(text.Body), err)
	}
}

func TestARevisionGetsPastASectionThatTakesOtherData(t *testing.T) {
	source := `{{define "commits"}}{{range .}}{{.Commit}}{{end}}{{end}}{{template "commits" .Commits}}`
	r, err := NewRenderer(fstest.MapFS{"pr.md": {Data: []byte(source)}}, "pr.md", nil)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := r.revise("old", work.Revision{Added: work.Delivery{Built: []work.Built{{Commit: "c1"}}}}); err != nil || !strings.Contains(body, "| c1 |") {
		t.Errorf("got %q, %v", body, err)
	}
}
