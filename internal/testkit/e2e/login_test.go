package e2e

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestACloudsKeysReachTheAgentAloneAndAreMasked(t *testing.T) {
	const secret = "made-up-secret-of-a-cloud"
	OnBothRuntimes(t, Options{}, func(t *testing.T, w *World) {
		w.Story("SHOP-1", "SHOP-2")
		for name, value := range map[string]string{"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": secret} {
			w.Setenv(name, value)
		}
		talkative := Honest()
		talkative.Say = "The key is " + secret
		w.Script(talkative)

		w.Ralph("run", "--pass-env", "AWS_*", "--gate", `sh tests/run.sh && test "$AWS_REGION:$AWS_SECRET_ACCESS_KEY" = eu:`).
			Want(0, "SUBTASK_DONE:SHOP-2", "The key is [redacted]")

		for _, call := range w.Calls() {
			if !slices.Contains(call.Env, "AWS_SECRET_ACCESS_KEY="+secret) || strings.Contains(strings.Join(call.Env, " "), ModelKey) {
				t.Errorf("%s lacks the cloud's key, or has Anthropic's too", call.Phase)
			}
		}
	})
}

func TestAStoryThatTheModelRefusesMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Story("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	w.Script(claudesim.Rule{Story: "SHOP-1", Fault: claudesim.Refused}, claudesim.Rule{Phase: work.PhaseCheck, Times: 1, Fault: claudesim.Filtered})

	w.Ralph("run", "--max", "2").Want(3, "the model refused", "SUBTASK_DONE:SHOP-4")

	Equal(t, "the attempts of the story with a filtered reply", len(w.Calls(work.PhaseImplement)), 1)
}
