package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"mvdan.cc/sh/v3/shell"

	"ralph/internal/config"
	"ralph/internal/work"
)

// role is the agent that takes a call, with the settings that hold for it.
type role struct {
	program
	name, model string
	// command starts the program, or the wrapper in its place.
	command       []string
	wrapped       bool
	skills, flags []string
	// maxTurns is 0 for no limit.
	maxTurns int
}

// role settles who takes a call. The general model and wrapper are meant for the general agent, and reach no other.
func (d Drivers) role(s config.Agent, call work.Call) (role, error) {
	p := s.Phase(call.Phase)
	p.Agent = cmp.Or(p.Agent, s.Name)
	if _, isAgent := d[call.Critic]; isAgent && call.Phase == work.PhaseReview && call.Critic != p.Agent {
		p, s.MaxTurns = config.Phase{Agent: call.Critic}, 0 // the settings were made for another agent, whose turns are not alike
	}
	if p.Agent == s.Name {
		p.Model, p.Command = cmp.Or(p.Model, s.Model), cmp.Or(p.Command, s.Command)
	}
	graded := map[work.Severity]string{work.Low: s.ModelLow, work.Medium: s.ModelMedium, work.High: s.ModelHigh}[call.Grade]
	r := role{program: d[p.Agent], name: p.Agent, wrapped: p.Command != "", skills: p.Skills, flags: p.Flags, maxTurns: s.MaxTurns}

	var err error
	if r.command, err = shell.Fields(cmp.Or(p.Command, p.Agent), nil); err != nil || len(r.command) == 0 {
		return r, work.Faultf(work.Usage, "the agent-command of %s, %s, is not a command; check its quotes", call.Phase, p.Command)
	}
	if r.model, err = r.driver.model(cmp.Or(graded, p.Model), call.Scrutiny); err != nil {
		if own := s.Phase(call.Phase); own.Agent+own.Model != "" { // else the general settings are at fault
			err = fmt.Errorf("%s: %w", call.Phase, err)
		}
		return r, work.Faultf(work.Usage, "%w", err)
	}
	return r, nil
}

// everyKindOfCall returns a call for each role that a run may need.
func everyKindOfCall(critic string) []work.Call {
	var calls []work.Call
	for _, phase := range work.Phases() {
		calls = append(calls, work.Call{Phase: phase, Critic: critic})
	}
	for _, grade := range []work.Severity{work.Low, work.Medium, work.High} {
		calls = append(calls, work.Call{Phase: work.PhaseImplement, Grade: grade})
	}
	return calls
}

// isFile reports whether a word of a command names one of the files.
func isFile(files fs.FS, word string) bool {
	if files == nil {
		return false
	}
	info, err := fs.Stat(files, path.Clean(word))
	return err == nil && !info.IsDir()
}

// Wrappers returns the project's files that an agent-command names. An agent that changed one would choose how it is started.
func Wrappers(s config.Agent, files fs.FS) (paths []string) {
	for _, phase := range work.Phases() {
		words, _ := shell.Fields(s.Command+" "+s.Phase(phase).Command, nil) // a run stops for that, and says why
		paths = work.Unique(paths, words)
	}
	return slices.DeleteFunc(paths, func(word string) bool { return !isFile(files, word) })
}
