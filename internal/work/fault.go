package work

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// FaultKind says what follows from a fault of the surroundings. Such a fault is
// never the story's: it uses no attempt and blocks nothing.
type FaultKind string

// The kinds of fault. An error with no kind counts as Broken.
const (
	Usage      FaultKind = "usage"      // wrong arguments, settings or input files; a credential that is not set
	Credential FaultKind = "credential" // a credential that is refused or has no credit
	Broken     FaultKind = "broken"     // anything else that a person must mend
	SiteDown   FaultKind = "site-down"  // DDEV does not answer
	Tampered   FaultKind = "tampered"   // .ddev/ or .git/ gained something that the host would run
	Transient  FaultKind = "transient"  // the model's service is overloaded or out of reach; try again
	Limit      FaultKind = "limit"      // a usage limit that lifts at Fault.Until
	Budget     FaultKind = "budget"     // the money is spent
	Unanswered FaultKind = "unanswered" // there is no story yet, since the draft has a question
	Paused     FaultKind = "paused"     // a person stopped the run, or worked in the checkout
)

// The exit codes of the commands and of the Dagger functions.
const (
	ExitOK        = 0
	ExitError     = 1
	ExitUsage     = 2
	ExitAttention = 3 // finished, with a story blocked, in draft or waiting for an answer
	ExitPaused    = 4
)

// Fault is an error with a kind.
type Fault struct {
	Kind  FaultKind
	Until time.Time // for Limit
	// Edited, for Paused, holds the paths that a person changed while a container was at work.
	Edited []string
	Err    error
}

// Faultf returns a fault whose message should say what failed, where, and what to do next.
func Faultf(kind FaultKind, format string, args ...any) error {
	return &Fault{Kind: kind, Err: fmt.Errorf(format, args...)}
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// KindOf returns the kind of err, or "" for nil.
func KindOf(err error) FaultKind {
	if err == nil {
		return ""
	}
	if errors.Is(err, context.Canceled) {
		return Paused
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Kind
	}
	return Broken
}

// ExitCode returns the code with which a command that ended in err exits.
func ExitCode(err error) int {
	switch KindOf(err) {
	case "":
		return ExitOK
	case Usage:
		return ExitUsage
	case Unanswered:
		return ExitAttention
	case Transient, Limit, Budget, Paused:
		return ExitPaused
	default:
		return ExitError
	}
}
