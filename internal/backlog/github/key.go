package github

import (
	"regexp"
	"strconv"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// keyOf gives a key that GitHub links to the issue, and that can name a branch and a hub.
func keyOf(number int) string { return work.GitHubKeyPrefix + strconv.Itoa(number) }

var (
	shortName = regexp.MustCompile(`^(?i:([\w.-]+/[\w.-]+)?#|` + work.GitHubKeyPrefix + `)?([1-9]\d{0,8})$`)
	issueURL  = regexp.MustCompile(`^(?:https?://)?([^/@]+/[^/]+/[^/]+)/issues/([1-9]\d{0,8})/?(?:[?#].*)?$`)
)

var pullURL = regexp.MustCompile(`^https?://[^/]+/[^/]+/[^/]+/pull/\d`)

// IsPullURL reports whether a pull request's URL stands where an issue's was meant.
func IsPullURL(text string) bool { return pullURL.MatchString(text) }

// Reference is an issue as a person names it.
type Reference struct {
	Number int
	// Repo is [HOST/]OWNER/NAME, or empty where the reference does not say.
	Repo string
}

// Key is the issue's key in branches, commits and the journal.
func (r Reference) Key() string { return keyOf(r.Number) }

// ParseReference reads 123, #123, GH-123, OWNER/NAME#123 or an issue's URL.
func ParseReference(text string) (Reference, bool) {
	for _, form := range []*regexp.Regexp{shortName, issueURL} {
		if m := form.FindStringSubmatch(text); m != nil {
			number, _ := strconv.Atoi(m[2]) // it has at most nine digits
			return Reference{number, m[1]}, true
		}
	}
	return Reference{}, false
}

// number returns that of the issue which a key or a reference names in this repository.
func (b *Backlog) number(key string) (int, error) {
	ref, ok := ParseReference(key)
	if !ok {
		return 0, work.Faultf(work.Usage, "%q is not an issue's number or URL, such as 123", key)
	}
	if ref.Repo == "" {
		return ref.Number, nil
	}
	for _, name := range []string{b.gh.Repo.Host + "/" + ref.Repo, "https://" + ref.Repo} {
		if repo, err := gh.FindRepo(name, ""); err == nil && repo.Is(b.gh.Repo) {
			return ref.Number, nil
		}
	}
	return 0, work.Faultf(work.Usage, "that issue is in %s, and this checkout works with %s; run ralph in a clone of the other, or check github.repo", ref.Repo, b.gh.Repo)
}
