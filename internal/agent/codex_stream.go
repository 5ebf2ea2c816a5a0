package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ralph/internal/work"
)

// codexEvent holds what matters of a line of `codex exec --json`.
type codexEvent struct {
	Type, Message string
	Item          struct {
		Type, Text, Command, Tool, Query string
		Changes                          []struct{ Path string }
	}
	Error struct{ Message string }
	// The input includes the cached tokens, and the output those for reasoning.
	Usage struct {
		Input  int `json:"input_tokens"`
		Cached int `json:"cached_input_tokens"`
		Output int `json:"output_tokens"`
	}
}

// codexReader follows a call of Codex, which reports its tokens only at the end of a call that succeeds.
type codexReader struct {
	meter
	credential string // its name, for messages

	started, worked, retrying, completed bool
	answer, failure                      string
}

func (r *codexReader) line(data []byte) {
	var e codexEvent
	_ = json.Unmarshal(data, &e) // a line that is not an event leaves e empty
	switch item := e.Item; {
	case e.Type == "thread.started":
		r.started = true
	case e.Type == "error":
		r.retrying = true
		r.call.Activity(brief("the model's service failed: " + e.Message))
	case e.Type == "item.started":
		r.worked, r.retrying = true, false
		for _, change := range item.Changes {
			r.call.Activity(brief("Edit " + change.Path))
		}
		if item.Command != "" {
			r.call.Activity(brief("Bash " + withoutShell(item.Command)))
		} else if doing := brief(item.Tool + " " + item.Query); doing != "" {
			r.call.Activity(doing)
		}
	case e.Type != "item.completed" || item.Type == "error":
		r.end(&e)
	case item.Type == "agent_message":
		r.worked, r.retrying, r.answer = true, false, item.Text
		if !json.Valid([]byte(item.Text)) && brief(item.Text) != "" {
			r.call.Activity(brief(item.Text))
		}
	case item.Type == "reasoning":
		r.worked, r.retrying = true, false
	default: // a tool's result goes back to the model
		r.nextTurn()
	}
}

func (r *codexReader) end(e *codexEvent) {
	switch u := e.Usage; e.Type {
	case "turn.completed":
		r.completed = true
		r.add(usage{u.Input - u.Cached, u.Cached, u.Output}, 0)
		r.finish()
	case "turn.failed":
		r.failure = cmp.Or(e.Error.Message, "no reason given")
		r.finish()
	}
}

var shellAround = regexp.MustCompile(`(?s)^\S*sh -l?c (?:'(.*)'|"(.*)"|(\S+))$`)

func withoutShell(command string) string { return shellAround.ReplaceAllString(command, "$1$2$3") }

func (r *codexReader) reply(end ending) (work.Reply, error) {
	reply := r.spent()
	reply.CostUnknown = !r.completed && (r.worked || r.started && r.failure == "" && !r.retrying)
	switch {
	case r.completed:
		reply.Failure = ""
		return answered(reply, r.call.Phase, finalObject(r.answer)), nil
	case r.stopped():
		return reply, r.fault
	case r.failure != "":
		return r.failed(reply)
	case end.failure() != "" && r.retrying:
		return reply, noAnswerInTime()
	}
	return r.unanswered(reply, end, r.started)
}

// Codex says in prose why a call failed. For status 400 it passes the service's body on.
var (
	codexStatus = regexp.MustCompile(`status:? (\d{3})\b`)
	codexResets = regexp.MustCompile(`again at (?:(\w{3} \d+)\w\w(, \d{4} ))?(\d+:\d\d [AP]M)`)
)

func (r *codexReader) failed(reply work.Reply) (work.Reply, error) {
	f := refusal{message: r.failure, worked: r.worked, credential: r.credential}
	switch status := codexStatus.FindStringSubmatch(r.failure); {
	case status != nil:
		f.status, _ = strconv.Atoi(status[1])
	case strings.Contains(r.failure, "hit your usage limit"):
		return reply, usageLimit(codexResetTime(r.failure, time.Now()))
	case strings.Contains(r.failure, "context window"):
		reply.Failure = contextFull
		return reply, nil
	case strings.Contains(r.failure, "max_output_tokens"):
		reply.Failure = replyTooLong
		return reply, nil
	case strings.Contains(r.failure, "Missing environment variable"), strings.Contains(r.failure, "sign in again"):
		f.status = http.StatusUnauthorized
	case json.Valid([]byte(r.failure)):
		f.status = http.StatusBadRequest
	}
	return f.settle(reply, r.call.Phase)
}

// codexResetTime reads when a usage limit lifts. Codex gives the local minute, and the day unless that is today.
func codexResetTime(message string, now time.Time) time.Time {
	m := codexResets.FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	const day = "Jan 2, 2006 "
	at, err := time.ParseInLocation(day+"3:04 PM", cmp.Or(m[1]+m[2], now.Format(day))+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
