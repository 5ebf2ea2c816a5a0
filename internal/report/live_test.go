package report

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

func liveOn(t testing.TB, source Source) *Live {
	t.Helper()
	live, err := source.Live(func() (map[string]string, error) { return nil, nil })
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func (l *Live) ask(method, host, target string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	request.Host = host
	l.ServeHTTP(answer, request)
	return answer
}

// since asks as a browser does that has a revision. With 0 the answer is the whole body.
func (l *Live) since(revision int) *httptest.ResponseRecorder {
	return l.ask(http.MethodGet, "localhost", fmt.Sprintf("%s?revision=%d", l.Path, revision))
}

func (l *Live) news() *httptest.ResponseRecorder { return l.since(l.watch.revision) }

func filesOf(t *testing.T, home journal.Home) (list string) {
	t.Helper()
	err := filepath.WalkDir(string(home), func(name string, _ fs.DirEntry, err error) error {
		list += fmt.Sprintln(name, markOf(name))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestTheLivePageAnswersOnlyReadsOfItsOwnAddressAndWritesNothing(t *testing.T) {
	t.Parallel()
	source := twoRuns(t, "Cart").source()
	before := filesOf(t, source.Home)
	live := liveOn(t, source)
	for _, c := range []struct {
		method, host, target string
		want                 int
	}{
		{want: 200}, {method: "HEAD", want: 200}, {host: "localhost:9", want: 200}, {host: "[::1]:9", want: 200},
		{method: "POST", want: 405}, {method: "DELETE", want: 405}, {method: "OPTIONS", want: 405},
		{host: "example.com:7777", want: 403}, {host: "localhost.example.com", want: 403}, {host: "127.0.0.1.example.com", want: 403},
		{target: "/", want: 404}, {target: live.Path[:20], want: 404}, {target: live.Path + "/../journal.jsonl", want: 404},
		{target: liveOn(t, source).Path, want: 404},
	} {
		answer := live.ask(cmp.Or(c.method, "GET"), cmp.Or(c.host, "127.0.0.1:7777"), cmp.Or(c.target, live.Path))
		if text := answer.Body.String(); answer.Code != c.want || c.want != 200 && (strings.Contains(text, "SHOP") || strings.Contains(text, live.Path)) {
			t.Errorf("%+v: %d %.80s", c, answer.Code, text)
		}
		wantAll(t, fmt.Sprint(answer.Header()), "default-src 'none'; script-src 'sha256-", "frame-ancestors 'none'", "no-referrer", "no-store", "nosniff")
	}
	if after := filesOf(t, source.Home); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestTheLivePageKeepsHostileTextAsTextAndMasksSecrets(t *testing.T) {
	t.Parallel()
	source := everyNeed(t, "my-secret "+hostile).source()
	source.Redact = strings.NewReplacer("my-secret", "[redacted]").Replace
	body := liveOn(t, source).since(0).Body.String()
	wantAll(t, readPage(t, body), "[redacted] </title></style></pre><script>")
	if before, _, found := strings.Cut(body, "my-secret"); found {
		t.Errorf("the secret shows after %q", before[len(before)-200:])
	}
}

func TestTheLivePageFollowsRunsFromBeforeTheFirst(t *testing.T) {
	t.Parallel()
	home := journal.Home(filepath.Join(t.TempDir(), "new"))
	live := liveOn(t, Source{Home: home, Project: "shop"})
	expect := func(texts ...string) {
		t.Helper()
		wantAll(t, readPage(t, live.news().Body.String()), texts...)
		if again := live.news(); again.Code != http.StatusNoContent {
			t.Errorf("with nothing new the answer is %d", again.Code)
		}
	}
	wantAll(t, live.since(0).Body.String(), "No run has started")

	j := openJournal(t, home)
	store(t, j, event("", &journal.RunStarted{Command: "ralph run", Budget: journal.Budget{USD: 10, StoryUSD: 4, Tokens: 5000}}))
	store(t, j, event("", &journal.Queued{Stories: []string{"SHOP-5", "SHOP-1", "SHOP-3"}, Max: 2}))
	store(t, j, event("SHOP-5", &journal.Skipped{Reason: "no QA plan"}))
	store(t, j, claiming("SHOP-1", "Cart"))
	store(t, j, event("SHOP-1", &journal.CallStarted{Call: journal.Call{Phase: work.PhasePlan}}))
	expect("shop running", "Nothing needs you so far", "The agent is planning", "Cart at work SHOP-5 no QA plan skipped SHOP-3 queued This run's limit is 2 stories")
	writeFile(t, filepath.Join(j.Artifacts(), logFile), "[0:00:07  $0.00]   | Read cart.php\n[0:00:08  $0.00]   | half a li")
	expect("0:00:07 Read cart.php Delivered")
	store(t, j, called(journal.Header{Story: "SHOP-1"}, work.PhasePlan, 1.5, "{}"))
	expect("ralph is working without the agent", "the run $1.50 of $10.00", "0 tokens of 5000 tokens", "SHOP-1 $1.50 of $4.00")
	store(t, j, called(journal.Header{Story: "SHOP-1"}, work.PhaseImplement, 0, "{}"))
	j.Note("Running the prepare commands")
	expect("ralph is running the proofs")
	writeFile(t, filepath.Join(j.Artifacts(), logFile), "[1:02:03  $0.00]   | ralph is running the gate: make test\n[1:04:03  $0.00]   . still working\n")
	expect("ralph is running the gate for", "make test 1:02:03")
	if got := live.watch.page.Live.Since.Sub(live.watch.reading.run.Started); got != time.Hour+2*time.Minute+3*time.Second {
		t.Errorf("the gate is said to have started after %s", got)
	}
	store(t, j, event("", &journal.Waiting{Until: time.Now().Add(time.Hour), Reason: "a usage limit"}))
	expect("shop waiting", "Waiting for the model's service until", "a usage limit")
	store(t, j, ofTask("SHOP-1", "SHOP-2", &journal.Asked{Question: "Up or down?"}))
	expect("Needs you 1", "ralph tell SHOP-2")
	if err := home.Tell(work.Decision{Story: "SHOP-1", Task: "SHOP-2", Text: "Up"}); err != nil {
		t.Fatal(err)
	}
	expect("Already answered: Up")

	j.Close() // its process ID is still in use
	writeFile(t, home.Log(), readFile(t, home.Log())+`{"v":1,"kind":"call-sta`)
	expect("shop killed", "The run was killed", "ralph run", "SHOP-3 not reached")

	next := openJournal(t, home)
	defer next.Close()
	store(t, next, event("", &journal.RunStarted{}))
	expect("shop running Run "+next.Run, "Cost $0.00")
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAnUpdateReadsAndSendsOnlyWhatHasChanged(t *testing.T) {
	t.Parallel()
	r := twoRuns(t, "Cart")
	live := liveOn(t, r.source())
	r.add(event("SHOP-8", &journal.Warning{Text: "something new"})).source()
	// With its first story's lines spoilt, the journal can only be read from where the page has got to.
	writeFile(t, r.home.Log(), strings.ReplaceAll(readFile(t, r.home.Log()), `"story":"SHOP-1"`, `"story":!SHOP-1!`))

	if news := live.news().Body.String(); !strings.Contains(news, "something new") || strings.Contains(news, "old line") {
		t.Errorf("the update is:\n%s", news)
	}
	wantAll(t, live.since(0).Body.String(), "something new", "old line")
}

func TestTheLivePageTellsOfADamagedJournalAndGoesOnWithANewOne(t *testing.T) {
	t.Parallel()
	r := twoRuns(t, "Cart")
	live := liveOn(t, r.source())
	writeFile(t, r.home.Log(), readFile(t, r.home.Log())+"nonsense\n")
	for range 2 {
		wantAll(t, live.news().Body.String(), "this line is damaged")
	}
	if err := os.Remove(r.home.Log()); err != nil {
		t.Fatal(err)
	}
	wantAll(t, live.news().Body.String(), "No run has started")
	r.events = nil
	r.start(firstRun).add(claiming("SHOP-1", "Another cart")).source()
	wantAll(t, live.news().Body.String(), "Another cart", "on the branch feature/SHOP-1")
}

// BenchmarkLive has a run of 100 stories and 100,000 events.
func BenchmarkLive(b *testing.B) {
	r := record(b).start(firstRun)
	for story := range 100 {
		key := fmt.Sprint("SHOP-", story)
		for r.add(claiming(key, "Cart")); len(r.events)%1000 != 0; {
			r.add(event(key, &journal.Note{Text: "a note"}))
		}
	}
	live := liveOn(b, r.source())
	b.Run("nothing new", func(b *testing.B) {
		for b.Loop() {
			live.news()
		}
	})
	j := openJournal(b, r.home)
	defer j.Close()
	b.Run("one new event", func(b *testing.B) {
		for b.Loop() {
			if _, err := j.Append(journal.Event{Header: journal.Header{Run: firstRun, Story: "SHOP-99"}, Body: &journal.TaskDone{}}); err != nil {
				b.Fatal(err)
			}
			live.news()
		}
	})
}
