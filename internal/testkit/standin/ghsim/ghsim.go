// Package ghsim imitates GitHub: a stateful server for one repository, which the real
// gh can talk to, and a gh program that starts faster and needs no installing.
package ghsim

import (
	"cmp"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/testkit/standin/simhttp"
)

// The accounts, and the made-up token of the first.
const (
	Me       = "developer"
	Reviewer = "reviewer" // has write access
	Outsider = "outsider" // can only read
	Triager  = "triager"  // can label, and not write
	App      = "github-actions"
	Token    = "github-token-of-the-stand-in"
)

// The states of a pull request.
const (
	Open   = "OPEN"
	Merged = "MERGED"
	Closed = "CLOSED"
)

// Pull is a pull request.
type Pull struct {
	Number       int
	URL          string
	Base, Branch string
	Title, Body  string
	State        string // default: Open
	Draft        bool
	Author       string // default: Me
	// Fork says that Branch lies in another repository.
	Fork bool
	// Head follows the branch while the pull request is open.
	Head              string
	Labels, Reviewers []string
	Threads           []Thread
	Comments, Reviews []Comment

	merged time.Time
	// tried is the pair of commits whose merge was last asked about.
	tried string
}

// Thread is a review thread.
type Thread struct {
	ID       string
	Path     string
	Line     int
	Resolved bool
	Comments []Comment
}

// Comment is a comment in a thread or on a pull request, or a review.
type Comment struct {
	ID, Author, Body string
	// Pending marks a comment in a review that is not submitted yet.
	Pending bool
	// State is a review's, such as CHANGES_REQUESTED.
	State           string
	Editor          string
	Hidden          bool
	created, edited time.Time
}

// Quirks vary the repository. Lost replies and error statuses are planned with Fail.
type Quirks struct {
	Labels     []string // the labels that exist
	Permission string   // the token's (default: WRITE)
	PageSize   int      // shortens GraphQL lists
	Expired    bool     // makes the token invalid
	// AsApp makes the token App's, as a workflow's is. NoIssueRights lets it write nothing to issues.
	AsApp, NoIssueRights bool
	IssuesOff            bool
	DefaultBranch        string // default: develop
	// IssuesHidden lets the token read no issue, as a fine-grained one without that permission in a private repository.
	IssuesHidden bool
	// ChecksHidden and ActionsHidden refuse those lists. A fine-grained token cannot be given the first.
	ChecksHidden, ActionsHidden bool
	// NoHistory leaves the text out of an issue's edits.
	NoHistory bool
}

// Server is GitHub with one repository. Its kinds of write are create-pull, edit-pull,
// ready, draft, label, request-review, comment, reply, unlabel, create-label, edit-comment,
// delete-comment and edit-issue; a read's kind is query or get.
type Server struct {
	simhttp.Plan
	mux        *http.ServeMux
	repo, bare string

	mu     sync.Mutex
	quirks Quirks
	limit  RateLimit
	pulls  []*Pull
	checks []Check
	ids    int
	issues []*Issue
	// numbers is the last that an issue or a pull request was given, and now the time of the last change to an issue.
	numbers int
	now     time.Time
}

// New returns a server for the repository OWNER/NAME, whose branches are those of a bare git repository.
func New(repo, bare string) *Server {
	s := &Server{repo: repo, bare: bare}
	s.route()
	return s
}

// SetQuirks replaces the quirks.
func (s *Server) SetQuirks(q Quirks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks = q
}

// Pulls returns copies of all pull requests, oldest first.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pulls []Pull
	for _, p := range s.pulls {
		s.head(p)
		c := *p
		c.Threads = slices.Clone(p.Threads)
		pulls = append(pulls, c)
	}
	return pulls
}

// Add seeds a pull request and returns its number.
func (s *Server) Add(p Pull) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(p).Number
}

func (s *Server) add(p Pull) *Pull {
	s.numbers++
	p.Number, p.State, p.Author = s.numbers, cmp.Or(p.State, Open), cmp.Or(p.Author, Me)
	p.URL = fmt.Sprintf("https://github.example/%s/pull/%d", s.repo, p.Number)
	p.Head = cmp.Or(p.Head, s.tip(p.Branch))
	if p.State == Merged {
		p.merged = s.tick()
	}
	s.pulls = append(s.pulls, &p)
	return &p
}

// Edit changes a pull request as a person would. It panics when there is none.
func (s *Server) Edit(number int, change func(*Pull)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pull(strconv.Itoa(number))
	s.head(p)
	change(p)
}

// Close closes a pull request without merging it.
func (s *Server) Close(number int) { s.Edit(number, func(p *Pull) { p.State = Closed }) }

// Merge merges a pull request into its base with a merge commit, and leaves its branch. On the default branch it closes the issues that it names.
// It fails on a conflict. It needs git 2.38 or later.
func (s *Server) Merge(number int) (err error) {
	s.Edit(number, func(p *Pull) {
		var tree, commit string
		base := "refs/heads/" + p.Base
		if tree, err = s.git("merge-tree", "--write-tree", base, p.Head); err != nil {
			return
		}
		if commit, err = s.git("-c", "user.name="+Reviewer, "-c", "user.email="+Reviewer+"@example.com",
			"commit-tree", "--no-gpg-sign", "-p", base, "-p", p.Head, "-m", "Merge "+p.Branch, tree); err != nil {
			return
		}
		if _, err = s.git("update-ref", base, commit); err == nil {
			p.State, p.merged = Merged, s.tick()
			s.closeNamedIn(p)
		}
	})
	return err
}

// AddThread opens a review thread and returns its id.
func (s *Server) AddThread(number int, path string, line int, author, text string) (id string) {
	s.Edit(number, func(p *Pull) {
		id = s.id("PRRT_")
		p.Threads = append(p.Threads, Thread{ID: id, Path: path, Line: line, Comments: []Comment{s.comment(author, text)}})
	})
	return id
}

// Reply adds a person's comment to a thread. It panics when there is none.
func (s *Server) Reply(thread, author, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, t := s.thread(thread)
	t.Comments = append(t.Comments, s.comment(author, text))
}

// AddComment comments on a pull request outside its threads, and returns the comment's id.
func (s *Server) AddComment(number int, author, text string) (id string) {
	s.Edit(number, func(p *Pull) {
		c := s.comment(author, text)
		id, p.Comments = c.ID, append(p.Comments, c)
	})
	return id
}

// AddReview adds a review with a summary, and returns its id.
func (s *Server) AddReview(number int, author, state, text string) (id string) {
	s.Edit(number, func(p *Pull) {
		c := s.comment(author, text)
		c.State = state
		id, p.Reviews = c.ID, append(p.Reviews, c)
	})
	return id
}

// Reword edits a comment or a review on a pull request.
func (s *Server) Reword(number int, id, text string) {
	s.Edit(number, func(p *Pull) {
		lists := [][]Comment{p.Comments, p.Reviews}
		for _, t := range p.Threads {
			lists = append(lists, t.Comments)
		}
		for _, list := range lists {
			if at := slices.IndexFunc(list, func(c Comment) bool { return c.ID == id }); at >= 0 {
				list[at].Body, list[at].edited = text, s.tick()
			}
		}
	})
}

func (s *Server) thread(id string) (*Pull, *Thread) {
	for _, p := range s.pulls {
		if at := slices.IndexFunc(p.Threads, func(t Thread) bool { return t.ID == id }); at >= 0 {
			return p, &p.Threads[at]
		}
	}
	return nil, nil
}

// pull returns nil for a number that is none of a pull request.
func (s *Server) pull(number string) *Pull {
	if at := slices.IndexFunc(s.pulls, func(p *Pull) bool { return strconv.Itoa(p.Number) == number }); at >= 0 {
		return s.pulls[at]
	}
	return nil
}

func (s *Server) id(prefix string) string {
	s.ids++
	return prefix + strconv.Itoa(s.ids)
}

func (s *Server) comment(author, text string) Comment {
	return Comment{ID: s.id("C_"), Author: author, Body: text, created: s.tick()}
}

func (s *Server) head(p *Pull) string {
	if p.State == Open && !p.Fork {
		p.Head = cmp.Or(s.tip(p.Branch), p.Head)
	}
	return p.Head
}

// tip returns "" for a branch that was not pushed.
func (s *Server) tip(branch string) string {
	commit, _ := s.git("rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return commit
}

func (s *Server) git(args ...string) (string, error) {
	out, err := exec.Command("git", append([]string{"--git-dir", s.bare}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
