package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

const (
	projectSettings = ".claude/settings.json"
	localSettings   = ".claude/settings.local.json"
	maxSettingsMiB  = 4
)

// loginSettings is the part of a settings file of Claude Code that says how it reaches its model.
type loginSettings struct {
	Env                 map[string]envValue `json:"env,omitempty"`
	APIKeyHelper        string              `json:"apiKeyHelper,omitempty"`
	AWSAuthRefresh      string              `json:"awsAuthRefresh,omitempty"`
	AWSCredentialExport string              `json:"awsCredentialExport,omitempty"`
	GCPAuthRefresh      string              `json:"gcpAuthRefresh,omitempty"`
	ProxyAuthHelper     string              `json:"proxyAuthHelper,omitempty"`
	ForceLoginMethod    string              `json:"forceLoginMethod,omitempty"`
	ForceLoginOrgUUID   json.RawMessage     `json:"forceLoginOrgUUID,omitempty"`
	ModelOverrides      map[string]string   `json:"modelOverrides,omitempty"`
}

func (s loginSettings) runsCommands() bool {
	return cmp.Or(s.APIKeyHelper, s.AWSAuthRefresh, s.AWSCredentialExport, s.GCPAuthRefresh, s.ProxyAuthHelper) != ""
}

// envValue is a variable's value, which people also write as a number or as true.
type envValue string

// UnmarshalJSON takes a string's text, and anything else as it is written.
func (v *envValue) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(v)) != nil {
		*v = envValue(data)
	}
	return nil
}

// configDir is where a person's own settings, skills and plugins are. It is empty without a home.
func configDir(environ []string) string {
	if home := config.Getenv(environ, "HOME"); home != "" {
		return cmp.Or(config.Getenv(environ, "CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	}
	return config.Getenv(environ, "CLAUDE_CONFIG_DIR")
}

// settingsFile is one of Claude Code's JSON files. dir is for messages.
type settingsFile struct {
	files     fs.FS
	dir, name string
}

func fileIn(dir, name string) settingsFile {
	if dir == "" {
		return settingsFile{name: name}
	}
	return settingsFile{os.DirFS(dir), dir, name}
}

// localSettingsOf returns a checkout's untracked settings. A worktree with none shares those of the primary checkout.
func localSettingsOf(repo *git.Repo) settingsFile {
	primary, linked := strings.CutSuffix(repo.CommonDir, "/.git")
	if _, err := os.Stat(filepath.Join(repo.Dir, localSettings)); err != nil && linked {
		return fileIn(primary, localSettings)
	}
	return fileIn(repo.Dir, localSettings)
}

// readOver lays what a file sets over the value, if there is such a file. Claude Code passes
// over a file that it cannot parse, and would then bill somebody else without a word.
func readOver[T any](value *T, f settingsFile) error {
	text, err := textfile.Read(f.files, f.name, maxSettingsMiB)
	if err == nil && strings.TrimSpace(text) != "" {
		err = json.Unmarshal([]byte(text), value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return work.Faultf(work.Usage, "%s cannot be read: %w; fix that file, since it may say how Claude Code logs in", filepath.Join(f.dir, f.name), err)
	}
	return nil
}

// cutSettingsFlag takes --settings out of a phase's flags, and returns its last value.
func cutSettingsFlag(flags []string) (rest []string, value string) {
	for i := 0; i < len(flags); i++ {
		if joined, ok := strings.CutPrefix(flags[i], "--settings="); ok {
			value = joined
		} else if flags[i] == "--settings" && i+1 < len(flags) {
			i++
			value = flags[i]
		} else {
			rest = append(rest, flags[i])
		}
	}
	return rest, value
}

// settingsFor returns the file for --settings, or nil if none is needed, and the flags that go with it.
// Claude Code heeds only the last --settings, so one among a phase's flags is merged into the file.
func (l claudeLogin) settingsFor(flags []string) (file []byte, rest []string, err error) {
	merged := l.settings
	rest, own := cutSettingsFlag(flags)
	// A container's flags may name a file that only it has.
	if file, _ = json.Marshal(merged); string(file) == "{}" || own != "" && l.isolated {
		return nil, slices.Clone(flags), nil
	}
	if own == "" {
		return file, rest, nil
	}
	if !strings.HasPrefix(strings.TrimSpace(own), "{") {
		if !filepath.IsAbs(own) {
			own = filepath.Join(l.root, own)
		}
		own, err = textfile.Read(os.DirFS(filepath.Dir(own)), filepath.Base(own), maxSettingsMiB)
	}
	merged.Env, merged.ModelOverrides, merged.ForceLoginOrgUUID = maps.Clone(merged.Env), maps.Clone(merged.ModelOverrides), slices.Clone(merged.ForceLoginOrgUUID)
	var all map[string]json.RawMessage
	if err = cmp.Or(err, json.Unmarshal([]byte(own), &merged), json.Unmarshal([]byte(own), &all)); err == nil {
		file, _ = json.Marshal(merged)
		err = json.Unmarshal(file, &all)
	}
	if err != nil {
		return nil, nil, work.Faultf(work.Usage, "--settings in a phase's flags: %w; fix it or remove it from ralph.toml", err)
	}
	file, err = json.Marshal(all)
	return file, rest, err
}
