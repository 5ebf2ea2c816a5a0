package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"ralph/internal/cli/setup"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/site/mittwald"
	"ralph/internal/work"
)

// readBranch finds the change to prove, and the settings to prove it by. It changes nothing.
func (a *app) readBranch(repo *git.Repo, home journal.Home, ref string) (*provenBranch, error) {
	head, err := repo.Head()
	if err != nil {
		return nil, err
	} else if head.Commit == "" {
		return nil, usagef("this branch has no commit yet, so there is nothing to prove")
	}
	reader, err := a.settingsReader(repo)
	if err != nil {
		return nil, err
	}
	base, err := a.findBase(reader, head, ref)
	if err != nil {
		return nil, err
	}
	b := &provenBranch{
		project: &project{Root: repo.Dir, Repo: repo, Home: home, Base: repo.FS(base.commit)},
		result:  work.BranchProof{Branch: head.Branch, Commit: head.Commit, Base: base.branch, Gate: []string{}, Proofs: []work.Proof{}},
	}
	if err := b.measure(head, base.commit); err != nil {
		return nil, err
	}
	if b.result.Result == work.NothingToProve {
		// In a clone of one branch, that branch passes for the default one.
		if cut := cutHistory(repo, ""); cut != "" && ref == "" {
			return nil, usagef("nothing was proven: ralph found no base branch to compare HEAD with%s", cut)
		}
		return b, nil
	}
	if a.configFile != "" {
		b.Settings, b.Source = base.settings, base.source
	} else if err := b.readSettings(reader); err != nil {
		return nil, err
	}
	if len(b.Settings.Proofs.Gate) == 0 {
		return nil, usagef(`no gate is set and none can be guessed, so nothing could be proven; name your test command with --gate, or with gate = ["..."] in ralph.toml`)
	}
	// The setting is for runs, and is "checkout" by default. Only a flag or a variable asks for that here.
	private, _ := config.FromFile(config.FileName, strings.NewReader(`workspace = "private"`)) // it is a constant
	b.inCheckout = hasSite(os.DirFS(b.Root)) || hasSite(repo.FS(b.subject.Base)) || reader.merge(private).Workspace == config.WorkspaceCheckout
	return b, a.load(b)
}

// findBase resolves the ref, or with none the base branch.
func (a *app) findBase(reader settingsReader, head git.Head, ref string) (found foundSettings, err error) {
	repo := reader.repo
	switch {
	case a.configFile != "":
		found, err = reader.fromFile(a.path(a.configFile), a.configFile)
	case ref != "":
		found.settings = reader.merge(nil)
	default:
		if found, err = reader.fromBase(); err != nil {
			return found, err
		}
		// A branch that brings the first ralph.toml cannot name itself as the base.
		usual, _ := reader.fromBranch(reader.merge(nil)) // fromBase has read it too
		if itself, _ := repo.Contains(found.commit, head.Commit); itself && usual.source == "" {
			found = usual
		}
	}
	if err != nil {
		return found, err
	}
	if ref = cmp.Or(ref, found.settings.Loop.Base); ref != "HEAD" {
		found.settings.Loop.Base = ref
		if found, err = reader.locate(found); err != nil || found.commit != "" {
			return found, err
		}
	}
	found.branch = ref
	if found.commit, err = repo.Resolve(ref + "^{commit}"); err == nil && found.commit == "" {
		err = usagef("the base %s is not in this repository%s", ref, cutHistory(repo, "; fetch it, or name another with --base"))
	}
	return found, err
}

// readSettings takes the base's ralph.toml, else a guess from the merge base. The branch has a say only where neither gives a gate.
func (b *provenBranch) readSettings(reader settingsReader) error {
	r := &b.result
	onBase, err := settingsFile(b.Base)
	atFork, forkErr := settingsFile(b.Repo.FS(r.MergeBase))
	own, ownErr := settingsFile(b.Repo.FS(r.Commit))
	if err := cmp.Or(err, forkErr, ownErr); err != nil {
		return err
	}
	use := func(text []byte, source string) error {
		layer, err := config.FromFile(source, bytes.NewReader(text))
		b.Settings, b.Source = reader.merge(layer), source
		return err
	}
	if err := use(onBase, config.FileName+" on "+r.Base); err != nil {
		return err
	}
	if len(reader.merge(nil).Proofs.Gate) > 0 {
		b.Source = "as given"
	}
	if onBase == nil || len(b.Settings.Proofs.Gate) == 0 {
		if err := b.guess(own == nil); err != nil {
			return err
		}
	}
	switch {
	case len(b.Settings.Proofs.Gate) == 0 && own != nil:
		return use(own, "the branch's own "+config.FileName+", since "+r.Base+" has no gate")
	case !bytes.Equal(own, atFork) && !bytes.Equal(own, onBase):
		b.note("The branch changes ralph.toml. That change takes effect once it is on %s; to try it now, pass `--config ralph.toml`.", r.Base)
	}
	return nil
}

// settingsFile returns nil where there is no ralph.toml.
func settingsFile(files fs.FS) ([]byte, error) {
	text, err := fs.ReadFile(files, config.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, usagef("cannot read the settings: %w", err)
	}
	return append([]byte{}, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))...), nil
}

// guess fills in what init would. With orOwn, a base that gives no gate leaves that to the branch's files.
func (b *provenBranch) guess(orOwn bool) error {
	given := b.Settings
	guessed, kind, err := setup.GuessAt(b.Repo, b.result.MergeBase, given)
	if err != nil && len(given.Proofs.Gate) == 0 { // a given gate does without the guess
		return err
	}
	own, ownKind, ownErr := setup.GuessAt(b.Repo, b.result.Commit, given)
	source := "guessed for " + kind
	switch {
	case len(guessed.Proofs.Gate) == 0 && orOwn:
		if ownErr != nil {
			return ownErr
		}
		guessed, source = own, "guessed for "+ownKind+" from the branch's own files, since "+b.result.Base+" has no gate"
	case len(given.Proofs.Gate) > 0:
	case ownErr == nil && !reflect.DeepEqual([][]string{own.Proofs.Gate, own.Loop.Prepare}, [][]string{guessed.Proofs.Gate, guessed.Loop.Prepare}):
		b.note("The branch's own files suggest other gate or prepare commands than those of %s, which ralph used. Name others with `--gate` and `--prepare`.", b.result.Base)
	}
	// A pattern is guessed only once a file matches it, and the first such test may be the branch's.
	for _, pattern := range own.Proofs.Tests {
		if !slices.Contains(guessed.Proofs.Tests, pattern) {
			guessed.Proofs.Tests = append(guessed.Proofs.Tests, pattern)
		}
	}
	if len(given.Proofs.Gate) > 0 { // the guessed commands belong together
		guessed.Loop.Prepare, source = given.Loop.Prepare, b.Source
	}
	b.Settings, b.Source, b.guessedPrepare = guessed, source, len(given.Loop.Prepare) == 0
	return nil
}

// load makes the branch's project the command's own.
func (a *app) load(b *provenBranch) (err error) {
	s := &b.Settings
	if s.DB.Source == config.SourceMittwald && a.credentials.MittwaldAPIToken == "" {
		s.DB.Source = config.SourceCurrent
		b.note("The proofs ran on your present database, since %s is not set.", config.MittwaldAPIToken)
	} else if s.DB.Source == config.SourceMittwald {
		if a.credentials, err = mittwald.WithKeyFile(a.credentials, s.Mittwald); err != nil {
			return err
		}
	}
	s.DDEV.Dependencies = ddev.Dependencies(b.Root, s.DDEV)
	passedOn := host.LocalEnv(a.credentials.Withhold(a.Environ), job.Gate, s.PassEnv)
	a.hide(append(config.SecretsIn(passedOn), s.Reports.Webhook, a.credentials.MittwaldSSHKey)...)
	b.Credentials, b.Redactor, a.loaded = a.credentials, a.redactor, b.project
	return nil
}
