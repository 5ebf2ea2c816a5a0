package hub

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	rendering "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"ralph/internal/work"
)

// descriptions reads Markdown that was made from a tracker's rich text. What looks like HTML there, such as
// <title>, was typed as text, every line break is meant, and nothing is code just for being indented.
var descriptions = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser(), parser.NewCodeBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
	goldmark.WithRendererOptions(rendering.WithHardWraps()),
)

func without(parsers []util.PrioritizedValue, unwanted ...any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return slices.Contains(unwanted, p.Value) })
}

func descriptionName(key string) string { return "the description of " + key }

// describedPlan reads the QA plan in an issue's description.
func describedPlan(key, description string) (plan, error) {
	name := descriptionName(key)
	rendered, err := renderMarkdown(descriptions, name, description)
	if err != nil {
		return plan{}, err
	}
	tree, err := parseHTML(name, strings.ReplaceAll(rendered, "&lt;br&gt;", "<br>")) // a line break in a table's cell
	if err != nil {
		return plan{}, err
	}
	return readPlan(tree), nil
}

// planFromDescription returns the rows of the story's description, or why there are none.
func planFromDescription(story work.Story) (rows []work.QARow, cause string) {
	p, err := describedPlan(story.Key, story.Description)
	if err != nil {
		return nil, err.Error()
	}
	if p.cause() == "" {
		return p.rows, ""
	}
	cause = descriptionName(story.Key) + ": " + p.cause()
	// A finished sub-task is no longer read, so its plan would vanish from the pull request with the next update.
	for _, task := range story.Tasks {
		if own, _ := describedPlan(task.Key, task.Description); own.found && !p.found {
			return nil, cause + "; move the QA plan of " + task.Key + " into that description"
		}
	}
	return nil, cause
}
