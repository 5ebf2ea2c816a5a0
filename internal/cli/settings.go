package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"ralph/internal/config"
	"ralph/internal/git"
)

// settingsReader finds ralph.toml. It is taken from the base branch, which the agent cannot write to.
type settingsReader struct {
	repo *git.Repo
	over []config.Layer
}

type foundSettings struct {
	settings config.Settings
	// branch is the base as it was read, such as origin/develop, and commit is its tip.
	branch, commit string
	source         string
	text           []byte
}

// settingsReader has the caller's variables and flags lie over the file.
func (a *app) settingsReader(repo *git.Repo) (settingsReader, error) {
	variables, err := config.FromEnviron(a.Environ)
	flags, flagsErr := a.flags.Layer()
	if err := cmp.Or(err, flagsErr); err != nil {
		return settingsReader{}, err
	}
	for _, warning := range config.Misspelt(a.Environ) {
		a.warn(warning)
	}
	return settingsReader{repo: repo, over: []config.Layer{variables, flags}}, nil
}

func (r settingsReader) merge(file config.Layer) config.Settings {
	return config.Merge(append([]config.Layer{file}, r.over...)...)
}

func (r settingsReader) fromFile(path, name string) (foundSettings, error) {
	file, err := os.Open(path)
	if err != nil {
		return foundSettings{}, usagef("cannot read the settings: %w", err)
	}
	defer file.Close()
	layer, err := config.FromFile(name, file)
	if err != nil {
		return foundSettings{}, err
	}
	return r.locate(foundSettings{settings: r.merge(layer), source: name})
}

// fromBase starts at the branch that would be the base with no file, since the file itself may name another.
func (r settingsReader) fromBase() (foundSettings, error) {
	first, err := r.fromBranch(r.merge(nil))
	if err != nil {
		return first, err
	}
	named := first.settings
	if first.source == "" {
		// The working tree's file only says where to look. It counts if that branch's own file agrees.
		if hint, err := r.fromFile(filepath.Join(r.repo.Dir, config.FileName), config.FileName); err == nil {
			named = hint.settings
		}
	}
	if first.isAt(named.Loop) {
		return first, nil
	}
	second, err := r.fromBranch(named)
	switch {
	case err != nil:
		return second, err
	case second.source != "" && second.isAt(second.settings.Loop):
		return second, nil
	case second.source != "" && first.source != "":
		return second, usagef("%s names the base %s, but %s names %s; make them agree, or pass --base",
			first.source, named.Loop.Base, second.source, second.settings.Loop.Base)
	}
	return r.locate(first)
}

// fromBranch reads the file on the base that where names. The result's settings may name another base.
func (r settingsReader) fromBranch(where config.Settings) (foundSettings, error) {
	found, err := r.locate(foundSettings{settings: where})
	if err != nil {
		return found, err
	}
	var layer config.Layer
	if found.commit != "" {
		found.text, err = fs.ReadFile(r.repo.FS(found.commit), config.FileName)
		if err == nil {
			found.source = config.FileName + " on " + found.branch
			layer, err = config.FromFile(found.source, bytes.NewReader(found.text))
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil
		} else {
			err = usagef("%s on %s: %w", config.FileName, found.branch, err)
		}
	}
	base := found.settings.Loop.Base
	if found.settings = r.merge(layer); found.settings.Loop.Base == "" {
		found.settings.Loop.Base = base
	}
	return found, err
}

// locate fills in the base, and the newer of its local and its remote-tracking branch.
func (r settingsReader) locate(found foundSettings) (foundSettings, error) {
	loop := &found.settings.Loop
	if loop.Base == "" {
		var err error
		if loop.Base, err = r.repo.DefaultBase(loop.Remote); err != nil {
			return found, err
		}
	}
	tracking := loop.Remote + "/" + loop.Base
	refs, err := r.repo.Refs("refs/heads/"+loop.Base, "refs/remotes/"+tracking)
	if err != nil {
		return found, err
	}
	local, remote := refs["refs/heads/"+loop.Base], refs["refs/remotes/"+tracking]
	localIsNewer := remote == "" || local == remote
	if !localIsNewer && local != "" {
		localIsNewer, err = r.repo.Contains(local, remote)
	}
	if found.branch, found.commit = tracking, remote; localIsNewer {
		found.branch, found.commit = loop.Base, local
	}
	return found, err
}

func (f foundSettings) isAt(loop config.Loop) bool {
	return f.branch == loop.Base || f.branch == loop.Remote+"/"+loop.Base
}

// differs says so when the ralph.toml that the user sees is not the one that counts.
func (f foundSettings) differs(root string) string {
	seen, err := os.ReadFile(filepath.Join(root, config.FileName))
	plain := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	switch {
	case err != nil || f.branch == "":
		return ""
	case f.source == "":
		return "ralph.toml is not committed on " + f.branch + ", so it is not read; commit it there, or pass --config ralph.toml"
	case !bytes.Equal(plain(seen), plain(f.text)):
		return "the working tree's ralph.toml differs from " + f.source + ", which is the one that ralph uses; to use yours, commit it there or pass --config ralph.toml"
	}
	return ""
}
