// Package simhttp owns what the stand-in servers share: planned failures, lost
// replies, a hook around every write, and a log of the requests.
package simhttp

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
)

// Write is one change that a client asks for.
type Write struct {
	Kind   string // such as "comment" or "create-pull"
	Target string // the key, the branch or the pull request's number
	// Applied is false in the call before the change, and true in the call after it.
	Applied bool
}

// Failure makes coming requests fail.
type Failure struct {
	// Kind is the kind of request, a read's or a write's. Empty means any.
	Kind string
	// Status is the reply's. With none, the server hangs up.
	Status int
	// Times defaults to once.
	Times int
	// Applied lets the request take effect before it fails.
	Applied bool
	// RetryAfter is sent in the header of that name.
	RetryAfter string
}

// Request is a request as a server understands it.
type Request struct {
	Kind, Target string
	Writes       bool
}

// Reply is a status with a body, which is sent as JSON unless it is bytes or nil.
type Reply struct {
	Status int
	Body   any
}

// Plan is embedded in a server. Its zero value lets everything succeed.
type Plan struct {
	mu       sync.Mutex
	hook     func(Write) bool
	failures []Failure
	log      []Request
}

// OnWrite sets a hook that is called before and after every write, and may call the server's methods.
// When it returns true the server hangs up: before a write, that leaves it undone.
func (p *Plan) OnWrite(hook func(Write) (hangUp bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// Fail plans a failure.
func (p *Plan) Fail(f Failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.Times = cmp.Or(f.Times, 1)
	p.failures = append(p.failures, f)
}

// Requests returns all requests so far.
func (p *Plan) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.log)
}

// Writes returns the requests so far that asked for a change.
func (p *Plan) Writes() []Request {
	return slices.DeleteFunc(p.Requests(), func(r Request) bool { return !r.Writes })
}

// Serve answers one request with what handle returns, unless the plan has other ideas.
func (p *Plan) Serve(w http.ResponseWriter, req Request, handle func() Reply) {
	hook, failure := p.next(req)
	around := func(applied bool) {
		if req.Writes && hook != nil && hook(Write{req.Kind, req.Target, applied}) {
			panic(http.ErrAbortHandler)
		}
	}
	var reply Reply
	if failure == nil || failure.Applied {
		around(false)
		reply = handle()
		around(true)
	}
	if failure != nil {
		if failure.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		if failure.RetryAfter != "" {
			w.Header().Set("Retry-After", failure.RetryAfter)
		}
		reply = Reply{failure.Status, map[string]string{"message": http.StatusText(failure.Status)}}
	}
	reply.Send(w)
}

func (p *Plan) next(req Request) (func(Write) bool, *Failure) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, req)
	for i, f := range p.failures {
		if f.Times > 0 && (f.Kind == "" || f.Kind == req.Kind) {
			p.failures[i].Times--
			return p.hook, &f
		}
	}
	return p.hook, nil
}

// Send writes the reply. A client that has gone is no concern of the server's.
func (r Reply) Send(w http.ResponseWriter) {
	if raw, ok := r.Body.([]byte); ok || r.Body == nil {
		w.Header().Set("Content-Type", "text/plain")
		w.WriteHeader(r.Status)
		_, _ = w.Write(raw)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.Status)
	_ = json.NewEncoder(w).Encode(r.Body)
}
