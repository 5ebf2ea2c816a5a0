//go:build crash

package e2e

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ralph/internal/testkit/standin/simhttp"
)

var everyMoment = flag.Bool("every-moment", false, "also try the moments that differ from another only in their task, slice or scenario")

func TestAfterACrashAtAnyMomentTheNextRunEndsTheSame(t *testing.T) {
	binary, tried := buildKillable(t, "../../.."), triedPlaces{}
	for _, scenario := range crashScenarios {
		t.Run(scenario.name, func(t *testing.T) {
			calm := newCrashWorld(t, binary, scenario, moment{})
			moments := calm.distinctMoments()
			tried.crashAt(t, moments, scenario, binary, binary, calm.outcome())
		})
	}
}

// placedMoment is a moment with words for where in the way it is.
type placedMoment struct {
	moment
	place string
}

// triedPlaces holds the places at which a program has been killed.
type triedPlaces map[string]bool

var keyOrCount = regexp.MustCompile(`(SHOP|US|slice|base)-\w+`)

// crashAt has one program killed at each place that is new, and the other go on. Of a place's moments it takes the last, which has most to replay.
func (tried triedPlaces) crashAt(t *testing.T, moments []placedMoment, scenario crashScenario, first, next program, want string) {
	count := 0
	for _, at := range slices.Backward(moments) {
		place := cmp.Or(scenario.like, scenario.name) + ": " + keyOrCount.ReplaceAllString(at.place, "")
		if (tried[place] || !strings.Contains(place, scenario.only)) && !*everyMoment {
			continue
		}
		tried[place], count = true, count+1
		t.Run(at.String(), func(t *testing.T) {
			t.Parallel()
			t.Log(at.place)
			newCrashWorld(t, first, scenario, at.moment).crashAndGoOn(next, want)
		})
	}
	t.Logf("%d of %d moments", count, len(moments))
}

// buildKillable builds the program whose module is in dir, with a kill point around each event.
func buildKillable(t *testing.T, dir string) program {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "ralph")
	build := exec.Command("go", "build", "-trimpath", "-tags", "killpoints", "-o", binary, "./cmd/ralph")
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program{path: binary}
}

// distinctMoments runs the command to its end, and returns the moments to kill it at. It leaves out an event's or a write's
// moment if no file has changed and no write has landed since the one before, since both kills would leave the same behind.
func (w *crashWorld) distinctMoments() (moments []placedMoment) {
	var (
		mu                sync.Mutex
		lastState, latest string
		landed, since     int // writes that have landed, and moments since the latest event
		passed            = map[string]int{}
	)
	add := func(kind string) {
		moments, since = append(moments, placedMoment{moment{kind, passed[kind]}, fmt.Sprint(latest, ", ", kind, " ", since)}), since+1
	}
	observe := func(kind, event string, applied bool) {
		mu.Lock()
		defer mu.Unlock()
		for ticks := w.ticks(); passed[atTick] < ticks; add(atTick) {
			passed[atTick]++
		}
		if strings.HasPrefix(event, "after") {
			latest, since = event, 0
		}
		if passed[kind]++; applied {
			landed++
		}
		if state := fmt.Sprint(landed, fileStamps(w.Repo.Dir, w.Origin, string(w.Home()))); state != lastState {
			lastState = state
			add(kind)
		}
	}
	onWrite := func(write simhttp.Write) bool {
		observe(atWrite, "", write.Applied)
		return false
	}
	w.Jira.OnWrite(onWrite)
	w.GitHub.OnWrite(onWrite)
	w.Setenv("RALPH_KILL_OBSERVER", w.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		event, _ := io.ReadAll(r.Body)
		observe(atEvent, string(event), false)
	})))
	w.run().Want(w.scenario.exit)
	mu.Lock()
	defer mu.Unlock()
	return moments
}

// fileStamps returns a digest of the names, sizes and times of all files below some folders.
func fileStamps(dirs ...string) string {
	hash := sha256.New()
	for _, dir := range dirs {
		_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				_, _ = io.WriteString(hash, fmt.Sprintln(path, info.Size(), info.ModTime()))
			}
			return nil
		})
	}
	return string(hash.Sum(nil))
}
