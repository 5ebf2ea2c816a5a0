// Package mittwald owns the way to the production database: a dump through mittwald's mw,
// in a tool job that holds the API token and the SSH key and nothing else.
package mittwald

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

const (
	defaultDumpCommand = "vendor/bin/drush sql:dump --gzip"
	dumpLimit          = 2 * time.Hour
	checkLimit         = 2 * time.Minute
	exitNotFound       = 127
	maxQuoted          = 2000
)

// prelude turns the key's text into the private file that ssh wants. mw has no option for
// host keys, so they go where ssh looks by itself.
const prelude = `set -eu
umask 077
if [ -n "${MITTWALD_SSH_KEY:-}" ]; then
	export MITTWALD_SSH_IDENTITY_FILE="$RALPH_JOB_IN/key"
	printf '%s\n' "$(printf '%s' "$MITTWALD_SSH_KEY" | tr -d '\r')" >"$MITTWALD_SSH_IDENTITY_FILE"
	unset MITTWALD_SSH_KEY
fi
while IFS= read -r line; do
	mkdir -p "$HOME/.ssh"
	grep -qsxF -e "$line" "$HOME/.ssh/known_hosts" || printf '\n%s\n' "$line" >>"$HOME/.ssh/known_hosts"
done <"$RALPH_JOB_IN/known_hosts"
`

// The dump leaves the job as a file, since a job's output streams are text for logs.
const dumpName = "production.sql.gz"

var identifier = regexp.MustCompile(`^\w[\w-]*$`)

// Production is a site hosted at mittwald.
type Production struct {
	settings config.Mittwald
	sandbox  job.Sandbox
}

// New returns the site that the settings name.
func New(settings config.Mittwald, sandbox job.Sandbox) *Production {
	return &Production{settings, sandbox}
}

// Origin names what Dump dumps.
func (p *Production) Origin() string {
	origin := "the mittwald app " + p.settings.AppID
	if detail := cmp.Or(p.settings.DatabaseID, p.settings.DumpCommand); detail != "" {
		origin += " (" + detail + ")"
	}
	return origin
}

// Dump writes the gzipped dump into dir and returns its path. The caller verifies it.
func (p *Production) Dump(ctx context.Context, dir string) (string, error) {
	const file = `"$RALPH_JOB_OUT/` + dumpName + `"`
	// Without -q, mw prints a status line in front of the dump.
	script, args := `exec mw "$@" >`+file, p.exec(cmp.Or(p.settings.DumpCommand, defaultDumpCommand))
	if p.settings.DatabaseID != "" {
		// With CI=true this command adds a line break to its output, so it writes the file itself.
		script, args = `exec mw "$@" -o `+file, []string{"database", "mysql", "dump", p.settings.DatabaseID, "-q", "--gzip"}
	}
	err := p.run(ctx, "dump production", script, args, dumpLimit, dir)
	return filepath.Join(dir, dumpName), err
}

// Check logs in over SSH and runs `true`. That tries the token, the app, the key and the host key.
func (p *Production) Check(ctx context.Context) error {
	return p.run(ctx, "check mittwald", `exec mw "$@"`, p.exec("true"), checkLimit, "")
}

func (p *Production) exec(command string) []string {
	return []string{"app", "exec", "-q", "-i", p.settings.AppID, command}
}

func (p *Production) run(ctx context.Context, label, script string, args []string, limit time.Duration, outDir string) error {
	if !identifier.MatchString(p.settings.AppID) {
		return work.Faultf(work.Usage, "mittwald.app-id is %q; set it to the app's id from `mw app list`", p.settings.AppID)
	}
	if id := p.settings.DatabaseID; id != "" && !identifier.MatchString(id) {
		return work.Faultf(work.Usage, "mittwald.database-id is %q; set it to an id from `mw database mysql list`", id)
	}
	j := job.Job{
		Kind: job.Tool, Label: label,
		Argv:    append([]string{"sh", "-c", prelude + script, "sh"}, args...),
		Secrets: []string{config.MittwaldAPIToken, config.MittwaldSSHKey},
		Files:   []job.File{{Name: "known_hosts", Data: wholeLines(p.settings.KnownHosts)}},
		Limits:  job.Limits{Timeout: limit},
	}
	if p.settings.SSHUser != "" {
		j.Env = []string{"MITTWALD_SSH_USER=" + p.settings.SSHUser}
	}
	said := clip.Head{Limit: maxQuoted}
	result, err := p.sandbox.Run(ctx, j, job.Streams{Stdout: io.Discard, Stderr: &said, OutDir: outDir})
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", label, err)
	case result.Ended != "":
		return work.Faultf(work.Broken, "%s: mw did not end within %s", label, limit)
	case result.ExitCode != 0:
		return explain(label, result.ExitCode, said.Words())
	}
	return nil
}

// explain goes by mw's words, since its exit code is the same for every failure.
func explain(label string, exitCode int, said string) error {
	mentions := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(said) }
	kind, advice := work.Broken, "check mittwald.app-id and mittwald.dump-command"
	switch {
	case exitCode == exitNotFound:
		advice = "install mw, the npm package @mittwald/cli"
	case mentions(`\b40[13]\b|token`):
		kind, advice = work.Credential, "set "+config.MittwaldAPIToken+" to a token that can read the project"
	case mentions(`host key verification`):
		advice = "put the server's line from your own known_hosts into mittwald.known-hosts"
	case mentions(`permission denied \(`):
		kind, advice = work.Credential, "set "+config.MittwaldSSHKey+" or mittwald.ssh-key-file to a key with no passphrase that mittwald knows"
	}
	return work.Faultf(kind, "%s: mw failed; %s. It said: %s", label, advice, said)
}

func wholeLines(text string) []byte {
	var lines []byte
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = fmt.Appendln(lines, line)
		}
	}
	return lines
}
