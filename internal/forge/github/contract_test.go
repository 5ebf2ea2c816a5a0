package github_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/loop"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestForgeWithTheStandIn(t *testing.T) { contract(t, withStandIn) }

// contract is what a Forge promises, whichever gh it runs.
func contract(t *testing.T, connect func(*world)) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *world){
		"opens, updates and follows a pull request": opensAndUpdates,
		"a lost reply gives one pull request":       survivesLostReplies,
		"labels and reviewers never fail a story":   decorates,
		"ignores forks and prefers the open one":    findsTheRightOne,
		"names what is wrong with the access":       explainsAccess,
		"hears only people with write access":       hearsWriters,
		"reports a failed check once":               reportsChecks,
		"reads reviews and comments":                readsReviewsAndComments,
		"finds failed runs with any token":          findsFailedRunsWithAnyToken,
		"knows its own pull requests":               knowsItsOwn,
		"tells what each pull request needs":        tellsWhatIsNeeded,
		"keeps what people ticked and wrote":        keepsTicksAndWords,
		"loses nothing without a journal":           losesNothing,
		"revisions keep one pointer":                keepsOnePointer,
		"keeps ticks over revisions near the limit": keepsTicksNearTheLimit,
		"waits out a limit on any request":          waitsAtEveryRequest,
		"waits as asked, within bounds":             waitsAsAsked,
		"serves an enterprise host":                 servesEnterprise,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			connect(w)
			test(t, w)
		})
	}
}

func opensAndUpdates(t *testing.T, w *world) {
	d := delivery()
	d.Story.Title = `--web "x" $(id) ` + secret
	d.Built[0].Summary = strings.Repeat("Größe ", 20000)
	if pull := w.deliver(d); pull.Number != 1 || !pull.Draft || !pull.Mine || pull.State != work.PullOpen {
		t.Errorf("opened %+v", pull)
	}
	if got := w.Pulls()[0]; got.Title != `SHOP-1: --web "x" $(id) REDACTED` || got.Base != "develop" || !strings.Contains(got.Body, "## QA Plan") {
		t.Errorf("GitHub has %q against %s", got.Title, got.Base)
	}
	head := w.push("two")
	for _, draft := range []bool{false, true} {
		d.Draft, d.Story.Title = draft, "Cart"
		if pull, got := w.deliver(d), w.Pulls(); len(got) != 1 || got[0].Draft != draft || got[0].Title != "SHOP-1: Cart" || pull.Draft != draft || pull.Head != head {
			t.Errorf("updated to %+v, want draft %v", pull, draft)
		}
	}
	w.ok(w.Merge(1))
	if pull := w.find(); pull.State != work.PullMerged || pull.Head != head {
		t.Errorf("found %+v", pull)
	}
	_, err := w.forge().Deliver(t.Context(), d)
	wantFault(t, err, work.Broken, "No commits between")
}

func survivesLostReplies(t *testing.T, w *world) {
	w.Fail(simhttp.Failure{Kind: "query", Status: http.StatusTooManyRequests})
	w.Fail(simhttp.Failure{Kind: "create-pull", Status: http.StatusBadGateway})
	w.Fail(simhttp.Failure{Kind: "create-pull", Applied: true})
	if pull := w.deliver(delivery()); pull.Number != 1 || len(w.Pulls()) != 1 || len(w.Writes()) != 2 {
		t.Errorf("got %+v after %v", pull, w.Writes())
	}
	w.Fail(simhttp.Failure{Status: http.StatusServiceUnavailable, Times: 100})
	before := len(w.Requests())
	_, err := w.forge().Deliver(t.Context(), delivery())
	wantFault(t, err, work.Broken, "4 tries")
	if got := len(w.Requests()) - before; got != 4 {
		t.Errorf("it tried %d times", got)
	}
}

func decorates(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{Labels: []string{"by ralph:repo"}})
	w.pr = config.PR{Labels: []string{"by ralph:repo", "tpyo"}, Reviewers: []string{ghsim.Me, ghsim.Reviewer, "acme/backend"}, Draft: true}
	d := delivery()
	d.Draft = false
	w.deliver(d)
	got := w.Pulls()[0]
	if !got.Draft || !slices.Equal(got.Labels, []string{"by ralph:repo"}) || !slices.Equal(got.Reviewers, []string{"backend", ghsim.Reviewer}) || len(w.warnings) != 2 {
		t.Errorf("labels %v, reviewers %v, warnings %q", got.Labels, got.Reviewers, w.warnings)
	}
	if rights, err := w.forge().Rights(t.Context()); rights.Account != ghsim.Me || !slices.Equal(rights.UnknownLabels, []string{"tpyo"}) {
		t.Errorf("Rights = %+v, %v", rights, err)
	}
	w.pr = config.PR{Draft: true}
	if !w.deliver(d).Draft {
		t.Error("with pr.draft, an update made it ready")
	}
}

func findsTheRightOne(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{PageSize: 1})
	w.Add(ghsim.Pull{Branch: branch, Base: "develop", Fork: true, Author: ghsim.Outsider})
	if pull := w.find(); pull != (work.PullRequest{}) {
		t.Errorf("found the fork's %+v", pull)
	}
	own := w.deliver(delivery())
	closed := w.Add(ghsim.Pull{Branch: branch, State: ghsim.Closed, Author: ghsim.Reviewer})
	if pull := w.find(); pull != own || own.Number != 2 {
		t.Errorf("found %+v, want %+v", pull, own)
	}
	w.Close(own.Number)
	if pull := w.find(); pull.Number != closed || pull.State != work.PullClosed || pull.Mine {
		t.Errorf("found %+v", pull)
	}
}

func explainsAccess(t *testing.T, w *world) {
	w.inProcess = nil
	var forge loop.Forge = w.forge()
	w.ok(forge.Check(t.Context()))
	w.SetQuirks(ghsim.Quirks{Permission: "READ"})
	wantFault(t, forge.Check(t.Context()), work.Credential, "only READ")
	w.remote = "https://github.localhost/acme/other"
	wantFault(t, w.forge().Check(t.Context()), work.Usage, "github.repo")
	w.SetQuirks(ghsim.Quirks{Expired: true})
	wantFault(t, forge.Check(t.Context()), work.Credential, "GH_TOKEN")
	w.sandbox.Credentials.GHToken = ""
	wantFault(t, w.forge().Check(t.Context()), work.Usage, "GH_TOKEN is not set")
}

func hearsWriters(t *testing.T, w *world) {
	w.SetQuirks(ghsim.Quirks{PageSize: 3})
	n := w.Add(ghsim.Pull{Branch: branch})
	w.AddThread(n, "a.php", 1, ghsim.Outsider, "from outside")
	w.AddThread(n, "b.php", 1, ghsim.Reviewer, "resolved")
	w.AddThread(n, "c.php", 1, ghsim.Me, "not submitted")
	w.Edit(n, func(p *ghsim.Pull) { p.Threads[1].Resolved, p.Threads[2].Comments[0].Pending = true, true })
	thread := w.AddThread(n, "cart.php", 12, ghsim.Reviewer, "round this")
	w.Reply(thread, "some-app", "from an app")
	w.Reply(thread, ghsim.Outsider, "from outside")
	first := w.feedback(1)[0]
	if first.Title != "cart.php:12" || first.Text != "reviewer wrote:\nround this" {
		t.Errorf("got %+v", first)
	}
	w.Fail(simhttp.Failure{Kind: "reply", Applied: true})
	for range 2 {
		w.ok(w.forge().Answer(t.Context(), work.PullRequest{Number: n}, first, "Done, @reviewer <!-- "+secret))
	}
	if got := w.Pulls()[0].Threads[3].Comments; len(got) != 4 || !strings.HasPrefix(got[3].Body, "Done, @\u2060reviewer &lt;!-- REDACTED") {
		t.Errorf("the thread is %+v", got)
	}
	w.feedback(0)
	w.Reply(thread, ghsim.Me, "and the tax")
	if next := w.feedback(1)[0]; next.ID == first.ID || !strings.Contains(next.Text, "ralph answered:\nDone") || !strings.HasSuffix(next.Text, "and the tax") {
		t.Errorf("got %+v", next)
	}
}

func reportsChecks(t *testing.T, w *world) {
	n := w.Add(ghsim.Pull{Branch: branch})
	log := strings.Repeat("passing\n", 20000) + "\x1b[31mCartTest failed\x1b[0m " + secret + "\n##[error]exit code 1\nPost job cleanup\n"
	w.AddCheck(n, ghsim.Check{Name: "phpunit", Log: log})
	w.AddCheck(n, ghsim.Check{Name: "phpcs", Conclusion: "success"})
	w.AddCheck(n, ghsim.Check{Name: "expired"})
	w.AddCheck(n, ghsim.Check{Name: "deploy", External: true, Log: "no space"})
	got := w.feedback(3)
	if text := got[2].Text; len(text) > 13000 || !strings.HasSuffix(text, "passing\nCartTest failed REDACTED\n##[error]exit code 1") {
		t.Errorf("the log has %d bytes and ends %q", len(text), text[max(0, len(text)-200):])
	}
	if !strings.Contains(got[1].Text, "could not be read") || got[0].Text != "no space" {
		t.Errorf("got %+v", got[:2])
	}
	w.Fail(simhttp.Failure{Kind: "comment", Applied: true, Status: http.StatusBadGateway})
	w.ok(w.forge().Answer(t.Context(), work.PullRequest{Number: n}, got[0], "Mended."))
	if comments := w.Pulls()[0].Comments; len(comments) != 1 {
		t.Errorf("comments: %+v", comments)
	}
	w.feedback(2)
	w.push("two")
	w.AddCheck(n, ghsim.Check{Name: "phpunit", Log: "again"})
	w.feedback(1)
}

func servesEnterprise(t *testing.T, w *world) {
	w.inProcess = nil
	w.remote = "https://git.acme.localhost/acme/shop.git"
	wantFault(t, w.forge().Check(t.Context()), work.Usage, "GH_ENTERPRISE_TOKEN")
	w.sandbox.Credentials = config.Credentials{GHEnterpriseToken: ghsim.Token}
	d := delivery()
	w.deliver(d)
	if d.Draft = false; w.deliver(d).Draft || len(w.Pulls()) != 1 {
		t.Errorf("GitHub has %+v", w.Pulls())
	}
}
