package loop

import (
	"slices"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/config"
	"ralph/internal/work"
)

// storyCommand writes the command that takes one of this run's stories again.
// A PRD's key alone does not say where the file is, so the command names it as this run did.
type storyCommand struct {
	prd config.PRD
	// flags are the run's others, without which the project may have no gate.
	flags []string
	// revise writes the command for the story's pull request.
	revise func(key string) string
}

func (p *Project) storyCommand() storyCommand {
	return storyCommand{p.Settings.PRD, p.StoryFlags, func(key string) string {
		return "`" + p.reviseCommand(work.OpenPull{Key: key, Base: p.Settings.Loop.Base}) + "`"
	}}
}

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
	return "`" + shellescape.QuoteCommand(slices.Concat(words, c.flags, flags)) + "`"
}
