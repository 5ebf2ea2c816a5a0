package bridge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"sync"

	"ralph/internal/sandbox/dagger/protocol"
)

type handler func(*protocol.Conn, protocol.Hello) error

// A desk hands each connection on the jobs' socket to the job whose token it shows.
type desk struct {
	mu   sync.Mutex
	jobs map[secret]handler
}

// A secret is a token's hash. Looking that up gives nothing of the token away by the time it takes.
type secret [sha256.Size]byte

func secretOf(token string) secret { return sha256.Sum256([]byte(token)) }

// admit makes the token valid until the returned function is called.
func (d *desk) admit(token string, serve handler) (dismiss func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.jobs == nil {
		d.jobs = map[secret]handler{}
	}
	d.jobs[secretOf(token)] = serve
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.jobs, secretOf(token))
	}
}

func (d *desk) serve(conn *protocol.Conn, hello protocol.Hello) error {
	d.mu.Lock()
	serve := d.jobs[secretOf(hello.Token)]
	d.mu.Unlock()
	if serve == nil {
		return errNoJob
	}
	return serve(conn, hello)
}

// A lifetime is one job's, which its caller can end, or a fault on the host.
type lifetime struct {
	parent, ctx context.Context
	cancel      func()

	mu    sync.Mutex
	fault error
}

func begin(parent context.Context) *lifetime {
	ctx, cancel := context.WithCancel(parent)
	return &lifetime{parent: parent, ctx: ctx, cancel: cancel}
}

// end stops the job. The first fault is the one that counts.
func (l *lifetime) end(fault error) {
	l.mu.Lock()
	l.fault = cmp.Or(l.fault, fault)
	l.mu.Unlock()
	l.cancel()
}

// explain returns the job's error: what stopped it, rather than what followed from that.
func (l *lifetime) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.parent.Err(), l.fault, err)
}
