// Package job owns the contract between the loop and its runtimes. Whatever
// ralph does not trust, or wants reproducible, is a Job: plain data that a
// Sandbox runs, as a local process or in a container.
package job

import (
	"context"
	"io"
	"time"
)

// Sandbox runs jobs, one at a time.
type Sandbox interface {
	// Run returns when no process of the job is left and its changes are in the
	// checkout, also when ctx is cancelled. A non-zero exit is a Result; an error
	// means that the surroundings failed.
	Run(ctx context.Context, j Job, s Streams) (Result, error)
}

// Kind says what a job can see.
type Kind string

// Agent and Gate jobs start in the root of the checkout as it stands, and can call ddev.
// Tool jobs (gh, mw, acli) start in an empty folder.
const (
	Agent Kind = "agent"
	Gate  Kind = "gate"
	Tool  Kind = "tool"
)

// Variables that every job finds set, each naming a private, otherwise empty folder.
const (
	EnvIn  = "RALPH_JOB_IN"  // holds Job.Files
	EnvOut = "RALPH_JOB_OUT" // what the job leaves here goes to Streams.OutDir
)

// Job is one command with all that it needs.
type Job struct {
	Kind Kind `json:"kind"`
	// Label is a few words for people, such as "implement SHOP-12".
	Label string   `json:"label"`
	Argv  []string `json:"argv"`
	Stdin []byte   `json:"stdin,omitempty"`
	// Env holds NAME=value pairs beyond the runtime's allow-list. It never holds a secret.
	Env []string `json:"env,omitempty"`
	// Secrets names the credentials that the job gets as variables. One that is not set is left out.
	Secrets []string `json:"secrets,omitempty"`
	// Login holds the NAME=value pairs with which an agent reaches its model. They may be secret.
	Login  []string `json:"login,omitempty"`
	Files  []File   `json:"files,omitempty"`
	Limits Limits   `json:"limits"`
	// Keep is a glob in the checkout. A sandbox with a working tree of its own, from which ignored files
	// do not come back, copies the matching files that the job wrote to KeptFolder.
	Keep string `json:"keep,omitempty"`
	// Prepares marks a gate job that is one of the prepare commands. Fresh marks the first of those, and the first job
	// on a tree that is being proven. By them a sandbox with a working tree of its own tells which ignored files count.
	Prepares bool `json:"prepares,omitempty"`
	Fresh    bool `json:"fresh,omitempty"`
}

// File is an input, readable by the job's user alone.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// Program says that the job may run the file.
	Program bool `json:"program,omitempty"`
}

// Limits bound a job. Zero means no bound.
type Limits struct {
	Timeout time.Duration `json:"timeout,omitempty"`
	// Idle is the longest time with no output and no running ddev call.
	Idle time.Duration `json:"idle,omitempty"`
	// Grace is how long the job may go on once Streams.Finished is closed.
	Grace time.Duration `json:"grace,omitempty"`
}

// Streams connect a running job to its caller. Each field may be left out.
type Streams struct {
	// Stdout and Stderr get the output as it comes. They may be the same writer.
	Stdout, Stderr io.Writer
	// Finished is closed by a caller that has all it needs from the job.
	Finished <-chan struct{}
	// OutDir is an existing folder on the host for the job's output files.
	OutDir string
}

// Result is how a job ended.
type Result struct {
	ExitCode int           `json:"exit_code"` // 128 plus the signal, when one ended it
	Ended    Ending        `json:"ended,omitempty"`
	Duration time.Duration `json:"duration"`
}

// Ending says why the sandbox ended a job. It is empty when the job ended by itself.
// The job gets SIGINT first, on which Claude Code still reports its cost, and SIGKILL soon after.
type Ending string

// The reasons to end a job.
const (
	TimedOut Ending = "timeout"
	Idled    Ending = "idle"
	Lingered Ending = "lingered"
)
