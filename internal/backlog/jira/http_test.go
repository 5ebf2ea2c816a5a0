package jira

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/hashicorp/go-retryablehttp"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/jirasim"
)

func TestOnlyAtlassiansCloudHasAGateway(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]string{
		"example.atlassian.net": atlassianGateway, "127.0.0.1:8080": "", "jira.example": "", "atlassian.net.example": "", "notatlassian.net": "",
	} {
		if got := gatewayFor(&url.URL{Host: host}, ""); got != want {
			t.Errorf("the gateway of %s is %q, want %q", host, got, want)
		}
	}
}

func TestAGetHasNoBodyOverHTTP2(t *testing.T) {
	t.Parallel()
	sim := jirasim.New("SHOP")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("%s came over %s", r.URL, r.Proto)
		}
		sim.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	cfg := config.Defaults().Jira
	cfg.URL, cfg.Project = server.URL, "SHOP"
	b, err := New(cfg, Options{Credentials: config.Credentials{JiraEmail: jirasim.Email, JiraAPIToken: jirasim.Token}})
	if err != nil {
		t.Fatal(err)
	}
	client := b.jira.(*rest).reads
	client.HTTPClient.Transport = server.Client().Transport

	if err := b.Check(t.Context()); err != nil {
		t.Error(err)
	}

	withBody, _ := retryablehttp.NewRequest(http.MethodGet, server.URL+"/_edge/tenant_info", io.MultiReader(strings.NewReader("x")))
	resp, err := client.Do(withBody)
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusForbidden {
		t.Errorf("a GET with a body got %v, %v", resp, err)
	}
}
