package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// openCode drives `opencode run`.
type openCode struct {
	skillFiles
	settings func() openCodeSettings
	env      variables
	isolated bool
}

func newOpenCode(m Machine) openCode {
	env := variablesOf(m.Environ)
	return openCode{skillFiles{m.Base}, sync.OnceValue(func() openCodeSettings { return readOpenCodeSettings(m, env) }), env, m.Isolated}
}

// model insists on a name, since the provider in it decides which credential the job gets.
func (o openCode) model(named string, _ work.Scrutiny) (string, error) {
	named = cmp.Or(named, o.settings().Model)
	if provider, model, _ := strings.Cut(named, "/"); provider == "" || model == "" {
		return "", cmp.Or(o.settings().err, fmt.Errorf("OpenCode needs a model as PROVIDER/MODEL, and has %q; set model to one that `opencode models` lists", named))
	}
	return named, o.settings().err
}

func (o openCode) brief(r request) briefing {
	return briefing{head: o.head(r.role.skills) + answerInWords(r.call.Phase) + "\n\n", allowed: r.allowed(r.call.Phase)}
}

// answerInWords asks for the answer where the program takes no schema.
func answerInWords(phase work.Phase) string {
	return "Your last message is your answer to the runner: one JSON object that fits this schema, with nothing after it.\n" + string(schemaJSON(phase, false))
}

// openCodeEnv keeps a start of OpenCode from changing the machine: it installs no newer version, and stores no session.
var openCodeEnv = []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DB=:memory:"}

func (o openCode) start(r request) (job.Job, reader, error) {
	type agent struct {
		Mode       string      `json:"mode"`
		Permission permissions `json:"permission"`
	}
	settings, err := json.Marshal(struct {
		// Its snapshots would copy the checkout at each step, and a shared session is public.
		Snapshot     bool             `json:"snapshot"`
		Share        string           `json:"share"`
		Instructions []string         `json:"instructions"`
		Agent        map[string]agent `json:"agent"`
	}{
		// The prompt's request for an answer would be lost when a long call is compacted.
		Share: "disabled", Instructions: []string{openCodeVariable(job.EnvIn) + "/answer.md"},
		Agent: map[string]agent{"ralph": {"primary", openCodePermissions(r)}},
	})
	// With a title it asks no second model for one. Only its log names the cause of some errors.
	argv := slices.Concat(r.role.command, []string{
		"run", "--format", "json", "--auto", "--agent", "ralph", "--title", "ralph", "--model", r.role.model, "--print-logs", "--log-level", "ERROR",
	})
	env := append(slices.Clone(openCodeEnv), "OPENCODE_CONFIG_CONTENT="+string(settings),
		fmt.Sprint("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS=", r.commandTimeout().Milliseconds()))
	if !r.opts.Settings.PersonalSetup {
		argv = append(argv, "--pure")
		env = append(env, "OPENCODE_DISABLE_EXTERNAL_SKILLS=1")
	}
	return job.Job{Argv: append(argv, r.role.flags...), Env: env, Files: []job.File{{Name: "answer.md", Data: []byte(answerInWords(r.call.Phase))}}},
		&openCodeReader{meter: meter{request: r}, credential: cmp.Or(o.keys(r.role.model).credential, "`opencode auth list`")},
		cmp.Or(err, o.require(r.role.skills))
}

// openCodeVariable is what OpenCode replaces with a variable's value in its settings.
func openCodeVariable(name string) string { return "{env:" + name + "}" }
