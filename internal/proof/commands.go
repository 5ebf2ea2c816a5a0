package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	// logTail is how much of a command's output goes into a proof.
	logTail = 8 << 10
	// maxLog is how much of its start and end together a log file gets.
	maxLog = 4 << 20
)

// Outcome is how a list of commands ended.
type Outcome struct {
	// Failure names the first command that failed, and how. It is empty when all passed.
	Failure string
	// Log is the end of the output.
	Log string
	// Changed and Added are what Shell.Sweep found.
	Changed []string
	Added   bool
	// Reused says that prepare did not run on this very tree. Unprepared says that
	// the failure is prepare's, and SiteBroken that the site did not load afterwards.
	Reused, Unprepared, SiteBroken bool
}

// Gate runs the gate on a tree as CI would find it. It runs once more if it was red, which may be a flake,
// or if files changed under it, which may be a person's doing. A gate that changes the tree does not prove it.
func (p *Prover) Gate(ctx context.Context, tree, dir string) (work.Proof, error) {
	proof, logPath := work.Proof{Name: work.ProofGreen}, filepath.Join(dir, "gate.log")
	first, err := p.onFresh(ctx, tree, false, p.Settings.Gate, logPath)
	if err != nil || first.Failure == "" && len(first.Changed) == 0 && !first.Added {
		proof.Holds = err == nil
		return proof, err
	}
	second, err := p.onFresh(ctx, tree, false, p.Settings.Gate, logPath)
	switch {
	case err != nil || second.Failure != "":
		proof.Note, proof.Log = second.Failure, second.Log
	case len(second.Changed) > 0:
		proof.Note, proof.Paths = "the gate changes files, as a formatter does, so it passed on other files than these; run it and keep its changes", clip.Paths(second.Changed, 20)
	case first.Failure != "":
		proof.Holds, proof.Note, proof.Log = true, "flaky: "+first.Failure+", and passed when run again", first.Log
	default:
		proof.Holds = true
	}
	return proof, err
}

// onFresh sets a tree up, and runs commands on it unless that fails.
func (p *Prover) onFresh(ctx context.Context, tree string, reuse bool, commands []string, logPath string) (Outcome, error) {
	setUp, err := p.SetUp(ctx, tree, reuse)
	if err != nil || setUp.Failure != "" {
		setUp.Failure, setUp.Unprepared = "prepare failed: "+setUp.Failure, true
		return setUp, err
	}
	outcome, err := p.Commands(ctx, commands, logPath)
	outcome.Reused = setUp.Reused
	return outcome, err
}

// Commands runs commands until one fails, adds their output to a log file, and undoes what they changed.
func (p *Prover) Commands(ctx context.Context, commands []string, logPath string) (Outcome, error) {
	file, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return Outcome{}, err
	}
	end := clip.Tail{Limit: logTail}
	var outcome Outcome
	ends := clip.NewEnds(file, maxLog)
	log := p.Redactor.Writer(io.MultiWriter(ends, &end))
	for _, command := range commands {
		fmt.Fprintf(log, "$ %s\n", command)
		var result job.Result
		if result, err = p.Shell.Run(ctx, command, log); err != nil {
			break
		}
		if result.Ended != "" {
			outcome.Failure = fmt.Sprintf("`%s` was ended after gate-timeout (%s)", command, p.Settings.GateTimeout)
			break
		}
		if result.ExitCode != 0 {
			outcome.Failure = fmt.Sprintf("`%s` exited %d", command, result.ExitCode)
			break
		}
	}
	if work.KindOf(err) != work.Tampered { // after tampering even git is not safe to run
		var sweepErr error
		outcome.Changed, outcome.Added, sweepErr = p.Shell.Sweep(err)
		err = cmp.Or(sweepErr, err)
	}
	err = errors.Join(err, log.Close(), ends.Close(), file.Close())
	outcome.Log = excerpt(&end)
	return outcome, err
}

func excerpt(end *clip.Tail) string {
	text := strings.ToValidUTF8(strings.TrimSpace(string(end.Bytes())), "?")
	if end.Cut() {
		return "[earlier output left out]\n" + text
	}
	return text
}
