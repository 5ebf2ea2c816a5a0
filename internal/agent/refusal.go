package agent

import (
	"fmt"
	"net/http"
	"regexp"
	"time"

	"ralph/internal/work"
)

// The failures that any agent's model can cause.
const (
	filteredReply  = "the model's service blocked the reply with its content filter"
	refusedRequest = "the model refused the request under its usage policy"
	contextFull    = "the prompt or the conversation became too long for the model's context window"
	replyTooLong   = "the model's reply was longer than its output limit"
	fileNotTaken   = "the model's service could not accept a file that the agent read: "
	refusedAtWork  = "the model's service refused a request in the middle of the call: "
)

func refusedCredential(detail, credential string) error {
	return work.Faultf(work.Credential, "the model's service refused the credential (%s); check %s", detail, credential)
}

func unknownModel(model string, phase work.Phase) error {
	return work.Faultf(work.Usage, "the model %q of %s is not available; change the model setting", model, phase)
}

// usageLimit takes the zero time for an end that is not known.
func usageLimit(until time.Time) error {
	if until.IsZero() {
		return work.Faultf(work.Limit, "the usage limit is reached")
	}
	return &work.Fault{Kind: work.Limit, Until: until, Err: fmt.Errorf("the usage limit is reached until %s", until.Format("Jan 2 15:04 MST"))}
}

func noAnswerInTime() error {
	return work.Faultf(work.Transient, "the model's service did not answer in time; run again later")
}

// statusFault is the fault for a status that has no more particular meaning. With no reply at all the status is 0.
func statusFault(status int, detail string) error {
	if status == 0 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		return work.Faultf(work.Transient, "the model's service is not available: %s", detail)
	}
	return work.Faultf(work.Broken, "the model's service refused the request with %d: %s", status, detail)
}

// Providers tell these causes by their words alone.
var (
	saysNoCredit = regexp.MustCompile(`(?i)credit balance|quota exceeded\. check|insufficient_quota|exceeded your current quota|API key not valid`)
	saysNoModel  = regexp.MustCompile(`(?i)model.*(does not exist|not found|is not supported)|model_not_found`)
	saysFiltered = regexp.MustCompile(`(?i)content[ _]filter`)
	saysPolicy   = regexp.MustCompile(`(?i)usage policy|has been flagged`)
)

// refusal is an error of a model's service, as a program has passed it on.
type refusal struct {
	status  int
	message string
	// worked says that earlier requests of the call were served, and credential names what logged them in.
	worked     bool
	credential string
}

// settle gives the reply a failure if the cause lies in what was asked or done, and otherwise returns the fault.
func (f refusal) settle(reply work.Reply, phase work.Phase) (work.Reply, error) {
	switch detail := brief(f.message); {
	case f.status == http.StatusUnauthorized || f.status == http.StatusPaymentRequired || f.status == http.StatusForbidden || saysNoCredit.MatchString(f.message):
		return reply, refusedCredential(detail, f.credential)
	case f.status == http.StatusNotFound || f.status <= http.StatusBadRequest && saysNoModel.MatchString(f.message):
		return reply, fmt.Errorf("%w (%s)", unknownModel(reply.Model, phase), detail)
	case saysFiltered.MatchString(f.message):
		reply.Failure = filteredReply
	case saysPolicy.MatchString(f.message):
		reply.Failure = refusedRequest
	case f.status == http.StatusRequestEntityTooLarge:
		reply.Failure = fileNotTaken + detail
	case f.status == http.StatusBadRequest && f.worked:
		reply.Failure = refusedAtWork + detail
	default:
		return reply, statusFault(f.status, detail)
	}
	return reply, nil
}
