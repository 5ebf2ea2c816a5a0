package bridge

import (
	"context"
	"errors"
	"sync"

	"ralph/internal/wire"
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
	taken    map[wire.Role]bool
	arrivals map[wire.Role]chan *wire.Conn
}

func newDoor(others handler) *door {
	ctx, cancel := context.WithCancel(context.Background())
	return &door{
		others: others, opened: make(chan struct{}), ctx: ctx, close: cancel, taken: map[wire.Role]bool{},
		arrivals: map[wire.Role]chan *wire.Conn{wire.RoleJob: make(chan *wire.Conn, 1), wire.RoleFiles: make(chan *wire.Conn, 1)},
	}
}

func (d *door) open() { close(d.opened) }

func (d *door) serve(conn *wire.Conn, hello wire.Hello) error {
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
	if err := conn.Signal(wire.KindOK); err != nil {
		return err
	}
	arrivals <- conn
	<-d.ctx.Done()
	return nil
}

func (d *door) await(role wire.Role, gone *ending) (*wire.Conn, error) {
	select {
	case conn := <-d.arrivals[role]:
		return conn, nil
	case <-gone.done:
	case <-d.ctx.Done():
	}
	return nil, wire.ErrLost
}
