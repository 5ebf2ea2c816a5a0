package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/loop"
	"ralph/internal/work"
)

type phaseOptions struct {
	name, key string
	dryRun    bool
}

func phaseCommand() command {
	var o phaseOptions
	return command{
		name:    "phase",
		summary: "Run one of the agent's phases, such as plan or review, by itself, for debugging",
		help: `It works on the task that --key names. Without --key it takes the task of an interrupted run or,
if there is none, the changes in your working tree. It commits nothing and changes nothing in Jira or on GitHub.
When a phase that judges, such as check or review, rejects the work, the exit code is 3.`,
		examples: []string{
			"ralph phase --name check",
			"ralph phase --name plan --key SHOP-13",
			"ralph phase --name review --dry-run  # print the prompt",
		},
		flags: func(set *flag.FlagSet) {
			set.StringVar(&o.name, "name", "", "the `PHASE`: "+phaseNames())
			set.StringVar(&o.key, "key", "", "the `KEY` of a story or a task")
			set.BoolVar(&o.dryRun, "dry-run", false, "print the prompt, and call no model")
		},
		settings: []string{"runtime", "workspace", "agent", "model", "call-budget-usd"},
		run:      func(ctx context.Context, a *app, _ []string) error { return runPhase(ctx, a, o) },
	}
}

func runPhase(ctx context.Context, a *app, o phaseOptions) error {
	phase := work.Phase(o.name)
	if !slices.Contains(work.Phases(), phase) {
		if closest := config.Closest(o.name, strings.Split(phaseNames(), ", ")); closest != "" {
			return usagef("there is no phase %q; did you mean %s?", o.name, closest)
		}
		return usagef("--name must be one of %s", phaseNames())
	}
	if o.key != "" {
		if err := a.name(o.key, false); err != nil {
			return err
		}
	}
	use := parts{noForge: true, noBacklog: o.key == "", onlyPhase: phase}
	if o.dryRun {
		return a.preview(ctx, use, func(ctx context.Context, project *loop.Project, flow loop.Flow) error {
			return a.showPrompt(ctx, project, flow, phase, o.key)
		})
	}
	passed := true
	err := a.drive(ctx, use, func(ctx context.Context, run *loop.Run, flow loop.Flow) error {
		result, err := run.Phase(ctx, flow, phase, o.key)
		if err != nil {
			return err
		}
		passed = result.Passed
		return a.showAnswer(phase, result)
	}, nil)
	if err == nil && !passed {
		return exitCode(work.ExitAttention)
	}
	return err
}

func (a *app) showPrompt(ctx context.Context, project *loop.Project, flow loop.Flow, phase work.Phase, key string) error {
	call, err := project.PhaseCall(ctx, flow, phase, key)
	if err != nil {
		return err
	}
	prompt, err := project.Agent.(*agent.Agent).Render(call)
	if err == nil {
		a.println(prompt)
	}
	return err
}

func (a *app) showAnswer(phase work.Phase, result loop.PhaseResult) error {
	var text bytes.Buffer
	if phase == work.PhaseCheck {
		var check work.Check
		if err := json.Unmarshal(result.Answer, &check); err != nil {
			return err
		}
		fmt.Fprintf(&text, "standards: %s\ntech: %s\nacceptance: %s", check.Standards.Verdict, check.Tech.Verdict, check.Acceptance.Verdict)
		for _, criterion := range check.Criteria {
			fmt.Fprintf(&text, "\ncriterion %d: %s (%s)", criterion.N, criterion.Result, criterion.Evidence)
		}
	} else if err := json.Indent(&text, result.Answer, "", "  "); err != nil {
		return err
	}
	a.println("\n" + text.String())
	for _, finding := range result.Findings {
		a.println("- " + finding)
	}
	return nil
}
