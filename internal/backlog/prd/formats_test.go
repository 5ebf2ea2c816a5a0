package prd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

// summary writes the stories in the order of work, as "id:state".
func summary(d *Document) string {
	var parts []string
	for _, s := range d.Ordered() {
		parts = append(parts, s.ID+":"+string(s.State))
	}
	return strings.Join(parts, " ")
}

func finishAll(d *Document) {
	for _, s := range d.Stories {
		if s.State == Open || s.State == Built {
			s.setState(Done)
		}
	}
}

func remarks(d *Document) string { return fmt.Sprint(d.Remarks) }

const taskMasterFile = `{"master": {"tasks": [
 {"id": 1, "title": "Export", "priority": "high", "dependencies": [2], "status": "pending", "details": "As CSV", "testStrategy": "Open it", "subtasks": [
  {"id": 1, "title": "Rows", "dependencies": [2], "status": "in-progress"},
  {"id": 2, "title": "Header", "dependencies": ["2.1"], "status": "pending"},
  {"id": 3, "title": "Colours", "status": "cancelled"}]},
 {"id": 2, "title": "Store", "priority": "low", "status": "done", "dependencies": [9], "subtasks": [{"id": 1, "title": "Table", "status": "done"}]},
 {"id": 3, "title": "Mail", "status": "deferred", "subtasks": []},
 {"id": 4, "title": "Digest", "status": "pending", "dependencies": [3]},
 {"id": 5, "title": "Search", "status": "review"}
], "metadata": {"description": "Shop"}},
"next": {"tasks": [{"id": 1, "title": "Later", "status": "pending"}]}}`

func TestDialectsAreReadAndTickedInTheirOwnWay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		source, want, remark string
		// ticks are pairs of what finishing replaces, and by what.
		ticks []string
	}{
		{
			`[{"id":"B","title":"b","acceptance":["x"],"dependencies":["A"],"passes":false}, {"id":"A","title":"a","acceptance":"x","passes":false}]`,
			"A:open B:open", "", []string{"false", "true"},
		},
		{
			`{"stories":[{"id":1,"title":"a","acceptance_criteria":["x"],"status":"Completed"},{"id":2,"title":"b","acceptance_criteria":[{"text":"x"}],"status":"not_started"}]}`,
			"1:done 2:open", "", []string{"not_started", "Completed"},
		},
		{
			prdOf("", story("A", `,"status":"done"`), story("B", `,"status":"todo","dependencies":["react"]`), story("C", `,"status":"done","done":false`)),
			"A:done B:open C:built", `dependencies names "react"`, []string{"todo", "done", "false", "true"},
		},
		{
			`[{"description":"a","steps":["x"],"done":true}, {"description":"b", "done":null}, {"description":"c", "n":1 }]`,
			"T-ca9781:done T-3e23e8:open T-2e7d2c:open", "", []string{"null", "true", `"n":1`, `"n":1, "done":true`},
		},
		{
			`{"phases":[{"id":"P1","name":"p","status":"open","tasks":[{"id":1,"name":"a","status":"open"}]},{"id":"P2","name":"q","tasks":[]}]}`,
			"P1.1:open", `"q" lists no tasks`, []string{"open", "done"},
		},
		{
			taskMasterFile, "3:skipped 4:skipped 5:built 2.1:done 1.2:open 1.1:open 1.3:skipped", "reads the tag master, and ignores next",
			[]string{`"pending", "details"`, `"done", "details"`, "in-progress", "done", `["2.1"], "status": "pending"`, `["2.1"], "status": "done"`, "review", "done"},
		},
	} {
		d := parsed(t, c.source)
		equal(t, "the stories", summary(d), c.want)
		wantAll(t, remarks(d), c.remark)
		equal(t, "the file with no change", written(t, d), c.source)
		finishAll(d)
		equal(t, "the finished file", written(t, d), strings.NewReplacer(c.ticks...).Replace(c.source))
		equal(t, "what is left", parsed(t, written(t, d)).Unfinished(), 0)
	}
}

func TestTicksChangeNothingElseInAnyLayout(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		ways := oneOf(random, [2]string{`"passes":false`, `"passes":true`}, [2]string{`"status":"pending"`, `"status":"done"`}, [2]string{`"completed":false`, `"completed":true`})
		criteria, shape := oneOf(random, "acceptance", "acceptance_criteria"), oneOf(random, `[%s]`, `{"ü":{"passes":false},"tasks":[%s]}`, `{"stories":[%s],"n":1.50}`)
		var before, after []string
		var ticked []int
		for i := range 1 + random.IntN(5) {
			text := fmt.Sprintf(`{"x":{"status":"pending"},"id":%d,"title":"\u00e4 ä [ ]",%%s,%q:["passes"]}`, i, criteria)
			tick := random.IntN(2)
			if before, after = append(before, fmt.Sprintf(text, ways[0])), append(after, fmt.Sprintf(text, ways[tick])); tick == 1 {
				ticked = append(ticked, i)
			}
		}
		seed := random.Uint64()
		file := func(stories []string) string {
			return saved(t, rand.New(rand.NewPCG(seed, 0)), fmt.Sprintf(shape, strings.Join(stories, ",")))
		}
		for _, step := range []struct {
			from, to []string
			state    State
		}{{before, after, Built}, {after, before, Open}} {
			d := parsed(t, file(step.from))
			for _, i := range ticked {
				d.Stories[i].setState(step.state)
			}
			equal(t, "the file", written(t, d), file(step.to))
		}
	}
}

func TestTheSharedFormatGainsItsFieldsInTheFilesLayout(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 10))
	for range 50 {
		seed := random.Uint64()
		file := func(stories ...string) string { return saved(t, rand.New(rand.NewPCG(seed, 0)), prdOf("", stories...)) }
		d := parsed(t, file(story("A", `,"passes":false`), story("B", "")))
		d.Stories[0].setState(Built)
		_, err := d.add(work.NewTask{Title: "New", Criteria: []string{"it works"}})
		must(t, err)
		governing := fmt.Sprintf(`,%q:%q`, governingField, itWorks)
		want := file(story("A", fmt.Sprintf(`,"passes":true%s,%q:%q,"architectVerified":false`, governing, completedField, itWorks)), story("B", ""),
			`{"id":"US-003","title":"New","description":"","acceptanceCriteria":["it works"],"passes":false`+governing+`}`)
		oneColon := strings.NewReplacer(`" : `, `": `) // a new story has the usual one
		equal(t, "the file", oneColon.Replace(written(t, d)), oneColon.Replace(want))
	}
}

func TestRandomPlansAreTickedOnlyInTheirBoxes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(11, 12))
	noise := []string{"", "", "\n```\n- [ ] an example\n```\n\n", "\n<!--\n- [ ] old\n-->\n\n", "\nSome `[ ]` words, größer.\n\n", "\n---\n\n"}
	for range 300 {
		// @ stands for what a box holds.
		shape := oneOf(random, "- [@] T%03d [P] Do it\n", "* [@] %d. Do it\n  - a detail\n", "### Task %d: Do it\n- [@] one\n\t- [@] two\n", "1. [@] Do thing %d\n   - [@] a step\n")
		start := oneOf(random, "", byteOrderMark) + oneOf(random, "", "# Plan\n\n", "---\nowner: me\n---\n") + "- [x] T900 9. Done\n\n"
		if strings.HasPrefix(shape, "*") {
			start = strings.Replace(start, "T900 ", "", 1)
		} else if !strings.HasPrefix(shape, "-") {
			start = strings.Replace(start, "T900 9. ", "", 1)
		}
		before, after := start, start
		var ticked []int
		count := 1 + random.IntN(5)
		for i := range count {
			text, sign := fmt.Sprintf(shape, i+1)+oneOf(random, noise...), oneOf(random, " ", "x")
			if before, after = before+strings.ReplaceAll(text, "@", " "), after+strings.ReplaceAll(text, "@", sign); sign == "x" {
				ticked = append(ticked, i)
			}
		}
		ends := strings.NewReplacer("\n", oneOf(random, "\n", "\r\n"))
		before, after = ends.Replace(before), ends.Replace(after)
		var words []string
		for _, step := range []struct {
			from, to string
			state    State
		}{{before, after, Built}, {after, before, Open}} {
			d, err := Parse("plan.md", []byte(step.from))
			must(t, err)
			text := d.Description
			for _, s := range d.Stories {
				text += fmt.Sprint(s.ID, s.Title, s.Description, s.Criteria)
			}
			for _, i := range ticked {
				d.Stories[len(d.Stories)-count+i].setState(step.state)
			}
			words = append(words, text)
			equal(t, "the file", written(t, d), step.to)
			equal(t, "the remarks", len(d.Remarks), 0)
		}
		equal(t, "the words after ticks", words[1], words[0])
	}
}

func TestDamagedFilesAreReadOrRefusedAndNeverSpoiled(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(13, 14))
	tokens := regexp.MustCompile(`"[^"]*"|\w+|\n|.`)
	accepted := 0
	for range 1500 {
		file := oneOf(random, [2]string{"tasks.json", taskMasterFile}, [2]string{"tasks.md", kiroFile}, [2]string{"prd.json", twoStories})
		parts := tokens.FindAllString(file[1], -1)
		for range 1 + random.IntN(3) {
			parts[random.IntN(len(parts))] = oneOf(random, "", "null", "1", "[]", "\n", "\t", "\n### Task 1\n", "[ ]", oneOf(random, parts...))
		}
		d, err := Parse(file[0], []byte(strings.Join(parts, "")))
		if err != nil {
			equal(t, "the kind of fault", work.KindOf(err), work.Usage)
			continue
		}
		accepted++
		finishAll(d)
		again, err := Parse(file[0], d.Bytes())
		must(t, err)
		equal(t, "what is left of "+string(d.source), again.Unfinished(), 0)
	}
	equal(t, "enough were accepted", accepted > 300, true)
}

const kiroFile = `# Implementation Plan: Cart

- [-] 1. Totals
  - [ ] 1.1 Add up
    - [ ] It has 16 rows
  - [ ]* 1.2 Write property test
- [ ] 2. Print
`

func TestAPlanKeepsWhatItCannotSayInTheSideFile(t *testing.T) {
	t.Parallel()
	const name, side = "specs/cart/tasks.md", "specs/cart/tasks.md.ralph.json"
	repo := gittest.New(t, gittest.Files{name: kiroFile, "specs/cart/design.md": "", "specs/cart/logo.png": ""})
	b := loaded(t, repo, name)
	s, err := b.Story(t.Context(), b.Key)
	must(t, err)
	wantAll(t, fmt.Sprint(b.Branch, " ", s.Title, s.Comments, s.Tasks[1].After), "ralph/cart-", " Cart[", "- specs/cart/design.md 0001", "[1.1]")
	write := func(entry work.Entry, want string) {
		t.Helper()
		for range 2 {
			must(t, b.Write(t.Context(), s, entry))
			equal(t, "the states", states(t, b), want)
		}
	}
	amendments := []work.Amendment{{Kind: work.Replaced, Original: "It has 16 rows", Replacement: "It has 12 rows", Reason: "r", Evidence: "e"}}
	write(work.Entry{Task: "2", Verified: []string{"what its plan said"}, Amendments: amendments}, "1.1:open 1.2:skipped 2:built")
	write(work.Entry{Reopened: []string{"2"}}, "1.1:open 1.2:skipped 2:open")
	equal(t, "the reopened plan", repo.Read(name), kiroFile)
	write(work.Entry{Task: "2", Verified: []string{"c"}, Approved: []string{"2"}, Discovered: []work.NewTask{{Title: "More", Criteria: []string{"c"}}}}, "1.1:open 1.2:skipped 2:done")
	_, err = os.Stat(repo.Dir + "/" + side)
	equal(t, "the side file is gone", os.IsNotExist(err), true)
	write(work.Entry{Task: "1.1", Amendments: amendments, Verified: []string{"It has 12 rows"}, Approved: []string{"1.1"}}, "1.1:done 1.2:skipped 2:done")
	wantAll(t, repo.Read(side), `"replacement": "It has 12 rows"`)
	equal(t, "the finished plan", repo.Read(name), strings.NewReplacer("[ ] ", "[x] ", "[-]", "[x]").Replace(kiroFile))
	repo.Write(gittest.Files{name: "- [ ] 0. First\n" + repo.Read(name)})
	equal(t, "the key after an edit", loaded(t, repo, name).Key, b.Key)
}

func TestTaskMastersCurrentTagIsBuiltAndAStatusComesBack(t *testing.T) {
	t.Parallel()
	const name = ".taskmaster/tasks/tasks.json"
	repo := gittest.New(t, gittest.Files{name: taskMasterFile, ".taskmaster/docs/prd.txt": ""})
	b := loaded(t, repo, name)
	s, err := b.Story(t.Context(), b.Key)
	must(t, err)
	wantAll(t, fmt.Sprint(s), "As CSV", "Open it", ".taskmaster/docs/prd.txt", `metadata: {"description":"Shop"}`)
	must(t, b.Write(t.Context(), s, work.Entry{Task: "1.1", Verified: []string{"c"}}))
	wantAll(t, states(t, b), "1.1:built")
	must(t, b.Write(t.Context(), s, work.Entry{Reopened: []string{"1.1"}}))
	equal(t, "the reopened file", repo.Read(name), taskMasterFile)
	repo.Write(gittest.Files{".taskmaster/state.json": `{"currentTag": "next"}`})
	next := loaded(t, repo, name)
	equal(t, "the other tag", states(t, next), "1:open")
	equal(t, "it has the same branch", next.Branch == b.Branch, false)
}

func TestUnknownFieldsReachTheAgentAndLeaveTheTasksWordsAlone(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"prd.json": prdOf(`,"techStack":{"db": "MariaDB"},"empty":[]`, story("A", `,"files":["a.go"],"notes":"Mind it"`))})
	b := loaded(t, repo, "prd.json")
	s, err := b.Story(t.Context(), b.Key)
	must(t, err)
	equal(t, "the story's", s.Comments[0].Text, `techStack: {"db":"MariaDB"}`)
	equal(t, "the task's", []string{s.Tasks[0].Description, s.Tasks[0].Comments[0].Text, s.Tasks[0].Comments[1].Text}, []string{"", `files: ["a.go"]`, "Mind it"})
}

func TestWhatTheFirstReleaseAcceptedIsNeverRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ source, want, remark string }{
		{prdOf("", story("A", `,"status":"ready_for_dev"`)), "A:open", `status "ready_for_dev" does not say`},
		{prdOf("", story("US-2", `,"dependencies":["US-1"]`)), "US-2:open", `names "US-1", which is not a task of this file`},
		{prdOf("", story("A", `,"dependencies":["B"]`), story("B", `,"blockedBy":["A"]`)), "A:open B:open", "A -> B -> A"},
		{prdOf("", story("A", `,"dependsOn":["B"]`), story("B", `,"dependencies":["A"]`)), "B:open A:open", "A -> B -> A"},
	} {
		d := parsed(t, c.source)
		equal(t, "the stories", summary(d), c.want)
		wantAll(t, remarks(d), c.remark)
		_, err := Parse("prd.json", []byte(strings.ReplaceAll(c.source, criteriaField, "acceptance")))
		wantAll(t, fmt.Sprint(err), c.remark)
	}
}

func TestMoreFieldsBesidePassesLeaveItTheSharedFormat(t *testing.T) {
	t.Parallel()
	d := parsed(t, prdOf("", story("A", `,"passes":false,"status":"todo","dependencies":["B"]`), story("B", `,"passes":true,"status":"todo"`), story("C", "")))
	wantAll(t, remarks(d), "task B is finished according to its field passes but open according to status")
	equal(t, "the stories", summary(d), "B:built A:open C:open")
	finishAll(d)
	wantAll(t, written(t, d), `"status":"done"`)
	equal(t, "after a criterion has changed", summary(parsed(t, strings.Replace(written(t, d), "it works", "it flies", 1))), "B:done A:open C:done")
}

func TestDoubtsAboutOrderAndStateAreTold(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, source, want, remark string }{
		{"prd.json", `[{"id":"A","title":"a","dependencies":"B, C"},{"id":"B","title":"b","dependencies":"none, so far"},{"id":"C","title":"c"}]`, "B:open C:open A:open", "[]"},
		{"prd.json", `[{"id":1,"title":"a","done":"true"}]`, "1:open", `does not read done: "true"`},
		{"prd.json", `[{"id":1,"title":"a","state":"Completed"}]`, "1:open", `does not read state: "Completed"`},
		{"prd.json", `[{"id":1,"title":"a","passes":false,"skipped":true}]`, "1:open", "does not read skipped: true"},
		{"prd.json", `[{"id":1,"title":"a","done":false,"blocked":false,"state":"open"}]`, "1:open", "[]"},
		{"tasks.json", `{"master":{"tasks":[{"id":2,"title":"b","dependencies":[3,4.0]},{"id":4,"title":"d"},
			{"id":3.0,"title":"c","subtasks":[{"id":1,"title":"e","dependencies":[2]},{"id":2,"title":"f"}]}]}}`, "4:open 3.2:open 3.1:open 2:open", "[]"},
		{"tasks.json", `{"master":{"tasks":[{"id":1,"title":"a","status":"pending","subtasks":[{"id":1,"title":"b","status":"cancelled"}]}]}}`, "1.1:skipped", "nothing is built for it"},
		{"tasks.md", "- [ ] T001 A (depends on T099)\n", "T001:open", "T099, which is not a task"},
	} {
		d, err := Parse(c.name, []byte(c.source))
		must(t, err)
		equal(t, "the stories", summary(d), c.want)
		wantAll(t, remarks(d), c.remark)
	}
}

func TestATagThatIsEmptyOrMissingIsNamed(t *testing.T) {
	t.Parallel()
	const next = `"next":{"tasks":[{"id":1,"title":"a"}]}}`
	_, err := parse("tasks.json", []byte(`{"master":{"tasks":[]},`+next), "")
	wantAll(t, fmt.Sprint(err), "the tag master has no tasks; choose one of next")
	d, err := parse("tasks.json", []byte("{"+next), "gone")
	must(t, err)
	wantAll(t, remarks(d), `names the tag "gone"`)
}

func TestATickAwaitsReviewAfterAPersonHasEditedThePlan(t *testing.T) {
	t.Parallel()
	for edited, want := range map[string]string{
		"- [ ] 1. New\n- [x] 2. Add up\n- [ ] 3. Print\n":  "1:open 2:built 3:open",
		"- [x] 1. Print\n- [x] 2. Add up\n":                "1:done 2:built",
		"- [x] 1. Add it all up\n- [ ] 2. Print\n":         "1:built 2:open",
		"- [ ] 2. Add up\n- [ ] 1. New\n- [x] 3. Add up\n": "2:open 1:open 3:built",
	} {
		repo := gittest.New(t, gittest.Files{"plan.md": "- [ ] 1. Add up\n- [ ] 2. Print\n"})
		b := loaded(t, repo, "plan.md")
		must(t, b.Write(t.Context(), work.Story{}, work.Entry{Task: "1", Verified: []string{"c"}}))
		repo.Write(gittest.Files{"plan.md": edited})
		equal(t, "the states of "+edited, states(t, b), want)
		must(t, b.Write(t.Context(), work.Story{}, work.Entry{Approved: []string{"1", "2", "3"}}))
		equal(t, "the states after the review", states(t, b), strings.ReplaceAll(want, "built", "done"))
	}
}

func TestADialectKeepsItsBranchWhenItIsReordered(t *testing.T) {
	t.Parallel()
	const a, b = `{"id":1,"title":"a"}`, `{"id":2,"title":"b"}`
	_, before := identity("prd.json", parsed(t, "["+a+","+b+"]"))
	_, after := identity("prd.json", parsed(t, "["+b+","+a+"]"))
	equal(t, "the branch", after, before)
}
