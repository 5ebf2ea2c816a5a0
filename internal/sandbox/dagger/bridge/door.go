package bridge

import (
	"context"
	"errors"
	"sync"

	"ralph/internal/sandbox/dagger/protocol"
)

// A door lets a container's supervisor in, once for each of its two connections. It has taken
// both before the job starts, so the job, which knows the token, cannot pose as it.
type door struct {
	others handler
	// opened is closed when the job has its files, and others may be served.
	opened chan struct{}
	ctx    context.Context
	close  func()

	mu       sync.Mutex
	taken    map[protocol.Role]bool
	arrivals map[protocol.Role]chan *protocol.Conn
}

func newDoor(others handler) *door {
	ctx, cancel := context.WithCancel(context.Background())
	return &door{
		others: others, opened: make(chan struct{}), ctx: ctx, close: cancel, taken: map[protocol.Role]bool{},
		arrivals: map[protocol.Role]chan *protocol.Conn{protocol.RoleJob: make(chan *protocol.Conn, 1), protocol.RoleFiles: make(chan *protocol.Conn, 1)},
	}
}

func (d *door) open() { close(d.opened) }

func (d *door) serve(conn *protocol.Conn, hello protocol.Hello) error {
	arrivals, isSupervisor := d.arrivals[hello.Role]
	if !isSupervisor {
		select {
		case <-d.opened:
			return d.others(conn, hello)
		case <-d.ctx.Done():
			return errNoJob
		}
	}
	d.mu.Lock()
	taken := d.taken[hello.Role]
	d.taken[hello.Role] = true
	d.mu.Unlock()
	if taken {
		return errors.New("refused: this job has been fetched")
	}
	if err := conn.Signal(protocol.KindOK); err != nil {
		return err
	}
	arrivals <- conn
	<-d.ctx.Done()
	return nil
}

func (d *door) await(role protocol.Role, gone *ending) (*protocol.Conn, error) {
	select {
	case conn := <-d.arrivals[role]:
		return conn, nil
	case <-gone.done:
	case <-d.ctx.Done():
	}
	return nil, protocol.ErrLost
}
