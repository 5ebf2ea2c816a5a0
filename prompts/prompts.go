// Package prompts holds the built-in prompts. Each has its instructions first and
// its inputs last, so that calls of one phase start alike and can be cached.
package prompts

import "embed"

// Files holds NAME.md for each phase, and for each critic that can take a review's place.
//
//go:embed *.md
var Files embed.FS
