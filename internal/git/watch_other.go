//go:build !linux

package git

import (
	"errors"
	"time"
)

// There is no watcher here, since macOS delivers its events with a delay. Git looks at every file instead.
type watcher struct{}

func newWatcher(string) *watcher { return nil }

func (*watcher) add(string, func(string) bool, time.Time) error { return errors.ErrUnsupported }
func (*watcher) changed() []string                              { return []string{"."} }
func (*watcher) close()                                         {}
