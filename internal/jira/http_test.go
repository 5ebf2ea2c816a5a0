package jira

import (
	"net/url"
	"testing"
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
