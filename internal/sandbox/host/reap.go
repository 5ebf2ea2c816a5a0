package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// record is what a later run needs to find a job's processes.
type record struct {
	Processes *jobProcesses `json:"family"`
	Runner    identity      `json:"runner"`
	Boot      string        `json:"boot"`
}

func recordsDir(stateDir string) string { return filepath.Join(stateDir, "jobs") }
func scratchDir(stateDir string) string { return filepath.Join(stateDir, "job-files") }

func (j *jobProcesses) recordPath(stateDir string) string {
	return filepath.Join(recordsDir(stateDir), j.Mark+".json")
}

// record need not reach the disk: no process outlives a power cut.
func (j *jobProcesses) record(stateDir string) error {
	if stateDir == "" {
		return nil
	}
	self, _ := lookup(os.Getpid())
	data, err := json.Marshal(record{Processes: j, Runner: self.identity, Boot: bootID()})
	err = errors.Join(err, os.MkdirAll(recordsDir(stateDir), 0o700), os.WriteFile(j.recordPath(stateDir), data, 0o600))
	if err != nil {
		return fmt.Errorf("record the job: %w", err)
	}
	return nil
}

func (j *jobProcesses) forget(stateDir string) {
	if stateDir != "" {
		_ = os.Remove(j.recordPath(stateDir)) // else Reap finds nothing alive and removes it
	}
}

// Reap ends the jobs that a killed runner left, and removes their files. Jobs
// of a runner that is alive stay, and so does any process that merely has the
// number of an old one.
func Reap(stateDir string) error {
	entries, err := os.ReadDir(recordsDir(stateDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("look for leftover jobs: %w", err)
	}
	inUse := false
	for _, entry := range entries {
		mark, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		left := &jobProcesses{Mark: mark}
		// The file's name is enough to go by when the kill has torn its content.
		var r record
		data, _ := os.ReadFile(left.recordPath(stateDir))
		if json.Unmarshal(data, &r) == nil && r.Processes != nil && r.Boot == bootID() {
			if runner, ok := lookup(r.Runner.PID); ok && !runner.zombie && runner.identity == r.Runner {
				inUse = true
				continue
			}
			left.Root = r.Processes.Root
		}
		if err := left.end(); err != nil {
			return err
		}
		left.forget(stateDir)
	}
	if inUse {
		return nil
	}
	return os.RemoveAll(scratchDir(stateDir))
}
