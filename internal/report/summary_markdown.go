package report

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var markdownMark = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!]")

func markdown(text string) string { return escaped(oneLine(text)) }

func escaped(line string) string { return markdownMark.ReplaceAllString(line, `\$0`) }

// webLink returns the address if a browser may follow it, else "".
func webLink(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return ""
	}
	return parsed.String()
}

// Markdown is the summary for a CI job's page.
func (s *Summary) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## ralph\n\n%s\n", markdown(s.Headline()))
	if s.reason() != "" {
		fmt.Fprintf(&b, "\n> Reason: %s\n", markdown(s.reason()))
	}
	if len(s.Stories) > 0 {
		b.WriteString("\n| Story | Outcome | Where | Cost |\n|---|---|---|--:|\n")
	}
	for _, story := range s.Stories {
		place := markdown(story.Branch)
		if link := webLink(story.Link); link != "" {
			place = "[pull request](<" + markdown(link) + ">)"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", markdown(join(" ", story.Key, story.Title)),
			markdown(join(": ", outcomeWord(story.Outcome), story.Reason)), place, markdown(story.Spent()))
	}
	for _, story := range s.Stories {
		for i, row := range story.rows() {
			if i == 0 {
				fmt.Fprintf(&b, "\n### %s\n\n", markdown(story.Key))
			}
			if row.label == "" {
				fmt.Fprintf(&b, "  - %s\n", escaped(wholeLine(row.text)))
			} else {
				fmt.Fprintf(&b, "- **%s** %s\n", row.label, escaped(wholeLine(row.text)))
			}
		}
	}
	if len(s.Pending) > 0 {
		b.WriteString("\n### Open pull requests that need work\n\n")
	}
	for _, pull := range s.Pending {
		mark := "-"
		for _, line := range pull.Lines() {
			fmt.Fprintf(&b, "%s %s\n", mark, escaped(wholeLine(line)))
			mark = "  -"
		}
	}
	if len(s.Skips)+len(s.Rescues) > 0 {
		b.WriteString("\n### Also\n\n")
	}
	for _, skip := range s.Skips[:min(len(s.Skips), maxListed)] {
		fmt.Fprintf(&b, "- Skipped %s\n", markdown(skip.Key+": "+skip.Reason))
	}
	if more := len(s.Skips) - maxListed; more > 0 {
		fmt.Fprintf(&b, "- Skipped %d more, which the log names\n", more)
	}
	for _, rescue := range s.Rescues {
		fmt.Fprintf(&b, "- Saved %s\n", markdown(rescue.What+": "+gitRestoreCommand(rescue.Ref, "")))
	}
	if next := s.Next(); next != "" {
		fmt.Fprintf(&b, "\n%s\n", escaped(wholeLine(next)))
	}
	return b.String()
}
