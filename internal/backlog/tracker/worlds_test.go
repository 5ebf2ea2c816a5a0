package tracker_test

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/backlog/github"
	"ralph/internal/backlog/jira"
	"ralph/internal/config"
	"ralph/internal/forge/gh"
	"ralph/internal/loop"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
)

const (
	label  = "ready-for-agent"
	secret = "s3cret_value"
)

var redact = strings.NewReplacer(secret, "[redacted]").Replace

// world is a tracker as the people on a team use it.
type world interface {
	// open returns a backlog that remembers nothing, as after a restart.
	open() (loop.Tracker, error)
	// add files a story that is ready, and returns its key and those of its tasks.
	add(title string, tasks int) []string
	say(key, text string)
	comments(key string) []string
	backdate(key string, age time.Duration)
	waitFor(key, blocker string)
	closeIssue(key string)
	unlabel(key string)
	reassign(key string)
	unblock(key string)
	// state is all that people see of an issue but its comments.
	state(key string) string
	expireToken()
	Fail(simhttp.Failure)
	OnWrite(func(simhttp.Write) bool)
}

type jiraWorld struct {
	*jirasim.Server
	url    string
	issues int
}

func newJira(t *testing.T) world {
	w := &jiraWorld{Server: jirasim.New("SHOP")}
	server := httptest.NewServer(w.Server)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *jiraWorld) open() (loop.Tracker, error) {
	cfg := config.Defaults().Jira
	cfg.URL, cfg.Project = w.url, "SHOP"
	return jira.New(cfg, jira.Options{
		Credentials: config.Credentials{JiraEmail: jirasim.Email, JiraAPIToken: jirasim.Token}, RetryWait: time.Microsecond, Redact: redact,
	})
}

func (w *jiraWorld) add(title string, tasks int) (keys []string) {
	for n := range tasks + 1 {
		w.issues++
		keys = append(keys, fmt.Sprint("SHOP-", w.issues))
		issue := jirasim.Issue{Key: keys[n], Summary: title, Description: "Build **it**."}
		if n > 0 {
			issue.Parent = keys[0]
		}
		if n > 0 || tasks == 0 {
			issue.Labels = []string{label}
		}
		w.Add(issue)
	}
	return keys
}

func (w *jiraWorld) comments(key string) (texts []string) {
	for _, c := range w.Issue(key).Comments {
		texts = append(texts, c.Text)
	}
	return texts
}

func (w *jiraWorld) backdate(key string, age time.Duration) { w.Backdate(key, age) }

func (w *jiraWorld) state(key string) string {
	i := w.Issue(key)
	return fmt.Sprint(i.Status, i.Assignee, i.Labels, i.Flagged)
}

func (w *jiraWorld) waitFor(key, blocker string) {
	w.Edit(key, func(i *jirasim.Issue) { i.BlockedBy = append(i.BlockedBy, blocker) })
}

func (w *jiraWorld) reassign(key string) {
	w.Edit(key, func(i *jirasim.Issue) { i.Assignee = jirasim.Colleague })
}

func (w *jiraWorld) move(key, to string)   { w.Edit(key, func(i *jirasim.Issue) { i.Status = to }) }
func (w *jiraWorld) say(key, text string)  { w.Say(key, jirasim.Colleague, text) }
func (w *jiraWorld) closeIssue(key string) { w.move(key, jirasim.WontDo) }
func (w *jiraWorld) unblock(key string)    { w.move(key, jirasim.ToDo) }
func (w *jiraWorld) unlabel(key string)    { w.Edit(key, func(i *jirasim.Issue) { i.Labels = nil }) }
func (w *jiraWorld) expireToken()          { w.SetQuirks(jirasim.Quirks{Expired: true}) }

type githubWorld struct {
	*ghsim.Server
	options gh.Options
}

func newGitHub(t *testing.T) world {
	w := &githubWorld{Server: ghsim.New("acme/shop", "")}
	server := httptest.NewServer(w.Server)
	t.Cleanup(server.Close)
	w.options = gh.Options{Sandbox: ghsim.Sandbox(server.URL), RetryWait: time.Microsecond, Redact: redact}
	return w
}

func (w *githubWorld) open() (loop.Tracker, error) {
	return github.New(gh.New(gh.Repo{Host: "github.localhost", Owner: "acme", Name: "shop"}, w.options), github.Options{Label: label})
}

func number(key string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(key, "GH-"))
	return n
}

func (w *githubWorld) add(title string, tasks int) (keys []string) {
	story := w.AddIssue(ghsim.Issue{Title: title, Body: "Build **it**.", Labels: []string{label}})
	keys = []string{fmt.Sprint("GH-", story)}
	for range tasks {
		keys = append(keys, fmt.Sprint("GH-", w.AddIssue(ghsim.Issue{Title: title, Body: "Build **it**.", Parent: story})))
	}
	return keys
}

func (w *githubWorld) comments(key string) (texts []string) {
	for _, c := range w.Issue(number(key)).Comments {
		texts = append(texts, c.Body)
	}
	return texts
}

func (w *githubWorld) backdate(key string, age time.Duration) { w.Backdate(number(key), age) }

func (w *githubWorld) state(key string) string {
	i := w.Issue(number(key))
	return fmt.Sprint(i.Closed, i.Assignees, i.Labels)
}

func (w *githubWorld) waitFor(key, blocker string) {
	w.EditIssue(number(key), func(i *ghsim.Issue) { i.BlockedBy = append(i.BlockedBy, number(blocker)) })
}

func (w *githubWorld) reassign(key string) {
	w.EditIssue(number(key), func(i *ghsim.Issue) { i.Assignees = []string{ghsim.Reviewer} })
}

func (w *githubWorld) closeIssue(key string) {
	w.EditIssue(number(key), func(i *ghsim.Issue) { i.Closed = true })
}

func (w *githubWorld) say(key, text string) { w.Say(number(key), ghsim.Reviewer, text) }
func (w *githubWorld) unblock(key string)   { w.Unlabel(number(key), "ralph-blocked") }
func (w *githubWorld) unlabel(key string)   { w.Unlabel(number(key), label) }
func (w *githubWorld) expireToken()         { w.SetQuirks(ghsim.Quirks{Expired: true}) }
