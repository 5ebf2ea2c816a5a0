package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"ralph/internal/work"
)

// event holds what matters of a line of Claude Code's stream-json output.
type event struct {
	Type    string   `json:"type"`
	Subtype string   `json:"subtype"`
	Model   string   `json:"model"`
	Skills  []string `json:"skills"`
	Error   string   `json:"error"`
	Attempt int      `json:"attempt"`
	Status  int      `json:"error_status"`
	Message struct {
		Content []struct {
			Type, Name, Text string
			Input            struct {
				Command, Pattern, Skill string
				Path                    string `json:"file_path"`
			}
		}
	} `json:"message"`
	RateLimit struct {
		Status   string
		ResetsAt float64
	} `json:"rate_limit_info"`

	IsError        bool            `json:"is_error"`
	Result         string          `json:"result"`
	Errors         []string        `json:"errors"`
	Answer         json.RawMessage `json:"structured_output"`
	Turns          int             `json:"num_turns"`
	Cost           *float64        `json:"total_cost_usd"`
	TerminalReason string          `json:"terminal_reason"`
	APIStatus      int             `json:"api_error_status"`
}

// claudeReader follows a call of Claude Code. Only structured fields decide
// anything, since the model's text may quote any error.
type claudeReader struct {
	call          work.Call
	model         string
	skills        []string
	finish, abort func()

	started, worked bool
	apiError        string // the kind of the last message, if that was an error
	retrying        bool
	resets          time.Time
	fault           error // why the call was cut short
	result          *event
}

func (r *claudeReader) line(data []byte) {
	var e event
	// Invalid JSON sets nothing, and a field of an unforeseen type must not cost us the others.
	_ = json.Unmarshal(data, &e)
	switch {
	case e.Type == "system" && e.Subtype == "init":
		r.started, r.model = true, cmp.Or(e.Model, r.model)
		for _, skill := range r.skills {
			if !slices.Contains(e.Skills, strings.TrimPrefix(skill, "/")) {
				r.stop(work.Faultf(work.Usage, "%s needs the skill %q, which Claude Code does not find; add it under .claude/skills or change %[1]s.skills", r.call.Phase, skill))
			}
		}
	case e.Type == "system" && e.Subtype == "api_retry":
		r.retrying = true
		r.call.Activity(fmt.Sprintf("the model's service failed (%s); retry %d", brief(e.Error), e.Attempt))
		// One retry may renew a login. Further ones would go on for minutes.
		if e.Status == http.StatusUnauthorized && e.Attempt > 1 {
			r.stop(refusedCredential("status 401"))
		}
	case e.Type == "rate_limit_event":
		r.resets = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.resets = time.Unix(int64(e.RateLimit.ResetsAt), 0)
		}
	case e.Type == "assistant":
		r.apiError, r.retrying, r.worked = e.Error, false, r.worked || e.Error == ""
		for _, b := range e.Message.Content {
			if doing := brief(b.Name + " " + cmp.Or(b.Input.Command, b.Input.Path, b.Input.Pattern, b.Input.Skill, b.Text)); doing != "" && b.Name != "StructuredOutput" {
				r.call.Activity(doing)
			}
		}
	case e.Type == "result":
		r.result = &e
		r.finish()
	}
}

func (r *claudeReader) stop(fault error) {
	r.fault = cmp.Or(r.fault, fault)
	r.abort()
}

func refusedCredential(detail string) error {
	return work.Faultf(work.Credential, "the model's service refused the credential (%s); check ANTHROPIC_API_KEY, or without one CLAUDE_CODE_OAUTH_TOKEN or the login of claude", detail)
}

func (r *claudeReader) reply(end ending) (work.Reply, error) {
	result := cmp.Or(r.result, &event{})
	reply := work.Reply{Model: r.model, Turns: result.Turns}
	if result.Cost != nil && *result.Cost >= 0 {
		reply.CostUSD = *result.Cost
	} else {
		reply.CostUnknown = r.worked || r.started && r.fault == nil && !r.retrying
	}
	detail := brief(cmp.Or(result.Result, strings.Join(result.Errors, "; "), end.stderr))
	switch {
	case r.fault != nil:
		return reply, r.fault
	case result.Subtype == "success" && !result.IsError:
		return answered(reply, r.call.Phase, result.Answer), nil
	case result.TerminalReason == "prompt_too_long":
		reply.Failure = "the prompt, or the work, outgrew the model's context"
	case result.Subtype == "success":
		return reply, r.serviceFault(result.APIStatus, detail)
	case result.Subtype == "error_max_budget_usd":
		reply.Failure, reply.Capped = fmt.Sprintf("the agent reached the call's budget of $%.2f", r.call.BudgetUSD), true
	case result.Subtype == "error_max_turns":
		reply.Failure = "the agent ran out of turns (max-turns)"
	case end.failure() != "" && r.retrying:
		return reply, work.Faultf(work.Transient, "the model's service did not answer in time; run again later")
	case end.failure() != "":
		reply.Failure = end.failure()
	case r.result != nil:
		reply.Failure = fmt.Sprintf("the agent gave no answer (%s): %s", brief(result.Subtype), detail)
	case !r.started:
		return reply, work.Faultf(work.Broken, "claude exited with %d before it began: %s; run ralph doctor", end.ExitCode, detail)
	default:
		reply.Failure = fmt.Sprintf("claude exited with %d and no result: %s", end.ExitCode, detail)
	}
	return reply, nil
}

func (r *claudeReader) serviceFault(status int, detail string) error {
	switch {
	case r.apiError == "authentication_failed" || r.apiError == "billing_error" || status == 401 || status == 402 || status == 403:
		return refusedCredential(detail)
	case r.apiError == "model_not_found" || status == 404:
		return work.Faultf(work.Usage, "the model %q of %s is not available; change the model setting", r.model, r.call.Phase)
	case !r.resets.IsZero():
		return &work.Fault{Kind: work.Limit, Until: r.resets, Err: fmt.Errorf("the usage limit is reached until %s", r.resets.Format("Jan 2 15:04 MST"))}
	case status == 0 || status == 408 || status == 429 || status >= 500:
		return work.Faultf(work.Transient, "the model's service is not available: %s", detail)
	}
	return work.Faultf(work.Broken, "the model's service refused the request with %d: %s", status, detail)
}
