package config

// GitHub says where pull requests go, and which issues are the backlog.
type GitHub struct {
	Repo  string `key:"repo" help:"the repository as [HOST/]OWNER/NAME (default: read from the remote's URL)"`
	Label string `key:"label" help:"the label that marks an issue as ready for ralph, when backlog is github"`
}

// PR shapes the pull request.
type PR struct {
	Labels    []string `key:"labels" help:"labels for each pull request"`
	Reviewers []string `key:"reviewers" help:"people or teams to ask for a review"`
	Draft     bool     `key:"draft" help:"open every pull request as a draft"`
	Template  string   `key:"template" help:"a Go template file for the pull request's text"`
}
