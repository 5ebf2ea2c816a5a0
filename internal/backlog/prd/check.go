package prd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	defaultStaleAfter = 2 * time.Hour
	century           = 100 * 365 * 24 * time.Hour
)

type reconciliation struct {
	staleAfter time.Duration
	manual     bool
	checks     map[string][]Check
}

// Check is something to observe that shows a story built. It runs no code of the project's.
type Check struct {
	Type        string `json:"type"`
	Path        string `json:"path,omitempty"`
	Ref         string `json:"ref,omitempty"`
	Pattern     string `json:"pattern,omitempty"`
	Description string `json:"description,omitempty"`
}

// The types of check.
const (
	fileExists   = "fileExists"
	fileContains = "fileContains"
	gitGrep      = "gitGrep"
)

// parseReconciliation reads the member of the file's object.
func (d *Document) parseReconciliation(file *reader) error {
	d.reconciliation = reconciliation{staleAfter: defaultStaleAfter, checks: map[string][]Check{}}
	if file.get("reconciliation") == nil {
		return nil
	}
	r := readerOf(file.value("reconciliation"))
	if r.get("staleAfterMs") != nil {
		ms := read[float64](r, "staleAfterMs", "a number")
		if ms < 0 {
			r.failf("staleAfterMs must not be negative")
		}
		d.reconciliation.staleAfter = time.Duration(min(ms*float64(time.Millisecond), float64(century)))
	}
	d.reconciliation.manual = r.get("autoReconcile") != nil && !r.flag("autoReconcile")
	if raw := r.get("observableChecks"); raw != nil {
		if err := d.parseChecks(newReader(raw)); err != nil {
			r.failIn("observableChecks", "observableChecks: %w", err)
		}
	}
	if r.err != nil {
		return fmt.Errorf("line %d: reconciliation: %w", d.lineAt(r.failedAt), r.err)
	}
	return nil
}

func (d *Document) parseChecks(r *reader) error {
	for _, id := range r.names {
		if d.Story(id) == nil {
			r.failf("%q is not a task of this PRD", id)
		}
		for i, raw := range r.list(id) {
			check, err := parseCheck(raw)
			if err != nil {
				r.failf("task %s: check %d: %w", id, i+1, err)
			}
			d.reconciliation.checks[id] = append(d.reconciliation.checks[id], check)
		}
	}
	return r.err
}

func parseCheck(raw json.RawMessage) (Check, error) {
	r := newReader(raw)
	c := Check{Type: r.required("type"), Path: r.text("path"), Ref: r.text("ref"), Pattern: r.text("pattern"), Description: r.text("description")}
	switch c.Type {
	case fileExists:
		r.required("path")
	case fileContains:
		r.required("path")
		r.required("pattern")
	case gitGrep:
		// git grep would take each line as a separate pattern, and succeed when any one matches.
		if strings.ContainsAny(r.required("pattern"), "\n\x00") {
			r.failf("pattern must be one line")
		}
	default:
		r.failf("type must be %s, %s or %s, not %.40q", fileExists, fileContains, gitGrep, c.Type)
	}
	if c.Path != "" && !filepath.IsLocal(c.Path) {
		r.failf("path %q must be inside the repository", c.Path)
	}
	if strings.HasPrefix(c.Ref, "-") {
		r.failf("ref %q must not start with a dash", c.Ref)
	}
	return c, r.err
}

// observe runs the check. One that cannot be run counts as failed.
func (b *Backlog) observe(c Check) (passed bool, detail string) {
	if c.Type == gitGrep {
		return b.grep(c)
	}
	root, err := os.OpenRoot(b.Repo.Dir)
	if err != nil {
		return false, err.Error()
	}
	defer root.Close()
	if _, err := root.Stat(c.Path); err != nil {
		return false, err.Error()
	}
	if c.Type == fileExists {
		return true, c.Path + " exists"
	}
	data, err := readBounded(root.FS(), path.Clean(c.Path))
	switch {
	case err != nil:
		return false, err.Error()
	case !bytes.Contains(data, []byte(c.Pattern)):
		return false, fmt.Sprintf("%s does not contain %q", c.Path, c.Pattern)
	}
	return true, fmt.Sprintf("%s contains %q", c.Path, c.Pattern)
}

func (b *Backlog) grep(c Check) (passed bool, detail string) {
	ref := cmp.Or(c.Ref, "HEAD")
	tree, err := b.Repo.Resolve(ref + "^{tree}")
	if err != nil || tree == "" {
		return false, fmt.Sprintf("git knows no ref %q", ref)
	}
	args := []string{"grep", "--quiet", "--fixed-strings", "-e", c.Pattern, tree, "--", ":(literal)" + cmp.Or(c.Path, ".")}
	// The PRD is left out of the search: it contains the pattern, so every check would pass.
	for _, own := range b.Files() {
		if !filepath.IsAbs(own.Path) {
			args = append(args, ":(exclude,literal)"+own.Path)
		}
	}
	args = append(args, ":(exclude,glob)**/prd.json")
	err = b.Repo.WithEnv("GIT_LITERAL_PATHSPECS=0").Command(context.Background(), args...).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, fmt.Sprintf("no file at %s contains %q", ref, c.Pattern)
	} else if err != nil {
		return false, "git grep: " + err.Error()
	}
	return true, fmt.Sprintf("a file at %s contains %q", ref, c.Pattern)
}
