package loop

import (
	"context"
	"slices"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proof"
	"ralph/internal/sandbox/job"
	"ralph/internal/text/redact"
	"ralph/internal/work"
	"ralph/internal/workspace"
)

// Project is a checkout with all that the loop needs around it. Its own methods change nothing; Start begins a run that does.
type Project struct {
	Agent Agent
	// Forge is nil when the work stops at the local branch.
	Forge    Forge
	Site     Site
	Sandbox  job.Sandbox
	Checkout *git.Checkout
	Home     journal.Home
	Settings config.Settings
	// Protected holds patterns of paths that the agent must not change, beyond the built-in ones and the
	// settings'. It covers all that the records write, unless Records.Files names it.
	Protected []string
	// Isolated says that jobs run in containers.
	Isolated bool
	Redactor *redact.Redactor
	// ReviseCommand, if set, says what a person types to have a pull request revised.
	ReviseCommand func(work.OpenPull) string
	// StoryFlags are the flags of this command that a printed `ralph story` has to repeat.
	StoryFlags []string
}

func (p *Project) requireGate() error {
	if len(p.Settings.Proofs.Gate) == 0 {
		return work.Faultf(work.Usage, `no gate is set, so nothing could be proven; name your test command with --gate, or with gate = ["..."] in ralph.toml`)
	}
	return nil
}

func (p *Project) destination() destination {
	if p.Forge == nil {
		return localBranches{p.Checkout, p.Settings.Loop}
	}
	return &pullRequests{p.Forge, p.Checkout, p.Settings.Loop}
}

// Workspace returns the checkout with what runs remember of it.
func (p *Project) Workspace() *workspace.Workspace {
	stateDir := p.Home.Path("workspace")
	if p.Checkout.Private != nil {
		stateDir = p.Checkout.Private.StateDir
	}
	return &workspace.Workspace{
		Checkout: p.Checkout, Guard: p.Site, StateDir: stateDir, Isolated: p.Isolated,
		LongestJob: max(p.Settings.Agent.PhaseTimeout, p.Settings.Proofs.GateTimeout),
	}
}

// rules returns a prover that knows what is protected, and cannot run commands yet.
func (p *Project) rules(own []work.OwnFile) *proof.Prover {
	protected := slices.Concat(p.Protected, mapped(own, func(_ int, file work.OwnFile) string { return proof.Literal(file.Path) }))
	return &proof.Prover{
		Repo: p.Checkout.Repo, Settings: p.Settings.Proofs, Protected: protected, Prepare: p.Settings.Loop.Prepare, Redactor: p.Redactor, Known: &proof.Known{},
	}
}

func (p *Project) newPicker(flow Flow, keepName bool) (*picker, error) {
	name, err := checkoutName(p.Checkout, keepName)
	return &picker{flow: flow, to: p.destination(), repo: p.Checkout, home: p.Home, settings: p.Settings.Loop, command: p.storyCommand(), checkout: name}, err
}

func (p *Project) newDescriber(flow Flow, ws *workspace.Workspace, claim journal.Claim) *describer {
	story, rules := &story{Story: claim.Story}, p.rules(flow.records.Files())
	own := func(path string) bool { return proof.Match(rules.Protected, path) }
	branch := &branch{ws: ws, repo: p.Checkout, redact: p.Redactor.String, name: claim.Branch, base: claim.Base}
	return &describer{
		story: story, branch: branch, records: &storyRecords{records: flow.records, story: story, branch: branch, own: own},
		rules: rules, site: p.Site, frontEnd: p.Settings.Loop.FrontEnd, fetchFiles: flow.attachments,
		talk: &talk{home: p.Home, story: story, history: &journal.History{}},
	}
}

// queue returns the backlog's stories, and then those that only a person's decision has opened again.
func (p *Project) queue(ctx context.Context, flow Flow, state journal.State) ([]string, error) {
	keys, err := flow.backlog.Queue(ctx)
	if err != nil {
		return nil, err
	}
	told, err := p.toldStories(flow, state)
	return append(keys, without(told, keys)...), err
}

// Queue returns the stories that a run would take, and those that it would skip on the way.
func (p *Project) Queue(ctx context.Context, flow Flow) ([]Candidate, error) {
	if err := flow.backlog.Check(ctx); err != nil {
		return nil, err
	}
	picker, err := p.newPicker(flow, false)
	if err != nil {
		return nil, err
	}
	state, err := p.Home.State()
	if err != nil {
		return nil, err
	}
	keys, err := p.queue(ctx, flow, state)
	if err != nil {
		return nil, err
	}
	var queue []Candidate
	taken, live := 0, state.Live()
	for _, key := range slices.Concat(live, without(keys, live)) {
		if taken == p.Settings.Loop.Max {
			break
		}
		past, err := p.Home.History(state, key)
		if err != nil {
			return nil, err
		}
		choice := Candidate{Story: past.Claim().Story, Branch: past.Claim().Branch, Resume: true}
		if !past.Live() {
			if choice, err = picker.pick(ctx, past, false); err != nil {
				return nil, err
			}
		} else if past.Claim().Backlog != flow.backlog.Name() {
			continue
		}
		if queue = append(queue, choice); choice.Skip == "" {
			taken++
		}
	}
	return queue, nil
}
