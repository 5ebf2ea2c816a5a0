package github

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"ralph/internal/backlog/tracker"
	"ralph/internal/text/clip"
)

var (
	criteriaTitle = regexp.MustCompile(`(?i)^\W*(acceptance|criteria|akzeptanzkriterien)\b`)
	otherTitle    = regexp.MustCompile(`(?i)^\W*(qa|test[ -]?plan|out of scope|non-goals)\b`)
	// titleLine is a paragraph that people write in place of a heading.
	titleLine = regexp.MustCompile(`^(\*\*[^*\n]+\*\*:?|[^\n]{1,40}:)$`)
	// noCriterion is an item that is empty or a row of dots, is struck through, or only points at another issue.
	noCriterion = regexp.MustCompile(`^((~~[^~]*~~\s*)*|[.…]+|[\w./-]*#\d+|https?://\S+)$`)
	// offer is the box that an issue form has for its author's own plans.
	offer = regexp.MustCompile(`(?i)^(yes\W+)?I\b.*(pull request|\bPR\b|contribut|willing to)`)
)

// belowHeadings is the level of a titleLine.
const belowHeadings = 7

// checklist returns an issue's criteria. Where it has a section for them, they are that section's checkboxes. Otherwise they are
// those that are not ticked, as an issue form's "I have searched" is, outside of the QA plan and of what is out of scope.
func checklist(source string) []string {
	var named, unticked []string
	var section *regexp.Regexp
	depth := 0
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		// Among criteria a titleLine is taken to group them, since to lose one is worse than to gain one.
		title, level := titleOf(block, source)
		ends := section == nil || level <= depth && (level < belowHeadings || section == otherTitle)
		if level > 0 && (ends || section != sectionOf(title) && sectionOf(title) != nil) {
			section, depth = sectionOf(title), level
		}
		if block.Kind() != ast.KindList || section == otherTitle {
			continue
		}
		walk(block, func(node ast.Node) {
			box, ok := node.(*gfm.TaskCheckBox)
			if !ok {
				return
			}
			_, item, _ := strings.Cut(spanOf(box.Parent().Lines()).of(source), "]")
			switch item = clip.Line(item); {
			case noCriterion.MatchString(item):
			case section == criteriaTitle:
				named = append(named, item)
			case !box.IsChecked && !offer.MatchString(item):
				unticked = append(unticked, item)
			}
		})
	}
	if len(named) > 0 {
		return tracker.Unique(named)
	}
	return tracker.Unique(unticked)
}

// titleOf returns a level of 0 for a block that opens no section.
func titleOf(block ast.Node, source string) (title string, level int) {
	title = strings.TrimSpace(spanOf(block.Lines()).of(source))
	if heading, ok := block.(*ast.Heading); ok {
		return title, heading.Level
	} else if block.Kind() == ast.KindParagraph && titleLine.MatchString(title) {
		return title, belowHeadings
	}
	return "", 0
}

func sectionOf(title string) *regexp.Regexp {
	for _, kind := range []*regexp.Regexp{criteriaTitle, otherTitle} {
		if kind.MatchString(title) {
			return kind
		}
	}
	return nil
}
