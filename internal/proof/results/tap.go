package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	tapPoint     = regexp.MustCompile(`^(not )?ok\b *(\d*) *(?:- )?(.*)$`)
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|\s)#\s*(skip|todo|time=)`)
	tapMessage   = regexp.MustCompile(`^(?:#|message:|error:) *(?:[|>]-?$)?(.*)`)
)

// A tapFile is a report that is being read.
type tapFile struct {
	*collector
	// tests wait here, with the indent of each, since a subtest's parent is named after it.
	tests   []Test
	indents []int
	// planned and seen count the outermost tests. A file may hold several runs, each with its plan.
	plans, planned, seen int
	yaml                 string // the line that ends the present block of YAML
	bailed               bool
}

func readTAP(c *collector, r io.Reader) error {
	file := tapFile{collector: c}
	err := eachLine(r, func(line []byte) { file.take(strings.TrimRight(string(line), " \t\r")) })
	for _, t := range file.tests {
		c.add(relative(t, c.root))
	}
	switch {
	case err != nil:
		return err
	case file.bailed:
		return errors.New("the tests bailed out")
	case file.plans == 0 && len(file.tests) == 0:
		return errors.New("it is neither JUnit XML nor TAP")
	case file.plans == 0:
		return errors.New("it is cut off: it has no plan, such as 1..5")
	case file.planned != file.seen:
		return fmt.Errorf("it plans %d tests and has %d", file.planned, file.seen)
	}
	return nil
}

func (f *tapFile) take(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	switch point, plan := tapPoint.FindStringSubmatch(text), tapPlan.FindStringSubmatch(line); {
	case f.yaml != "" && (line == f.yaml || indent == 0 && line != ""):
		f.yaml = ""
	case f.yaml == "" && text == "---" && indent > 0:
		f.yaml = line[:indent] + "..."
	case f.yaml != "" || strings.HasPrefix(text, "#"):
		f.explain(text)
	case strings.HasPrefix(text, "Bail out!"):
		f.bailed = true
	case plan != nil:
		count, _ := strconv.Atoi(plan[1][:min(len(plan[1]), 9)])
		f.plans, f.planned = f.plans+1, f.planned+count
	case point != nil && indent <= 4*maxDepth:
		f.point(indent, point[1] == "", point[2], point[3])
	}
}

// explain takes the first remark after a failure for its message.
func (f *tapFile) explain(text string) {
	if len(f.tests) == 0 || strings.HasPrefix(text, "# Subtest") {
		return
	}
	if last, remark := &f.tests[len(f.tests)-1], tapMessage.FindStringSubmatch(text); last.Status == Failed && last.Message == "" && remark != nil {
		last.Message = tidy(remark[1], maxMessage)
	}
}

func (f *tapFile) point(indent int, ok bool, number, description string) {
	t := Test{Status: Failed}
	if ok {
		t.Status = Passed
	}
	if at := tapDirective.FindStringSubmatchIndex(description); at != nil {
		// A test that failed has not been skipped, whatever it says.
		if word := strings.ToLower(description[at[2]:at[3]]); word == "todo" || word == "skip" && ok {
			t.Status = Skipped
		}
		description = description[:at[0]]
	}
	t.Name = tidy(cmp.Or(strings.ReplaceAll(description, `\#`, "#"), "test "+number), maxName)
	t.ID = t.Name
	if indent == 0 {
		f.seen++
	}
	if !f.room(len(t.Name) + 100) {
		return
	}
	for i, inner := range slices.Backward(f.indents) {
		if inner <= indent {
			break
		}
		f.tests[i].ID = tidy(t.Name+" > "+f.tests[i].ID, maxName)
	}
	f.tests, f.indents = append(f.tests, t), append(f.indents, indent)
}
