package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/text/clip"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// What a prompt holds of people's text and of paths, in bytes or in entries. Of comments the newest stay.
const (
	maxDescription   = 64 << 10
	maxComment       = 8000
	maxComments      = 20
	maxIssueText     = 128 << 10
	maxListedPaths   = 300
	maxRecordedPaths = 100
)

func issueText(key, title, description string, comments []work.Comment) string {
	if key == "" {
		return ""
	}
	text := strings.TrimSpace(key + ": " + title + "\n\n" + clip.Middle(description, maxDescription))
	for _, comment := range comments[max(0, len(comments)-maxComments):] {
		text += fmt.Sprintf("\n\nComment by %s, %s:\n%s", comment.Author, comment.Time.Format(time.DateOnly), clip.Middle(comment.Text, maxComment))
	}
	return text
}

func pathLines(paths []string) string { return strings.Join(clip.Paths(paths, maxListedPaths), "\n") }

func criteriaText(t *task) string {
	criteria := t.plan.Criteria
	if len(criteria) == 0 {
		criteria = t.Criteria
	}
	var lines []string
	for i, criterion := range criteria {
		if criterion != "" {
			lines = append(lines, fmt.Sprintf("%d. %s", i+1, strings.ReplaceAll(criterion, "\n", "\n   ")))
		}
	}
	return strings.Join(lines, "\n")
}

func planText(plan work.Plan) string {
	return joinLines(plan.Slices, func(i int, slice work.Slice) string { return sliceText(i+1, slice) })
}

func sliceText(n int, slice work.Slice) string {
	kind := cmp.Or(slice.Type, "its type is left to implement")
	text := fmt.Sprintf("Slice %d (%s): %s\n  covers criteria: %s\n  files: %s", n, kind, slice.Title, numbers(slice.Covers), strings.Join(slice.Files, ", "))
	if slice.Approach != "" { // the journal knows a step by this text, so a plan with no approach must read as it always has
		text += "\n  approach: " + strings.ReplaceAll(slice.Approach, "\n", "\n    ")
	}
	return text
}

func contractText(items []work.ContractItem) string {
	return joinLines(items, func(_ int, item work.ContractItem) string {
		name, how := item.Criterion, item.Verification
		if item.Task != "" {
			name = fmt.Sprintf("%s, criterion %d: %s", item.Task, item.N, name)
		}
		if item.CheckOnly {
			how += " (check-only)"
		}
		return "- " + name + "\n  verified by: " + how
	})
}

func amendmentText(amendments []work.Amendment) string {
	return joinLines(amendments, func(_ int, a work.Amendment) string {
		text := fmt.Sprintf("- %q is %s", a.Original, a.Kind)
		if a.Kind == work.Replaced {
			text += fmt.Sprintf(" by %q", a.Replacement)
		}
		return text + "\n  reason: " + a.Reason + "\n  evidence: " + a.Evidence
	})
}

func qaText(rows []work.QARow) string {
	return joinLines(rows, func(i int, row work.QARow) string {
		return fmt.Sprintf("%d. URL: %s\n   action: %s\n   expected: %s", i+1, row.URL, row.Action, row.Expected)
	})
}

func proofText(proofs []work.Proof) string {
	return joinLines(proofs, func(_ int, p work.Proof) string {
		text := fmt.Sprintf("- %s: %s", p.Name, p.Standing())
		for _, part := range []string{p.Found, p.Reason()} {
			if part != "" {
				text += "; " + part
			}
		}
		text += proofSubjects(p)
		for _, d := range p.Declared {
			text += fmt.Sprintf("\n  Declared test: %s\n    for criterion %d, because: %s\n    old tests that no longer pass: %s",
				d.Test, d.Criterion, clip.Line(d.Reason), cmp.Or(strings.Join(d.Broken, ", "), "none"))
		}
		for _, remark := range p.Shown {
			text += "\n  Remark: " + remark.Text
		}
		if p.Name == work.ProofRed && p.Log != "" {
			text += "\n  The tests' output without the rest of the change:\n" + fenced(p.Log)
		}
		return text
	})
}

// proofSubjects lists the tests and the files that a proof speaks of, in brackets.
func proofSubjects(p work.Proof) (text string) {
	if len(p.Tests) > 0 {
		text = " (tests: " + strings.Join(p.Tests, ", ") + ")"
	}
	if len(p.Paths) > 0 {
		text += " (" + workspace.List(p.Paths) + ")"
	}
	return text
}

func browserText(site, login string, rows []work.QARow) string {
	lines := []string{"The site: " + site}
	if login != "" {
		lines = append(lines, "A one-time login link: "+login)
	}
	for _, row := range rows {
		url := row.URL
		if strings.HasPrefix(url, "/") {
			url = strings.TrimSuffix(site, "/") + url
		}
		if line := "Open: " + url; url != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func findingLines(findings []work.Finding) []string {
	return mapped(findings, func(_ int, f work.Finding) string {
		return fmt.Sprintf("(%s) %s", strings.TrimSpace(string(f.Severity)+" "+f.Task), f.Text)
	})
}

func mapped[T any](items []T, text func(int, T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(i, item)
	}
	return texts
}

func joinLines[T any](items []T, line func(int, T) string) string {
	return strings.Join(mapped(items, line), "\n")
}

func bullets(items []string) string {
	return joinLines(items, func(_ int, item string) string { return "- " + item })
}

func numbers(list []int) string {
	return strings.Join(mapped(list, func(_, n int) string { return strconv.Itoa(n) }), ",")
}

// fenced returns a Markdown code block that nothing in text can end.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + text + "\n" + fence
}

func code(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }

// shorten cuts text to about limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func oneLine(text string, limit int) string {
	return shorten(clip.Line(text), limit)
}

func wrap(text string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if n := len(lines) - 1; n >= 0 && len(lines[n])+1+len(word) <= width {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
