package work

import "strings"

// PendingPull is an open pull request of ralph's that needs work, as a run lists it.
type PendingPull struct {
	Key    string `json:"key"`
	Number int    `json:"number"`
	URL    string `json:"url"`
	// Needs are phrases such as "a conflict with develop". Conflicts says that one of them is that.
	Needs     []string `json:"needs"`
	Conflicts bool     `json:"conflicts,omitempty"`
	// Held says why follow-up leaves it alone, and Command is what a person types to have it revised.
	Held    string `json:"held,omitempty"`
	Command string `json:"command"`
}

// Lines tells people of it. The first line starts with its key.
func (p PendingPull) Lines() []string {
	lines := []string{p.Key + " has " + strings.Join(p.Needs, " and ") + ": " + p.URL}
	if p.Held != "" {
		lines = append(lines, "--follow-up leaves it alone: "+p.Held)
	}
	return append(lines, p.Command)
}
