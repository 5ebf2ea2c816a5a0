package report

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/work"
)

func follow(t *testing.T, options Options) (*Progress, *strings.Builder) {
	t.Helper()
	out := &strings.Builder{}
	options.Out = out
	p, err := NewProgress(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p, out
}

func (r *recording) play(p *Progress, run string) {
	for _, e := range r.events {
		if e.Run == run {
			p.Observe(e)
		}
	}
}

func TestProgressTellsOfEachStepWithTheTimeAndCostSoFar(t *testing.T) {
	t.Parallel()
	p, out := follow(t, Options{})
	twoRuns(t, "Größe").play(p, firstRun)
	want := `[0:00:00  $0.00] run 20260301-090000000-aaaa: ralph run --max 5
[0:00:00  $0.00] == SHOP-1 Größe (feature/SHOP-1)
[0:01:00  $0.25] SHOP-2: plan answered after 1m00s, $0.25
[0:01:00  $0.25] SHOP-2 planned: Größe
[0:01:00  $0.25]   - slice 1 (feat): Größe
[0:02:00  $1.25] SHOP-2 slice 1 attempt 1: implement answered after 1m00s, $1.00
[0:02:00  $1.25] SHOP-2 slice 1 attempt 1: proofs in 0.0s: gate FAILED
[0:02:00  $1.25] SHOP-2 slice 1 attempt 1: not accepted
[0:02:00  $1.25]   - Größe

Run paused after 2m00s: 1 unfinished. $1.25 for 2 calls.
  unfinished SHOP-1 Größe ($1.25)
             feature/SHOP-1
  reason     the budget is spent
To carry on from here, run the same command again: ralph run --max 5
`
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", out, want)
	}
}

func TestTheSummaryNamesAResumedStoryAndDoesNotRepeatAWrongCommand(t *testing.T) {
	t.Parallel()
	var s Summary
	s.Add(event("", &journal.RunStarted{Command: "ralph run --wrong"}))
	s.Add(event("SHOP-1", &journal.Note{Title: "Cart", Branch: "feature/SHOP-1"}))
	s.Add(event("", &journal.RunEnded{Exit: 2, Error: "leave that flag out"}))
	wantAll(t, s.Text(), "unfinished SHOP-1 Cart", "feature/SHOP-1", "leave that flag out")
	if strings.Contains(s.Text(), "--wrong") {
		t.Errorf("the summary offers the wrong command again:\n%s", s.Text())
	}
}

var dangerous = regexp.MustCompile(`(?im)</?promise|SUBTASK_(DONE|BLOCKED)|##\[|^\s*::`)

func harmful(text string) bool {
	return dangerous.MatchString(text) || strings.ContainsFunc(text, func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	})
}

func TestOnlyTheRunnerPrintsMarkers(t *testing.T) {
	t.Parallel()
	p, out := follow(t, Options{Redact: strings.NewReplacer("made-up-key", "[redacted]").Replace})
	p.Activity(hostile + " made-up-key")
	twoRuns(t, hostile).play(p, secondRun)
	got := slices.DeleteFunc(strings.Split(out.String(), "\n"), func(line string) bool { return !harmful(line) })
	if want := []string{"<promise>SUBTASK_DONE:SHOP-2</promise>", "<promise>SUBTASK_BLOCKED:SHOP-9:slice2</promise>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantAll(t, out.String(), "[redacted]", "1 delivered, 1 blocked, 1 skipped. $2.75 for 3 calls", "https://example.com/pull/7",
		"ralph saved restore refs/ralph/rescue/SHOP-1")
}

func TestNoMixOfPiecesSurvivesAsAMarkerOrACommand(t *testing.T) {
	t.Parallel()
	pieces := []string{"<", "</", "promise>", "pro", "mise", "SUBTASK", "_", "DONE", "\x00", "\x1b[0m", "\x1b", "[", "#", "##", ":", "::", "\n", "\r", " ", "\u202e", "\x9b", "ü"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range r.IntN(9) {
			text += pieces[r.IntN(len(pieces))]
		}
		if harmful(Plain(text)) || harmful(oneLine(text)) || strings.Contains(oneLine(text), "\n") {
			t.Fatalf("%q gives %q and %q", text, Plain(text), oneLine(text))
		}
	}
	if text := "Cart::total() costs <5 €\n\t# a_b [x]"; Plain(text) != text {
		t.Errorf("ordinary text became %q", Plain(text))
	}
}

func TestAWaitCountsDownAndALongSilenceIsBroken(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p, out := follow(t, Options{})
		p.Observe(journal.Event{Header: journal.Header{Time: time.Now()}, Body: &journal.Waiting{Until: time.Now().Add(time.Hour), Reason: "usage limit"}})
		time.Sleep(time.Hour)
		p.Observe(journal.Event{Header: journal.Header{Time: time.Now()}, Body: &journal.CallStarted{Call: journal.Call{Phase: work.PhaseCheck}}})
		time.Sleep(3 * time.Minute)
		p.Close()
		wantAll(t, out.String(), "50m00s left to wait", "5m00s left to wait", "30s left to wait", "still working, 2m00s since")
		printed := out.String()
		time.Sleep(time.Hour)
		if lines := strings.Count(printed, "\n"); lines > 30 || out.String() != printed {
			t.Errorf("%d lines, and after the close:\n%s", lines, strings.TrimPrefix(out.String(), printed))
		}
	})
}

func TestTheWebhookHearsOfStoriesLongWaitsAndTheEnd(t *testing.T) {
	t.Parallel()
	heard := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&message)
		heard <- message.Text
		if strings.Contains(message.Text, "SHOP-8") {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer server.Close()
	p, out := follow(t, Options{Project: "shop", Settings: config.Reports{Webhook: server.URL}})
	now := time.Now()
	p.Observe(journal.Event{Header: journal.Header{Time: now}, Body: &journal.Waiting{Until: now.Add(5 * time.Second), Reason: "overloaded"}})
	p.Observe(journal.Event{Header: journal.Header{Time: now}, Body: &journal.Waiting{Until: now.Add(time.Hour), Reason: "usage limit"}})
	twoRuns(t, "Cart").play(p, secondRun)
	if len(heard) != 4 {
		t.Fatalf("%d messages, want 4", len(heard))
	}
	for _, want := range []string{"usage limit", "ralph shop: SHOP-1 delivered: Cart\nhttps://example.com/pull/7", "SHOP-8 blocked: Cart", "Run finished"} {
		wantAll(t, <-heard, want)
	}
	wantAll(t, out.String(), "warning: the webhook at", "410 Gone")
}

func TestTheMarkdownSummaryKeepsQuotedTextAsText(t *testing.T) {
	t.Parallel()
	p, _ := follow(t, Options{})
	twoRuns(t, hostile).play(p, secondRun)
	summary := p.Summary()
	var page strings.Builder
	github := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := github.Convert([]byte(summary.Markdown()), &page); err != nil {
		t.Fatal(err)
	}
	got := page.String()
	wantAll(t, got, `<a href="https://example.com/pull/7">`, "$(id) | ", ">$2.75</td>")
	if strings.Count(got, "<a ") != 1 || strings.Contains(got, "<script") || strings.Contains(got, "<img") {
		t.Errorf("quoted text became markup:\n%s", got)
	}
}
