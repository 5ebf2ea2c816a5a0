package bridge

import (
	"context"
	"errors"
	"sync"

	"ralph/internal/sandbox/dagger/protocol"
)

// supervisorConns accepts the two connections of a container's supervisor, each only once. The supervisor
// makes both before the job starts, so the job, which knows the token, cannot pose as it.
type supervisorConns struct {
	others handler
	// opened is closed when the job has its files, and others may be served.
	opened chan struct{}
	ctx    context.Context
	close  func()

	taken    sync.Map // by role
	arrivals map[protocol.Role]chan *protocol.Conn
}

func newSupervisorConns(others handler) *supervisorConns {
	ctx, cancel := context.WithCancel(context.Background())
	return &supervisorConns{
		others: others, opened: make(chan struct{}), ctx: ctx, close: cancel,
		arrivals: map[protocol.Role]chan *protocol.Conn{protocol.RoleJob: make(chan *protocol.Conn, 1), protocol.RoleFiles: make(chan *protocol.Conn, 1)},
	}
}

func (s *supervisorConns) open() { close(s.opened) }

func (s *supervisorConns) serve(conn *protocol.Conn, hello protocol.Hello) error {
	arrivals, isSupervisor := s.arrivals[hello.Role]
	if !isSupervisor {
		select {
		case <-s.opened:
			return s.others(conn, hello)
		case <-s.ctx.Done():
			return errNoJob
		}
	}
	if _, taken := s.taken.LoadOrStore(hello.Role, true); taken {
		return errors.New("refused: this job has already been fetched by a container")
	}
	if err := conn.Signal(protocol.KindOK); err != nil {
		return err
	}
	arrivals <- conn
	<-s.ctx.Done()
	return nil
}

func (s *supervisorConns) await(role protocol.Role, container *launched) (*protocol.Conn, error) {
	select {
	case conn := <-s.arrivals[role]:
		return conn, nil
	case <-container.done:
	case <-s.ctx.Done():
	}
	return nil, protocol.ErrLost
}
