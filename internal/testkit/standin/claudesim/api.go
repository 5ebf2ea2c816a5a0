package claudesim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// usdPerOutputToken is what Claude Code charges for Sonnet's output. A rule's
// CostUSD is sent as that many tokens, so it holds for Sonnet only.
const usdPerOutputToken = 10e-6

func (r Rule) outputTokens() int { return int(r.CostUSD/usdPerOutputToken + 0.5) }

// API is a scripted Messages API for the real claude, also as Bedrock, Vertex and Foundry serve it, and for
// the real opencode. For the real codex it is a Responses API. A rule's actions become calls of the program's tools.
type API struct {
	dir      string
	mu       sync.Mutex
	sessions map[string]session
}

// session is one run of the program, which sends a request for each turn and each retry.
type session struct {
	program string
	rule    Rule
}

// NewAPI plays the script that Save has put in dir, and logs its calls there.
func NewAPI(dir string) *API { return &API{dir: dir, sessions: map[string]session{}} }

type message struct {
	Type    string  `json:"type"`
	Role    string  `json:"role"`
	Content content `json:"content"`
}

type content []block

// UnmarshalJSON also takes the short form, which is a string.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text", Text: new("")}}
	return json.Unmarshal(data, (*c)[0].Text)
}

type block struct {
	Type  string          `json:"type"`
	Text  *string         `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func (u toolUse) block(id string) block {
	input, _ := json.Marshal(u.Input)
	return block{Type: "tool_use", ID: id, Name: u.Name, Input: input}
}

// request holds what matters of a request to either API.
type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Input    []message `json:"input"`
	CacheKey string    `json:"prompt_cache_key"`
	Metadata struct {
		User string `json:"user_id"` // holds the session's id
	} `json:"metadata"`
}

func (r request) prompt() string {
	for _, m := range append(r.Messages, r.Input...) {
		for _, b := range m.Content {
			if b.Text != nil && strings.Contains(*b.Text, `<ralph-data name="CALL">`) {
				return *b.Text
			}
		}
	}
	return ""
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	program := map[string]string{"/v1/messages": "claude", "/v1/responses": "codex"}[r.URL.Path]
	switch {
	case program == "claude" && strings.HasPrefix(r.UserAgent(), "opencode/"):
		program = "opencode"
	case strings.HasSuffix(r.URL.Path, ":streamRawPredict"):
		program = "claude"
	case strings.HasSuffix(r.URL.Path, "/invoke-with-response-stream"):
		program, w = "claude", bedrockWriter{w}
	case strings.HasSuffix(r.URL.Path, "/invoke"): // how it asks Bedrock whether a model is there
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"message","role":"assistant","content":[],"usage":{"input_tokens":0,"output_tokens":0}}`)
		return
	}
	if program == "" || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var req request
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &req)
	}
	var s session
	if err == nil {
		s, err = a.session(req, &Call{Program: program, Model: req.Model, Prompt: req.prompt(), Request: body, Path: r.URL.Path, Header: r.Header})
	}
	if err != nil {
		refuse(w, refusal{status: http.StatusBadRequest, apiType: "invalid_request_error", apiText: "scripted API: " + err.Error()})
		return
	}
	a.reply(w, r, req, s)
}

func (a *API) reply(w http.ResponseWriter, r *http.Request, req request, s session) {
	turn := 0
	for _, m := range append(req.Messages, req.Input...) {
		if m.Role == "assistant" || m.Type == "function_call" {
			turn++
		}
	}
	// The cost falls on the first turn, so that a call which is cut short has it too.
	out := modelTurn{model: req.Model, n: turn}
	if turn == 0 {
		out.outputTokens = s.rule.outputTokens()
	}
	if s.program != "claude" {
		replyInWords(w, r, s, out)
		return
	}
	refusal, refused := refusals[s.rule.Fault]
	switch steps := s.rule.steps(); {
	case turn < len(steps):
		streamMessage(w, out, steps[turn])
	case stopReasons[s.rule.Fault] != "":
		out.stop = stopReasons[s.rule.Fault]
		streamMessage(w, out, content{{Type: "text", Text: new("I stop here.")}})
	case s.rule.Fault == ContextFull: // the request to compact gets no summary either
		out.inputTokens = 1_000_000
		streamMessage(w, out, content{toolUse{"Bash", toolInput{Command: "ls"}}.block("toolu_full")})
	case s.rule.Fault == SecondResult && turn > len(steps), s.rule.Fault == LateAnswer && turn < len(steps)+2: // one nudge included
		streamMessage(w, out, content{{Type: "text", Text: new("The command runs in the background.")}})
	case s.rule.Fault == Hang:
		<-r.Context().Done()
	case s.rule.Fault == Dropped:
		panic(http.ErrAbortHandler) // how a handler hangs up
	case refused:
		if s.rule.Fault == UsageLimit {
			announceLimit(w.Header(), time.Now().Add(s.rule.ResetsIn))
		}
		refuse(w, refusal)
	default:
		streamMessage(w, out, s.rule.lastStep(turn))
	}
}

func (a *API) session(req request, call *Call) (session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := req.Metadata.User + req.CacheKey + call.Header.Get("X-Session-Id")
	if s, ok := a.sessions[id]; ok {
		return s, nil
	}
	rule, err := call.begin(a.dir)
	if err == nil {
		a.sessions[id] = session{call.Program, rule}
	}
	return a.sessions[id], err
}

var holdStdout = toolUse{"Bash", toolInput{Command: fmt.Sprintf("nohup sleep %.0f &", forever.Seconds())}}

// steps returns the model's turns before its answer.
func (r Rule) steps() []content {
	uses := r.toolUses()
	switch r.Fault {
	case SecondResult:
		uses = append(uses, toolUse{"Bash", toolInput{Command: "sleep 1", Background: true}})
	case LateAnswer:
		uses = append(uses, toolUse{"Bash", toolInput{Command: "sleep 8", Background: true}})
	case HoldStdout:
		uses = append(uses, holdStdout)
	default: // the other faults need no command
	}
	var steps []content
	add := func(use toolUse) { steps = append(steps, content{use.block("toolu_" + strconv.Itoa(len(steps)))}) }
	for _, use := range uses {
		if use.Name == "Write" { // Write refuses to replace a file that was not read
			add(toolUse{"Read", toolInput{FilePath: use.Input.FilePath}})
		}
		add(use)
	}
	if r.Say != "" && len(steps) > 0 {
		steps[0] = append(content{{Type: "text", Text: &r.Say}}, steps[0]...)
	}
	return steps
}

func (r Rule) lastStep(turn int) content {
	id := "toolu_" + strconv.Itoa(turn)
	switch r.Fault {
	case NoAnswer:
		return content{{Type: "text", Text: new("All done.")}}
	case OutOfTurns:
		return content{toolUse{"Bash", toolInput{Command: "ls"}}.block(id)}
	default:
		answer := content{{Type: "tool_use", ID: id, Name: "StructuredOutput", Input: r.Answer}}
		if r.Say != "" && turn == 0 {
			return append(content{{Type: "text", Text: &r.Say}}, answer...)
		}
		return answer
	}
}
