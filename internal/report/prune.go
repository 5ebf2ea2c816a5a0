package report

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
)

// runName matches the names that the journal gives to runs. They start with the time in UTC.
var runName = regexp.MustCompile(`^(\d{8}-\d{6})\d{3}-\w+$`)

// expired picks the runs whose artifacts go: those that are not among the newest,
// not young, and not in use. A name that is no run's is never picked.
func expired(names []string, inUse map[string]bool, rule config.Reports, now time.Time) []string {
	runs := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return !runName.MatchString(name) })
	// The newest run is the one that is just starting.
	older := runs[:max(0, len(runs)-max(1, rule.KeepRuns))]
	return slices.DeleteFunc(older, func(run string) bool {
		started, err := time.Parse("20060102-150405", runName.FindStringSubmatch(run)[1])
		return err != nil || inUse[run] || now.Sub(started) <= rule.KeepFor
	})
}

// prune removes the expired artifacts, but none of a run that worked on a story with a live claim.
func prune(home journal.Home, rule config.Reports, now time.Time) error {
	folders, err := os.ReadDir(home.Artifacts(""))
	if err != nil {
		return err
	}
	state, err := home.State()
	if err != nil {
		return err
	}
	inUse := map[string]bool{}
	for _, key := range state.Live() {
		events, err := home.StoryEvents(state, key)
		if err != nil {
			return err
		}
		for _, e := range events {
			inUse[e.Run] = true
		}
	}
	var names []string
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	for _, run := range expired(names, inUse, rule, now) {
		err = errors.Join(err, os.RemoveAll(home.Artifacts(run)))
	}
	return err
}
