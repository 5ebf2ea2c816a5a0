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

// logTail is how much of a command's output goes into a proof. The log file has all of it.
const logTail = 8 << 10

// Outcome is how a list of commands ended.
type Outcome struct {
	// Failure names the first command that failed, and how. It is empty when all passed.
	Failure string
	// Log is the end of the output.
	Log string
}

// Gate runs the gate on the working tree. A red gate is run once more, and a flake is noted.
func (p *Prover) Gate(ctx context.Context, dir string) (work.Proof, error) {
	proof := work.Proof{Name: work.ProofGreen}
	first, err := p.Commands(ctx, p.Settings.Gate, filepath.Join(dir, "gate.log"))
	if err != nil || first.Failure == "" {
		proof.Holds = err == nil
		return proof, err
	}
	second, err := p.Commands(ctx, p.Settings.Gate, filepath.Join(dir, "gate.log"))
	if err == nil && second.Failure == "" {
		proof.Holds, proof.Note, proof.Log = true, "flaky: "+first.Failure+", and passed when run again", first.Log
	} else {
		proof.Note, proof.Log = second.Failure, second.Log
	}
	return proof, err
}

// Commands runs commands until one fails, adds their output to a log file, and undoes what they changed.
func (p *Prover) Commands(ctx context.Context, commands []string, logPath string) (Outcome, error) {
	file, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return Outcome{}, err
	}
	end := clip.Tail{Limit: logTail}
	var failure string
	log := p.Redactor.Writer(io.MultiWriter(file, &end))
	for _, command := range commands {
		fmt.Fprintf(log, "$ %s\n", command)
		var result job.Result
		if result, err = p.Bench.Run(ctx, command, log); err != nil {
			break
		}
		if result.Ended != "" {
			failure = fmt.Sprintf("`%s` was ended after gate-timeout (%s)", command, p.Settings.GateTimeout)
			break
		}
		if result.ExitCode != 0 {
			failure = fmt.Sprintf("`%s` exited %d", command, result.ExitCode)
			break
		}
	}
	if work.KindOf(err) != work.Tampered { // after tampering even git is not safe to run
		err = cmp.Or(p.Bench.Sweep(err), err)
	}
	err = errors.Join(err, log.Close(), file.Close())
	return Outcome{Failure: failure, Log: excerpt(&end)}, err
}

func excerpt(end *clip.Tail) string {
	text := strings.ToValidUTF8(strings.TrimSpace(string(end.Bytes())), "?")
	if end.Cut() {
		return "[earlier output left out]\n" + text
	}
	return text
}
