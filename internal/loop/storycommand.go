package loop

import (
	"al.essio.dev/pkg/shellescape"

	"ralph/internal/config"
)

// storyCommand writes the command that takes one of this run's stories again.
// A PRD's key alone does not say where the file is, so the command names it as this run did.
type storyCommand struct{ prd config.PRD }

func (c storyCommand) of(key string, flags ...string) string {
	words := []string{"ralph", "story", key}
	switch {
	case c.prd.Path != "":
		words = append(words, "--prd", c.prd.Path)
	case c.prd.Task != "":
		words = append(words, "--task", c.prd.Task)
	case c.prd.Session != "":
		words = append(words, "--session", c.prd.Session)
	}
	return "`" + shellescape.QuoteCommand(append(words, flags...)) + "`"
}
