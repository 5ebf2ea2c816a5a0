package proof

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"ralph/internal/text/jsonfile"
)

// suiteFile holds a Suite, in the folder of the proofs that made it.
const suiteFile = "tests.json"

// Known remembers where the gate's results for a tree are stored. Trees that differ only in the runner's records share theirs.
type Known struct {
	// first is the tree by whose differences the others are told apart.
	first string
	files map[[sha256.Size]byte]string
}

func (p *Prover) knownAs(tree string) (key [sha256.Size]byte, err error) {
	if p.Known.first == "" {
		p.Known.first, p.Known.files = tree, map[[sha256.Size]byte]string{}
	}
	changes, err := p.Repo.Changes(p.Known.first, tree)
	digest := sha256.New()
	for _, c := range changes {
		if !Match(p.Protected, c.Path) {
			fmt.Fprintf(digest, "%s %s %q\n", c.Mode, c.Object, c.Path)
		}
	}
	return [sha256.Size]byte(digest.Sum(nil)), err
}

// remember stores the gate's results for a tree.
func (p *Prover) remember(tree, name string, suite Suite) error {
	if err := p.store(name, suite); err != nil || p.Known == nil {
		return err
	}
	key, err := p.knownAs(tree)
	if err == nil {
		p.Known.files[key] = name
	}
	return err
}

func (p *Prover) store(name string, suite Suite) error {
	data, err := json.Marshal(suite)
	if err != nil {
		return err
	}
	return os.WriteFile(name, p.Redactor.Bytes(data), 0o600)
}

// onBase returns what the gate shows on the base. It runs the gate only if no earlier proof has.
func (t *trial) onBase(ctx context.Context) (Suite, error) {
	tree, err := t.Repo.TreeOf(t.Base)
	if err != nil {
		return Suite{}, err
	}
	if t.Known != nil {
		key, err := t.knownAs(tree)
		var suite Suite
		if err != nil || jsonfile.Read(t.Known.files[key], &suite) == nil {
			return suite, err
		}
	}
	outcome, err := t.onFresh(ctx, tree, Exactly, run{what: "the gate without the change", commands: t.Settings.Gate, logPath: filepath.Join(t.Dir, "base.log"), watch: true, keepGoing: true})
	if err != nil {
		return Suite{}, err
	}
	if outcome.Unprepared {
		outcome.Failed = t.Settings.Gate
	}
	return outcome.Suite, t.remember(tree, filepath.Join(t.Dir, "base-"+suiteFile), outcome.Suite)
}

// FailedOnBase returns the gate's commands that failed on the base, if the proofs in dir ran them there.
func FailedOnBase(dir string) []string {
	var suite Suite
	_ = jsonfile.Read(filepath.Join(dir, "base-"+suiteFile), &suite) // with no file they did not
	return suite.Failed
}
