package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

// Home is the checkout's folder of state.
func (w *World) Home() journal.Home {
	home, err := journal.HomeOf(func(name string) string { return config.Getenv(w.Env, name) }, w.Repo.Dir)
	w.must(err)
	return home
}

// Events returns the journal's events.
func (w *World) Events() []journal.Event {
	var events []journal.Event
	w.must(w.Home().Events(0, func(e journal.Event) error {
		events = append(events, e)
		return nil
	}))
	return events
}

// Recorded returns the bodies of the journal's events of one type.
func Recorded[T journal.Body](w *World) []T {
	var bodies []T
	for _, e := range w.Events() {
		if body, ok := e.Body.(T); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// Journal returns the journal's text.
func (w *World) Journal() string {
	text, _ := os.ReadFile(w.Home().Log()) // there is none before the first run
	return string(text)
}

// Calls returns the model's calls in the given phases, or all of them.
func (w *World) Calls(phases ...work.Phase) []claudesim.Call {
	calls, err := claudesim.Calls(w.Bin)
	w.must(err)
	return slices.DeleteFunc(calls, func(c claudesim.Call) bool { return len(phases) > 0 && !slices.Contains(phases, c.Phase) })
}

// Artifacts maps the paths of all runs' artifacts to their text.
func (w *World) Artifacts() map[string]string {
	texts, files := map[string]string{}, os.DirFS(w.Home().Artifacts(""))
	w.must(fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		texts[path] = string(data)
		return err
	}))
	return texts
}

// OriginGit runs git in the bare origin.
func (w *World) OriginGit(args ...string) string {
	w.t.Helper()
	return w.Repo.Git(append([]string{"--git-dir", w.Origin}, args...)...)
}

// Pushed returns the subjects of the commits that a story's branch adds to develop on the origin, oldest first.
func (w *World) Pushed(story string) []string {
	w.t.Helper()
	log := w.OriginGit("log", "--reverse", "--format=%s", "develop..feature/"+story)
	return strings.FieldsFunc(log, func(c rune) bool { return c == '\n' })
}

// Comments returns the texts of an issue's comments, one after the other.
func (w *World) Comments(key string) string {
	var text strings.Builder
	for _, comment := range w.Jira.Issue(key).Comments {
		fmt.Fprintln(&text, comment.Text)
	}
	return text.String()
}

// Snapshot describes all that a run could change: refs, files, pull requests, calls and the named issues.
func (w *World) Snapshot(issues ...string) string {
	w.t.Helper()
	text := fmt.Sprintln(w.Repo.Git("for-each-ref"), w.Repo.Git("status", "--porcelain", "--branch", "--ignored"), w.Repo.Git("diff", "HEAD"),
		w.OriginGit("for-each-ref"), w.GitHub.Pulls(), len(w.Calls()))
	for _, key := range issues {
		text += fmt.Sprintln(w.Jira.Issue(key))
	}
	return text
}

// WantAtRest fails the test unless the checkout is clean and on develop.
func (w *World) WantAtRest() {
	w.t.Helper()
	Equal(w.t, "the branch", w.Repo.Git("branch", "--show-current"), "develop")
	Equal(w.t, "the uncommitted files", w.Repo.Git("status", "--porcelain"), "")
}

// Equal fails the test unless got is want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Contains fails the test unless the text holds each of the parts.
func Contains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
