package work

import (
	"fmt"
	"slices"
	"strings"
)

// Label is what people are told that a proof is called. The gate's proof is stored as "green".
func (n ProofName) Label() string {
	if n == ProofGreen {
		return "gate"
	}
	return string(n)
}

// Relabel returns a finding as people read it. The finding itself names a proof as the journal and the prompts do.
func Relabel(finding string) string {
	return strings.ReplaceAll(finding, "the "+string(ProofGreen)+" proof", "the "+ProofGreen.Label()+" proof")
}

// Standing is how a proof came out.
type Standing string

// The standings.
const (
	Holds   Standing = "holds"
	Excused Standing = "excused"
	Fails   Standing = "does not hold"
)

// excusedPrefix starts the note of an excused proof in rounds that were stored before there was a field for it.
const excusedPrefix = "excused: "

// Standing tells a proof that was made and holds from one that was not made.
func (p Proof) Standing() Standing {
	switch {
	case !p.Holds:
		return Fails
	case p.Excused || strings.HasPrefix(p.Note, excusedPrefix):
		return Excused
	}
	return Holds
}

// Reason is the note, without the word that Standing gives.
func (p Proof) Reason() string { return strings.TrimPrefix(p.Note, excusedPrefix) }

// Unreserved reports whether the proof holds, with nothing more to know.
func (p Proof) Unreserved() bool {
	return p.Standing() == Holds && p.Note == "" && len(p.Shown)+len(p.Declared) == 0
}

// Reservations returns, as texts for people, all that qualifies the proof but its declarations.
func (p Proof) Reservations() []string {
	var texts []string
	if p.Standing() != Holds || p.Note != "" {
		text := fmt.Sprintf("The %s proof %s", p.Name.Label(), map[Standing]string{Holds: "holds, with a note", Excused: "was excused", Fails: string(Fails)}[p.Standing()])
		if p.Reason() != "" {
			text += ": " + p.Reason()
		}
		if len(p.Paths) > 0 {
			text += "\nFiles: " + strings.Join(p.Paths, ", ")
		}
		texts = append(texts, text)
	}
	for _, remark := range p.Shown {
		texts = append(texts, remark.Text)
	}
	return texts
}

// Declared returns the slice's declared changes to old tests.
func (b Built) Declared() []Declared {
	var all []Declared
	for _, p := range b.Proofs {
		all = append(all, p.Declared...)
	}
	return all
}

// IsMerge reports whether the slice resolved conflicts with the base. What it declares may then be any file.
func (b Built) IsMerge() bool {
	return slices.ContainsFunc(b.Proofs, func(p Proof) bool { return p.Name == ProofMerge })
}

// Origin says why a slice lacks some of today's proofs, or is "".
func (b Built) Origin() string {
	switch {
	case b.ByHand:
		return "The model judged that a person's commits meet the criteria. Of the proofs, only the gate ran on them."
	case b.AlreadyMet:
		return "Nothing was changed, since the model judged that the criteria were already met."
	case len(b.Proofs) == 0:
		return "ralph knows this slice only from its commit, and has no record of its proofs."
	case !slices.ContainsFunc(b.Proofs, func(p Proof) bool { return p.Found != "" || p.Runs > 0 || len(p.Shown) > 0 }):
		return "An earlier release made these proofs, from exit codes only. It did not run the old tests in their old form, and tried no mutants."
	}
	return ""
}

// Reservations returns, as texts for people, all that qualifies the slice's proofs but its declarations.
func (b Built) Reservations() []string {
	var texts []string
	if origin := b.Origin(); origin != "" {
		texts = append(texts, origin)
	}
	for _, p := range b.Proofs {
		for _, text := range p.Reservations() {
			if said := p.Name == ProofChange && b.AlreadyMet || slices.Contains(texts, text); !said {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// Showing returns the most that a test shows of the criterion. With NotSeen only the model judged it.
func (e Evidence) Showing() Showing {
	for _, showing := range []Showing{FailedBefore, UnloadedBefore, PassesNow} {
		if slices.ContainsFunc(e.Tests, func(t SeenTest) bool { return t.Seen == showing }) {
			return showing
		}
	}
	return NotSeen
}

// Seen says what the runner saw of the criterion's tests, in a line for each thing that they show. quote sets a test's name off.
func (e Evidence) Seen(quote func(test string) string) []string {
	var lines []string
	if e.Showing() == NotSeen {
		lines = append(lines, "Only the model judged this.")
	}
	for _, group := range []struct {
		showing Showing
		words   string
	}{
		{FailedBefore, "Failed before, passes now"},
		{UnloadedBefore, "Passes now, and did not build, load or run before"},
		{PassesNow, "Passes, but was not seen to fail before"},
		{NotSeen, "Named by the model, but ralph did not see it pass"},
	} {
		var names []string
		for _, t := range e.Tests {
			if t.Seen == group.showing {
				names = append(names, quote(t.Test))
			}
		}
		if len(names) > 0 {
			lines = append(lines, group.words+": "+strings.Join(names, ", "))
		}
	}
	return lines
}
