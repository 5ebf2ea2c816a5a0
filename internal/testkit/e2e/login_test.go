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
		w.Script(claudesim.Rule{Say: "The key is " + secret, CostUSD: 1})

		w.Ralph("run", "--budget-usd", "1", "--pass-env", "AWS_*", "--gate", `sh tests/run.sh && test "$AWS_REGION:$AWS_SECRET_ACCESS_KEY" = eu:`).
			Want(4, "The key is [redacted]")

		w.wantCalls(work.PhasePlan, 1)
		for _, call := range w.Calls() {
			if !slices.Contains(call.Env, "AWS_SECRET_ACCESS_KEY="+secret) || strings.Contains(strings.Join(call.Env, " "), ModelKey) {
				t.Errorf("%s lacks the cloud's key, or has Anthropic's too", call.Phase)
			}
		}
	})
}
