package host

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	markName = "RALPH_JOB_ID"
	// leftoverGrace is how long what a job left behind has between SIGINT and SIGKILL.
	leftoverGrace = 200 * time.Millisecond
	killWait      = 10 * time.Second
)

// identity tells a process from a later one with the same number.
type identity struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"` // in the system's own unit
}

// process is a row of the system's process table.
type process struct {
	identity
	parent, session int
	zombie          bool
}

// jobProcesses is all the processes of one job. No single test finds them: Claude
// Code gives each command a session of its own, a daemon loses its parent, and
// a test runner may clear the environment.
type jobProcesses struct {
	// Mark is in the environment of the first process, and is inherited.
	Mark string   `json:"mark"`
	Root identity `json:"root"`

	seen  []identity // members whose parent may have gone since
	pipes []string
	// session is set while we run the job. Later its number may be somebody else's.
	session int
}

func (j *jobProcesses) variable() string { return markName + "=" + j.Mark }

func (j *jobProcesses) started(pid int, pipes []string) {
	root, _ := lookup(pid) // our own child, not yet waited for
	j.Root, j.session, j.pipes = identity{pid, root.Start}, pid, pipes
}

// members returns the processes of the job that are alive.
func (j *jobProcesses) members() ([]process, error) {
	table, err := processes()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	self, _ := lookup(os.Getpid())
	table = slices.DeleteFunc(table, func(p process) bool {
		return p.zombie || p.Start < j.Root.Start || p.session == self.session
	})
	members := withDescendants(table, j.owns)
	for _, p := range members {
		if !slices.Contains(j.seen, p.identity) {
			j.seen = append(j.seen, p.identity)
		}
	}
	return members, nil
}

func (j *jobProcesses) owns(p process) bool {
	return p.identity == j.Root || j.session != 0 && p.session == j.session || slices.Contains(j.seen, p.identity) ||
		bytes.Contains(environment(p.PID), []byte(j.variable()+"\x00")) ||
		// Any child of ours holds every pipe of ours between its fork and its exec.
		p.parent != os.Getpid() && holds(p.PID, j.pipes)
}

// withDescendants returns the owned processes, and all that descend from one or share its session.
func withDescendants(table []process, owned func(process) bool) []process {
	var found, rest []process
	for _, p := range table {
		if owned(p) {
			found = append(found, p)
		} else {
			rest = append(rest, p)
		}
	}
	for i := 0; i < len(found); i++ {
		member := found[i]
		rest = slices.DeleteFunc(rest, func(p process) bool {
			related := p.parent == member.PID || member.session > 0 && p.session == member.session
			if related {
				found = append(found, p)
			}
			return related
		})
	}
	return found
}

// interrupt asks the first process to stop, unless it has exited, and kills it when it will not.
func (j *jobProcesses) interrupt(exited <-chan struct{}) {
	select {
	case <-exited:
		return
	default:
	}
	_, _ = j.members() // notes the descendants while their parents live
	_ = syscall.Kill(-j.Root.PID, syscall.SIGINT)
	select {
	case <-exited:
	case <-time.After(interruptWait):
		_ = syscall.Kill(-j.Root.PID, syscall.SIGKILL)
	}
}

// end returns when no member is left. It looks again after each signal, since a member may fork meanwhile.
func (j *jobProcesses) end() error {
	began := time.Now()
	spared := map[identity]bool{} // such as what sudo started
	for round := 0; ; round++ {
		members, err := j.members()
		members = slices.DeleteFunc(members, func(p process) bool { return spared[p.identity] })
		if len(members) == 0 {
			return err
		}
		var signal syscall.Signal
		switch waited := time.Since(began); {
		case round == 0:
			signal = syscall.SIGINT
		case waited > killWait:
			return fmt.Errorf("process %d of the job does not end; end it yourself, then run again", members[0].PID)
		case waited > leftoverGrace:
			signal = syscall.SIGKILL
		}
		for _, p := range members {
			spared[p.identity] = errors.Is(syscall.Kill(p.PID, signal), syscall.EPERM)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
