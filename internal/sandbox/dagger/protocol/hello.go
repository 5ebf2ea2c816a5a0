package protocol

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"ralph/internal"
	"ralph/internal/work"
)

// Version identifies the source that the module is built from. The ralph binary
// holds the same source, so equal versions mean the same protocol and the same pinned tools.
var Version = sync.OnceValue(func() string {
	sources, sum := internal.Sources(), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(sum, "%s\x00%s\x00", name, sources[name])
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

// CheckVersions refuses a bridge and a module that were built from different source.
func CheckVersions(bridge, module string) error {
	if bridge == module {
		return nil
	}
	return work.Faultf(work.Usage, "the ralph program (version %q) and its Dagger module (version %q) differ; run `ralph bridge install` to update the module", bridge, module)
}

// Role says what a connection is for.
type Role string

// The roles. A job's socket serves the last four only.
const (
	RoleTicket Role = "ticket" // the host asks for the right to run one command
	RoleWorker Role = "worker" // the module redeems it
	RoleJob    Role = "job"    // a container fetches its job and reports on it
	RoleFiles  Role = "files"  // it keeps its copy of the checkout in step
	RoleDDEV   Role = "ddev"   // one call of the shim
	RoleTunnel Role = "tunnel" // one connection to a port of the host
)

// Hello opens every connection.
type Hello struct {
	Role    Role   `json:"role"`
	Token   string `json:"token,omitempty"`
	Version string `json:"version,omitempty"`
	Port    int    `json:"port,omitempty"` // for RoleTunnel
}

const helloWait = 30 * time.Second

// Dial connects to a bridge and returns once that has accepted hello.
func Dial(ctx context.Context, network, address string, hello Hello) (*Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, lost(err)
	}
	conn := NewConn(raw)
	_ = raw.SetDeadline(time.Now().Add(helloWait))
	if err = conn.Send(KindHello, hello); err == nil {
		err = conn.Expect(KindOK, nil)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	_ = raw.SetDeadline(time.Time{})
	go conn.ping()
	return conn, nil
}

// ping writes until that fails. Dagger does not pass on that the host has closed
// a connection: only a write that the host refuses ends it on this side.
func (c *Conn) ping() {
	for range time.Tick(time.Second) {
		if c.Signal(kindPing) != nil {
			return
		}
	}
}

// Accept hands each of the listener's connections to serve, in a goroutine of its own, until the
// listener is closed. serve answers with KindOK; an error that it returns goes to the other side.
func Accept(listener net.Listener, serve func(*Conn, Hello) error) {
	for {
		raw, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			conn := NewConn(raw)
			defer conn.Close()
			var hello Hello
			_ = raw.SetReadDeadline(time.Now().Add(helloWait))
			err := conn.Expect(KindHello, &hello)
			if err == nil {
				_ = raw.SetReadDeadline(time.Time{})
				err = serve(conn, hello)
			}
			if err != nil {
				conn.Fail(err)
			}
		}()
	}
}
