package bridge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"

	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/dagger/protocol"
)

// Ticket returns a ticket from the bridge at the address, which it starts first if there is none.
// serve is the command line under which this executable calls Inherited. A bridge that it starts has
// the caller's folder and environment, and lives for this one call unless a second one joins it.
func Ticket(ctx context.Context, address install.Address, caller protocol.Caller, serve []string) protocol.Ticket {
	ticket, err := askOrStart(ctx, address, caller, serve)
	if err != nil {
		return protocol.Ticket{Version: protocol.Version(), Failure: protocol.FailureOf(fmt.Errorf("start ralph's bridge: %w", err))}
	}
	return ticket
}

func askOrStart(ctx context.Context, address install.Address, caller protocol.Caller, serve []string) (protocol.Ticket, error) {
	if err := ownFolder(filepath.Dir(address.Socket)); err != nil {
		return protocol.Ticket{}, err
	}
	lock := flock.New(address.Socket + ".lock")
	if err := lock.Lock(); err != nil {
		return protocol.Ticket{}, err
	}
	defer lock.Close()
	ticket, err := AskTicket(ctx, address, caller)
	if !errors.Is(err, protocol.ErrLost) {
		return ticket, err
	}
	if err := spawn(address, caller, serve); err != nil {
		return protocol.Ticket{}, err
	}
	if ticket, err = AskTicket(ctx, address, caller); err != nil {
		return ticket, fmt.Errorf("%w; see %s.log", err, address.Socket)
	}
	return ticket, nil
}

// AskTicket asks a running bridge.
func AskTicket(ctx context.Context, address install.Address, caller protocol.Caller) (ticket protocol.Ticket, err error) {
	conn, err := protocol.Dial(ctx, "unix", ticketSocket(address), protocol.Hello{Role: protocol.RoleTicket, Version: protocol.Version()})
	if err != nil {
		return ticket, err
	}
	defer conn.Close()
	if err = conn.Send(protocol.KindCaller, caller); err == nil {
		err = conn.Expect(protocol.KindTicket, &ticket)
	}
	return ticket, err
}

func ticketSocket(address install.Address) string { return address.Socket + ".tickets" }

// ownFolder makes the sockets' folder. It lies where every user can write, so one that is there already is checked.
func ownFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s must be a folder that you own and that only you can access (mode 700)", dir)
	}
	return nil
}

// Listen opens the address. Port 0 takes a free one.
func Listen(address install.Address) (l Listeners, err error) {
	if l.Worker, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(address.Port)); err != nil {
		return l, fmt.Errorf("%w; give RALPH_BRIDGE in .env another port, then run `ralph bridge install`", err)
	}
	if l.Jobs, err = listenUnix(address.Socket); err == nil {
		l.Tickets, err = listenUnix(ticketSocket(address))
	}
	if err != nil {
		l.close()
	}
	return l, err
}

// Port returns the port that the module is to dial.
func (l Listeners) Port() int { return l.Worker.Addr().(*net.TCPAddr).Port }

// listenUnix replaces an earlier bridge's socket. It leaves its own behind, since by then the name may be the next one's.
func listenUnix(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path) // Listen fails if it is still there
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// spawn hands open listeners to the new process, so that a busy port is an error here and nothing waits for a start.
func spawn(address install.Address, caller protocol.Caller, serve []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	listeners, err := Listen(address)
	if err != nil {
		return err
	}
	defer listeners.close()
	log, err := os.OpenFile(address.Socket+".log", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := &exec.Cmd{
		Path: self, Args: serve, Dir: caller.Dir, Env: caller.Environ, Stdout: log, Stderr: log,
		// Ctrl-C reaches the bridge as the end of the call, and it must outlast that to clean up.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	for _, listener := range []net.Listener{listeners.Worker, listeners.Jobs, listeners.Tickets} {
		file, err := listener.(interface{ File() (*os.File, error) }).File()
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // the bridge reports to its module, and to the log
	return nil
}

// Inherited returns the listeners that Ticket gave this process.
func Inherited() (l Listeners, err error) {
	for i, listener := range []*net.Listener{&l.Worker, &l.Jobs, &l.Tickets} {
		file := os.NewFile(uintptr(3+i), "listener")
		if *listener, err = net.FileListener(file); err != nil {
			return l, fmt.Errorf("only `ralph bridge token` can start the bridge: %w", err)
		}
		_ = file.Close() // the listener has its own copy, which children do not inherit
	}
	return l, nil
}
