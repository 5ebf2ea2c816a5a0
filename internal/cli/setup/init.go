// Package setup owns the way to a first run: `ralph init` fits ralph to a
// repository, and `ralph doctor` checks all that a run needs without spending.
// `ralph uninit` is the way back.
package setup

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	workflows "ralph/.github"
	"ralph/internal/backlog/hub"
	"ralph/internal/cli/setup/stack"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/work"
)

//go:embed files
var embedded embed.FS

// Extras are the files that init adds on request.
type Extras struct{ Workflow, ProveWorkflow, HubTemplate, Skills bool }

type file struct{ name, text string }

// Init writes ralph.toml, with the given settings, and the extras. It leaves every file that is there as it is.
func Init(repo *git.Repo, given config.Layer, extras Extras) (Outcome, error) {
	root, err := os.OpenRoot(repo.Dir)
	if err != nil {
		return Outcome{}, err
	}
	defer root.Close()
	outcome, err := chooseSettings(repo, given)
	if err != nil {
		return outcome, err
	}
	files := []file{{name: config.FileName}}
	if outcome.Stack != nil {
		if files[0].text, err = settingsText(outcome.Settings, *outcome.Stack); err != nil {
			return outcome, err
		}
	}
	done := readReceipt(repo)
	for _, f := range append(files, extras.files(outcome.Settings)...) {
		done.noteEmpty(repo.Dir, path.Dir(f.name))
		switch err := create(root, f); {
		case errors.Is(err, fs.ErrExist):
			outcome.Kept = append(outcome.Kept, f.name)
		case err != nil:
			return outcome, fmt.Errorf("cannot write %s: %w", f.name, err)
		default:
			outcome.Wrote, done.Wrote[f.name] = append(outcome.Wrote, f.name), digest(f.text)
			if err := done.store(repo); err != nil {
				return outcome, err
			}
		}
	}
	dirty, err := repo.Dirty()
	outcome.Uncommitted = slices.DeleteFunc(dirty, func(name string) bool { return !slices.Contains(outcome.Kept, name) })
	return outcome, err
}

// chooseSettings decides the settings: from the ralph.toml that is there, else from a look at the project.
func chooseSettings(repo *git.Repo, given config.Layer) (Outcome, error) {
	var outcome Outcome
	existing, err := os.Open(filepath.Join(repo.Dir, config.FileName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		found, err := guess(repo)
		if err != nil {
			return outcome, err
		}
		// A DDEV site serves the checkout, so only a project with none can be worked on elsewhere.
		var chosen config.Layer
		if !found.DDEV {
			if chosen, err = config.FromFile(config.FileName, strings.NewReader(`workspace = "private"`)); err != nil {
				return outcome, err
			}
		}
		outcome.Stack, outcome.Settings = &found, fill(config.Merge(chosen, given), found)
	case err != nil:
		return outcome, err
	default:
		defer existing.Close()
		layer, err := config.FromFile(config.FileName, existing)
		if err != nil {
			return outcome, err
		}
		outcome.Settings = config.Merge(layer, given)
		outcome.Unwritten = !reflect.DeepEqual(outcome.Settings, config.Merge(layer))
	}
	loop := &outcome.Settings.Loop
	if loop.Base == "" {
		if loop.Base, err = repo.DefaultBase(loop.Remote); err != nil {
			return outcome, err
		}
	}
	head, err := repo.Head()
	address, _ := repo.RemoteURL(loop.Remote) // a repository may have no remote yet
	outcome.Branch, outcome.HasRemote = head.Branch, address != ""
	return outcome, err
}

// guess looks at the files that git tracks or would add, and so not at installed dependencies.
func guess(repo *git.Repo) (stack.Stack, error) {
	listed, err := repo.List("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	if err != nil {
		return stack.Stack{}, err
	}
	files := os.DirFS(repo.Dir)
	return stack.Guess(files, slices.DeleteFunc(listed, func(name string) bool {
		info, err := fs.Stat(files, name) // git also lists deleted files and submodules
		return err != nil || info.IsDir()
	}))
}

func (e Extras) files(settings config.Settings) []file {
	var files []file
	if e.Workflow {
		files = append(files, file{".github/workflows/ralph.yml", workflow(settings)})
	}
	if e.ProveWorkflow {
		text, _ := embedded.ReadFile("files/ralph-prove.yml") // it is compiled in
		files = append(files, file{".github/workflows/ralph-prove.yml", string(text)})
	}
	if e.HubTemplate {
		files = append(files, file{path.Join(settings.Memory.Hubs, hub.TemplateName), hub.Template()})
	}
	if e.Skills {
		for _, skill := range []string{"ralph-loop/SKILL.md", "ralph-story/SKILL.md"} {
			text, _ := embedded.ReadFile("files/" + skill) // it is compiled in
			files = append(files, file{".claude/skills/" + skill, string(text)})
		}
	}
	return files
}

// workflow lets the job's token read CI's results, and write to issues unless the backlog is Jira. The file that others call cannot: they would all have to grant that.
func workflow(settings config.Settings) string {
	text := strings.NewReplacer("# actions: read", "actions: read", "# checks: read", "checks: read", "# statuses: read", "statuses: read").Replace(workflows.Site)
	if settings.Backlog != work.GitHubBacklog && settings.Jira.URL != "" {
		return text
	}
	return strings.Replace(text, "# issues: write", "issues: write", 1)
}

// create returns fs.ErrExist for a name that is taken, even by a dangling link.
func create(root *os.Root, f file) error {
	if _, err := root.Lstat(f.name); err == nil {
		return fs.ErrExist
	}
	if err := root.MkdirAll(path.Dir(f.name), 0o755); err != nil {
		// Not wrapped: where a file has the folder's name, this is fs.ErrExist too, which the caller reads as "kept".
		return fmt.Errorf("its folder cannot be made: %s", err.Error())
	}
	out, err := root.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString(f.text)
	if err = errors.Join(err, out.Close()); err != nil {
		// Half a file would be kept by the next init.
		return errors.Join(err, root.Remove(f.name))
	}
	return nil
}
