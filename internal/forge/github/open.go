package github

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

const (
	// Open looks through the newest maxListed open pull requests, and reads the newest maxOpen that are ralph's.
	maxListed = 1000
	maxOpen   = 50

	openQuery = `query OpenPulls($owner: String!, $name: String!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequests(states: [OPEN], first: 50, after: $after, orderBy: {field: CREATED_AT, direction: DESC}) {
			nodes { id number url state isDraft headRefOid isCrossRepository viewerDidAuthor title body headRefName baseRefName mergeable author { __typename login } }
			pageInfo { hasNextPage endCursor }
		}
	}
}`
	commitsQuery = `query PullCommits($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) { pullRequest(number: $number) { commits(last: 100) { nodes { commit { message } } } } }
}`
)

type openNode struct {
	pullNode
	Title, HeadRefName, BaseRefName, Mergeable string
	Author                                     actor
}

// Open returns ralph's open pull requests, oldest first, with what each needs. It reads no log.
func (f *Forge) Open(ctx context.Context) (open []work.OpenPull, err error) {
	type reply struct {
		Repository struct{ PullRequests gh.Connection[openNode] }
	}
	var nodes []openNode
	var more bool
	err = gh.Pages(ctx, f.gh, openQuery, gh.Variables{}, func(r reply, vars *gh.Variables) bool {
		more = r.Repository.PullRequests.AddTo(&nodes, &vars.After)
		return more && len(nodes) < maxListed
	})
	if err != nil {
		return nil, fmt.Errorf("list the open pull requests of %s: %w", f.gh.Repo, err)
	}
	for _, n := range nodes {
		key, err := f.storyOf(ctx, n)
		if err != nil {
			return nil, fmt.Errorf("find out whether ralph opened %s: %w", n.URL, err)
		} else if key == "" {
			continue
		} else if len(open) == maxOpen {
			more = true
			break
		}
		pull, err := f.needs(ctx, n, key)
		if err != nil {
			return nil, err
		}
		open = append(open, pull)
	}
	if more {
		f.gh.Warn(fmt.Sprintf("some older pull requests were not looked at: ralph reads the newest %d of its own, among the newest %d that are open", maxOpen, maxListed))
	}
	slices.Reverse(open)
	return open, nil
}

func (f *Forge) needs(ctx context.Context, n openNode, key string) (work.OpenPull, error) {
	pull := work.OpenPull{PullRequest: n.request(), Key: key, Branch: n.HeadRefName, Base: n.BaseRefName, Merge: work.MergeState(strings.ToLower(n.Mergeable))}
	d, checks, err := f.read(ctx, pull.PullRequest)
	for _, check := range checks.failed {
		pull.FailedChecks = append(pull.FailedChecks, check.Name)
	}
	pull.Unanswered, pull.Rounds, pull.ChecksRunning = len(d.unanswered()), d.rounds(), checks.running
	pull.ConflictAnswered = answered(d.comments, work.Conflict(pull.PullRequest, pull.Base, "").ID)
	return pull, err
}

const keyPattern = `(PRD-[0-9a-f]{8}|[A-Z][A-Z0-9_]*-\d+)`

var (
	wholeKey     = regexp.MustCompile(`^` + keyPattern + `$`)
	keyInTitle   = regexp.MustCompile(`^` + keyPattern + `(?::|$)`)
	keyInSummary = regexp.MustCompile(`(?m)^## Story Summary\s+\[?` + keyPattern + `[\]:]`)
	laterBranch  = regexp.MustCompile(`-r\d+$`)
	taskTrailer  = regexp.MustCompile(`(?m)^Ralph-Task: \S`)
)

// storyOf returns the story's key if ralph opened the pull request, and else "". Anybody may open one for a branch of a
// public repository and give it any text, so it must come from this account, a person with write access or an installed app.
func (f *Forge) storyOf(ctx context.Context, n openNode) (string, error) {
	seal := readDescription(n.Body).seal
	key, sealed := seal.Key, seal.Branch == n.HeadRefName && wholeKey.MatchString(seal.Key)
	if !sealed {
		key = f.keyIn(n)
	}
	if key == "" || n.IsCrossRepository {
		return "", nil
	}
	if !n.ViewerDidAuthor && !n.Author.isApp() {
		if may, err := f.gh.MayWrite(ctx, n.Author.Login); !may {
			return "", err
		}
	}
	if sealed {
		return key, nil
	}
	var reply struct {
		Repository struct {
			PullRequest struct {
				Commits gh.Connection[struct{ Commit struct{ Message string } }]
			}
		}
	}
	err := f.gh.Query(ctx, commitsQuery, gh.Variables{Number: n.Number}, &reply)
	for _, node := range reply.Repository.PullRequest.Commits.Nodes {
		if taskTrailer.MatchString(node.Commit.Message) {
			return key, nil
		}
	}
	return "", err
}

// keyIn is for a text with no seal. It reads the key from the summary, or with a template of the user's from the title. An issue's branch ends in it.
func (f *Forge) keyIn(n openNode) string {
	plain := strings.NewReplacer(gh.Joiner, "", `\_`, "_").Replace
	m := keyInSummary.FindStringSubmatch(plain(n.Body))
	if m == nil && f.pr.Template != "" {
		m = keyInTitle.FindStringSubmatch(plain(n.Title))
	}
	if m == nil || !strings.HasPrefix(m[1], "PRD-") && !strings.HasSuffix(laterBranch.ReplaceAllString(n.HeadRefName, ""), m[1]) {
		return ""
	}
	return m[1]
}
