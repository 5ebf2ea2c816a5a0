package github

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

var (
	criteriaTitle = regexp.MustCompile(`(?i)^[\W\d_]*(acceptance|(success )?criteria|akzeptanzkriterien)(\b|_)`)
	otherTitle    = regexp.MustCompile(`(?i)^[\W\d_]*(qa|test[ -]?plan|out[ -]of[ -]scope|not in scope|non[ -]goals|blocked by|depends on|steps to reproduce)(\b|_)`)
	// titleLine is a paragraph's last line that people write in place of a heading.
	titleLine = regexp.MustCompile(`^(\*\*[^*]+\*\*:?|__[^_]+__:?|.{1,40}:|(?i:acceptance criteria))$`)
	// noCriterion is an item that is empty or a row of dots, is struck through, or only points at another issue.
	noCriterion = regexp.MustCompile(`(?i)^((~~[^~]*~~\s*)*|[.…]+|` + referenceForms + `|https?://\S+|(depends on|blocked by)[: ]+` + referenceForms + `.*)$`)
)

// An issue template has boxes too. They say what the reporter has done or will do, or offer a choice.
var (
	reporterSays = regexp.MustCompile(`(?i)^\W*(yes\W+)?(` +
		`I(['’]ve| have)? (already |also )?(searched|checked|read|looked|verified|confirm(ed)?|agree|understand|acknowledge|tried|tested|made sure|included|provided)|` +
		`I(['’]ve| have) (\w+ed|written)|I(['’]m| am) (using|running|willing|interested|aware|sure|happy to)|I(['’]d| would) (like to|be) (help|work|implement|contribute|willing|interested|happy)|` +
		`I (can|could|will|want to) (help|contribute)|I .*(submit|open|send|creat|mak)\w* an? (pull request|PR)|(did|have|are) you|(this|it) is not a duplicate)\b`)
	choice     = regexp.MustCompile(`(?i)^\W*(yes|no|others?|n/a|not applicable|not sure)[*_]*($|\s*[,:(!.–—]| -)`)
	choiceName = regexp.MustCompile(`(?i)^\W*(which\b.*\?|(affected )?(platform|os|operating system|browser|environment|version|component|area|priority|severity|frequency|category|((issue|bug|feature|request) )?type( of \w+)?)(s|\(s\))?( affected)?)\W*$`)
)

// belowHeadings is the level of a titleLine.
const belowHeadings = 7

// item is a list's entry, with or without a box.
type item struct {
	text        string
	box, ticked bool
}

// checklist returns an issue's criteria. Where it has a section for them, they are that section's checkboxes, or else its list.
// Otherwise they are the boxes that are not ticked and not a template's, outside of the QA plan and of what is out of scope.
func checklist(source string) []string {
	var named, listed, unticked []string
	var section *regexp.Regexp
	depth, lastTitle := 0, ""
	for block := parse(source).FirstChild(); block != nil; block = block.NextSibling() {
		// Among criteria a titleLine is taken to group them, since to lose one is worse than to gain one.
		title, level := titleOf(block, source)
		ends := section == nil || level <= depth && (level < belowHeadings || section == otherTitle)
		if level > 0 && (ends || section != sectionOf(title) && sectionOf(title) != nil) {
			section, depth = sectionOf(title), level
		}
		if level > 0 {
			lastTitle = title
		}
		if block.Kind() != ast.KindList || section == otherTitle {
			continue
		}
		items := itemsOf(block, source)
		asked := isTemplates(lastTitle, items)
		for _, i := range items {
			switch {
			case section == criteriaTitle && i.box:
				named = append(named, i.text)
			case section == criteriaTitle:
				listed = append(listed, i.text)
			case i.box && !i.ticked && !asked && !reporterSays.MatchString(i.text):
				unticked = append(unticked, i.text)
			}
		}
	}
	for _, found := range [][]string{named, listed} {
		if len(found) > 0 {
			return work.Unique(found)
		}
	}
	return work.Unique(unticked)
}

// itemsOf returns those of a list and of the lists in it that could be criteria.
func itemsOf(list ast.Node, source string) (items []item) {
	walk(list, func(node ast.Node) {
		first := node.FirstChild()
		if node.Kind() != ast.KindListItem || first == nil || first.Kind() != ast.KindParagraph && first.Kind() != ast.KindTextBlock {
			return
		}
		i := item{text: spanOf(first.Lines()).of(source)}
		if box, ok := first.FirstChild().(*gfm.TaskCheckBox); ok {
			_, i.text, _ = strings.Cut(i.text, "]")
			i.box, i.ticked = true, box.IsChecked
		}
		if i.text = clip.Line(i.text); !noCriterion.MatchString(i.text) {
			items = append(items, i)
		}
	})
	return items
}

// isTemplates reports whether a list holds the choices for a question, or mostly what the reporter says.
func isTemplates(title string, items []item) bool {
	said := 0
	for _, i := range items {
		if reporterSays.MatchString(i.text) {
			said++
		}
	}
	return 2*said > len(items) || choiceName.MatchString(title) || slices.ContainsFunc(items, func(i item) bool { return choice.MatchString(i.text) })
}

// titleOf returns a level of 0 for a block that opens no section.
func titleOf(block ast.Node, source string) (title string, level int) {
	title = strings.TrimSpace(spanOf(block.Lines()).of(source))
	if heading, ok := block.(*ast.Heading); ok {
		return title, heading.Level
	}
	if title = strings.TrimSpace(title[strings.LastIndex(title, "\n")+1:]); block.Kind() == ast.KindParagraph && titleLine.MatchString(title) {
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
