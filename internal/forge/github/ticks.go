package github

import (
	"regexp"
)

// box matches an item of a to-do list: what stands before its mark, the mark, and the rest of the line.
var box = regexp.MustCompile(`(?m)^((?:[ \t>]*(?:[-*+]|\d+[.)]))+[ \t]+\[)([ xX])(\][ \t].*)$`)

func unticked(text string) string { return box.ReplaceAllString(text, "${1} ${3}") }
