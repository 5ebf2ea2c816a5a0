package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

// helperTimeout leaves a person time to unlock a password manager.
const helperTimeout = 2 * time.Minute

// apply logs a job in. A container cannot see this machine's commands and files, so for one
// it fetches what they hold, anew for each job since keys expire, and masks that.
func (l claudeLogin) apply(ctx context.Context, j job.Job, redactor *redact.Redactor) (job.Job, error) {
	given := variables{}
	maps.Copy(given, l.given)
	if l.err != nil {
		return j, l.err
	}
	if l.isolated {
		fetched, err := l.fetch(ctx)
		if err != nil {
			return j, err
		}
		redactor.Add(slices.Collect(maps.Values(fetched))...)
		maps.Copy(given, fetched)
	}
	return withVariables(j, given, l.isolated, redactor)
}

// lacksAccount reports whether a container needs a cloud account's credential that no variable holds.
func (l claudeLogin) lacksAccount() bool {
	return l.isolated && l.credential == byAccount && l.all.first(l.cloud.indicators) == ""
}

// exportsAWS reports whether this machine can turn an AWS profile into keys.
func (l claudeLogin) exportsAWS() bool {
	return l.cloud == aws && (l.personal.AWSCredentialExport != "" || slices.ContainsFunc(filepath.SplitList(l.all["PATH"]), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "aws"))
		return filepath.IsAbs(dir) && err == nil
	}))
}

// fetch runs the command of this machine that gives the credential, if one does.
func (l claudeLogin) fetch(ctx context.Context) (variables, error) {
	viaGateway := l.credential == byGateway && l.all[config.GatewayToken] == ""
	switch {
	case (l.credential == byHelper || viaGateway) && l.personal.APIKeyHelper != "":
		key, err := l.run(ctx, byHelper, l.personal.APIKeyHelper)
		// Claude Code sends a helper's key in the headers of both.
		return variables{config.AnthropicAPIKey: key, config.GatewayToken: key}, err
	case l.lacksAccount() && l.exportsAWS():
		return l.exportAWS(ctx)
	}
	return nil, nil
}

func (l claudeLogin) exportAWS(ctx context.Context) (variables, error) {
	what, command := "aws configure export-credentials, of the AWS CLI 2,", "aws configure export-credentials --format process"
	if l.personal.AWSCredentialExport != "" {
		what, command = "awsCredentialExport", l.personal.AWSCredentialExport
	}
	printed, err := l.run(ctx, what, command)
	if err != nil {
		return nil, err
	}
	type keys struct{ AccessKeyID, SecretAccessKey, SessionToken string }
	var exported struct {
		keys
		Credentials keys
	}
	_ = json.Unmarshal([]byte(printed), &exported) // an error could quote a key
	found := cmp.Or(exported.Credentials, exported.keys)
	if found.AccessKeyID == "" {
		return nil, work.Faultf(work.Credential, "%s printed no AccessKeyId; run it yourself to see why", what)
	}
	return variables{"AWS_ACCESS_KEY_ID": found.AccessKeyID, "AWS_SECRET_ACCESS_KEY": found.SecretAccessKey, "AWS_SESSION_TOKEN": found.SessionToken}, nil
}

// run starts a command in the home folder, where no file is of an agent's writing.
func (l claudeLogin) run(ctx context.Context, what, command string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", command)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = cmp.Or(l.all["HOME"], "/"), l.all.pairs(), &stderr, time.Second
	out, err := cmd.Output()
	printed := strings.TrimSpace(string(out))
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", work.Faultf(work.Credential, "%s failed (%w): %s; log in again, or fix that command", what, err, brief(stderr.String()))
	case printed == "":
		return "", work.Faultf(work.Credential, "%s printed nothing; log in again, or fix that command", what)
	}
	return printed, nil
}
