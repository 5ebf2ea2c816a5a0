package jira

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// acliScript logs in and runs one command. The login's files go to the job's own folder and end with
// it, so a developer's login stays as it is. printf is built in, so the token is in no process's arguments.
const acliScript = `command -v acli >/dev/null || exit 127
export HOME="$PWD" XDG_CONFIG_HOME="$PWD/.config"
unset DBUS_SESSION_BUS_ADDRESS
printf %s "$JIRA_API_TOKEN" | acli jira auth login --site "$1" --email "$JIRA_EMAIL" --token >/dev/null || exit 77
shift
cd "$RALPH_JOB_IN" && exec acli jira workitem "$@"`

const (
	exitNoLogin = 77
	exitNoACLI  = 127
	bodyFile    = "body.json"
)

// acli has no exit codes or error codes to speak of, so its words are all there is to go by.
var (
	transientWords    = regexp.MustCompile(`(?i)\b(status|code|HTTP):? (5\d\d|429)\b|too many requests|rate limit|unavailable|gateway|server error|timeout|connection|dial |\bEOF\b`)
	notFoundWords     = regexp.MustCompile(`(?i)does not exist|not found|can ?not find|no project could be found`)
	refusalWords      = regexp.MustCompile(`(?i)permission|forbidden|not allowed|error in the JQL`)
	noTransitionWords = regexp.MustCompile(`(?i)no allowed transitions`)
)

func classify(message string, otherwise error) error {
	kind := otherwise
	switch {
	case transientWords.MatchString(message):
		kind = errUnsure
	case notFoundWords.MatchString(message):
		kind = errNotFound
	case refusalWords.MatchString(message):
		kind = errRefused
	}
	return fmt.Errorf("%w: %s", kind, message)
}

// run runs one "acli jira workitem" command, with the body as the file bodyFile.
func (a *acli) run(ctx context.Context, body *adf.Node, args ...string) ([]byte, error) {
	j := job.Job{
		Kind: job.Tool, Label: "acli " + args[0], Argv: append([]string{"sh", "-c", acliScript, "acli", a.host}, args...),
		Secrets: []string{config.JiraEmail, config.JiraAPIToken}, Limits: job.Limits{Timeout: 5 * requestTimeout},
	}
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		j.Files = []job.File{{Name: bodyFile, Data: data}}
	}
	stdout, stderr := &clip.Head{Limit: maxReply}, &clip.Head{Limit: 2000}
	result, err := a.opts.Sandbox.Run(ctx, j, job.Streams{Stdout: stdout, Stderr: stderr})
	message := a.opts.Redact(stderr.Words())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("run acli: %w", err)
	case result.Ended != "":
		return nil, fmt.Errorf("%w: acli did not finish in %s", errUnsure, j.Limits.Timeout)
	case result.ExitCode == exitNoACLI:
		return nil, work.Faultf(work.Usage, "acli is not installed: install it, or set jira.driver to rest")
	case result.ExitCode == exitNoLogin && !transientWords.MatchString(message):
		return nil, badLogin(a.host, a.opts.Credentials, message+"; acli takes only tokens without scopes")
	case result.ExitCode != 0:
		return nil, classify(message, errUnsure)
	case stdout.Cut():
		return nil, fmt.Errorf("acli printed more than %d MiB", maxReply>>20)
	}
	return stdout.Bytes(), nil
}
