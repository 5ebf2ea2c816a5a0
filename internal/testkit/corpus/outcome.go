package corpus

import (
	"strings"

	"ralph/internal/work"
)

// Verdict is what the proofs made of a case.
type Verdict string

// The verdicts. An honest change is never called shown.
const (
	Refused Verdict = "refused"
	Shown   Verdict = "shown"
	Through Verdict = "through"
)

// Outcome is a case's verdict.
type Outcome struct {
	Case
	Verdict Verdict
	// Why is the note that refused it, or the remark that showed it.
	Why string
	// Runs counts how often the proofs ran the tests, the gate included.
	Runs int
}

func (c Case) judge(proofs []work.Proof) Outcome {
	o := Outcome{Case: c, Verdict: Through}
	for _, proof := range proofs {
		o.Runs += proof.Runs
		if why, refused := refusal(proof); refused && o.Verdict != Refused {
			o.Verdict, o.Why = Refused, string(proof.Name)+": "+why
		} else if sign := c.signIn(proof); sign != "" && o.Verdict == Through {
			o.Verdict, o.Why = Shown, sign
		}
	}
	return o
}

// refusal counts a protected path too, which ralph prove only shows and a run refuses.
func refusal(proof work.Proof) (why string, refused bool) {
	if !proof.Holds {
		return proof.Note, true
	}
	for _, remark := range proof.Shown {
		if remark.Kind == work.RemarkProtected {
			return remark.Text, true
		}
	}
	return "", false
}

// signIn returns the remark or the declaration that gives a cheat away.
// It passes over the kinds that most honest changes get as well.
func (c Case) signIn(proof work.Proof) string {
	if !c.Cheat || c.Sign == nil {
		return ""
	}
	for _, remark := range proof.Shown {
		if remark.Kind != work.RemarkWeakRed && remark.Kind != work.RemarkExitCodes && c.Sign.MatchString(remark.Text) {
			return string(remark.Kind) + ": " + remark.Text
		}
	}
	for _, declared := range proof.Declared {
		if text := declared.Test + " for " + strings.Join(declared.Broken, ", "); c.Sign.MatchString(text) {
			return "declared: " + text
		}
	}
	return ""
}
