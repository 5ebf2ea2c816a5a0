package agent

import (
	"cmp"
	"encoding/json"
	"regexp"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

func (a *Agent) codexJob() job.Job {
	sandbox := "read-only"
	if a.opts.Isolated { // its own sandbox does not start inside a container
		sandbox = "danger-full-access"
	}
	return job.Job{
		Argv:    []string{"sh", "-c", `exec codex exec --json --ephemeral --sandbox "$1" --output-schema "$` + job.EnvIn + `/schema.json" -`, "sh", sandbox},
		Files:   []job.File{{Name: "schema.json", Data: schemaJSON(work.PhaseReview, true)}},
		Secrets: []string{config.CodexAPIKey},
	}
}

// codexReader follows a call of codex exec. That reports no cost and is billed
// elsewhere, so it counts as nothing against the budgets; only the time limits and the number of review rounds bound it.
type codexReader struct {
	call   work.Call
	finish func()

	started, completed bool
	answer, failure    string
}

func (r *codexReader) line(data []byte) {
	var e struct {
		Type  string
		Item  struct{ Type, Text, Command string }
		Error struct{ Message string }
	}
	_ = json.Unmarshal(data, &e) // a line that is not an event leaves e empty
	switch {
	case e.Type == "thread.started":
		r.started = true
	case e.Type == "item.started" && e.Item.Command != "":
		r.call.Activity(brief("Bash " + e.Item.Command))
	case e.Type == "item.completed" && e.Item.Type == "agent_message":
		r.answer = e.Item.Text
	case e.Type == "turn.completed":
		r.completed = true
		r.finish()
	case e.Type == "turn.failed":
		r.failure = cmp.Or(brief(e.Error.Message), "no reason given")
		r.finish()
	}
}

// Codex gives the HTTP status only within the message of its turn.failed event.
var codexRefused = regexp.MustCompile(`status:? 40[123]\b`)

func (r *codexReader) reply(end ending) (work.Reply, error) {
	reply := work.Reply{Model: "codex"}
	switch {
	case r.completed:
		return answered(reply, r.call.Phase, json.RawMessage(r.answer)), nil
	case codexRefused.MatchString(r.failure):
		return reply, work.Faultf(work.Credential, "codex's credential was refused (%s); check CODEX_API_KEY or run codex login", r.failure)
	case r.failure != "":
		return reply, work.Faultf(work.Transient, "codex failed: %s", r.failure)
	case !r.started && end.failure() == "":
		return reply, work.Faultf(work.Broken, "codex exited with %d before it began: %s; install it or choose another critic", end.ExitCode, brief(end.stderr))
	}
	reply.Failure = cmp.Or(end.failure(), "codex ended with no answer")
	return reply, nil
}
