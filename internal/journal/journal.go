package journal

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// checkpointEvery bounds how many events a reader replays during a long run.
const checkpointEvery = 2000

// Journal is the log as one run writes it, under the checkout's lock.
type Journal struct {
	Home Home
	// Run names this run. Names sort by their start.
	Run     string
	Command string
	// Observe, if set, hears each event as it was stored.
	Observe func(Event)

	mu     sync.Mutex
	lock   *flock.Flock
	file   *os.File
	state  State
	redact func(string) string
}

// Open takes the lock for a run of the command, or names the run that has it.
// Every text is passed through redact before it is stored.
func Open(home Home, command string, redact func(string) string) (*Journal, error) {
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the journal's folder: %w", err)
	}
	now := time.Now().UTC()
	j := &Journal{Home: home, Command: redact(command), redact: redact}
	j.Run = strings.Replace(now.Format("20060102-150405.000"), ".", "", 1) + "-" + strings.ToLower(rand.Text()[:4])
	var err error
	if j.lock, err = home.lock(Holder{Run: j.Run, PID: os.Getpid(), Command: j.Command, Started: now}); err != nil {
		return nil, err
	}
	if j.state, err = home.State(); err == nil {
		j.file, err = os.OpenFile(home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err == nil {
		err = j.file.Truncate(j.state.Offset) // drops a line that a kill has torn
	}
	if err != nil {
		return nil, errors.Join(err, j.lock.Close())
	}
	return j, nil
}

// Close frees the lock.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Home.saveCheckpoint(j.state)
	return errors.Join(j.file.Close(), j.lock.Close())
}

// State returns what follows from the events so far. Its maps and lists change with the next Append.
func (j *Journal) State() State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// Live returns the stories on which the checkout's claim stands now.
func (j *Journal) Live() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.Live()
}

// Artifacts is this run's folder of artifacts.
func (j *Journal) Artifacts() string { return j.Home.Artifacts(j.Run) }

// Add stores an event that belongs to no step. The story may be "".
func (j *Journal) Add(story string, body Body) error {
	_, err := j.Append(Event{Header{Story: story}, body})
	return err
}

// Note tells people what the runner is doing.
func (j *Journal) Note(text string) { j.tell(&Note{Text: text}) }

// Warn tells people of something that does not stop the run.
func (j *Journal) Warn(text string) { j.tell(&Warning{Text: text}) }

// tell shows a line even if the journal cannot take it. The next event that matters reports that fault.
func (j *Journal) tell(body Body) {
	if e, err := j.Append(Event{Body: body}); err != nil && j.Observe != nil {
		j.Observe(e)
	}
}

// Append stores an event and returns it as a later reader will find it: with no secret in it.
func (j *Journal) Append(e Event) (Event, error) {
	e, err := j.store(e)
	if err == nil && j.Observe != nil {
		j.Observe(e)
	}
	return e, err
}

func (j *Journal) store(e Event) (Event, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.V, e.Time = Version, time.Now().UTC()
	if e.Run == "" {
		e.Run = j.Run
	}
	line, err := json.Marshal(e)
	if err != nil {
		return e, err
	}
	line = j.redactValues(line)
	if e, err = decode(line); err != nil {
		return e, err
	}
	line = append(line, '\n')
	killPoint(e, "before")
	if _, err = j.file.Write(line); err == nil && e.mustLast() {
		err = j.file.Sync()
	}
	if err != nil {
		// On a full disk half a line would spoil every line after it.
		return e, errors.Join(fmt.Errorf("cannot write the journal; free some space and run again: %w", err), j.file.Truncate(j.state.Offset))
	}
	killPoint(e, "after")
	j.state.apply(e, int64(len(line)))
	if j.state.Events%checkpointEvery == 0 {
		j.Home.saveCheckpoint(j.state)
	}
	return e, nil
}

// mustLast reports whether losing the event to a power cut would cost money or orphan a claim.
// All others follow again from git and from the outside's present state.
func (e Event) mustLast() bool { return Is[*CallEnded](e) || Is[*Claiming](e) }

// NewArtifactDir makes a new folder for a step's artifacts. It returns the path, and the folder's name below the run's.
func (j *Journal) NewArtifactDir(story, step string) (dir, name string, err error) {
	first := path.Join(strings.Split(unsafeInPaths.ReplaceAllString(story+"/"+step, "_"), "/")...)
	for n := 1; ; n++ {
		if name = first; n > 1 {
			name = fmt.Sprintf("%s-%d", first, n)
		}
		dir = filepath.Join(j.Artifacts(), name)
		if _, err := os.Stat(dir); err != nil || name == "" {
			return dir, name, os.MkdirAll(dir, 0o700)
		}
	}
}

var unsafeInPaths = regexp.MustCompile(`[^A-Za-z0-9_/-]+`)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// redactValues redacts each string of a JSON line but the keys, so that the line stays JSON.
func (j *Journal) redactValues(line []byte) []byte {
	if j.redact(string(line)) == string(line) {
		return line
	}
	return jsonString.ReplaceAllFunc(line, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		clean, _ := json.Marshal(j.redact(text)) // a string always encodes
		return clean
	})
}
