// Package tracker owns the rules that are the same in every tracker: how claims in
// comments decide who holds a story, how ralph marks its comments, and the order of tasks.
package tracker

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/work"
)

// BlockedLabel marks an issue that needs a person, where no status does.
const BlockedLabel = "ralph-blocked"

// ralph often runs under a developer's own account, so its comments are known by their last line
// and not by their author. Since ralph always adds that line itself, a log that it quotes cannot pose as one.
const (
	NoteMarker  = "ralph:note "
	ClaimMarker = "ralph:claim "
)

// Digest stands for a text in a marker.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// Keys returns the story's key and then its tasks', each once.
func Keys(story work.Story) []string {
	keys := []string{story.Key}
	for _, task := range story.Tasks {
		keys = append(keys, task.Key)
	}
	return work.Unique(keys)
}

// IsTask reports whether the key is that of one of the story's tasks.
func IsTask(story work.Story, key string) bool {
	return slices.ContainsFunc(story.Tasks, func(t work.Task) bool { return t.Key == key })
}

// InOrder returns the tasks of the keys in that order, except that each comes after those of them that block it. In a cycle, one link is ignored.
func InOrder[Task any](keys []string, tasks map[string]Task, blockers func(Task) []string) []Task {
	waiting := maps.Clone(tasks)
	var ordered []Task
	var add func(keys []string)
	add = func(keys []string) {
		for _, key := range keys {
			if task, waits := waiting[key]; waits {
				delete(waiting, key)
				add(blockers(task))
				ordered = append(ordered, task)
			}
		}
	}
	add(keys)
	return ordered
}
