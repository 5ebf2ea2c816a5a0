package jira

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestTheWaitingSideOfALink(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, name, inward, outward, waits string }{
		{"Blocks", "Blocks", "is blocked by", "blocks", "inward"},
		{"blocks", "Blocks", "wird blockiert von", "blockiert", "inward"},
		{"Blocks", "Blocker", "blocks", "is blocked by", "outward"},
		{"Blocks", "Dependency", "is depended on by", "depends on", ""},
		{"Dependency", "Dependency", "is depended on by", "depends on", "outward"},
		{"Dependency", "Dependency", "depends on", "is a dependency of", "inward"},
		{"Depends on", "Depends on", "is required by", "Depends on", "outward"},
		{"Abhängigkeit", "Abhängigkeit", "wird benötigt von", "hängt ab von", "outward"},
		{"Needs", "Needs", "needs", "is needed by", "inward"},
		{"Gantt", "Gantt", "has to be done after", "has to be done before", "inward"},
		{"väntar på", "Beroende", "krävs av", "väntar på", "outward"},
	} {
		var seen link
		seen.Type.Name, seen.Type.Inward, seen.Type.Outward = c.name, c.inward, c.outward
		inward, outward, got := seen, seen, ""
		inward.Inward, outward.Outward = &issue{Key: "inward"}, &issue{Key: "outward"}
		for _, l := range []link{inward, outward} {
			if blocker := l.blocker(c.setting); blocker != nil {
				got += blocker.Key
			}
		}
		if got != c.waits {
			t.Errorf("%+v: the side that waits is %q", c, got)
		}
	}
}

func TestAFilterBecomesOneClause(t *testing.T) {
	t.Parallel()
	for jql, want := range map[string]string{
		" ":                                    "",
		"ORDER BY created":                     "",
		"a = 1 OR b = 2":                       "(a = 1 OR b = 2)",
		"sprint in openSprints()\norder  by x": "(sprint in openSprints())",
		`summary ~ "order by \" (" `:           `(summary ~ "order by \" (")`,
		"a = 1) OR (b = 2":                     "error",
		"(a = 1":                               "error",
	} {
		got, err := bracketed(jql)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%q became %q, want %q", jql, got, want)
		}
	}
}

func TestCriteriaAreFixedOnlyByAList(t *testing.T) {
	t.Parallel()
	fields := customFields{criteria: []string{"c"}}
	for value, want := range map[string][]string{
		`"* one\r\n  more\r\n\r\n2) two"`:            {"one\nmore", "two"},
		`"- [x] one\n- ~~gone~~\n- \n- ~~a~~ b"`:     {"one", "~~a~~ b"},
		`[{"value":"one"},{"name":"two"},"three"]`:   {"one", "two", "three"},
		`"Given a cart\nWhen I pay\n- Then it ends"`: nil,
		`7`:    nil,
		`null`: nil,
	} {
		if got := listed(fields.criteriaText(issue{values: map[string]rawValue{"c": rawValue(value)}})); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func TestTheResolutionIsNeverARejection(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		`[{"id":"1","name":"Deployed"},{"id":"2","name":"Fixed"}]`:             "2",
		`[{"id":"1","name":"Won’t Fix"},{"id":"2","name":"Shipped"}]`:          "2",
		`[{"id":"1","name":"Duplicate"},{"id":"2","name":"Cannot Reproduce"}]`: "",
	} {
		var way transition
		if err := json.Unmarshal([]byte(`{"fields":{"resolution":{"required":true,"allowedValues":`+values+`}}}`), &way); err != nil {
			t.Fatal(err)
		}
		if got := way.resolution(); got != want || (len(way.required()) == 1) != (want == "") {
			t.Errorf("of %s it takes %q, and requires %v", values, got, way.required())
		}
	}
}
