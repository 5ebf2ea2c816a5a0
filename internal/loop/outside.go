package loop

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// outsideWork is what an attempt has made that its commit would not carry.
type outsideWork struct {
	// repositories are nested ones, and submodules with changes. ignored are files that git ignores.
	repositories, ignored, links []string
	// before and after are the site's configuration around the agent's call.
	before, after map[string]string
}

// beforeProofs looks at what the agent left, before the proofs replace it.
func (p *prover) beforeProofs(ctx context.Context) (o outsideWork, err error) {
	if o.repositories, err = p.branch.uncommittable(); err != nil {
		return o, err
	}
	if o.links, err = linksToCheckout(p.branch); err != nil {
		return o, err
	}
	if o.before, p.site.configured = p.site.configured, nil; o.before != nil {
		o.after, err = p.site.Configuration(ctx)
	}
	return o, err
}

// linksToCheckout returns the edited links that lead into the checkout by its absolute path, which no clone has.
func linksToCheckout(b *branch) ([]string, error) {
	changes, err := b.edits()
	return slices.DeleteFunc(git.Paths(changes), func(path string) bool {
		target, _ := os.Readlink(filepath.Join(b.repo.Dir, path))
		return !strings.HasPrefix(target+"/", b.repo.Dir+"/")
	}), err
}

func (o outsideWork) uncommittable() string {
	if len(o.links) > 0 {
		return "these links name the checkout by its absolute path, which no other clone has; make them relative: " + workspace.List(o.links)
	}
	if len(o.repositories) == 0 {
		return ""
	}
	return "git cannot commit the files in " + workspace.List(o.repositories) +
		"; remove the .git of a new repository, and undo the changes in a submodule"
}

// judge fails the green proof if work is missing from the tree, and otherwise adds what may explain a red gate.
func (o outsideWork) judge(ctx context.Context, s *site, green *work.Proof, subject proof.Subject, edited bool) error {
	fail := func(why string) { green.Holds, green.Note = false, strings.TrimPrefix(green.Note+"; "+why, "; ") }
	planned := slices.ContainsFunc(subject.Listed, func(file string) bool {
		_, err := os.Lstat(filepath.Join(s.ws.Checkout.Dir, file))
		return err == nil && slices.ContainsFunc(o.ignored, func(top string) bool { return strings.HasPrefix(path.Clean(file)+"/", top+"/") })
	})
	if len(o.ignored) > 0 && (!green.Holds || planned || !edited) {
		fail("git ignores " + workspace.List(o.ignored) + ", so those files are not committed and the gate does not see them; " +
			"if they are source files, move them or change .gitignore, and otherwise delete them")
	}
	if o.after == nil || maps.Equal(o.before, o.after) {
		return nil
	}
	deployed, err := s.Configuration(ctx)
	if lost := onlyInDatabase(o.before, o.after, deployed); deployed != nil && len(lost) > 0 {
		fail("changes to " + workspace.List(lost) + " were only in the database, and are gone now that it is restored; " +
			"make them again and export them with `ddev drush config:export -y`, or leave them out if they were only a trial")
	}
	return err
}

// onlyInDatabase returns the items that the agent changed, and that deploying its files left as they were.
func onlyInDatabase(before, after, deployed map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return after[name] == before[name] || deployed[name] != before[name] })
}
