package gh_test

import (
	"strings"
	"testing"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

func TestFindRepo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, remote, want string }{
		{"", "git@github.com:acme/shop.git", "github.com/acme/shop"},
		{"", "https://x:token@GitHub.com/acme/shop.js/", "github.com/acme/shop.js"},
		{"", "ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop"},
		{"", "https://git.example.com/acme/shop", "git.example.com/acme/shop"},
		{"acme/shop", "/srv/shop.git", "github.com/acme/shop"},
		{"git.example.com/acme/shop", "", "git.example.com/acme/shop"},
		{"https://github.com/acme/shop", "", "github.com/acme/shop"},
		{"", "/srv/acme/shop.git", ""}, {"", "acme/shop", ""}, {"", "", ""}, {"", "https://x:token@host/shop/", ""},
		{"shop", "", ""}, {"-R/x", "", ""}, {"acme/..", "", ""},
	} {
		repo, err := gh.FindRepo(c.setting, c.remote)
		if c.want == "" && (work.KindOf(err) != work.Usage || strings.Contains(err.Error(), "token")) || c.want != "" && repo.String() != c.want {
			t.Errorf("FindRepo(%q, %q) = %v, %v", c.setting, c.remote, repo, err)
		}
	}
}
