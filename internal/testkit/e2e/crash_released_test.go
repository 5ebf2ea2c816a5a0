//go:build crash

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

// firstRelease is the commit whose journals, commits and records every later release takes up.
const firstRelease = "75049c9"

var keepJournals = flag.String("keep-journals", "", "save each uninterrupted run below this folder, in the form of internal/loop/testdata")

func TestAfterACrashOfTheFirstReleaseThisOneEndsTheSame(t *testing.T) {
	released, binary := buildKillable(t, releasedSource(t)), buildKillable(t, "../../..")
	released.tools = func(w *World) string { return releasedGH(w, released.path) }
	tried := triedPlaces{}
	for _, scenario := range crashScenarios {
		if scenario.newer {
			continue
		}
		t.Run(scenario.name, func(t *testing.T) {
			scenario.acrossReleases = true
			calm := newCrashWorld(t, binary, scenario, moment{})
			calm.run().Want(scenario.exit)
			want := calm.outcome()
			calm.keep("current")

			old := newCrashWorld(t, released, scenario, moment{})
			earlier := len(old.Events())
			old.run().Want(scenario.exit)
			if got := old.outcome(); got != want {
				t.Fatalf("the first release ends otherwise: %s", firstDifference(got, want))
			}
			old.keep(firstRelease)
			t.Run("what is shown", func(t *testing.T) { old.wantShownAlike(t, released, binary) })
			// The first moment comes before the command has stored anything, and each even one after an event.
			moments := []placedMoment{{moment{atEvent, 1}, "before " + scenario.name}}
			for i, e := range old.Events()[earlier:] {
				moments = append(moments, placedMoment{moment{atEvent, 2 * (i + 1)}, fmt.Sprint("after ", e.Kind, " ", e.Name)})
			}
			tried.crashAt(t, moments, scenario, released, binary, want)
		})
	}
}

func releasedSource(t *testing.T) string {
	t.Helper()
	if exec.Command("git", "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
		t.Skipf("the history lacks commit %s, so runs that it left are not tried; fetch the whole history", firstRelease)
	}
	dir := t.TempDir()
	if out, err := exec.Command("sh", "-c", `git -C ../../.. archive "$0" | tar -x -C "$1"`, firstRelease, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

// releasedGH returns a folder with the first release's own stand-in for gh, which knows `gh pr create`.
// That leaves out the repository's id, which the real gh looks up.
func releasedGH(w *World, released string) string {
	address := w.serve(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a killed client's request fails in the server
		r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`{"baseRefName":`), []byte(`{"repositoryId":"R_1","baseRefName":`), 1)))
		w.GitHub.ServeHTTP(reply, r)
	}))
	dir := w.t.TempDir()
	w.must(errors.Join(os.Symlink(released, filepath.Join(dir, "gh")), os.WriteFile(filepath.Join(dir, "gh.address"), []byte(address), 0o644)))
	return dir
}

// wantShownAlike has two programs read the journal and the cache that the first one left. The second may show more.
// JSON keeps each line. Texts for people may be reworded, and keep each key, number, ref and address.
func (w *crashWorld) wantShownAlike(t *testing.T, released, binary program) {
	want := w.shownBy(released)
	for what, got := range w.shownBy(binary) {
		parts := fact
		if strings.Contains(what, "json") {
			parts = jsonLine
		}
		for _, part := range parts.FindAllString(restoreCommand.ReplaceAllString(want[what], ""), -1) {
			if !strings.Contains(got, part) {
				t.Errorf("%s has lost %q:\n%s", what, part, got)
				break
			}
		}
	}
}

var (
	fact     = regexp.MustCompile(`[\w$/.:-]*\d([\w/.:-]*\w)?`)
	jsonLine = regexp.MustCompile(`\S.*[^,\n]`)
	// restoreCommand is the first release's, which failed the second time.
	restoreCommand = regexp.MustCompile(`("restore": ")?git switch -c saved/.*`)
)

func (w *crashWorld) shownBy(p program) map[string]string {
	w.use(p)
	shown := map[string]string{}
	for _, command := range []string{"status", "status --json", "logs"} {
		shown[command] = w.Ralph(strings.Fields(command)...).Want(0).Output()
	}
	dir := strings.TrimSpace(w.Ralph("artifacts").Want(0).Stdout)
	for _, name := range []string{"summary.md", "report.html", "events.jsonl"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		w.must(err)
		shown[name] = string(data)
	}
	// The page's markup is free, so each of its texts gets a line.
	_, page, _ := strings.Cut(shown["report.html"], "<main>")
	shown["report.html"] = htmlTag.ReplaceAllString(page, "\n")
	// The order of an event's fields is free, and a claim has gained its backlog's name.
	var events strings.Builder
	for line := range strings.Lines(backlogName.ReplaceAllString(shown["events.jsonl"], "")) {
		var event any
		w.must(json.Unmarshal([]byte(line), &event))
		fmt.Fprintln(&events, event)
	}
	shown["events.jsonl"] = events.String()
	return shown
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

var backlogName = regexp.MustCompile(`"backlog":"[^"]*",`)

// keep saves the journal, and a pack of all objects in the repository.
func (w *crashWorld) keep(release string) {
	if *keepJournals == "" {
		return
	}
	name := filepath.Join(*keepJournals, release, strings.ReplaceAll(w.scenario.name, " ", "-"))
	w.must(os.MkdirAll(filepath.Dir(name), 0o755))
	w.must(os.WriteFile(name+".jsonl", []byte(w.Journal()), 0o644))
	pack := exec.Command("sh", "-c", `git cat-file --batch-all-objects --batch-check='%(objectname)' | git pack-objects --quiet --stdout > "$0"`, name+".pack")
	pack.Dir, pack.Env = w.Repo.Dir, gittest.Environ()
	w.must(pack.Run())
}
