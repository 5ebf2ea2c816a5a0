package git

import (
	"strings"
	"time"

	"ralph/internal/work"
)

// Commit is one entry of a branch's history.
type Commit struct {
	ID, Subject string
	Merge       bool
	Time        time.Time
	Trailers    map[string]string
}

// Log returns the commits along tip's first parents that base lacks, oldest first.
func (r *Repo) Log(base, tip string) ([]Commit, error) {
	if base == tip {
		return nil, nil
	}
	out, err := r.remembered(objects(base, tip), "log", "-z", "--reverse", "--first-parent", "--no-show-signature",
		"--format=%H%n%P%n%s%n%cI%n%(trailers:only,unfold)", tip, "^"+base, "--")
	var commits []Commit
	for _, record := range fields(out) {
		lines := strings.Split(record, "\n")
		commit := Commit{ID: lines[0], Merge: strings.Contains(lines[1], " "), Subject: lines[2], Trailers: map[string]string{}}
		commit.Time, _ = time.Parse(time.RFC3339, lines[3]) // git prints nothing else
		for _, line := range lines[4:] {
			if name, value, ok := strings.Cut(line, ": "); ok {
				commit.Trailers[name] = value
			}
		}
		commits = append(commits, commit)
	}
	return commits, err
}

// Committer makes commits as the repository's user.
type Committer struct {
	repo *Repo
	sign bool
}

// Committer fails when git does not know who the user is.
func (r *Repo) Committer() (Committer, error) {
	if _, err := r.Run("var", "GIT_COMMITTER_IDENT"); err != nil {
		return Committer{}, work.Faultf(work.Usage, "git has no author for ralph's commits: set user.name and user.email with git config")
	}
	sign, err := r.Config("--type=bool", "commit.gpgsign")
	return Committer{repo: r, sign: sign == "true"}, err
}

// Commit makes a commit of exactly this tree. It moves no branch.
func (c Committer) Commit(tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if c.sign {
		args = append(args, "-S")
	}
	return c.repo.Pipe(strings.NewReader(strings.ReplaceAll(message, "\x00", "")), args...)
}

// CommitUnsigned makes a commit that is not meant to be delivered. It moves no ref.
func (r *Repo) CommitUnsigned(tree, message string, parents ...string) (string, error) {
	return Committer{repo: r}.Commit(tree, message, parents...)
}

// Save keeps a tree under a ref, as an unsigned commit on top of parent.
func (r *Repo) Save(ref, tree, parent, message string) (string, error) {
	commit, err := r.CommitUnsigned(tree, message, parent)
	if err != nil {
		return "", err
	}
	return commit, r.SetRef(ref, commit)
}
