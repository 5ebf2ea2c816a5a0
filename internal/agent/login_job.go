package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

const (
	// helperTimeout leaves a person time to unlock a password manager.
	helperTimeout   = 2 * time.Minute
	maxLoginFileMiB = 1
)

// Apply logs a job in. A container cannot see this machine's commands and files, so for one
// it fetches what they hold, anew for each job since keys expire, and masks that.
func (l Login) Apply(ctx context.Context, j job.Job, redactor *redact.Redactor) (job.Job, error) {
	given := variables{}
	maps.Copy(given, l.given)
	if l.isolated {
		fetched, err := l.fetch(ctx)
		if err != nil {
			return j, err
		}
		redactor.Add(slices.Collect(maps.Values(fetched))...)
		maps.Copy(given, fetched)
	}
	var exports string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		secret := config.NameIn(name, secretFiles)
		if !secret && !config.NameIn(name, publicFiles) {
			continue
		}
		text, err := textfile.Read(os.DirFS(filepath.Dir(given[name])), filepath.Base(given[name]), maxLoginFileMiB)
		if secret {
			redactor.Add(secretsInFile(text)...)
		}
		switch {
		case !l.isolated: // Claude Code reads the file itself
		case err != nil:
			return j, work.Faultf(work.Usage, "%s names %s, which cannot be copied to the agent's container: %w", name, given[name], err)
		default:
			j.Files = append(j.Files, job.File{Name: "login/" + name, Data: []byte(text)})
			exports += fmt.Sprintf(`export %s="%s/login/%[1]s"; `, name, jobIn)
			delete(given, name)
		}
	}
	if exports != "" {
		j.Argv = throughShell(exports+`exec "$@"`, j.Argv)
	}
	j.Login = given.pairs()
	return j, nil
}

// secretsInFile returns the secret fields of one of Google's credential files, and any other file whole.
func secretsInFile(text string) []string {
	type fields struct {
		Key     string `json:"private_key"`
		Refresh string `json:"refresh_token"`
		Client  string `json:"client_secret"`
	}
	var file struct {
		fields
		Source fields `json:"source_credentials"`
	}
	if json.Unmarshal([]byte(text), &file) != nil {
		return []string{text}
	}
	return []string{file.Key, file.Refresh, file.Client, file.Source.Key, file.Source.Refresh, file.Source.Client}
}

// lacksAccount reports whether a container needs a cloud account's credential that no variable holds.
func (l Login) lacksAccount() bool {
	return l.isolated && l.credential == byAccount && l.all.first(l.cloud.indicators) == ""
}

// exportsAWS reports whether this machine can turn an AWS profile into keys.
func (l Login) exportsAWS() bool {
	return l.cloud == aws && (l.personal.AWSCredentialExport != "" || slices.ContainsFunc(filepath.SplitList(l.all["PATH"]), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "aws"))
		return filepath.IsAbs(dir) && err == nil
	}))
}

// fetch runs the command of this machine that gives the credential, if one does.
func (l Login) fetch(ctx context.Context) (variables, error) {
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

func (l Login) exportAWS(ctx context.Context) (variables, error) {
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
func (l Login) run(ctx context.Context, what, command string) (string, error) {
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
		return "", work.Faultf(work.Credential, "%s failed (%w): %s; log in again, or mend it", what, err, brief(stderr.String()))
	case printed == "":
		return "", work.Faultf(work.Credential, "%s printed nothing; log in again, or mend it", what)
	}
	return printed, nil
}
