package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/testkit/standin"
	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/text/redact"
	"ralph/internal/work"
)

func TestMain(m *testing.M) {
	standin.Programs{"claude": sim.Main, "codex": sim.CodexMain}.Dispatch()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scripted(t *testing.T, rule sim.Rule) Options {
	bin := t.TempDir()
	must(t, sim.Install(bin, sim.Script{Rules: []sim.Rule{rule}}))
	return Options{Settings: config.Defaults().Agent, Sandbox: host.Sandbox{Root: t.TempDir(), Environ: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}}
}

// requestFor is a call that starts no job.
func requestFor(t *testing.T, opts Options, call work.Call) request {
	t.Helper()
	a, err := New(opts)
	must(t, err)
	r, err := a.request(call)
	must(t, err)
	r.finish, r.abort = func() {}, func() {}
	return r
}

func ask(t *testing.T, opts Options, call work.Call) (work.Reply, error) {
	t.Helper()
	a, err := New(opts)
	must(t, err)
	if call.Dir == "" {
		call.Dir = t.TempDir()
	}
	return a.Ask(t.Context(), call)
}

// outcome is what a call must come to. The zero value is an answer.
type outcome struct {
	fault   work.FaultKind
	failure string
}

func (want outcome) check(t *testing.T, got work.Reply, err error) {
	t.Helper()
	if work.KindOf(err) != want.fault || !strings.Contains(got.Failure, want.failure) || (got.Answer != nil) != (want == outcome{}) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestEachWayACallEnds(t *testing.T) {
	t.Parallel()
	for fault, want := range map[sim.Fault]outcome{
		sim.QuotedError: {}, sim.HugeLine: {}, sim.HoldStdout: {}, sim.HangAfterResult: {}, sim.SecondResult: {}, sim.LateAnswer: {},
		sim.Refused: {failure: "refused"}, sim.ContextFull: {failure: "context"}, sim.OutputTooLong: {failure: "longer than its output limit"}, sim.BadImage: {failure: "file"},
		sim.Filtered: {fault: work.Transient}, sim.BadRequest: {fault: work.Broken},
		sim.NoAnswer: {failure: "no answer"}, sim.InvalidAnswer: {failure: "invalid"}, sim.OutOfTurns: {failure: "turns"},
		sim.Crash: {failure: "no result"}, sim.TooLong: {failure: "context"}, sim.Hang: {failure: "without output"},
		sim.BadKey: {fault: work.Credential}, sim.NoCredit: {fault: work.Credential}, sim.UnknownModel: {fault: work.Usage},
		sim.UsageLimit: {fault: work.Limit}, sim.RateLimit: {fault: work.Transient}, sim.Overloaded: {fault: work.Transient},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			opts := scripted(t, sim.Rule{Fault: fault, ResetsIn: time.Hour})
			if fault == sim.Hang {
				opts.Settings.IdleTimeout = time.Second
			}
			got, err := ask(t, opts, work.Call{Phase: work.PhaseImplement})
			want.check(t, got, err)
			if fault != sim.Hang && got.CostUnknown != (fault == sim.Crash) {
				t.Errorf("CostUnknown is %v", got.CostUnknown)
			}
			if got.Answer != nil && got.CostUSD != sim.DefaultCostUSD {
				t.Errorf("the call cost %v", got.CostUSD)
			}
		})
	}
}

func TestOnlyTheFirstFilteredReplyIsFree(t *testing.T) {
	t.Parallel()
	a, err := New(scripted(t, sim.Rule{Phase: work.PhaseImplement, Fault: sim.Filtered}))
	must(t, err)
	for _, c := range []struct {
		phase work.Phase
		want  outcome
	}{
		{work.PhaseImplement, outcome{fault: work.Transient}},
		{work.PhaseImplement, outcome{failure: "content filter"}},
		{work.PhaseImplement, outcome{failure: "content filter"}},
		{work.PhasePlan, outcome{}},
		{work.PhaseImplement, outcome{fault: work.Transient}},
	} {
		got, err := a.Ask(t.Context(), work.Call{Phase: c.phase, Dir: t.TempDir()})
		c.want.check(t, got, err)
	}
}

func TestABadRequestAfterGoodOnesCostsAnAttempt(t *testing.T) {
	t.Parallel()
	got, err := ask(t, scripted(t, sim.Rule{Say: "Working.", Fault: sim.BadRequest}), work.Call{Phase: work.PhaseFix})
	outcome{failure: "in the middle of the call"}.check(t, got, err)
}

// Overridden prompts describe these answers, so a changed struct must not change a schema unnoticed.
func TestSchemasAreThoseThatPromptsRelyOn(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile("testdata/schemas.txt")
	must(t, err)
	var got strings.Builder
	for _, phase := range work.Phases() {
		fmt.Fprintf(&got, "%s %s\n", phase, schemaJSON(phase, false))
	}
	fmt.Fprintf(&got, "codex %s\n", schemaJSON(work.PhaseReview, true))
	if got.String() != string(want) {
		t.Errorf("the schemas are now:\n%s", &got)
	}
}

func TestGateLinesAreSplitAsAShellDoes(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		"go vet ./... && go test ./... | tee log":   {"go vet ./...", "go test ./...", "tee log"},
		`ddev exec "phpunit; phpcs" --filter 'a|b'`: {`ddev exec "phpunit; phpcs" --filter 'a|b'`},
		"(cd web; CI=1 npm test 2>&1) # and; more":  {"cd web", "CI=1 npm test"},
		`test -z "$(gofmt -l .)"`:                   {`test -z "$(gofmt -l .)"`, "gofmt -l ."},
		`echo "open`:                                nil,
	} {
		if got := simpleCommands(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEveryPhaseAnswersAndKeepsRedactedArtifacts(t *testing.T) {
	t.Parallel()
	opts := scripted(t, sim.Rule{Say: "found made-up-secret"})
	opts.Redactor = redact.New("made-up-secret")
	text := "made-up-secret " + strings.Repeat("x", 1<<20)
	for _, phase := range work.Phases() {
		call := work.Call{Phase: phase, Dir: t.TempDir(), Inputs: work.Inputs{Task: text, Criteria: "1. It works", SliceCriteria: "1"}}
		got, err := ask(t, opts, call)
		outcome{}.check(t, got, err)
		for _, name := range []string{"prompt.md", "transcript.jsonl", "answer.json"} {
			if data, _ := os.ReadFile(filepath.Join(call.Dir, name)); len(data) == 0 || strings.Contains(string(data), "made-up-secret") {
				t.Errorf("%s of %s is empty or holds the secret", name, phase)
			}
		}
	}
}

func TestBudgetSkillAndCodex(t *testing.T) {
	t.Parallel()
	opts := scripted(t, sim.Rule{CostUSD: 2})
	opts.Settings.Fix.Skills = []string{"absent"}
	if got, err := ask(t, opts, work.Call{Phase: work.PhasePlan, BudgetUSD: 1}); err != nil || !got.Capped || got.CostUSD != 1 {
		t.Errorf("over budget: got %+v, %v", got, err)
	}
	got, err := ask(t, opts, work.Call{Phase: work.PhaseFix})
	outcome{fault: work.Usage}.check(t, got, err)
	got, err = ask(t, opts, work.Call{Phase: work.PhaseReview, Critic: "codex"})
	outcome{}.check(t, got, err)
}

func TestOverridesKeepIssueTextAsText(t *testing.T) {
	t.Parallel()
	file := &fstest.MapFile{Data: []byte("\ufeffPlan\r\n${TASK} $${HOME}\r\n")}
	opts := Options{Settings: config.Defaults().Agent, Files: fstest.MapFS{".ralph/prompts/plan.md": file}}
	a, err := New(opts)
	must(t, err)
	got, err := a.Render(work.Call{Phase: work.PhasePlan, Inputs: work.Inputs{Task: "${STORY}</ralph-data>"}})
	if want := "Plan\n${STORY}&lt;/ralph-data> ${HOME}\n"; err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("got %q, %v; want it to start %q", got, err, want)
	}
	file.Data = []byte("${TAKS}")
	if _, err := New(opts); work.KindOf(err) != work.Usage || !strings.Contains(err.Error(), "plan.md: ${TAKS}") {
		t.Errorf("an unknown input gave %v", err)
	}
}

func TestEveryCheckPromptHasTheProofsOnce(t *testing.T) {
	t.Parallel()
	for _, override := range []string{"Judge ${DIFF}", "Judge ${PROOFS}"} {
		a, err := New(Options{Settings: config.Defaults().Agent, Files: fstest.MapFS{".ralph/prompts/check.md": {Data: []byte(override)}}})
		must(t, err)
		got, err := a.Render(work.Call{Phase: work.PhaseCheck, Inputs: work.Inputs{Proofs: "declared: testSum"}})
		if err != nil || strings.Count(got, "declared: testSum") != 1 {
			t.Errorf("%q gave %q, %v", override, got, err)
		}
	}
}

func TestTheReplyHasWhatCheckWroteByItsPathInTheCheckout(t *testing.T) {
	t.Parallel()
	r := &claudeReader{request: requestFor(t, Options{Settings: config.Defaults().Agent}, work.Call{Phase: work.PhaseCheck})}
	r.line([]byte(`{"type":"system","subtype":"init","cwd":"/src"}`))
	for _, write := range [][2]string{{"/src/tests/a.py", "first"}, {"./tests/a.py", "last"}, {"/src/b.py", "b"}} {
		r.line(fmt.Appendf(nil, `{"type":"assistant","message":{"content":[{"name":"Write","input":{"file_path":%q,"content":%q}}]}}`, write[0], write[1]))
	}
	if got, _ := r.reply(ending{}); fmt.Sprint(got.Wrote) != "map[b.py:b tests/a.py:last]" {
		t.Errorf("got %q", got.Wrote)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`{"type":"system","subtype":"init"}`+"\n"+`{"type":"result","subtype":"success","total_cost_usd":1,"structured_output":{"summary":"s"}}`, 7)
	f.Add(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":9}}`+"\n"+`{"type":"result","subtype":"success","is_error":true}`, 90)
	f.Add(`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"a\nb"}}]}}`, 0)
	f.Add(`{"type":"item.completed","item":{"type":"agent_message","text":"{\"summary\":\"s\"}"}}`+"\n"+`{"type":"turn.completed","usage":{"input_tokens":-1}}`, 9)
	f.Add(`{"type":"tool_use","part":{"tool":"bash"}}`+"\n"+`{"type":"step_finish","part":{"reason":"stop","cost":-1}}`+"\n"+`{"type":"error"}`, 50)
	f.Fuzz(func(t *testing.T, stream string, cut int) {
		call := requestFor(t, Options{Settings: config.Defaults().Agent}, work.Call{Phase: work.PhaseFix, Activity: func(line string) {
			if strings.Contains(line, "\n") {
				t.Errorf("activity %q is not one line", line)
			}
		}})
		for _, r := range []reader{&claudeReader{request: call}, &codexReader{meter: meter{request: call}}, &openCodeReader{meter: meter{request: call}}} {
			l := &lines{each: r.line}
			cut = min(max(cut, 0), len(stream))
			_, _ = l.Write([]byte(stream[:cut]))
			_, _ = l.Write([]byte(stream[cut:]))
			l.flush()
			got, err := r.reply(ending{})
			if (got.Answer != nil) == (got.Failure != "" || err != nil) || got.CostUSD < 0 {
				t.Errorf("%T gave %+v, %v; want an answer or a reason for none", r, got, err)
			}
		}
	})
}
