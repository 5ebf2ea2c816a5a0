package prd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/git"
	"ralph/internal/work"
)

// KeyPrefix starts the key of every story that is a PRD.
const KeyPrefix = "PRD-"

// Options are what a Backlog needs beside its file.
type Options struct {
	Repo *git.Repo
	// Base and Remote name the base branch and where it is pulled from.
	Base, Remote  string
	MaxDiscovered int
	// Calibration, if set, gives check and review their examples.
	Calibration func(fs.FS) (string, error)
	// Drafts is the folder outside the checkout for drafted PRDs that are not committed.
	Drafts string
	// NoRecords keeps a drafted PRD out of its branch for good, and PlanOnly until a run builds it.
	NoRecords, PlanOnly bool
	// Redact, if set, takes credentials out of the user's words before they are written.
	Redact func(string) string
	// Now defaults to time.Now.
	Now func() time.Time
}

// Backlog is one PRD as the loop sees it: the only story, and that story's records.
type Backlog struct {
	Options
	Key, Branch string

	// side has no name when the PRD is in the shared format.
	prd, progress, audit, side file
	// tag is the list that Task Master is on.
	tag string
	// drafted is the PRD's text for as long as the working tree has no such file.
	drafted []byte
	// source is the file in Drafts that drafted was read from, if any.
	source string
	// stale is what the run found at its start.
	stale Staleness
}

// Load opens the PRD in the file with the given absolute name.
func Load(name string, options Options) (*Backlog, error) { return load(name, nil, options) }

func load(name string, drafted []byte, options Options) (b *Backlog, err error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	b, name = &Backlog{Options: options, drafted: drafted}, resolved(name)
	b.tag = currentTag(name)
	if b.prd, err = place(b.Repo, name, false); err != nil {
		return nil, err
	}
	if b.progress, err = place(b.Repo, filepath.Join(filepath.Dir(name), progressName), b.prd.Loose); err != nil {
		return nil, err
	}
	if b.audit, err = place(b.Repo, filepath.Join(filepath.Dir(name), auditName), b.prd.Loose); err != nil {
		return nil, err
	}
	if b.prd.owners && !b.prd.Loose && drafted == nil { // the working tree may be on a branch that lacks it
		b.drafted, _ = readBounded(b.Repo.FS(b.Repo.Private.Start), b.prd.name)
	}
	d, err := b.Document()
	if err != nil {
		return nil, cmp.Or(b.checkCommitted(), err)
	}
	if !d.shared {
		if b.side, err = place(b.Repo, d.sideName(name), b.prd.Loose); err != nil {
			return nil, err
		}
	}
	b.Key, b.Branch = identity(b.label(), d)
	if err := b.Repo.CheckBranchName(b.Branch); err != nil {
		return nil, work.Faultf(work.Usage, "%s: branchName: %w", b.prd.Path, err)
	}
	return b, nil
}

// label names the PRD the same in either workspace, and a draft the same before and after it is committed.
func (b *Backlog) label() string {
	if b.Drafts != "" && filepath.Dir(b.prd.root) == resolved(b.Drafts) {
		return b.prd.name
	}
	return b.prd.label()
}

// identity derives key and branch only from what stays the same while a PRD is worked on.
func identity(name string, d *Document) (key, branch string) {
	switch {
	case d.BranchName != "":
		branch = d.BranchName
	case d.subject != "":
		branch = branchFor(d.subject, name+"\n"+d.tag)
	case d.released, d.shared: // its branch may exist already, under this name
		branch = branchFor(cmp.Or(d.Project, d.Stories[0].Title), name+"\n"+d.Project+"\n"+d.Stories[0].Title)
	default:
		branch = branchFor(cmp.Or(d.Project, subjectOf(name)), name+"\n"+d.Project)
	}
	return keyOf(name, branch), branch
}

func keyOf(name, branch string) string { return KeyPrefix + digest(name+"\n"+branch) }

func digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

var (
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
	umlauts   = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss")
)

const draftPrefix = "ralph/"

func branchFor(title, unique string) string {
	slug := notInSlug.ReplaceAllString(umlauts.Replace(strings.ToLower(title)), "-")
	return draftPrefix + cmp.Or(strings.Trim(fmt.Sprintf("%.32s", slug), "-"), "prd") + "-" + digest(unique)
}

// Path names the PRD: relative to the checkout, or absolute when it lies outside.
func (b *Backlog) Path() string { return b.prd.Path }

// StoryCommand is what a person types to have the PRD taken again. A draft is found by its branch.
func (b *Backlog) StoryCommand() string {
	if b.drafted != nil && !b.prd.owners {
		return "ralph story " + b.Key
	}
	return shellescape.QuoteCommand([]string{"ralph", "story", b.Key, "--prd", b.prd.Path})
}

// Loose reports whether the PRD is updated in place and never committed.
func (b *Backlog) Loose() bool { return b.prd.Loose }

// AuditPath names the log of the reconciliations, as Path names the PRD.
func (b *Backlog) AuditPath() string { return b.audit.Path }

// SidePath names the side file as Path names the PRD, or returns "" for a PRD that needs none.
func (b *Backlog) SidePath() string { return b.side.Path }

// Document reads the working tree's PRD as it is now.
func (b *Backlog) Document() (*Document, error) {
	data, err := b.prd.read()
	if errors.Is(err, fs.ErrNotExist) && b.drafted != nil {
		data, err = b.drafted, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, work.Faultf(work.Usage, "there is no PRD at %s; name one with --prd, or have one drafted with --task", b.prd.Path)
	} else if err != nil {
		return nil, work.Faultf(work.Usage, "cannot read the PRD: %w", err)
	}
	d, err := b.parse(data)
	if err != nil {
		return nil, err
	}
	return d, b.addSide(d, b.side.read)
}

func (b *Backlog) parse(data []byte) (*Document, error) {
	d, err := parse(b.prd.label(), data, b.tag)
	return d, invalid(b.prd.Path, err)
}

func (b *Backlog) addSide(d *Document, read func() ([]byte, error)) error {
	if b.side.name == "" {
		return nil
	}
	return invalid(b.side.Path, d.readSide(read()))
}

// Latest returns the newest version of the PRD. For a tracked PRD with unmerged work that is the one
// on its branch, whose name is returned too. Otherwise it is the one in the working tree.
func (b *Backlog) Latest() (d *Document, branch string, err error) {
	head, err := b.Repo.Head()
	if err != nil {
		return nil, "", err
	}
	tip, err := b.tip(b.Branch)
	if err != nil {
		return nil, "", err
	}
	d, err = b.Document()
	if err != nil || b.prd.Loose || tip == "" || head.Branch == b.Branch {
		return d, "", err
	}
	if merged, err := b.Repo.Contains(head.Commit, tip); err != nil || merged {
		return d, "", err
	}
	there, err := text(readBounded(b.Repo.FS(tip), b.prd.name))
	if err != nil || there == "" {
		return d, "", err
	}
	if known, err := b.inHistory(tip); err != nil || known {
		return d, "", err
	}
	if d, err = parse(b.prd.label(), []byte(there), b.tag); err != nil {
		return nil, b.Branch, invalid(b.Branch+":"+b.prd.Path, err)
	}
	return d, b.Branch, b.addSide(d, func() ([]byte, error) { return b.side.readIn(b.Repo.FS(tip)) })
}

// inHistory reports whether HEAD has had the commit's version of the PRD, as it has after a squash merge.
func (b *Backlog) inHistory(commit string) (bool, error) {
	blob, err := b.Repo.Resolve(commit + ":" + b.prd.name)
	if err != nil {
		return false, err
	}
	found, err := b.Repo.Run("log", "-1", "--format=%H", "--find-object="+blob, "HEAD", "--", b.prd.name)
	return found != "", err
}

// tip returns the commit of a branch, here or else on the remote, or "".
func (o Options) tip(branch string) (string, error) {
	if tip, err := o.Repo.Tip(branch); err != nil || tip != "" {
		return tip, err
	}
	return o.Repo.Resolve("refs/remotes/" + o.Remote + "/" + branch)
}

// Name tells this PRD from every other backlog.
func (b *Backlog) Name() string { return work.PRDBacklog(b.Key) }

// Check refuses a PRD that is invalid, or whose work would be committed on the base.
func (b *Backlog) Check(context.Context) error {
	if b.Branch == b.Base {
		return work.Faultf(work.Usage, "%s: branchName is the base branch, %s, on which ralph never commits; name another branch or leave it out", b.prd.Path, b.Base)
	}
	_, err := b.Document()
	return cmp.Or(b.checkCommitted(), err)
}

// Queue holds the PRD until all its stories are done.
func (b *Backlog) Queue(context.Context) ([]string, error) {
	d, err := b.Document()
	if err != nil || d.Unfinished() == 0 {
		return nil, err
	}
	return []string{b.Key}, nil
}
