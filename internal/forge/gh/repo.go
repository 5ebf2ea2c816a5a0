package gh

import (
	"net/url"
	"regexp"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

// Repo names a repository.
type Repo struct{ Host, Owner, Name string }

func (r Repo) String() string { return r.Host + "/" + r.Owner + "/" + r.Name }

var (
	repoPattern = regexp.MustCompile(`^(\w[\w.-]*)/(\w[\w-]*)/([\w.-]*\w[\w.-]*)$`)
	scpPattern  = regexp.MustCompile(`^(?:[^@/]+@)?([^:/]+):/?([^/].*)$`)
)

// FindRepo reads the repository from the github.repo setting or, when that is empty, from the remote's URL.
func FindRepo(setting, remoteURL string) (Repo, error) {
	if setting != "" {
		for _, text := range []string{hostAndPath(setting), setting, "github.com/" + setting} {
			if repo, ok := parseRepo(text); ok {
				return repo, nil
			}
		}
		return Repo{}, work.Faultf(work.Usage, "github.repo must be OWNER/NAME or HOST/OWNER/NAME")
	}
	if repo, ok := parseRepo(hostAndPath(remoteURL)); ok {
		return repo, nil
	}
	// The URL is not shown, since it may hold a token.
	return Repo{}, work.Faultf(work.Usage, "the git remote's URL names no GitHub repository: set github.repo to OWNER/NAME, or use --no-pr")
}

// Is ignores letter case, as GitHub does.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.String(), other.String()) }

// hostAndPath returns "" for what is not a URL in one of git's forms.
func hostAndPath(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Hostname() + u.Path
	}
	if m := scpPattern.FindStringSubmatch(address); m != nil {
		return m[1] + "/" + m[2]
	}
	return ""
}

func parseRepo(text string) (Repo, bool) {
	m := repoPattern.FindStringSubmatch(strings.TrimSuffix(strings.TrimSuffix(text, "/"), ".git"))
	if m == nil {
		return Repo{}, false
	}
	host := strings.ToLower(m[1])
	if host == "ssh.github.com" || host == "www.github.com" {
		host = "github.com"
	}
	return Repo{Host: host, Owner: m[2], Name: m[3]}, true
}

// TokenName is the one variable that gh reads for the repository's host.
func (r Repo) TokenName() string {
	if r.Host == "github.com" || r.Host == "github.localhost" || strings.HasSuffix(r.Host, ".ghe.com") {
		return config.GHToken
	}
	return config.GHEnterpriseToken
}
