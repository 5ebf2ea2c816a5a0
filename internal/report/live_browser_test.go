//go:build tools

package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// tab steers Chromium through the DevTools protocol, over a pair of pipes.
type tab struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int64
}

func openOnAPhone(t *testing.T, address string) *tab {
	t.Helper()
	commands, to, _ := os.Pipe()
	from, answers, _ := os.Pipe()
	cmd := exec.Command("chromium", headless(t, "--remote-debugging-pipe")...)
	cmd.ExtraFiles = []*os.File{commands, answers}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	commands.Close()
	answers.Close()
	t.Cleanup(func() {
		to.Close() // which ends the browser
		_ = cmd.Wait()
		from.Close()
	})
	_ = from.SetReadDeadline(time.Now().Add(3 * time.Minute))
	b := &tab{t: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", `{"url":"about:blank"}`).Get("targetId").Raw
	b.session = b.call("Target.attachToTarget", `{"flatten":true,"targetId":`+target+`}`).Get("sessionId").Str
	b.call("Emulation.setDeviceMetricsOverride", `{"width":360,"height":640,"deviceScaleFactor":1,"mobile":false}`)
	b.call("Page.navigate", fmt.Sprintf(`{"url":%q}`, address))
	b.await(`document.readyState == "complete" && document.getElementById("page") != null`)
	return b
}

func (b *tab) call(method, params string) gjson.Result {
	b.t.Helper()
	b.calls++
	fmt.Fprintf(b.to, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", b.calls, b.session, method, params)
	for {
		message, err := b.from.ReadString(0)
		answer := gjson.Parse(message)
		if err != nil || answer.Get("error").Exists() || answer.Get("result.exceptionDetails").Exists() {
			b.t.Fatalf("%s %s: %v %s", method, params, err, message)
		}
		if answer.Get("id").Int() == b.calls {
			return answer.Get("result")
		}
	}
}

func (b *tab) eval(script string) string {
	b.t.Helper()
	quoted, _ := json.Marshal(script)
	return b.call("Runtime.evaluate", `{"returnByValue":true,"expression":`+string(quoted)+`}`).Get("result.value").String()
}

func (b *tab) await(condition string) {
	b.t.Helper()
	for end := time.Now().Add(time.Minute); b.eval(condition) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			b.t.Fatalf("%s never held:\n%s", condition, b.eval("document.body.innerText"))
		}
	}
}

func TestToolsChromiumUpdatesTheLivePageAndLeavesTheReaderUndisturbed(t *testing.T) {
	long := strings.Repeat("unbroken", 20) + hostile
	source := everyNeed(t, long).source()
	live := liveOn(t, source)
	server := httptest.NewServer(live)
	defer server.Close()
	b := openOnAPhone(t, server.URL+live.Path)
	shows := func(text string) { b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text)) }
	const tooWide = `String([document.documentElement, ...document.querySelectorAll(".card")].filter(n => n.scrollWidth > n.clientWidth).map(n => n.id || n.className || n.nodeName))`
	if wide := b.eval(`document.querySelectorAll("details").forEach(d => d.open = true);` + tooWide); wide != "" {
		t.Errorf("at 360 px these scroll sideways: %s", wide)
	}

	j := openJournal(t, source.Home)
	defer j.Close()
	slice := func(n int) journal.Header {
		return journal.Header{Story: "SHOP-30", Step: journal.Step{Task: "SHOP-31", Slice: n, Attempt: 1}}
	}
	store(t, j, event("", &journal.RunStarted{Budget: journal.Budget{USD: 10}}))
	store(t, j, claiming("SHOP-30", long))
	store(t, j, as(slice(1), &journal.Proved{Proofs: []work.Proof{{Name: work.ProofGreen, Holds: true, Log: strings.Repeat("a test passes\n", 100)}}}))
	store(t, j, as(slice(1), &journal.CallStarted{Call: journal.Call{Phase: work.PhaseCheck}}))
	shows("The agent is checking the change")

	activity := filepath.Join(j.Artifacts(), logFile)
	writeFile(t, activity, "[0:00:07  $0.00]   | Read cart.php\n")
	shows("Read cart.php")
	revision := b.eval(`getSelection().selectAllChildren(document.querySelector("#log span")); document.getElementById("page").dataset.revision`)
	writeFile(t, activity, readFile(t, activity)+strings.Repeat("[0:00:08  $0.00]   | Read more\n", maxProgress))
	b.await(`document.getElementById("page").dataset.revision > ` + revision)
	wantAll(t, b.eval("String(getSelection())"), "Read cart.php")
	b.eval("getSelection().removeAllRanges()")
	shows("Read more")

	const reader = `[part.open, log.parentNode.open, log.scrollTop, Math.round(log.getBoundingClientRect().top / 5) * 5, getSelection(), getComputedStyle(document.body).backgroundColor].join()`
	before := b.eval(`var log = document.querySelector("pre.log"), part = document.querySelector(".part");
		document.getElementById("dark").click(); part.open = true; log.parentNode.open = true; log.scrollTop = 50;
		scrollBy(0, log.getBoundingClientRect().top - 100); getSelection().setBaseAndExtent(log.firstChild, 2, log.firstChild, 6);` + reader)
	wantAll(t, before, "true,true,50,100,test,rgb(14, 17, 22)")

	store(t, j, called(slice(1), work.PhaseCheck, 5, "{}"))
	store(t, j, as(slice(2), &journal.Asked{Question: "Up or down? " + long}))
	shows("Up or down?")
	store(t, j, event("", &journal.RunEnded{}))
	b.await(`document.title == "(2) shop · finished · ralph"`)
	if after := b.eval(reader); after != before {
		t.Errorf("the reader had %s, and now has %s", before, after)
	}
	const spent = `(document.querySelector(".meter i").offsetWidth / document.querySelector(".meter .track").offsetWidth).toFixed(1)`
	if got := b.eval(`[document.scripts.length, ` + spent + `, ` + tooWide + `].join()`); got != "1,0.5," {
		t.Errorf("the scripts, the budget's bar and what is too wide: %s", got)
	}
	patched := b.eval(`window.old = true; document.getElementById("page").textContent`)
	b.call("Page.reload", "{}")
	b.await(`!window.old && document.readyState == "complete"`)
	if fresh := b.eval(`document.getElementById("page").textContent`); patched != fresh {
		t.Errorf("patched:\n%s\nloaded anew:\n%s", patched, fresh)
	}

	server.Close()
	shows("This page is out of date")
}
