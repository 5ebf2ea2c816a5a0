package report

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed live.js
var liveScript string

// Live serves the page of a checkout's newest run, and keeps it up to date. It only reads.
type Live struct {
	// Path is the one path that it answers on. Nobody can guess it.
	Path string

	layout *template.Template
	policy string

	mu    sync.Mutex
	watch watch
}

// Live reads the journal a first time. refs returns the present value of the source's Refs.
func (s Source) Live(refs func() (map[string]string, error)) (*Live, error) {
	l := &Live{Path: "/" + strings.ToLower(rand.Text()), layout: s.layout(), watch: watch{source: s, refs: refs}}
	// Style attributes size the bars. With no source to load from, they can do nothing else.
	l.policy = fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'", hashSource(liveScript), hashSource(pageStyle))
	l.watch.refresh(true)
	return l, l.watch.err
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Serve answers on the listener until the context ends.
func (l *Live) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: l, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // a reader loses nothing by a cut answer
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (l *Live) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": l.policy, "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		"X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	switch {
	// A site can point a name of its own at this machine. The port is free, since a tunnel's may differ.
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower((&url.URL{Host: r.Host}).Hostname())):
		http.Error(w, "This page is served only as 127.0.0.1 or localhost. From another machine, use an ssh tunnel.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(l.Path)) != 1:
		http.Error(w, "Open the whole address that `ralph report --live` printed. It is a new one each time.", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "This page can only be read.", http.StatusMethodNotAllowed)
	default:
		switch body, err := l.render(r.URL.Query().Get("revision")); {
		case err != nil:
			http.Error(w, l.watch.source.mask(err.Error()), http.StatusInternalServerError)
		case body == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write(body) // the reader may have left
		}
	}
}

// render returns the whole page. To a browser that says which revision it has, it returns nothing
// if that is the newest, and else the page's body without the steps that the browser has already.
func (l *Live) render(has string) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := "page"
	if has != "" {
		name = "body"
	}
	if l.watch.refresh(has == ""); l.watch.err != nil || has == strconv.Itoa(l.watch.revision) {
		return nil, l.watch.err
	}
	l.watch.page.Live.Known, _ = strconv.Atoi(has) // with none, all is sent
	var body bytes.Buffer
	err := l.layout.ExecuteTemplate(&body, name, l.watch.page)
	return body.Bytes(), err
}
