package cli

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof"
	"ralph/internal/report"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

type proveOptions struct {
	base           string
	json, markdown bool
	subject        proof.Subject
}

func proveCommand() command {
	var o proveOptions
	return command{
		name:    "prove",
		summary: "Check that the current branch passes the gate and that its tests really test the change",
		instead: "name the base with --base",
		help: `Makes the same proofs as a run, on any branch, whoever wrote it: the gate passes, the old tests still pass,
a new test fails without the change, the tests notice small faults put into the new lines, and no protected
file has changed. It calls no model and leaves your checkout as it was. When a proof fails, the exit code is 3.
The settings come from the base branch's ralph.toml; without one, ralph guesses the gate as "ralph init" does.
The commit trailers Change-Type, Changed-Test and Check-Only can stand in for --type, --changed-test and --check-only.`,
		examples: []string{
			"ralph prove",
			"ralph prove --base HEAD~1 --type fix",
			"ralph prove --changed-test 'TestTotal -- shipping is free from 50 euros now'",
			`ralph prove --gate "make test" --json`,
		},
		flags: func(set *flag.FlagSet) {
			set.StringVar(&o.base, "base", "", "the branch, tag or commit `REF` to compare with (default: the base branch)")
			set.Func("type", "the change's `TYPE`: "+changeTypes+". A feat or a fix must add or change a test", o.setType)
			set.Func("changed-test", "declare that an old test has to change, as `'TEST -- reason'`; repeat it for each", func(text string) error {
				change, err := work.ParseDeclaration(text)
				o.subject.Declared = append(o.subject.Declared, change)
				return err
			})
			set.Func("check-only", "declare that no test can show this change, and give the `REASON`", func(text string) error {
				if o.subject.CheckOnly = strings.TrimSpace(text); o.subject.CheckOnly == "" {
					return errors.New("give a reason")
				}
				return nil
			})
			set.BoolVar(&o.json, "json", false, "print JSON")
			set.BoolVar(&o.markdown, "markdown", false, "print Markdown, for example for a GitHub Actions job summary")
		},
		settings: []string{"gate", "prepare", "mutants", "runtime"},
		run:      func(ctx context.Context, a *app, _ []string) error { return a.prove(ctx, o) },
	}
}

const changeTypes = "feat, fix, refactor, test, docs, chore"

func isChangeType(text string) bool { return slices.Contains(strings.Split(changeTypes, ", "), text) }

func (o *proveOptions) setType(text string) error {
	if !isChangeType(text) {
		return errors.New("it must be one of " + changeTypes)
	}
	o.subject.Type = work.SliceType(text)
	return nil
}

func (a *app) prove(ctx context.Context, o proveOptions) error {
	if o.json && o.markdown {
		return usagef("choose one of --json and --markdown")
	}
	repo, home, err := a.checkout()
	if err != nil {
		return err
	}
	if err := a.giveCheckoutBack(ctx, repo, home); err != nil {
		return err
	}
	b, err := a.readBranch(repo, home, o.base)
	if err != nil {
		return err
	}
	if b.result.Result != work.NothingToProve {
		b.subject.Type, b.subject.CheckOnly, b.subject.Declared = o.subject.Type, o.subject.CheckOnly, o.subject.Declared
		if err := b.readTrailers(); err != nil {
			return err
		}
		if err := a.makeProofs(ctx, b); err != nil {
			return err
		}
	}
	return a.showProofs(b.result, o)
}

// provenBranch is a branch on its way through `ralph prove`.
type provenBranch struct {
	*project
	subject proof.Subject
	result  work.BranchProof
	// guessedPrepare says that nobody has asked for the prepare commands.
	guessedPrepare bool
	// inCheckout says that the proofs cannot be made in a copy.
	inCheckout bool
}

func (b *provenBranch) note(format string, args ...any) {
	b.result.Notes = append(b.result.Notes, fmt.Sprintf(format, args...))
}

// measure finds the change between HEAD and its merge base with a commit.
func (b *provenBranch) measure(head git.Head, tip string) (err error) {
	repo, r := b.Repo, &b.result
	if r.MergeBase, err = repo.MergeBase(tip, head.Commit); err != nil {
		return usagef("%s and HEAD have no commit in common%s", r.Base, cutHistory(repo, "; name another base with --base"))
	}
	count, err := repo.Run("rev-list", "--count", head.Commit, "^"+r.MergeBase, "--")
	if err != nil {
		return err
	}
	r.Commits, _ = strconv.Atoi(count) // git prints nothing else
	if r.Uncommitted, err = repo.Dirty(); err != nil {
		return err
	}
	b.subject = proof.Subject{Base: r.MergeBase, Tree: head.Tree, Outside: true}
	// Reading the change also brings its files into a partial clone, from which a copy could not fetch them.
	changed, err := repo.Run("diff-tree", "-r", "--shortstat", r.MergeBase, head.Commit, "--")
	if err != nil || changed != "" {
		return err
	}
	if r.Result = work.NothingToProve; len(r.Uncommitted) > 0 {
		return usagef("nothing was proven: HEAD has no committed change compared with %s, and ralph proves only what is committed; commit %s on a branch, and run again",
			r.Base, workspace.List(r.Uncommitted))
	}
	return nil
}

// cutHistory ends a message on a commit that was not found.
func cutHistory(repo *git.Repo, otherwise string) string {
	if shallow, _ := repo.Run("rev-parse", "--is-shallow-repository"); shallow != "true" {
		return otherwise
	}
	return ", since this is a shallow clone; fetch the base and the history with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, " +
		"or give actions/checkout `fetch-depth: 0`"
}

func (a *app) showProofs(result work.BranchProof, o proveOptions) (err error) {
	switch {
	case o.json:
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(result)
	case o.markdown:
		fmt.Fprint(a.Stderr, report.ProofsTable(result)) // for the job's log
		_, err = io.WriteString(a.Stdout, report.ProofsMarkdown(result))
	default:
		_, err = io.WriteString(a.Stdout, report.ProofsTable(result))
	}
	if err == nil && result.Result == work.NotProven {
		return exitCode(work.ExitAttention)
	}
	return err
}
