package journal

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/work"
)

// Inputs is a digest of what a step's result depends on. It is stored, so a
// release that changes a step's list of inputs makes interrupted runs repeat that step.
type Inputs string

// InputsOf returns the digest of some texts.
func InputsOf(texts ...string) Inputs {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return Inputs(fmt.Sprintf("%.8x", hash.Sum(nil)))
}

// Replay plays a story's newest round. Every run plays it from its start, and Do
// gives a step the result that an earlier run stored for it.
type Replay struct {
	journal *Journal
	history *History
	// reached is the index of the latest event of the round that Do has returned, and fixed
	// that of the last commit or outside change that an earlier run made.
	reached, fixed int
}

// Replay starts to play the history's newest round. What it stores is added to the history.
func (j *Journal) Replay(h *History) *Replay {
	r := &Replay{journal: j, history: h}
	for i, e := range h.Round() {
		if Is[*Committed](e) || Is[*Intended](e) {
			r.fixed = i
		}
	}
	return r
}

// Add stores an event of the round, and returns its body as stored.
func (r *Replay) Add(at Step, body Body) (Body, error) {
	if commit, ok := body.(*Committed); ok && commit.Built != nil {
		at.Attempt = commit.Built.Attempts // not known yet when the step began
	}
	e, err := r.journal.Append(Event{Header{Story: r.history.Story, Step: at}, body})
	if err == nil {
		r.history.add(e)
	}
	return e.Body, err
}

// result is a Body that can be compared with nil.
type result interface {
	Body
	comparable
}

// Do returns the result that the round has stored for the step and these inputs. If there
// is none it calls run and stores what that returns. A nil result is not stored.
func Do[T result](r *Replay, at Step, inputs Inputs, run func() (T, error)) (T, error) {
	var none T
	at.Inputs = inputs
	round := r.history.Round()
	stored, i := Last(round, func(h Header, body T) bool { return h.Name == at.Name && !cutShort(body) })
	if i >= 0 && r.holds(round[i], at) {
		r.reached = max(r.reached, i)
		return stored, nil
	}
	made, err := run()
	if err != nil || made == none {
		return none, err
	}
	body, err := r.Add(at, made)
	if err != nil {
		return none, err
	}
	return body.(T), nil
}

// holds reports whether a stored result is good for the step.
func (r *Replay) holds(stored Event, at Step) bool {
	switch {
	case stored.Inputs == at.Inputs:
		return true
	case r.reached < r.fixed:
		// A later commit, or what people were told, builds on it, so the replay must take the same way.
		return true
	}
	// The first release stored no inputs. What it paid for stands, and so does a refusal, since the calls
	// after it go on from there. Only proofs that let work through are made again.
	proved, isProof := stored.Body.(*Proved)
	return stored.Inputs == "" && (!isProof || slices.ContainsFunc(proved.Proofs, refuses))
}

// refuses reports whether a proof of the first release ended an attempt. An empty change did not.
func refuses(p work.Proof) bool { return !p.Holds && p.Name != work.ProofChange }

func cutShort(body Body) bool {
	call, ok := body.(*CallEnded)
	return ok && call.Fault != ""
}

// Proofs returns the round's newest proofs at a step and the folder of their artifacts, whichever run made them.
func (r *Replay) Proofs(at Step) (proofs []work.Proof, dir string) {
	round := r.history.Round()
	proved, i := Last(round, func(h Header, _ *Proved) bool { return h.Name == at.Name })
	if i < 0 {
		return nil, ""
	}
	return proved.Proofs, filepath.Join(r.journal.Home.Artifacts(round[i].Run), proved.Dir)
}

// CutShort returns the round's calls for the step and these inputs that ended in a fault, oldest first.
func (r *Replay) CutShort(at Step, inputs Inputs) []Event {
	return slices.DeleteFunc(slices.Clone(r.history.Round()), func(e Event) bool {
		return e.Name != at.Name || !cutShort(e.Body) || e.Inputs != inputs && e.Inputs != ""
	})
}

// Began reports whether the round has stored anything for one of the steps, or for a part of one.
func (r *Replay) Began(steps ...string) bool {
	return slices.ContainsFunc(r.history.Round(), func(e Event) bool {
		return slices.ContainsFunc(steps, func(step string) bool { return e.Name == step || strings.HasPrefix(e.Name, step+"/") })
	})
}

// Once stores an event, unless the round has it already for these inputs.
func Once[T result](r *Replay, at Step, inputs Inputs, body T) error {
	_, err := Do(r, at, inputs, func() (T, error) { return body, nil })
	return err
}

// Effect changes the outside world, once in the round. If the run is killed between
// the change and its record, change is called again, so it must read the present state first.
func (r *Replay) Effect(step, what string, change func() error) error {
	_, err := r.EffectWith(step, what, func() (*Effected, error) { return &Effected{}, change() })
	return err
}

// EffectWith is Effect for a change that has a result.
func (r *Replay) EffectWith(step, what string, change func() (*Effected, error)) (*Effected, error) {
	return Do(r, Step{Name: step}, "", func() (*Effected, error) {
		if _, err := r.Add(Step{Name: step}, &Intended{What: what}); err != nil {
			return nil, err
		}
		return change()
	})
}
