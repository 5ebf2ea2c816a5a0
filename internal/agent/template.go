package agent

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	// placeholder matches ${NAME}, ${if NAME} and ${end}, and each with a second $, which keeps it as text.
	placeholder = regexp.MustCompile(`\$?\$\{(if )?([A-Za-z_]\w*)\}`)
	// wholeBlock matches a block that holds one input and nothing else.
	wholeBlock = regexp.MustCompile(`(?m)^<ralph-data name="\w+">\n\$\{(\w+)\}\n</ralph-data>\n{0,2}`)
	fence      = regexp.MustCompile(`(?i)<(/?ralph-data)`)
)

// checkTemplate finds the names that are no inputs, and conditions that do not pair up.
func checkTemplate(template string, known map[string]string) error {
	open := 0
	for _, m := range placeholder.FindAllStringSubmatch(template, -1) {
		_, isInput := known[m[2]]
		switch {
		case strings.HasPrefix(m[0], "$$"):
		case m[0] == "${end}" && open > 0:
			open--
		case !isInput:
			return fmt.Errorf("%s is not an input; write $%[1]s to keep it as text, or use one of %s", m[0], strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case m[1] != "":
			open++
		}
	}
	if open > 0 {
		return errors.New("an ${if NAME} has no ${end}")
	}
	return nil
}

// fill puts the values into a checked template, once, and leaves out the blocks and conditions whose input is empty.
func fill(template string, values map[string]string) string {
	template = wholeBlock.ReplaceAllString(template, "$${if ${1}}${0}$${end}")
	var text strings.Builder
	var shown []bool // for each open condition
	write := func(part string) {
		if !slices.Contains(shown, false) {
			text.WriteString(part)
		}
	}
	done := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		write(template[done:at[0]])
		done = at[1]
		switch match, value := template[at[0]:at[1]], values[template[at[4]:at[5]]]; {
		case strings.HasPrefix(match, "$$"):
			write(match[1:])
		case strings.HasPrefix(match, "${if "):
			shown = append(shown, strings.TrimSpace(value) != "")
		case match == "${end}":
			shown = shown[:len(shown)-1]
		default:
			write(fenced(value))
		}
	}
	write(template[done:])
	return strings.TrimRight(text.String(), "\n") + "\n"
}

// fenced keeps a text from closing the block that it stands in, or opening another.
func fenced(text string) string { return fence.ReplaceAllString(text, "&lt;$1") }

func dataBlock(name, text string) string {
	return "\n<ralph-data name=\"" + name + "\">\n" + fenced(text) + "\n</ralph-data>\n"
}
