package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ralph/internal/sandbox/job"
)

// What is left in a pipe once the job is over: no more than a pipe holds, and
// there at once. Anything else comes from a process that could not be ended.
const (
	leftoverBytes = 1 << 20
	leftoverWait  = time.Second
)

// pipes carry a process's input and output. Those of os/exec will not do: its
// Wait cannot tell the exit of a process from the end of its output.
type pipes struct {
	stdin   *os.File
	outputs []*os.File
	copying sync.WaitGroup

	began      time.Time
	lastOutput atomic.Int64 // the time from began to the last output
	over       atomic.Bool

	fail   sync.Once
	broken chan struct{} // closed when a writer has failed with err
	err    error
}

// startPiped starts cmd with its input and output connected.
func startPiped(cmd *exec.Cmd, stdin []byte, s job.Streams) (*pipes, error) {
	writers := []io.Writer{s.Stdout, s.Stderr}
	if s.Stdout == nil && s.Stderr == nil || same(s.Stdout, s.Stderr) {
		writers = writers[:1] // one pipe keeps the order of the two streams
	}
	var ours, theirs []*os.File
	defer func() { closeAll(theirs) }()
	for i := range 1 + len(writers) {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(ours)
			return nil, err
		}
		if i == 0 {
			r, w = w, r
		}
		ours, theirs = append(ours, r), append(theirs, w)

	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[len(theirs)-1]
	if err := cmd.Start(); err != nil {
		closeAll(ours)
		return nil, err
	}
	p := &pipes{stdin: ours[0], outputs: ours[1:], began: time.Now(), broken: make(chan struct{})}
	p.copying.Go(func() {
		_, _ = p.stdin.Write(stdin) // a process need not read its input
		p.stdin.Close()
	})
	for i, w := range writers {
		if w == nil {
			w = io.Discard
		}
		p.copying.Go(func() { p.relay(w, p.outputs[i]) })
	}
	return p, nil
}

func same(a, b io.Writer) bool { return a != nil && reflect.ValueOf(a).Comparable() && a == b }

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (p *pipes) relay(w io.Writer, r *os.File) {
	buf := make([]byte, 64<<10)
	for leftover := 0; leftover <= leftoverBytes; {
		over := p.over.Load()
		if over {
			_ = r.SetReadDeadline(time.Now().Add(leftoverWait))
		}
		n, err := r.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) && !over {
			continue // drain woke us
		}
		if err != nil {
			return
		}
		if over {
			leftover += max(n, leftoverBytes/32) // a trickle must come to an end too
		}
		p.lastOutput.Store(int64(time.Since(p.began)))
		if _, err := w.Write(buf[:n]); err != nil {
			p.fail.Do(func() {
				p.err = fmt.Errorf("save the job's output: %w", err)
				close(p.broken)
			})
			w = io.Discard
		}
	}
}

func (p *pipes) silence() time.Duration {
	return time.Since(p.began) - time.Duration(p.lastOutput.Load())
}

// names returns the output pipes as Linux names them among a process's files.
func (p *pipes) names() []string {
	var names []string
	for _, r := range p.outputs {
		if info, err := r.Stat(); err == nil {
			names = append(names, fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino))
		}
	}
	return names
}

// drain passes on the rest of the output and closes the pipes.
func (p *pipes) drain() error {
	p.stdin.Close()
	p.over.Store(true)
	for _, r := range p.outputs {
		_ = r.SetReadDeadline(time.Now().Add(leftoverWait))
	}
	p.copying.Wait()
	closeAll(p.outputs)
	return p.err
}
