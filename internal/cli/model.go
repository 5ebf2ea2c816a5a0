package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
)

// requireModel refuses a run whose first call could only fail, since by then it would have claimed a story.
func (a *app) requireModel(ctx context.Context, p *project, isolated bool) error {
	const either = config.AnthropicAPIKey + ", or " + config.ClaudeOAuthToken + " from `claude setup-token`"
	if p.loginErr != nil {
		return p.loginErr
	}
	paid := p.Login.Payer() != ""
	if isolated {
		if !paid {
			return usagef("the agent's container has no credential for the model; set %s, or a gateway's or cloud provider's variables", either)
		}
		_, err := p.Login.Apply(ctx, job.Job{}, p.Redactor)
		return err
	}
	if _, err := host.LookPath(a.Environ, "claude"); err != nil {
		return usagef("claude is not on the PATH; install Claude Code, or pass --runtime dagger")
	}
	if !paid && a.loggedOut(ctx, p) {
		return usagef("Claude Code is not logged in; run `claude auth login`, or set %s", either)
	}
	return nil
}

// loggedOut is true only when Claude Code says so. Any other trouble is left for the first call to find.
func (a *app) loggedOut(ctx context.Context, p *project) bool {
	var answer bytes.Buffer
	_, _ = host.Supervise(ctx, host.Process{
		Argv: []string{"claude", "auth", "status"}, Dir: p.Root,
		Env: host.LocalEnv(a.Environ, job.Agent, p.Settings.PassEnv), Limits: job.Limits{Timeout: 30 * time.Second},
	}, job.Streams{Stdout: &answer})
	status := struct {
		LoggedIn bool `json:"loggedIn"`
	}{LoggedIn: true}
	return json.Unmarshal(answer.Bytes(), &status) == nil && !status.LoggedIn
}
