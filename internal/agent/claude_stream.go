package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// claudeEvent holds what matters of a line of Claude Code's stream-json output.
type claudeEvent struct {
	Type    string   `json:"type"`
	Subtype string   `json:"subtype"`
	Model   string   `json:"model"`
	Skills  []string `json:"skills"`
	Dir     string   `json:"cwd"`
	Error   string   `json:"error"`
	Attempt int      `json:"attempt"`
	Status  int      `json:"error_status"`
	Message struct {
		Content []struct {
			Type, Name, Text string
			Input            struct {
				Command, Pattern, Skill, Content string
				Path                             string `json:"file_path"`
			}
		}
	} `json:"message"`
	RateLimit struct {
		Status   string
		ResetsAt float64
	} `json:"rate_limit_info"`
	Tasks []json.RawMessage `json:"tasks"`

	IsError        bool            `json:"is_error"`
	Result         string          `json:"result"`
	Errors         []string        `json:"errors"`
	Answer         json.RawMessage `json:"structured_output"`
	Turns          int             `json:"num_turns"`
	Cost           *float64        `json:"total_cost_usd"`
	TerminalReason string          `json:"terminal_reason"`
	APIStatus      int             `json:"api_error_status"`
	APIError       string          `json:"api_error"`
	StopReason     string          `json:"stop_reason"`
	Denials        []denial        `json:"permission_denials"`
}

// claudeReader follows a call of Claude Code.
type claudeReader struct {
	request
	model      string
	credential string // its name, for messages

	dir             string // the checkout, as the agent sees it
	wrote           map[string]string
	denials         []denial
	started, worked bool
	apiError        string // the kind of the last message, if that was an error
	retrying        bool
	resets          time.Time
	fault           error // why the call was cut short
	background      bool  // whether a command still runs in the background
	// Claude Code gives a further result each time that such a command ends.
	result *claudeEvent
	answer json.RawMessage
	cost   *float64
}

func (r *claudeReader) line(data []byte) {
	var e claudeEvent
	// Invalid JSON sets nothing. A field of an unexpected type is skipped, and the others are still read.
	_ = json.Unmarshal(data, &e)
	switch {
	case e.Type == "system" && e.Subtype == "init":
		r.started, r.model, r.dir = true, cmp.Or(e.Model, r.model), e.Dir
		for _, skill := range r.role.skills {
			if !slices.Contains(e.Skills, strings.TrimPrefix(skill, "/")) {
				r.stop(work.Faultf(work.Usage, "%s needs the skill %q, which Claude Code does not find; add it under .claude/skills or change %[1]s.skills", r.call.Phase, skill))
			}
		}
	case e.Type == "system" && e.Subtype == "api_retry":
		r.retrying = true
		r.call.Activity(fmt.Sprintf("the model's service failed (%s); retry %d", brief(e.Error), e.Attempt))
		// One retry may renew a login. Further ones would go on for minutes.
		if e.Status == http.StatusUnauthorized && e.Attempt > 1 {
			r.stop(refusedCredential("status 401", r.credential))
		}
	case e.Type == "system" && e.Subtype == "background_tasks_changed":
		r.background = len(e.Tasks) > 0
	case e.Type == "rate_limit_event":
		r.resets = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.resets = time.Unix(int64(e.RateLimit.ResetsAt), 0)
		}
	case e.Type == "assistant":
		r.takeMessage(&e)
	case e.Type == "result":
		r.takeResult(&e)
	}
}

// takeMessage tells of what the agent does, and notes what check writes.
func (r *claudeReader) takeMessage(e *claudeEvent) {
	r.apiError, r.retrying, r.worked = e.Error, false, r.worked || e.Error == ""
	for _, b := range e.Message.Content {
		if doing := brief(b.Name + " " + cmp.Or(b.Input.Command, b.Input.Path, b.Input.Pattern, b.Input.Skill, b.Text)); doing != "" && b.Name != "StructuredOutput" {
			r.call.Activity(doing)
		}
		if b.Name == "Write" && r.call.Phase == work.PhaseCheck {
			if r.wrote == nil {
				r.wrote = map[string]string{}
			}
			r.wrote[strings.TrimPrefix(path.Clean(b.Input.Path), r.dir+"/")] = b.Input.Content
		}
	}
}

// takeResult keeps the first valid answer and the highest cost, which is the call's total so far.
func (r *claudeReader) takeResult(e *claudeEvent) {
	if e.Cost != nil && *e.Cost >= 0 && (r.cost == nil || *e.Cost > *r.cost) {
		r.cost = e.Cost
	}
	r.denials = append(r.denials, e.Denials...)
	// Ending the program makes it give one more result, which says nothing about the call.
	if r.answer != nil || r.result != nil && e.Subtype == "error_during_execution" {
		return
	}
	r.result = e
	completed := e.Subtype == "success" && !e.IsError
	if completed {
		r.answer = answered(work.Reply{}, r.call.Phase, e.Answer).Answer
	}
	// An agent that waits for a background command may still answer.
	if r.answer != nil || !completed || !r.background {
		r.finish()
	}
}

func (r *claudeReader) stop(fault error) {
	if r.answer == nil {
		r.fault = cmp.Or(r.fault, fault)
		r.abort()
	}
}

func (r *claudeReader) reply(end ending) (work.Reply, error) {
	result := cmp.Or(r.result, &claudeEvent{})
	reply := work.Reply{Model: r.model, Turns: result.Turns, Wrote: r.wrote, Denied: r.denied(r.call, r.denials)}
	if r.cost != nil {
		reply.CostUSD = *r.cost
	} else {
		reply.CostUnknown = r.worked || r.started && r.fault == nil && !r.retrying
	}
	detail := brief(cmp.Or(result.Result, strings.Join(result.Errors, "; "), end.stderr))
	switch {
	case r.fault != nil:
		return reply, r.fault
	case r.answer != nil:
		reply.Answer = r.answer
	case result.Subtype == "success" && !result.IsError:
		return answered(reply, r.call.Phase, result.Answer), nil
	case result.Subtype == "success":
		if reply.Failure = r.causedByStory(result, detail); reply.Failure == "" {
			return reply, r.serviceFault(result, detail)
		}
	case result.Subtype == "error_max_budget_usd":
		reply.Failure, reply.Capped = overBudget(r.call), true
	case result.Subtype == "error_max_turns":
		reply.Failure = outOfTurns
	case end.failure() != "" && r.retrying:
		return reply, noAnswerInTime()
	case end.failure() == "" && r.result != nil:
		reply.Failure = fmt.Sprintf("the agent gave no answer (%s): %s", brief(result.Subtype), detail)
	default:
		return r.unanswered(reply, end, r.started)
	}
	return reply, nil
}

// causedByStory says why a call failed if the cause lies in what was asked or done. Waiting would
// not help then, and other stories are not affected. It returns "" for a fault of the service.
func (r *claudeReader) causedByStory(result *claudeEvent, detail string) string {
	switch badRequest := result.APIStatus == http.StatusBadRequest && r.apiError != "billing_error"; {
	case result.StopReason == "refusal":
		return refusedRequest
	case slices.Contains([]string{"prompt_too_long", "blocking_limit", "rapid_refill_breaker"}, result.TerminalReason):
		return contextFull
	case r.apiError == "max_output_tokens":
		return replyTooLong + ": " + detail
	case result.TerminalReason == "image_error" || result.APIStatus == http.StatusRequestEntityTooLarge:
		return fileNotTaken + detail
	case badRequest && strings.Contains(result.Result, "content filter"): // no field marks this one
		return filteredReply
	case badRequest && r.worked: // the same set-up was good for the earlier requests
		return refusedAtWork + detail
	}
	return ""
}

func (r *claudeReader) serviceFault(result *claudeEvent, detail string) error {
	status := result.APIStatus
	switch {
	case slices.Contains([]string{"authentication_failed", "billing_error", "cloud_credential_error"}, r.apiError) || status == 401 || status == 402 || status == 403:
		return refusedCredential(detail, r.credential)
	case result.APIError == "gateway_content_type":
		return work.Faultf(work.Broken, "the gateway's reply is not in the provider's format: %s", detail)
	case r.apiError == "model_not_found" || status == 404:
		return unknownModel(r.model, r.call.Phase)
	case !r.resets.IsZero():
		return usageLimit(r.resets)
	}
	return statusFault(status, detail)
}
