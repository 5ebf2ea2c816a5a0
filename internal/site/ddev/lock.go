package ddev

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"ralph/internal/work"
)

const busyPoll = 100 * time.Millisecond

// acquire takes the DDEV project for this process until Close, clears up after a killed import, and reads the record.
func (s *Site) acquire(ctx context.Context) error {
	if s.lock != nil {
		return nil
	}
	d, err := s.known(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.opts.LockDir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.opts.LockDir, "ddev-"+url.PathEscape(strings.ToLower(d.Name))+".lock")
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("locking the DDEV project %s: %w", d.Name, err)
	}
	if !locked {
		holder, _ := os.ReadFile(path) // empty for an instant after it was locked
		return work.Faultf(work.Broken, "the DDEV project %s is in use by another run (%s); wait for it, or run `ralph stop` there", d.Name, holder)
	}
	s.lock = lock
	holder := fmt.Sprintf("process %d in %s, since %s", os.Getpid(), s.opts.Root, time.Now().Format(time.DateTime))
	if err = os.WriteFile(path, []byte(holder), 0o600); err == nil {
		err = s.awaitEarlierCommands(ctx)
	}
	if err == nil {
		err = s.removeRawData()
	}
	if err == nil {
		s.record, err = readRecord(s.opts.StateDir)
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// alter makes a call that changes the database or its snapshots. Such a call outlives a
// killed ralph, so it keeps the project marked as busy until it has ended.
func (s *Site) alter(ctx context.Context, c call) (reply, error) {
	busy, err := s.markBusy(ctx)
	if err != nil {
		return reply{}, err
	}
	defer busy.Close()
	c.hold, c.limit = busy, s.opts.DB.Timeout
	return s.ask(ctx, c)
}

func (s *Site) awaitEarlierCommands(ctx context.Context) error {
	busy, err := s.markBusy(ctx)
	if err != nil {
		return err
	}
	return busy.Close()
}

func (s *Site) markBusy(ctx context.Context) (*os.File, error) {
	file, err := os.OpenFile(s.lock.Path()+".busy", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.opts.DB.Timeout,
		work.Faultf(work.SiteDown, "a ddev command of an earlier run is still changing the database; end it, then run ralph again"))
	defer cancel()
	for polls := 0; ; polls++ {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, file.Close())
		}
		if polls == 1 {
			s.logf("waiting for a ddev command that an earlier run left behind")
		}
		if err := work.Wait(ctx, busyPoll); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
}
