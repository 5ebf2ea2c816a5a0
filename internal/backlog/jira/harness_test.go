package jira_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/backlog/jira"
	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestMain(m *testing.M) {
	standin.Programs{"acli": jirasim.Main}.Dispatch()
	m.Run()
}

const (
	label  = "ready-for-agent"
	laptop = "laptop:/home/dev/my shop"
	secret = "s3cret_value"
)

// site is a Jira with a story SHOP-1, whose sub-tasks 2 and 3 are ready and 4 is a person's.
type site struct {
	*jirasim.Server
	t        *testing.T
	cfg      config.Jira
	opts     jira.Options
	warnings []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Server: jirasim.New("SHOP"), t: t, cfg: config.Defaults().Jira}
	server := httptest.NewServer(s.Server)
	t.Cleanup(server.Close)
	s.cfg.URL, s.cfg.Project = server.URL, "SHOP"
	s.opts = jira.Options{
		Credentials: config.Credentials{JiraEmail: jirasim.Email, JiraAPIToken: jirasim.Token}, RetryWait: time.Microsecond,
		Redact: strings.NewReplacer(secret, "[redacted]").Replace, Warn: func(text string) { s.warnings = append(s.warnings, text) },
	}
	s.Add(jirasim.Issue{Key: "SHOP-1", Summary: "Cart", Description: "As a **buyer**"},
		task("SHOP-2", "SHOP-1"), task("SHOP-3", "SHOP-1"), jirasim.Issue{Key: "SHOP-4", Parent: "SHOP-1"})
	return s
}

func task(key, parent string) jirasim.Issue {
	return jirasim.Issue{Key: key, Parent: parent, Summary: "Task " + key, Labels: []string{label}}
}

// eachDriver runs a test of the contract over REST and through acli.
func eachDriver(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for _, driver := range []string{"rest", "acli"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.cfg.Driver = driver
			bin, home := t.TempDir(), t.TempDir()
			s.ok(jirasim.Install(bin, s.cfg.URL))
			s.opts.Sandbox = host.Sandbox{
				Environ:     []string{"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"), "HOME=" + home},
				Credentials: s.opts.Credentials,
			}
			test(t, s)
			if left, _ := os.ReadDir(home); len(left) > 0 {
				t.Errorf("the user's home gained %v", left)
			}
		})
	}
}

// open returns a backlog that remembers nothing, as after a restart.
func (s *site) open() *jira.Backlog {
	s.t.Helper()
	b, err := jira.New(s.cfg, s.opts)
	s.ok(err)
	return b
}

func (s *site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) story(b *jira.Backlog) work.Story {
	s.t.Helper()
	story, err := b.Story(s.t.Context(), "SHOP-1")
	s.ok(err)
	return story
}

func (s *site) claim(b *jira.Backlog, story work.Story, checkout string, want bool) {
	s.t.Helper()
	if won, err := b.Claim(s.t.Context(), story, checkout); won != want || err != nil {
		s.t.Fatalf("Claim by %s = %v, %v; want %v", checkout, won, err, want)
	}
}

// claimed returns a backlog whose checkout holds SHOP-1.
func (s *site) claimed() (*jira.Backlog, work.Story) {
	s.t.Helper()
	b := s.open()
	story := s.story(b)
	s.claim(b, story, laptop, true)
	return b, story
}

func (s *site) withdrawn(b *jira.Backlog, story work.Story, want string) {
	s.t.Helper()
	if got, err := b.Withdrawn(s.t.Context(), story); got != want || err != nil {
		s.t.Errorf("Withdrawn = %q, %v; want %q", got, err, want)
	}
}

func (s *site) set(key, status string) { s.Edit(key, func(i *jirasim.Issue) { i.Status = status }) }

// statuses checks SHOP-1, SHOP-2 and so on.
func (s *site) statuses(want ...string) {
	s.t.Helper()
	for i, status := range want {
		if issue := s.Issue("SHOP-" + string(rune('1'+i))); issue.Status != status {
			s.t.Errorf("%s is %s, want %s", issue.Key, issue.Status, status)
		}
	}
}

func taskKeys(story work.Story) string {
	var keys []string
	for _, task := range story.Tasks {
		keys = append(keys, task.Key)
	}
	return strings.Join(keys, " ")
}

func wantFault(t *testing.T, err error, kind work.FaultKind, words ...string) {
	t.Helper()
	if work.KindOf(err) != kind {
		t.Fatalf("got %q fault %v, want a %s fault", work.KindOf(err), err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}
