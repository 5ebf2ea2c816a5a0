package bridge

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
)

// ticketLife is how long the module has to redeem a ticket. It asks for one just before it connects.
const ticketLife = 30 * time.Second

// Listeners are where a bridge accepts connections.
type Listeners struct {
	// Worker is a loopback port for the module, which needs a ticket.
	Worker net.Listener
	// Jobs is the socket that containers get. It serves only what a running job's token allows.
	Jobs net.Listener
	// Tickets is a socket for the user alone, which no container gets. It may be nil.
	Tickets net.Listener
}

func (l Listeners) close() {
	for _, listener := range []net.Listener{l.Worker, l.Jobs, l.Tickets} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// Server runs commands for modules. It stops as soon as it has no command
// running and no ticket out, so no bridge outlives its `dagger call` for long.
type Server struct {
	command   Command
	listeners Listeners
	router    router
	stopped   chan struct{}

	mu       sync.Mutex
	tickets  map[tokenHash]protocol.Caller
	sessions int
	stopping bool
}

// NewServer takes the listeners over.
func NewServer(command Command, listeners Listeners) *Server {
	return &Server{command: command, listeners: listeners, stopped: make(chan struct{}), tickets: map[tokenHash]protocol.Caller{}}
}

// Serve returns when the server has stopped. The end of ctx is each command's Ctrl-C.
func (s *Server) Serve(ctx context.Context) {
	go protocol.Accept(s.listeners.Jobs, s.router.serve)
	go protocol.Accept(s.listeners.Worker, func(conn *protocol.Conn, hello protocol.Hello) error { return s.serveWorker(ctx, conn, hello) })
	if s.listeners.Tickets != nil {
		go protocol.Accept(s.listeners.Tickets, s.serveTicket)
	}
	defer time.AfterFunc(ticketLife, func() { s.change(func() {}) }).Stop() // in case nobody ever asks
	defer context.AfterFunc(ctx, func() { s.change(func() { clear(s.tickets) }) })()
	<-s.stopped
}

// change runs f under the lock, and then stops the server if that has left it idle.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	if len(s.tickets) == 0 && s.sessions == 0 && !s.stopping {
		// The port is free before anyone hears that this bridge is done, so they can start the next.
		s.stopping = true
		s.listeners.close()
		close(s.stopped)
	}
}

// Issue returns a ticket that is good for one command, or false when the server has stopped.
func (s *Server) Issue(caller protocol.Caller) (protocol.Ticket, bool) {
	ticket := protocol.Ticket{Token: rand.Text(), Version: protocol.Version()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tickets[hashOf(ticket.Token)] = caller
	return ticket, !s.stopping
}

func (s *Server) serveTicket(conn *protocol.Conn, hello protocol.Hello) error {
	if hello.Version != protocol.Version() {
		return errors.New("another version of ralph is still running here; wait for it to end, or use `ralph stop`")
	}
	var caller protocol.Caller
	if err := errors.Join(conn.Signal(protocol.KindOK), conn.Expect(protocol.KindCaller, &caller)); err != nil {
		return err
	}
	ticket, ok := s.Issue(caller)
	if !ok {
		return nil // hanging up says that there is no bridge
	}
	time.AfterFunc(ticketLife, func() { s.change(func() { delete(s.tickets, hashOf(ticket.Token)) }) })
	return conn.Send(protocol.KindTicket, ticket)
}

func (s *Server) serveWorker(ctx context.Context, conn *protocol.Conn, hello protocol.Hello) error {
	s.mu.Lock()
	caller, valid := s.tickets[hashOf(hello.Token)]
	if valid {
		delete(s.tickets, hashOf(hello.Token))
		s.sessions++
	}
	s.mu.Unlock()
	if !valid {
		return errors.New("the bridge does not know this token; check RALPH_TOKEN in .env, or run `ralph bridge install`")
	}
	defer s.change(func() { s.sessions-- })

	err := protocol.CheckVersions(protocol.Version(), hello.Version)
	if err == nil {
		err = conn.Signal(protocol.KindOK)
	}
	if err == nil {
		err = (&session{conn: conn, router: &s.router, launched: map[string]*launched{}}).serve(ctx, s.command, caller)
	}
	if err != nil {
		conn.Fail(err) // now, since the process may end once the session has
	}
	return nil
}
