package notify

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ralph/internal/work"
)

const secretPath = "/services/made-up-secret"

func serve(t *testing.T, handler http.HandlerFunc) *Webhook {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	hook, err := New(server.URL + secretPath)
	if err != nil {
		t.Fatal(err)
	}
	hook.timeout = time.Minute
	return hook
}

func TestAMessageArrivesAfterARetryAndMentionsNobody(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	arrived := make(chan payload, 1)
	hook := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		var got payload
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil || r.URL.Path != secretPath || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %v: %v", r.URL, r.Header, err)
		}
		arrived <- got
	})
	if err := hook.Send(t.Context(), `Größe "L" & <!channel> @here [docs](x)`); err != nil {
		t.Fatal(err)
	}
	want := payload{Text: "Größe \"L\" &amp; &lt;!channel&gt; @\u200bhere [docs]\u200b(x)"}
	if got := <-arrived; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAFailureNamesItsCauseAndNeverTheAddress(t *testing.T) {
	t.Parallel()
	answering := func(status int) *Webhook {
		hook := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
		})
		return hook
	}
	hangingUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for want, hook := range map[string]*Webhook{"404": answering(404), "500": answering(500), "302": answering(302), "EOF": hangingUp} {
		if err := hook.Send(t.Context(), "text"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestAServerThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	hook := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	hook.timeout = 50 * time.Millisecond
	if err := hook.Send(t.Context(), "text"); err == nil || !strings.Contains(err.Error(), "deadline exceeded") {
		t.Errorf("got %v", err)
	}
}

func TestAnAddressThatIsNoURLIsRefusedUnquoted(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"hooks.example.com/secret", "ftp://example.com/secret", "https:///secret", "https://exa mple.com/secret"} {
		if _, err := New(address); work.KindOf(err) != work.Usage || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", address, err)
		}
	}
}
