package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"ralph/internal/work"
)

// openCodeEvent holds what matters of a line of `opencode run --format json`.
type openCodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string
		State              struct {
			Title, Error string
			Input        struct{ Command, FilePath, Pattern, URL, Content string }
		}
		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Error openCodeError
}

type openCodeError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		ResponseHeaders       map[string]string
	}
}

// openCodeReader follows a call of OpenCode, which reports tokens and dollars after each step: a request, and the tools that it asked for.
type openCodeReader struct {
	meter
	credential string // its name, for messages

	started, inStep, worked bool
	// text and reason are those of the last step. failure is an error that no step has followed.
	text, reason string
	failure      *openCodeError
	answer       json.RawMessage
	wrote        map[string]string
	denials      []denial
}

func (r *openCodeReader) line(data []byte) {
	var e openCodeEvent
	_ = json.Unmarshal(data, &e) // a line that is not an event leaves e empty
	switch part := e.Part; e.Type {
	case "step_start":
		r.started, r.inStep, r.text = true, true, ""
	case "text":
		if r.text += part.Text; !json.Valid(finalObject(part.Text)) && brief(part.Text) != "" {
			r.call.Activity(brief(part.Text))
		}
	case "tool_use":
		r.takeTool(&e)
	case "step_finish":
		r.inStep, r.worked, r.reason, r.failure = false, true, part.Reason, nil
		r.add(usage{part.Tokens.Input + part.Tokens.Cache.Write, part.Tokens.Cache.Read, part.Tokens.Output + part.Tokens.Reasoning}, part.Cost)
		// A step that compacts the context stops too, and the work goes on after it.
		if part.Reason == "stop" && r.answer == nil && !r.stopped() {
			r.answer = answered(work.Reply{}, r.call.Phase, finalObject(r.text)).Answer
		}
		if r.answer != nil {
			r.turns++
			r.finish()
		} else {
			r.nextTurn()
		}
	case "error":
		r.started, r.failure = true, &e.Error
	}
}

func (r *openCodeReader) takeTool(e *openCodeEvent) {
	state, tool := e.Part.State, e.Part.Tool
	if tool != "" {
		tool = strings.ToUpper(tool[:1]) + tool[1:]
	}
	tool = cmp.Or(map[string]string{"Webfetch": "WebFetch", "Websearch": "WebSearch", "Apply_patch": "Edit"}[tool], tool)
	in := state.Input
	r.call.Activity(brief(tool + " " + cmp.Or(in.Command, in.FilePath, in.Pattern, in.URL, state.Title)))
	switch {
	case strings.Contains(state.Error, "rule which prevents you"):
		d := denial{Tool: tool}
		d.Input.Command, d.Input.Path, d.Input.URL = in.Command, in.FilePath, in.URL
		r.denials = append(r.denials, d)
	case tool == "Write" && state.Error == "" && r.call.Phase == work.PhaseCheck:
		if r.wrote == nil {
			r.wrote = map[string]string{}
		}
		r.wrote[state.Title] = in.Content // the title is the path in the checkout
	}
}

func (r *openCodeReader) reply(end ending) (work.Reply, error) {
	reply := r.spent()
	reply.Wrote, reply.Denied = r.wrote, r.denied(r.call, r.denials)
	reply.CostUnknown = r.inStep && !r.worked && r.failure == nil
	switch {
	case r.answer != nil:
		reply.Answer = r.answer
	case r.stopped():
		return reply, r.fault
	case r.failure != nil:
		return r.failed(reply, end)
	case end.failure() != "" && !r.inStep && strings.Contains(end.stderr, "stream error"): // it retries with no event
		return reply, noAnswerInTime()
	case r.reason == "length":
		reply.Failure = replyTooLong
	case end.failure() == "" && end.ExitCode == 0 && r.worked:
		return answered(reply, r.call.Phase, finalObject(r.text)), nil
	default:
		return r.unanswered(reply, end, r.started)
	}
	return reply, nil
}

func (r *openCodeReader) failed(reply work.Reply, end ending) (work.Reply, error) {
	data := r.failure.Data
	switch name, resets := r.failure.Name, r.failure.resets(time.Now()); {
	case name == "ContextOverflowError":
		reply.Failure = contextFull
	case name == "MessageOutputLengthError":
		reply.Failure = replyTooLong
	case name == "ContentFilterError":
		reply.Failure = filteredReply
	case name == "ProviderAuthError":
		return reply, refusedCredential(brief(data.Message), r.credential)
	case strings.Contains(end.stderr, "ModelNotFoundError"):
		return reply, unknownModel(r.role.model, r.call.Phase)
	case !resets.IsZero():
		return reply, usageLimit(resets)
	case name != "APIError" && !strings.Contains(end.stderr, "stream error"):
		return reply, work.Faultf(work.Broken, "opencode failed: %s; stderr.log among the call's artifacts says more", brief(name+" "+data.Message))
	default:
		return refusal{data.StatusCode, data.Message, r.worked, r.credential}.settle(reply, r.call.Phase)
	}
	return reply, nil
}

// resets returns when a usage limit lifts, or the zero time if the error is none. A wait of seconds is a plain rate limit.
func (e openCodeError) resets(now time.Time) time.Time {
	var body struct {
		Error struct {
			ResetsAt int64 `json:"resets_at"`
		}
	}
	_ = json.Unmarshal([]byte(e.Data.ResponseBody), &body) // most have no such field
	switch seconds, _ := strconv.Atoi(e.Data.ResponseHeaders["retry-after"]); {
	case e.Data.StatusCode != http.StatusTooManyRequests:
	case body.Error.ResetsAt > 0:
		return time.Unix(body.Error.ResetsAt, 0)
	case seconds > 60:
		return now.Add(time.Duration(seconds) * time.Second)
	}
	return time.Time{}
}
