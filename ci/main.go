// Works through a refined backlog unattended, and opens one proven pull request per story.
//
// The loop runs on your machine, beside the checkout and its DDEV site. These
// functions start it, and run its jobs in containers. `ralph init` sets a project up for them.
package main

import (
	"context"
	"encoding/json"
	"os"

	_ "ralph/ci/early" // runs before the generated client
	"ralph/ci/internal/dagger"
	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/container"
	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/worker"
)

// In a job's container this program is the supervisor and the ddev shim.
func init() { guest.Dispatch() }

// Ralph is the way to the bridge on the caller's machine.
type Ralph struct {
	Bridge  *dagger.Service   // +private
	Socket  *dagger.Socket    // +private
	Token   *dagger.Secret    // +private
	Overlay *dagger.Directory // +private
	// Credentials holds the secrets that were given, and Variables their names in the same order.
	Credentials []*dagger.Secret // +private
	Variables   []string         // +private
}

// New takes its first three arguments from the project's .env. A credential
// that is not given here comes from the environment of `dagger call`.
//
// +cache="session"
func New(
	// The bridge's port
	// +optional
	bridge *dagger.Service,
	// The socket over which a job reaches the bridge
	// +optional
	socket *dagger.Socket,
	// The command that starts the bridge and prints a token for it
	// +optional
	token *dagger.Secret,
	// A folder to copy over the root of every job's image
	// +optional
	overlay *dagger.Directory,
	// +optional
	anthropicApiKey *dagger.Secret, //nolint:revive // Dagger makes the flag's name from this spelling
	// +optional
	claudeCodeOauthToken *dagger.Secret,
	// +optional
	codexApiKey *dagger.Secret, //nolint:revive // as above
	// +optional
	jiraEmail *dagger.Secret,
	// +optional
	jiraApiToken *dagger.Secret, //nolint:revive // as above
	// +optional
	ghToken *dagger.Secret,
	// +optional
	ghEnterpriseToken *dagger.Secret,
	// +optional
	mittwaldApiToken *dagger.Secret, //nolint:revive // as above
	// The private key for mittwald's SSH
	// +optional
	mittwaldSshKey *dagger.Secret, //nolint:revive // as above
	// The token of a gateway in ANTHROPIC_BASE_URL
	// +optional
	anthropicAuthToken *dagger.Secret,
	// +optional
	awsBearerTokenBedrock *dagger.Secret,
	// +optional
	anthropicFoundryApiKey *dagger.Secret, //nolint:revive // as above
) *Ralph {
	r := &Ralph{Bridge: bridge, Socket: socket, Token: token, Overlay: overlay}
	for variable, secret := range map[string]*dagger.Secret{
		config.AnthropicAPIKey: anthropicApiKey, config.ClaudeOAuthToken: claudeCodeOauthToken, config.CodexAPIKey: codexApiKey,
		config.GatewayToken: anthropicAuthToken, config.BedrockToken: awsBearerTokenBedrock, config.FoundryAPIKey: anthropicFoundryApiKey,
		config.JiraEmail: jiraEmail, config.JiraAPIToken: jiraApiToken, config.GHToken: ghToken, config.GHEnterpriseToken: ghEnterpriseToken,
		config.MittwaldAPIToken: mittwaldApiToken, config.MittwaldSSHKey: mittwaldSshKey,
	} {
		if secret != nil {
			r.Credentials, r.Variables = append(r.Credentials, secret), append(r.Variables, variable)
		}
	}
	return r
}

// A run's prompts, transcripts, diffs, logs and report, also after a failure. Export them outside the checkout
//
// +cache="session"
func (r *Ralph) Artifacts(
	ctx context.Context,
	// The run's id (default: the newest)
	// +optional
	run string,
) (*dagger.Directory, error) {
	const dir = "artifacts"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := r.call(ctx, call{line: worker.CommandLine{"artifacts"}.Text("run", run), collect: dir}); err != nil {
		return nil, err
	}
	return dag.CurrentModule().Workdir(dir), nil
}

// The tool image, for export or publishing
//
// +cache="session"
func (r *Ralph) Image(
	ctx context.Context,
	// Such as linux/amd64 or linux/arm64 (default: the engine's)
	// +optional
	platform dagger.Platform,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
) (*dagger.Container, error) {
	var launch protocol.Launch
	if r.Bridge != nil || config != "" || len(set) > 0 {
		settings, err := r.call(ctx, call{line: worker.CommandLine{"bridge", "image"}.Text("config", config).Set(set), quiet: true})
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal([]byte(settings), &launch.Image); err != nil {
			return nil, err
		}
	}
	engine, err := container.Connect(ctx)
	if err == nil {
		engine.Overlay, err = idOf(ctx, r.Overlay)
	}
	if err != nil {
		return nil, err
	}
	id, err := engine.Image(ctx, launch.Image, string(platform))
	return dagger.Ref[*dagger.Container](dag, dagger.ID(id)), err
}

// Open a terminal in a container like the agent's, with the checkout, ddev and the model's credential. Edits are copied to your checkout
//
// +cache="session"
func (r *Ralph) Shell(
	ctx context.Context,
	// Run this command line instead of opening a terminal
	// +optional
	command string,
	// A ready-made image for all jobs
	// +optional
	image string,
	// A settings file to read instead of the base branch's ralph.toml
	// +optional
	config string,
	// Further settings, each as key=value
	// +optional
	set []string,
) (string, error) {
	line := worker.CommandLine{"bridge", "shell"}.Text("command", command).Common(image, config, set)
	return r.call(ctx, call{line: line, terminal: command == ""})
}
