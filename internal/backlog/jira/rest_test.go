package jira_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"ralph/internal/backlog/jira"
	"ralph/internal/config"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestAScopedTokenGoesThroughTheGateway(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{Scoped: true})
	wantFault(t, s.open().Check(t.Context()), work.Credential)
	s.opts.Gateway = s.cfg.URL
	s.claimed()
	s.statuses(jirasim.InProgress)
}

func TestARepeatedPageTokenEndsTheSearch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetQuirks(jirasim.Quirks{RepeatToken: true})
	_, err := s.open().Queue(t.Context())
	wantFault(t, err, work.Broken, "same page token")
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	for _, failure := range []simhttp.Failure{
		{Kind: "issue", Status: http.StatusBadGateway}, {Kind: "comment"}, {Kind: "comment", Status: http.StatusTooManyRequests},
	} {
		s := newSite(t)
		failure.Times = 1000
		s.Fail(failure)
		wantFault(t, s.open().Comment(t.Context(), "SHOP-1", "a", "text"), work.Broken, "SHOP-1")
		if got := slices.DeleteFunc(s.Requests(), func(r simhttp.Request) bool { return r.Kind != failure.Kind }); len(got) != 5 {
			t.Errorf("%+v was tried %d times", failure, len(got))
		}
	}
}

func TestALabelStaysTextInJQL(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cfg.Label = `a"b\`
	s.Edit("SHOP-4", func(i *jirasim.Issue) { i.Labels = []string{s.cfg.Label} })
	if keys, err := s.open().Queue(t.Context()); len(keys) != 1 {
		t.Errorf("Queue = %v, %v", keys, err)
	}
}

func TestBadSettingsNameThemselves(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]func(*config.Jira, *config.Credentials){
		"jira.url is not set": func(j *config.Jira, _ *config.Credentials) { j.URL = "" },
		"jira.url must be":    func(j *config.Jira, _ *config.Credentials) { j.URL = "shop.example" },
		"unencrypted":         func(j *config.Jira, _ *config.Credentials) { j.URL = "http://shop.example" },
		"jira.project":        func(j *config.Jira, _ *config.Credentials) { j.Project = "A/../B" },
		"jira.label":          func(j *config.Jira, _ *config.Credentials) { j.Label = "two words" },
		"jira.driver":         func(j *config.Jira, _ *config.Credentials) { j.Driver = "soap" },
		"JIRA_EMAIL":          func(_ *config.Jira, c *config.Credentials) { c.JiraEmail = "" },
		"JIRA_API_TOKEN":      func(_ *config.Jira, c *config.Credentials) { c.JiraAPIToken = "" },
	} {
		s := newSite(t)
		edit(&s.cfg, &s.opts.Credentials)
		_, err := jira.New(s.cfg, s.opts)
		wantFault(t, err, work.Usage, want)
	}
}

func TestInspectFindsAMissingTransition(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("SHOP-3", jirasim.InProgress)
	s.SetQuirks(jirasim.Quirks{NoWayTo: []string{jirasim.Blocked}})
	got, err := s.open().Inspect(t.Context())
	s.ok(err)
	if got.Account != jirasim.Me || len(got.Statuses) != 6 || len(got.Routes) != 3 || len(s.Writes()) > 0 ||
		len(got.Problems) != 1 || !strings.Contains(got.Problems[0], "SHOP-3 cannot be moved from In Progress to Blocked") {
		t.Errorf("Inspect = %+v", got)
	}
}
