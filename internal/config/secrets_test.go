package config

import (
	"slices"
	"testing"
)

func TestSecretsIn(t *testing.T) {
	t.Parallel()
	got := SecretsIn([]string{
		"ANTHROPIC_AUTH_TOKEN=token-of-a-gateway", "AWS_SECRET_ACCESS_KEY=/key+of+a+cloud", "HTTPS_PROXY=http://me:let-me-out@proxy.example:3128",
		"DB_PASSWORD=drupal", "DB_URL=mysql://db:db@db/db", "KEYBOARD=a-long-but-public-name", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=100000000000",
	})
	if want := []string{"token-of-a-gateway", "/key+of+a+cloud", "me:let-me-out"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
