package journal

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"ralph/internal/work"
)

// Holder is the run that has a checkout's lock.
type Holder struct {
	Run     string    `json:"run"`
	PID     int       `json:"pid"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

// lockPatience outlasts a reader's look at the lock.
const lockPatience = 300 * time.Millisecond

// lock takes the checkout's lock, which the system frees when the process ends in any way.
func (h Home) lock(holder Holder) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(h.Path("lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		first, _ := h.holder()
		return nil, work.Faultf(work.Broken, "another run is in progress in this checkout: %q (run %s, process %d, since %s); wait for it, or end it with `ralph stop`",
			first.Command, first.Run, first.PID, first.Started.Local().Format(time.DateTime))
	} else if err != nil {
		return nil, err
	}
	data, err := json.Marshal(holder)
	if err == nil {
		err = renameio.WriteFile(h.Path("holder.json"), data, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Running returns the run that is at work in the checkout, if there is one.
func (h Home) Running() (Holder, bool, error) {
	lock := flock.New(h.Path("lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return Holder{}, false, nil
	}
	if err != nil {
		return Holder{}, false, err
	}
	holder, err := h.holder()
	if errors.Is(err, fs.ErrNotExist) { // the first run is just taking the lock
		return Holder{}, false, nil
	}
	return holder, true, err
}

func (h Home) holder() (Holder, error) {
	var holder Holder
	data, err := os.ReadFile(h.Path("holder.json"))
	if err == nil {
		err = json.Unmarshal(data, &holder)
	}
	return holder, err
}
