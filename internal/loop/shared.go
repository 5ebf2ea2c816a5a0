package loop

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// sharedNames are what teams call the branches that they all work from or deploy.
var sharedNames = regexp.MustCompile(`(?i)^(main|master|trunk|default|develop|development|dev|next|stable|staging|stage|production|prod|live|gh-pages|releases?([/-]v?\d.*)?|\d[\d.]*x?)$`)

// refuseSharedBranch returns a fault when the branch that a story names for itself is somebody else's.
// local is that branch's commit here, or "".
func (p *picker) refuseSharedBranch(story work.Story, facts branchFacts, local string, past []journal.Event) error {
	if story.Branch == "" {
		return nil
	}
	why, err := p.sharedByName(story.Branch)
	begun, _ := journal.Last(past, func(_ journal.Header, e *journal.Branched) bool { return e.Branch == facts.name })
	if why == "" && err == nil && begun == nil && !facts.pull.Mine && !strings.HasPrefix(facts.name, "ralph/") {
		why, err = p.sharedByHistory(facts, local)
	}
	if why == "" || err != nil {
		return err
	}
	return work.Faultf(work.Usage, "%s names %s as its branch, but %s, and ralph moves only a story's own branch; set branchName to a new name, or leave it out",
		story.Key, story.Branch, why)
}

func (p *picker) sharedByName(name string) (string, error) {
	tracking := "refs/remotes/" + p.settings.Remote + "/"
	theDefault, err := p.repo.Run("for-each-ref", "--format=%(symref)", tracking+"HEAD")
	switch first, _, _ := strings.Cut(name, "/"); {
	case strings.EqualFold(name, p.settings.Base): // a Mac's file system knows no case
		return "that is the base", err
	case strings.EqualFold(tracking+name, theDefault):
		return "that is the default branch", err
	case sharedNames.MatchString(name):
		return "that name is usually a branch that people share", err
	case first != name && slices.Contains([]string{"refs", "heads", "remotes", p.settings.Remote}, first):
		return "git would read that name as another branch", err
	}
	return "", err
}

// sharedByHistory judges a branch that this checkout has never worked on.
func (p *picker) sharedByHistory(facts branchFacts, local string) (string, error) {
	tracked, err := p.repo.Resolve("refs/remotes/" + p.settings.Remote + "/" + facts.name)
	pushed := facts.pushed
	if facts.staysLocal {
		pushed = tracked
	}
	tip := cmp.Or(facts.tip, pushed)
	if err != nil || tip == "" || pushed == "" && local == facts.base { // a person has just made it for the story
		return "", err
	}
	if inBase, err := p.repo.Contains(facts.base, tip); err != nil {
		return "", err
	} else if inBase {
		last, err := p.repo.Run("log", "-1", "--no-show-signature", "--format=%(trailers:key="+taskTrailer+")", tip, "--")
		if facts.pull.State == work.PullMerged && pushed == "" || pushed == "" && strings.TrimSpace(last) != "" {
			return "", err
		}
		return "that branch exists, and " + p.settings.Base + " contains it", err
	}
	commits, err := p.repo.Log(facts.base, tip)
	if err != nil || pushed == "" || slices.ContainsFunc(commits, byRalph) {
		return "", err
	}
	return p.othersOn(facts.base, tip)
}

// othersOn says who else has commits on a branch, unless they bring the story's own file.
func (p *picker) othersOn(base, tip string) (string, error) {
	changes, err := p.repo.Changes(base, tip)
	if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool {
		return c.Status != 'D' && slices.Contains(p.flow.records.Files(), work.OwnFile{Path: c.Path})
	}) {
		return "", err
	}
	user, _ := p.repo.Run("var", "GIT_AUTHOR_IDENT") // with no user, every author is somebody else
	authors, err := p.repo.Run("log", "--max-count=1000", "--no-show-signature", "--format=<%ae>", tip, "^"+base, "--")
	for author := range strings.FieldsSeq(authors) {
		if !strings.Contains(strings.ToLower(user), strings.ToLower(author)) {
			return "that branch is pushed and contains the work of " + author, err
		}
	}
	return "", err
}
