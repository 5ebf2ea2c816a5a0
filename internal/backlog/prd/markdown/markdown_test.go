package markdown

import (
	"fmt"
	"strings"
	"testing"
)

// outlined writes each task as "id title {criteria} state", and then each remark's line.
func outlined(plan Plan) string {
	var parts []string
	for _, t := range plan.Tasks {
		text := strings.TrimSpace(t.ID + " " + t.Title)
		if len(t.Criteria) > 0 {
			text += " {" + strings.Join(t.Criteria, ", ") + "}"
		}
		if len(t.After) > 0 {
			text += fmt.Sprint(" after ", t.After)
		}
		if t.Done {
			text += " done"
		} else if t.LeftOut != "" {
			text += " out"
		}
		parts = append(parts, text)
	}
	for _, remark := range plan.Remarks {
		parts = append(parts, fmt.Sprint("!", remark.Line))
	}
	return strings.Join(parts, "; ")
}

func TestWhichCheckboxesAreTasks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind         Kind
		source, want string
	}{
		{Sections, "# P\n### Task 1: A\n- [x] a\n### Task 2a: B\n- [x] b\n#### Tests\n- [ ] c\n  wraps\n- [ ] Mark completed\n## Success criteria\n- [ ] d\n", "1 A {a} done; 2a B {b, c wraps}; !11"},
		{Sections, "### Iteration 1: A\n- [x] a\n- [ ] write `[ ]` for open\n### Task 2: B\nprose\n### Task format\n", "1 A {a, write `[ ]` for open} done; 2 B out; !4"},
		{Sections, "## Tasks\n### 1. A\n- [ ] a\n- [ ] ~~b~~\n### 2. B\n- [x] c\n- [-] d\n", "1 A {a}; 2 B {c} done; !7"},
		{Sections, "### US-001: A\n- [ ] a\n### [x] T002 B\n", "US-001 A {a}; T002 B done"},
		{Sections, "## Setup\n### 1.1 A ✅\n- [ ] a\n### 1.2 Notes\nprose\n", "1.1 A ✅ {a}; !2"},
		{SpecKit, "## Setup\n- [X] T001 A\n- [ ] **T002** [P] B (depends on T003)\n  - [ ] b\n- [ ] T003: C\n- [ ] D\n## Checks\n- [ ] e\n", "T001 A done; T002 B (depends on T003) {b} after [T003]; T003 C; D; !8"},
		{Numbered, "- [ ] 1. A\n  - sums up\n- [x] 1.1 B\n- [-] 1.2 C\n- [ ] 2. D\n  - [ ]* 2.1 E\n- [ ] 3. F\n  - build it\n  - [ ] 3.1 Write unit tests\n", "1.1 B done; 1.2 C; 2 D; 2.1 E out; 3 F; 3.1 Write unit tests"},
		{Numbered, "- [ ] 1. A\n  - [x] 1.1 B\n", "1.1 B done; !1"},
		{Checklist, "- [ ] 10 fixtures\n- Backend\n  * [x] B\n1. [] C\n- [P] no box\n- [x](link)\n- [ ] [D](link)\n", "10 fixtures; B done; C; [D](link)"},
		{Checklist, "- [x] A\n  - [ ] a\n- [~] B\n- [ ] ~~C~~\n- [ ]\n## Future work\n- [ ] D\n", "A {a} done; B out; ~~C~~ out; D out; !1; !3; !5"},
		{Checklist, "- [ ] A\n\n-[ ] B\n\n    - [ ] C\n\n> - [ ] D\n\n```\n- [ ] E\n", "A; !3; !5; !7; !9"},
		{Checklist, "- [ ] A\r- [x] B\r", "A; B done"},
		{Sections, "### T038-001: A\n- [ ] a\n### T038-002: B\n- [ ] b\n", "T038-001 A {a}; T038-002 B {b}"},
		{Sections, "### Task 1: A\n- [ ] a\n### Task 2: Move plan to completed\n- [ ] move this plan to `completed/`\n", "1 A {a}; 2 Move plan to completed out"},
		{Numbered, "- [ ] 1.0 A\n  - [x] 1.1 B\n  - [ ] 1.2 C\n- [ ] 2.0 D\n- [ ] 2.1 E\n", "1.1 B done; 1.2 C; 2.0 D; 2.1 E"},
		{Numbered, "- [x] 1. A\n  - [ ] 1.1 B\n- [!] 2. C\n  - [ ] 2.1 D\n- [x] 3. E\n  - [x] 3.1 F\n  - [ ]* 3.2 G\n", "1.1 B; 2.1 D out; 3.1 F done; 3.2 G out; !1; !3"},
		{Numbered, "- [ ] 1.1* A\n- [ ] *1.2 B\n- [ ] * 1.3 C\n- [ ] *1.4 D*\n- [ ] **1.5** E\n", "1.1 A out; 1.2 B out; 1.3 C out; 1.4 D*; 1.5 E"},
		{Checklist, "- [ ] A (Deferred: no file)\n- [ ] Count skipped tests\n## API DEFERRED\n### Read\n- [ ] B\n- [ ] C\n## On hold\n- [x] D\n", "A (Deferred: no file); Count skipped tests; B; C; D done; !1; !3"},
		{SpecKit, "## Add optional flags\n- [ ] T001 A\n## Out of scope\n- [ ] T002 B\n", "T001 A; T002 B; !3"},
		{Checklist, "- [ ] A\n  ```\nx\n  ```\n- [ ] B\n  ```\n- [ ] C\n  ```\n  y\n  ```\n", "A; C; !3"},
	} {
		plan, err := Read([]byte(c.source))
		if got := outlined(plan); err != nil || got != c.want || plan.Kind != c.kind {
			t.Errorf("%q\n got %s: %s (%v)\nwant %s: %s", c.source, plan.Kind, got, err, c.kind, c.want)
		}
	}
}

func TestATaskKnowsWhereItStandsAndTheRestIsContext(t *testing.T) {
	t.Parallel()
	plan, err := Read([]byte("---\nowner: me\n---\n# Cart\n\nUse cents.\n\n## Phase 1\n- [ ] 1. Totals\n  - In euros\n  - [ ] 1.1 Add up\n    ```\n    sum()\n    ```\n\nThe end.\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{plan.Title, plan.FrontMatter, plan.Context, plan.Tasks[0].Text}
	want := []string{"Cart", "owner: me", "Use cents.\n\n## Phase 1\nThe end.", "```\nsum()\n```\n\nIt is a part of: 1. Totals\n- In euros\n\n" +
		"It is the last part, so it includes what the whole asks for and the others have left.\n\nIn the plan it stands under: Phase 1"}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestATextWithNoTaskIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"":                           "has no checkbox",
		"# Plan\n- a\n- b\n":         "has no checkbox",
		"# P\n\n### Task 1: A\ntext": "line 3: this task has no checkbox",
		"# P\n\n[ ] A\n":             "line 3: this is not read as a checkbox",
	} {
		if _, err := Read([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}
