package bridge

import (
	"cmp"
	"context"
	"sync"
)

// A jobContext ends when the job's caller cancels it, or when a fault on the host stops the job.
type jobContext struct {
	parent, ctx context.Context
	cancel      func()

	mu    sync.Mutex
	fault error
}

func newJobContext(parent context.Context) *jobContext {
	ctx, cancel := context.WithCancel(parent)
	return &jobContext{parent: parent, ctx: ctx, cancel: cancel}
}

// end stops the job. The first fault is the one that counts.
func (j *jobContext) end(fault error) {
	j.mu.Lock()
	j.fault = cmp.Or(j.fault, fault)
	j.mu.Unlock()
	j.cancel()
}

// explain returns the job's error: what stopped it, rather than what followed from that.
func (j *jobContext) explain(err error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return cmp.Or(j.parent.Err(), j.fault, err)
}
