package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ralph/internal/work"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func parsed(t *testing.T, source string) *Document {
	t.Helper()
	d, err := Parse("prd.json", []byte(source))
	must(t, err)
	return d
}

func written(t *testing.T, d *Document) string {
	t.Helper()
	return string(d.Bytes())
}

// story is a user story with the criterion "it works". More fields start with a comma.
func story(id, more string) string {
	return fmt.Sprintf(`{"id":%q,"title":"Title %[1]s","acceptanceCriteria":["it works"]%s}`, id, more)
}

func prdOf(more string, stories ...string) string {
	return `{"project":"Shop","userStories":[` + strings.Join(stories, ",") + `]` + more + `}`
}

const itWorks = "sha256:fbdcac1aad10f0691a7665c506a236a634f4fe7643abbdfa186a8b2ab48baa62"

func TestRevisionsAreThoseOfOhMyClaudecode(t *testing.T) {
	t.Parallel()
	for want, criteria := range map[string][]string{
		itWorks: {"it works"},
		"sha256:86cf9701f6d5d4d8d7827320202c0ff618da9a03a67ead3b75595f506c78856e": {"a < b && c > d", "Größe"},
		"sha256:87fb4f954b0bb5d2e0ec79c51140b817d1ff7888c828834c7d64fd01abde281f": {"x\u2028y"},
	} {
		equal(t, "the revision", (&Story{Criteria: criteria}).Revision(), want)
	}
}

// tokens lists a JSON text's names and values in order, without the runner's claims.
func tokens(source string) (all []string) {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(source, byteOrderMark)))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return all
		}
		if text := fmt.Sprint(token); text == governingField || text == verifiedField {
			_, _ = decoder.Token()
		} else {
			all = append(all, text)
		}
	}
}

func TestRealFilesLoadAndSurviveARewrite(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][2]int{
		"snarktank-example.json": {4, 0}, "xrpl-cli-ng.json": {9, 3}, "hauler-ui.json": {0, 24}, "threadwork.json": {0, 9},
	} {
		source, err := os.ReadFile("../../../../shared/prd-samples/" + name)
		if errors.Is(err, fs.ErrNotExist) {
			t.Skip("the samples are other people's work, and do not lie beside this checkout")
		}
		must(t, err)
		d := parsed(t, string(source))
		equal(t, name+": open and built", [2]int{d.Count(Open), d.Count(Built)}, want)
		equal(t, name+": rewritten", tokens(written(t, d)), tokens(string(source)))
		equal(t, name+": built after a rewrite", parsed(t, written(t, d)).Count(Built), want[1])
	}
}

// saved lays JSON out in one of the ways that people's tools do.
func saved(t *testing.T, random *rand.Rand, source string) string {
	t.Helper()
	if indent := oneOf(random, "", "  ", "    ", "\t"); indent != "" {
		var out bytes.Buffer
		must(t, json.Indent(&out, []byte(source), "", indent))
		source = strings.ReplaceAll(out.String(), `": `, oneOf(random, `": `, `" : `))
	}
	return oneOf(random, "", byteOrderMark, "\n") + strings.ReplaceAll(source+oneOf(random, "", "\n"), "\n", oneOf(random, "\n", "\r\n"))
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestARewriteKeepsUnknownFieldsTheirOrderAndTheLayout(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{`12345678901234567890123`, `1.50e+999`, `"<\u00e4\ud83d\ude00>\/"`, `null`, `{"z":[],"a":{"b":[1,{}]}}`, `[true," "]`}
	for range 300 {
		extras := func(fields ...string) string {
			for i := range random.IntN(5) {
				fields = append(fields, fmt.Sprintf(`"x%d":%s`, i, values[random.IntN(len(values))]))
			}
			random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			return "{" + strings.Join(fields, ",") + "}"
		}
		one := extras(`"id":7`, `"title":"t"`, `"acceptanceCriteria":["it works"]`, `"passes":false`, `"governingCriteriaRevision":"`+itWorks+`"`)
		source := saved(t, random, extras(`"name":"n"`, `"stories":[`+one+`]`))
		equal(t, "the rewritten file", written(t, parsed(t, source)), source)
	}
}

func TestAClaimHoldsOnlyAtItsRevision(t *testing.T) {
	t.Parallel()
	claims := func(completed, reviewed string) string {
		return fmt.Sprintf(`,"passes":true,"architectVerified":true,%q:%q,%q:%q`, completedField, completed, reviewedField, reviewed)
	}
	for fields, want := range map[string]State{
		``: Open, `,"passes":true`: Built, `,"passes":true,"architectVerified":true`: Built,
		`,"passes":false,"status":"done","governingCriteriaRevision":"` + itWorks + `"`: Built,
		`,"passes":true,"governingCriteriaRevision":"sha256:old"`:                       Open,
		claims(itWorks, itWorks): Done, claims(itWorks, "sha256:old"): Built, claims("sha256:old", itWorks): Open,
	} {
		d := parsed(t, prdOf("", story("A", fields)))
		equal(t, fields, d.Stories[0].State, want)
		equal(t, fields+" rewritten", parsed(t, written(t, d)).Stories[0].State, want)
		equal(t, fields+" keeps a stale revision", strings.Contains(written(t, d), "sha256:old"), false)
	}
}

func TestStoriesComeByPriorityAndAfterTheirDependencies(t *testing.T) {
	t.Parallel()
	var ids []string
	for _, s := range parsed(t, prdOf("",
		story("A", ""), story("B", `,"priority":10`), story("C", `,"priority":"P0","dependsOn":["E"]`), story("D", ""), story("E", `,"priority":"2"`), story("F", `,"priority":"High"`),
	)).Ordered() {
		ids = append(ids, s.ID)
	}
	equal(t, "the order", strings.Join(ids, ""), "FECBAD")
}

func TestAnInvalidFileNamesStoryAndField(t *testing.T) {
	t.Parallel()
	const entry = `{"kind":"superseded","original":"old","reason":"r","evidence":"e","authority":"a","timestamp":"2026-01-01T00:00:00.000Z"}`
	amended := func(entries ...string) string {
		return prdOf("", story("A", `,"criterionAmendments":[`+strings.Join(entries, ",")+`]`))
	}
	checks := func(text string) string {
		return prdOf(`,"reconciliation":{"observableChecks":`+text+`}`, story("A", ""))
	}
	parsed(t, amended(entry))
	for _, c := range [][2]string{
		{"", "not valid JSON"},
		{"{\n\"a\": 1,\n}", "line 3"},
		{"[]", "line 1: the file must list 1 to"},
		{"[\n\"a\"]", "line 2: task number 1: must be an object"},
		{"7", "must be an object"},
		{`{"title":"x"}`, "has no list of tasks"},
		{"{\"tasks\":[{}],\n\"features\":[{}]}", "line 2: has both tasks and features"},
		{`{"a":{"tasks":[]},"b":{"tasks":[]}}`, "has the tags a, b"},
		{"[{\"id\":1,\"title\":\"t\",\n\"status\":\"maybe\"}]", `line 2: task 1: status "maybe" does not say`},
		{"[{\"id\":\"S1\",\"title\":\"t\",\"dependencies\":[\n\n\"S2\"]}]", `line 3: task S1: dependencies names "S2"`},
		{"[{\"id\":1,\"title\":\"t\"},\n{\"title\":\"u\"}]", "line 2: task number 2: id is missing"},
		{"{\"a\":\"\xf6\"}", "UTF-8"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than"},
		{strings.Repeat(" ", maxFile+1), "larger than"},
		{prdOf(""), "userStories must list"},
		{prdOf(`,"stories":[]`, story("A", "")), "both"},
		{prdOf("", story("A", ""), story("A", "")), "task A: id is used twice"},
		{prdOf("", story("../x", "")), "task number 1: id"},
		{prdOf("", story("A", `,"passes":"yes"`)), "task A: passes must be true or false"},
		{prdOf("", story("A", `,"passes":true,"passes":false`)), `"passes" twice`},
		{prdOf("", story("A", `,"priority":"soon"`)), "task A: priority"},
		{prdOf("", `{"id":"A","title":"t"}`), "task A: acceptanceCriteria is missing"},
		{prdOf("", story("A", `,"dependsOn":["Z"]`)), `task A: dependsOn names "Z"`},
		{prdOf("", story("A", `,"dependsOn":["B"]`), story("B", `,"dependsOn":["C"]`), story("C", `,"dependsOn":["B"]`)), "cycle: B -> C -> B"},
		{amended(entry, entry), "amended twice"},
		{amended(strings.Replace(entry, "old", "it works", 1)), "still in acceptanceCriteria"},
		{amended(strings.Replace(entry, `"evidence":"e",`, "", 1)), "task A: criterionAmendments: entry 1: evidence"},
		{amended(strings.Replace(entry, "superseded", "replaced", 1)), "replacement is missing"},
		{amended(strings.Replace(entry, "2026-01-01T", "today ", 1)), "ISO 8601"},
		{checks(`{"Z":[]}`), `"Z" is not a task`},
		{checks(`{"A":[{"type":"shell"}]}`), "task A: check 1: type"},
		{checks(`{"A":[{"type":"fileContains","path":"x"}]}`), "pattern is missing"},
		{checks(`{"A":[{"type":"fileExists","path":"../x"}]}`), "inside the repository"},
		{checks(`{"A":[{"type":"gitGrep","ref":"--all","pattern":"x"}]}`), "dash"},
	} {
		_, err := Parse("prd.json", []byte(c[0]))
		if work.KindOf(err) != work.Usage {
			t.Fatalf("want an error with %q, got %v", c[1], err)
		}
		wantAll(t, err.Error(), "prd.json: ", c[1])
	}
}

func TestNoSequenceOfAmendmentsLosesACriterion(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	texts := []string{"it works", "b <&> \u2028", "c\n\"\x01", "d", "e", "", " "}
	pick := func() string { return texts[random.IntN(len(texts))] }
	accepted := 0
	for range 100 {
		d, ever := parsed(t, prdOf("", story("A", ""))), []string{"it works"}
		for range 25 {
			s := d.Stories[0]
			s.setState(Done)
			before, revision := written(t, d), s.Revision()
			a := work.Amendment{Kind: work.Replaced, Original: pick(), Replacement: pick(), Reason: "r", Evidence: pick(), Authority: pick(), Timestamp: "2026-01-01"}
			if random.IntN(5) == 0 {
				a.Kind, a.Replacement = work.Superseded, ""
			}
			if s.Amend(a) != nil {
				equal(t, "the file after a refusal", written(t, d), before)
				continue
			}
			if accepted++; a.Kind == work.Replaced {
				ever = append(ever, a.Replacement)
			}
			d = parsed(t, written(t, d))
			s = d.Stories[0]
			known := slices.Clone(s.Criteria)
			for _, entry := range s.Amendments {
				known = append(known, entry.Original)
			}
			equal(t, "each criterion, active or amended", slices.Sorted(slices.Values(known)), slices.Sorted(slices.Values(ever)))
			equal(t, "the newest entry", s.Amendments[len(s.Amendments)-1], a)
			equal(t, "open at a new revision", s.State == Open && s.Revision() != revision, true)
		}
	}
	equal(t, "enough amendments were accepted", accepted > 50, true)
}
