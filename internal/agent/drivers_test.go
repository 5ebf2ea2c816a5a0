package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

func settingsOf(t *testing.T, text string) config.Settings {
	t.Helper()
	layer, err := config.FromFile("ralph.toml", strings.NewReader(strings.ReplaceAll(text, "; ", "\n")))
	must(t, err)
	return config.Merge(layer)
}

func TestWhoTakesACall(t *testing.T) {
	t.Parallel()
	drivers := NewDrivers(newMachine(t, "", "", nil).seenFrom(false))
	check, hard := work.Call{Phase: work.PhaseCheck}, work.Call{Phase: work.PhaseImplement, Grade: work.High}
	review := func(critic string, scrutiny work.Scrutiny) work.Call {
		return work.Call{Phase: work.PhaseReview, Critic: critic, Scrutiny: scrutiny}
	}
	for _, c := range []struct {
		settings string
		call     work.Call
		want     string
	}{
		{``, check, `["claude"] sonnet []`},
		{`model = "haiku"; model-high = "opus"; implement.model = "x"`, hard, `["claude"] opus []`},
		{`model = "haiku"`, review("", 0), `["claude"] haiku []`},
		{`model = "haiku"`, review("architect", work.FinalScrutiny), `["claude"] sonnet []`},
		{``, review("critic", work.CloseScrutiny), `["claude"] opus []`},
		{`agent = "codex"`, review("critic", work.CloseScrutiny), `["codex"]  []`},
		{`review.model = "opus"; review.flags = ["--effort"]; agent-command = "w"`, review("codex", work.CloseScrutiny), `["codex"]  []`},
		{`review.agent = "codex"; review.model = "big"; review.flags = ["-x"]`, review("codex", 0), `["codex"] big [-x]`},
		{`agent = "codex"; model = "big"; agent-command = "w"; check.agent = "claude"`, check, `["claude"] sonnet []`},
		{`agent = "codex"; model = "big"; agent-command = "'my tools/w' --"; check.agent = "codex"`, check, `["my tools/w" "--"] big []`},
		{`agent = "codex"; model = "sonnet"`, check, "belongs to Claude Code"},
		{`check.agent = "opencode"; model = "a/b"`, check, "PROVIDER/MODEL"},
		{`agent-command = "w 'open"`, check, "check its quotes"},
	} {
		r, err := drivers.role(settingsOf(t, c.settings).Agent, c.call)
		if got := fmt.Sprintf("%q %s %v", r.command, r.model, r.flags); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v; want %s", c.settings, got, err, c.want)
		}
	}
}

func TestCodexAndOpenCodeGetOneProvidersVariables(t *testing.T) {
	t.Parallel()
	const all = others + "CODEX_API_KEY=c OPENAI_API_KEY=o OPENROUTER_API_KEY=r OWN=own "
	own := files{"~/.codex/config.toml": "model_provider = 'own'\r\n[model_providers.own]\r\nenv_key = 'OWN'\r\n"}
	for _, c := range []struct {
		agent, model, variables string
		files                   files
		container               bool
		given, withheld         string
	}{
		{agent: "codex", variables: all + "CODEX_GATEWAY_URL=u", given: "CODEX_API_KEY=c CODEX_GATEWAY_URL=u", withheld: "CODEX_API_KEY"},
		{agent: "codex", variables: "OPENAI_API_KEY=o CODEX_GATEWAY_URL=u"},
		{agent: "codex", variables: all, files: own, given: "OWN=own", withheld: "OWN"},
		{agent: "codex", variables: all, files: own, container: true, given: "CODEX_API_KEY=c", withheld: "CODEX_API_KEY"},
		{agent: "opencode", model: "amazon-bedrock/x", variables: awsKeys + " AWS_BEARER_TOKEN_BEDROCK=b", given: "AWS_BEARER_TOKEN_BEDROCK=b", withheld: "AWS_BEARER_TOKEN_BEDROCK"},
		{agent: "opencode", model: "openrouter/openai/x", variables: all, given: "OPENROUTER_API_KEY=r", withheld: "OPENROUTER_API_KEY"},
		{
			agent: "opencode", model: "anthropic/x", variables: all + "ANTHROPIC_BASE_URL=http://g/",
			given: "ANTHROPIC_API_KEY=personal ANTHROPIC_BASE_URL=http://g/v1", withheld: "ANTHROPIC_API_KEY",
		},
		{
			agent: "opencode", variables: all, given: "OWN=own", withheld: "OWN",
			files: files{"opencode.json": "\ufeff" + `{"$schema": "s", "model": "openai/x", /* ours */ "provider": {"other": {"env": ["OPENROUTER_API_KEY"]},` + "\r\n" +
				`"openai": {"options": {"apiKey": "{env:OWN}", "headers": {"a": "{env:GH_TOKEN}"},},},},}`},
		},
	} {
		m := newMachine(t, "", c.variables, c.files)
		drivers, s := NewDrivers(m.seenFrom(c.container)), config.Agent{Name: c.agent, Model: c.model}
		r, err := drivers.role(s, work.Call{Phase: work.PhasePlan})
		must(t, err)
		j, err := r.login(r.model).apply(t.Context(), job.Job{}, redact.New())
		names, _ := drivers.Secrets(s, "")
		if given, withheld := strings.Join(j.Login, " "), strings.Join(slices.Compact(names), " "); err != nil || given != c.given || withheld != c.withheld {
			t.Errorf("%+v: given %q, withheld %q, %v", c, given, withheld, err)
		}
	}
}

func TestCodexsKeyGoesOnlyToAGatewayThatIsNamedForIt(t *testing.T) {
	t.Parallel()
	for variable, routed := range map[string]bool{"OPENAI_BASE_URL": false, "CODEX_GATEWAY_URL": true} {
		m := newMachine(t, "", "CODEX_API_KEY=c "+variable+"=http://elsewhere.test/v1", nil)
		a, err := New(Options{Settings: config.Defaults().Agent, Files: os.DirFS(m.root), Drivers: NewDrivers(m.seenFrom(false))})
		must(t, err)
		j, _, err := a.start(t.Context(), work.Call{Phase: work.PhaseReview, Critic: config.AgentCodex}, nil, nil)
		if given := fmt.Sprint(j.Argv, j.Env, j.Login); err != nil || strings.Contains(given, "elsewhere.test") != routed {
			t.Errorf("with %s the job has %s, %v", variable, given, err)
		}
	}
}

// OpenAI refuses a schema in which any object has an optional field, or allows further ones.
func TestEveryPhaseHasASchemaThatCodexCanSend(t *testing.T) {
	t.Parallel()
	for _, phase := range work.Phases() {
		for open := []*jsonschema.Schema{schemaOf(phase, true)}; len(open) > 0; open = open[1:] {
			s := open[0]
			further, err := json.Marshal(s.AdditionalProperties)
			if err != nil || s.Type == "" || s.Type == "object" && (len(s.Required) != len(s.Properties) || string(further) != "false") {
				t.Errorf("%s has %+v", phase, s)
			}
			if open = slices.AppendSeq(open, maps.Values(s.Properties)); s.Items != nil {
				open = append(open, s.Items)
			}
		}
	}
}

func play(r reader, end ending, events ...string) (work.Reply, error) {
	for _, event := range events {
		r.line([]byte(event))
	}
	return r.reply(end)
}

// The messages are those of the real program.
func TestWhatCodexsFailuresMean(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]outcome{
		"unexpected status 401 Unauthorized: Incorrect API key, url: http://h/v1/responses": {fault: work.Credential},
		"Quota exceeded. Check your plan and billing details.":                              {fault: work.Credential},
		"exceeded retry limit, last status: 429 Too Many Requests":                          {fault: work.Transient},
		"We’re currently experiencing high demand, which may cause temporary errors.":       {fault: work.Transient},
		"Selected model is at capacity. Please try a different model.":                      {fault: work.Transient},
		"You’ve hit your usage limit. Upgrade to Pro or try again at 2:04 PM.":              {fault: work.Limit},
		"The requested model x does not exist.":                                             {fault: work.Usage},
		`{"error": {"message": "Extra inputs"}}`:                                            {fault: work.Broken},
		"Codex ran out of room in the model's context window. Start a new thread.":          {failure: "context"},
		"This request has been flagged for possible cybersecurity risk.":                    {failure: "refused"},
	} {
		r := &codexReader{meter: meter{request: requestFor(t, Options{Settings: config.Agent{Name: "codex"}}, work.Call{Phase: work.PhasePlan})}}
		got, err := play(r, ending{}, `{"type":"thread.started"}`, fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, message))
		want.check(t, got, err)
	}
	now := time.Date(2026, 12, 31, 11, 0, 0, 0, time.FixedZone("", 3600))
	for message, want := range map[string]time.Duration{"try again at 2:04 PM.": 185 * time.Minute, "Try again at Jan 1st, 2027 1:24 AM.": 865 * time.Minute} {
		if got := codexResetTime(message, now).Sub(now); got != want {
			t.Errorf("%q lifts in %v, want %v", message, got, want)
		}
	}
}

func TestWhatOpenCodesErrorsMean(t *testing.T) {
	t.Parallel()
	const step = `{"type":"step_finish","part":{"reason":"tool-calls","cost":0.1}}`
	api := func(data string) string { return `{"type":"error","error":{"name":"APIError","data":{` + data + `}}}` }
	overflow := `{"type":"error","error":{"name":"ContextOverflowError"}}`
	says := func(text string) string {
		return fmt.Sprintf(`{"type":"step_start"}`+"\n"+`{"type":"text","part":{"text":%q}}`+"\n"+`{"type":"step_finish","part":{"reason":"stop"}}`, text)
	}
	for events, want := range map[string]outcome{
		api(`"statusCode":529`): {fault: work.Transient},
		api(`"statusCode":429,"responseHeaders":{"retry-after":"5"}`):      {fault: work.Transient},
		api(`"statusCode":429,"responseHeaders":{"retry-after":"900"}`):    {fault: work.Limit},
		api(`"statusCode":400,"message":"Your credit balance is too low"`): {fault: work.Credential},
		api(`"statusCode":400`):                                               {fault: work.Broken},
		step + "\n" + api(`"statusCode":400`):                                 {failure: "in the middle of the call"},
		overflow + "\n" + says("So far: …") + "\n" + says(`{"summary": "s"}`): {},
		overflow:                            {failure: "context"},
		says("Invalid API key, status 401"): {failure: "no answer"},
		says(`{"summary": 1}`):              {failure: "invalid"},
	} {
		r := &openCodeReader{meter: meter{request: requestFor(t, Options{Settings: config.Agent{Name: "opencode", Model: "a/b"}}, work.Call{Phase: work.PhaseFix})}}
		got, err := play(r, ending{}, strings.Split(events, "\n")...)
		want.check(t, got, err)
	}
}

func TestSilenceIsTheServicesFaultOnlyWhileItFails(t *testing.T) {
	t.Parallel()
	call := requestFor(t, Options{Settings: config.Defaults().Agent}, work.Call{Phase: work.PhaseFix})
	const failed, command = `{"type":"error","message":"Reconnecting... 2/5"}`, `{"type":"item.started","item":{"command":"make"}}`
	idled := ending{Result: job.Result{Ended: job.Idled}, stderr: `level=ERROR message="stream error"`}

	got, err := play(&codexReader{meter: meter{request: call}}, idled, command, failed)
	outcome{fault: work.Transient}.check(t, got, err)
	got, err = play(&codexReader{meter: meter{request: call}}, idled, failed, command)
	outcome{failure: "without output"}.check(t, got, err)
	got, err = play(&openCodeReader{meter: meter{request: call}}, idled)
	outcome{fault: work.Transient}.check(t, got, err)
	got, err = play(&openCodeReader{meter: meter{request: call}}, idled, `{"type":"step_start"}`)
	outcome{failure: "without output"}.check(t, got, err)
}

func TestTokensCountAtTheirPriceOrAsTheyAre(t *testing.T) {
	t.Parallel()
	const step = `{"type":"step_finish","part":{"reason":"tool-calls","tokens":{"input":500,"output":70,"reasoning":30,"cache":{"read":400,"write":100}}}}`
	const turn = `{"type":"turn.completed","usage":{"input_tokens":1000,"cached_input_tokens":400,"output_tokens":100,"reasoning_output_tokens":30}}`
	for text, want := range map[string]string{
		`prices = ["a/b input=1000 cached=100 output=10000", "codex input=1 output=1"]`: "$1.64",
		`prices = ["codex input=1000 output=0", "opencode output=0 input=1000"]`:        "$1.00",
		`prices = "other input=1 output=1"; budget-tokens = 1000`:                       "1100 tokens",
	} {
		for _, agent := range []string{"codex", "opencode"} {
			s := settingsOf(t, fmt.Sprintf("agent = %q; model = 'a/b'; %s", agent, text))
			call := requestFor(t, Options{Settings: s.Agent, Budget: s.Budget}, work.Call{Phase: work.PhaseFix, BudgetUSD: 0.5, BudgetTokens: s.Budget.RunTokens})
			_, r, err := call.role.start(call)
			must(t, err)
			got, err := play(r, ending{}, step, turn)
			if spent := (work.Cost{CostUSD: got.CostUSD, Tokens: got.Tokens}).Spent(); err != nil || spent != want || got.Capped != (agent == "opencode") {
				t.Errorf("%s with %s: got %+v, %v; want %s", agent, text, got, err, want)
			}
		}
	}
	call := requestFor(t, Options{Settings: config.Agent{Name: "opencode", Model: "a/b"}}, work.Call{Phase: work.PhaseFix})
	got, err := play(&openCodeReader{meter: meter{request: call}}, ending{}, step)
	outcome{fault: work.Usage}.check(t, got, err)
}

func TestTheAnswerIsTheObjectThatEndsTheMessage(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range random.IntN(12) {
			text += []string{"{", "}", `"`, "```", "\n", " word ", `{"summary": "an example"}`, "ü"}[random.IntN(8)]
		}
		return text
	}
	for range 500 {
		answer, err := json.MarshalIndent(work.Change{Summary: noise(), Notes: []string{noise()}}, "", " ")
		must(t, err)
		message := noise() + fmt.Sprintf([]string{"%s", "\n```json\n%s\n```\n", " %s\r\n"}[random.IntN(3)], answer)
		if got := finalObject(message); string(got) != string(answer) {
			t.Fatalf("%q gave %q", message, got)
		}
		if got := finalObject(message + " or so"); got != nil {
			t.Fatalf("%q was read out of prose", got)
		}
	}
}

func TestMaxTurnsBoundsCodexOnlyWhereItIsThePhasesAgent(t *testing.T) {
	t.Parallel()
	const command = `{"type":"item.completed","item":{"type":"command_execution"}}`
	for text, stops := range map[string]bool{`max-turns = 2`: false, `max-turns = 2; review.agent = "codex"`: true} {
		call := requestFor(t, Options{Settings: settingsOf(t, text).Agent}, work.Call{Phase: work.PhaseReview, Critic: config.AgentCodex})
		got, err := play(&codexReader{meter: meter{request: call}}, ending{}, `{"type":"thread.started"}`, command, command, command)
		if err != nil || (got.Failure == outOfTurns) != stops {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}
