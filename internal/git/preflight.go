package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// signTimeout leaves time to touch a key or type a passphrase, and ends a dialog that nobody answers.
const signTimeout = time.Minute

// CheckSigning signs a commit that is thrown away, if the user's commits are signed. It reports whether they are.
func (r *Repo) CheckSigning(ctx context.Context) (signs bool, err error) {
	committer, err := r.Committer()
	if err != nil || !committer.sign {
		return false, err
	}
	objects, err := os.MkdirTemp("", "ralph-objects-")
	if err != nil {
		return true, err
	}
	defer os.RemoveAll(objects)
	scratch := r.WithEnv("GIT_OBJECT_DIRECTORY=" + objects)
	tree, err := scratch.Pipe(strings.NewReader(""), "mktree")
	if err != nil {
		return true, err
	}
	limited, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	if _, err = scratch.output(limited, nil, "commit-tree", "-S", "-m", "Try the signer", tree); err == nil || ctx.Err() != nil {
		return true, ctx.Err()
	}
	if limited.Err() != nil {
		err = fmt.Errorf("the signer did not answer in %s", signTimeout)
	}
	return true, work.Faultf(work.Usage, "commit.gpgsign is on, but git cannot sign without a terminal: %v\n"+
		"Unlock the key in gpg-agent or ssh-agent, correct user.signingkey, or run `git config commit.gpgsign false`", err)
}

// CheckPush finds out whether the remote would take the branch, and leaves the remote as it was.
// An error means that it would not. A warning says what could not be told.
//
// A dry run shows only whether the user may push at all. The server's rules answer only to a real push,
// so the base's commit is pushed atomically as both BRANCH and BRANCH/probe. The rules see that push,
// and git then fails it as a whole, since no ref can lie below another.
func (r *Repo) CheckPush(ctx context.Context, remote, base, branch string) (warning string, err error) {
	tips, err := r.Fetch(ctx, remote, base, branch+"*")
	if err != nil || tips[base] == "" { // a missing base is reported by whoever needs it
		return "", err
	}
	// A branch that is there cannot be tried without moving it, so a free name of the same shape stands in.
	name := branch
	for tips[name] != "" {
		name += "0"
	}
	p := pushProbe{r, remote, "refs/heads/" + name}
	create, remove := tips[base]+":"+p.ref, ":"+p.ref
	refused := func(words string) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return work.Faultf(work.Credential, "%s refuses a push of %s:\n%s\nGet write access, choose a branch-prefix that its rules allow, or use --no-pr",
			remote, branch, words)
	}
	if dry := p.push(ctx, "", "--dry-run", create); !dry.accepted {
		return "", refused(dry.words)
	}
	pair := p.push(ctx, "", "--atomic", create, create+"/probe")
	switch {
	case pair.accepted: // by a server that does not keep refs as git does
		return p.undo(ctx, tips[base]) + pushProbe{r, remote, p.ref + "/probe"}.undo(ctx, tips[base]), ctx.Err()
	case unwritable.MatchString(pair.words):
		return "", refused(pair.words)
	case !declined.MatchString(pair.words):
		return "", ctx.Err()
	}

	// The rule may have minded only the second name. Deleting the absent branch asks it about the first alone.
	alone := p.push(ctx, "", remove)
	switch {
	case alone.accepted && name == branch:
		if created := p.push(ctx, "", create); !created.accepted {
			return "", refused(created.words)
		}
		return p.undo(ctx, tips[base]), ctx.Err()
	case declined.MatchString(alone.words) && pair.says(alone) && (name == branch || !strings.Contains(strings.Join(alone.messages, "\n"), name)):
		return "", refused(pair.words)
	}
	return fmt.Sprintf("%s declined a trial push, so it may refuse %s too:\n%s", remote, branch, pair.words), ctx.Err()
}

var (
	// declined and unwritable match the reasons that git gives for one ref.
	declined   = regexp.MustCompile(`(?im)^\S+ \[remote rejected\] \(.*(declined|denied|prohibited|protected|not allowed|not permitted|permission)`)
	unwritable = regexp.MustCompile(`(?m)^\S+ \[remote rejected\] \(unpacker error`)
)

// pushProbe tries pushes of one ref that the remote does not have.
type pushProbe struct {
	repo        *Repo
	remote, ref string
}

// pushReply is the remote's answer to a trial push.
type pushReply struct {
	accepted bool
	messages []string // what the server's rules printed
	words    string   // those, git's own errors, and the reason for each ref
}

// says reports whether the reply holds all of the other's messages.
func (a pushReply) says(other pushReply) bool {
	return !slices.ContainsFunc(other.messages, func(line string) bool { return !slices.Contains(a.messages, line) })
}

// push acts only while the ref is at the expected commit, or absent for "", so it never touches a branch that somebody has made meanwhile.
func (p pushProbe) push(ctx context.Context, expected string, args ...string) pushReply {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	out, err := p.repo.Main().Command(ctx, slices.Concat([]string{
		"push", "--porcelain", "--no-follow-tags", "--no-recurse-submodules", "--force-with-lease=" + p.ref + ":" + expected, p.remote,
	}, args)...).CombinedOutput()
	reply := pushReply{accepted: err == nil || errors.Is(err, exec.ErrWaitDelay)}
	var words []string
	for line := range strings.Lines(string(out)) {
		line = strings.TrimSpace(line)
		status := strings.Split(line, "\t") // flag, from:to, reason
		switch {
		case len(status) == 3 && status[0] == "!":
			_, ref, _ := strings.Cut(status[1], ":")
			words = append(words, strings.TrimPrefix(ref, "refs/heads/")+" "+status[2])
		case strings.HasPrefix(line, "remote: "):
			words, reply.messages = append(words, line), append(reply.messages, line)
		case line != "" && line != "Done" && !strings.HasPrefix(line, "To "):
			words = append(words, line)
		}
	}
	reply.words = strings.Join(words, "\n")
	return reply
}

// undo deletes what a trial push has made, also after Ctrl-C. It returns a warning when the remote keeps it.
func (p pushProbe) undo(ctx context.Context, commit string) string {
	if reply := p.push(context.WithoutCancel(ctx), commit, ":"+p.ref); !reply.accepted {
		return fmt.Sprintf("%s would not delete %s, which ralph created to test pushing; it contains no new commit, and you can delete it:\n%s", p.remote, p.ref, reply.words)
	}
	return ""
}
