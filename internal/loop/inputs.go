package loop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// maxDiff bounds the diff in a prompt. The agent reads the rest with git.
const maxDiff = 60 << 10

// newCall gathers the inputs that every phase has, and lets fill add the phase's own.
func (s *round) newCall(at spot, phase work.Phase, fill func(*work.Call) error) (work.Call, error) {
	brief, err := s.readBrief()
	if err != nil {
		return work.Call{}, err
	}
	story := s.claim.Story
	call := work.Call{Phase: phase, Inputs: work.Inputs{
		TaskKey: cmp.Or(at.task, story.Key), StoryKey: story.Key, Iteration: strconv.Itoa(max(at.attempt, 1)), SliceBase: s.head,
		HubPath: brief.HubPath, Hub: brief.Hub, QAPlan: qaText(brief.QAPlan), Notes: brief.Notes, Calibration: brief.Calibration,
		Story: issueText(story.Key, story.Title, story.Description, story.Comments),
		Gate:  strings.Join(s.Settings.Proofs.Gate, "\n"), Protected: s.protectedText(),
	}}
	return call, fill(&call)
}

func (s *round) readBrief() (work.Brief, error) {
	if s.brief == nil {
		if s.Records == nil || s.claim.Story.Key == "" {
			return work.Brief{}, nil
		}
		brief, err := s.Records.Brief(os.DirFS(s.Checkout.Dir), s.claim.Story)
		if err != nil {
			return brief, err
		}
		s.brief = &brief
	}
	return *s.brief, nil
}

func (s *round) protectedText() string {
	lines := s.prover(false).Patterns()
	for _, entry := range s.Settings.Proofs.Allow {
		if key, pattern, _ := strings.Cut(entry, ":"); strings.EqualFold(key, s.key) {
			lines = append(lines, "but this story may change "+pattern)
		}
	}
	return strings.Join(lines, "\n")
}

func describeTask(in *work.Inputs, t *task) {
	in.Task = issueText(t.Key, t.Title, t.Description, t.Comments)
	in.Criteria, in.Plan, in.Amendments = criteriaText(t), planText(t.plan), amendmentText(t.Amendments)
}

// describeTasks is describeTask for a phase that spans the story.
func describeTasks(in *work.Inputs, tasks []*task) {
	var texts, criteria, plans []string
	var amendments []work.Amendment
	for _, t := range tasks {
		heading := fmt.Sprintf("### %s: %s\n", t.Key, oneLine(t.Title, 200))
		texts = append(texts, issueText(t.Key, t.Title, t.Description, t.Comments))
		criteria, plans = append(criteria, heading+criteriaText(t)), append(plans, heading+planText(t.plan))
		amendments = append(amendments, t.Amendments...)
	}
	in.Task, in.Criteria, in.Plan = strings.Join(texts, "\n\n"), strings.Join(criteria, "\n\n"), strings.Join(plans, "\n\n")
	in.Amendments = amendmentText(amendments)
}

func (s *round) describeAttempt(in *work.Inputs, a *attempt) {
	describeTask(in, a.task)
	in.SliceNum, in.SliceBase, in.SliceCriteria = strconv.Itoa(a.spot.slice), a.base, numbers(a.criteria())
	in.Slice = sliceText(a.spot.slice, a.slice)
	in.Contract = contractText(slices.DeleteFunc(slices.Clone(s.contract.Items), func(item work.ContractItem) bool {
		return item.Task != a.task.Key && s.task(item.Task) != nil
	}))
}

func (s *round) describeCheck(ctx context.Context, call *work.Call, a *attempt) error {
	s.describeAttempt(&call.Inputs, a)
	call.Inputs.Proofs = proofText(a.proofs)
	changed, err := s.describeDiff(&call.Inputs, a.base)
	if err != nil || !slices.ContainsFunc(changed, func(path string) bool { return proof.Match(s.Settings.Loop.FrontEnd, path) }) {
		return err
	}
	site, err := s.Site.URL(ctx)
	if err != nil || site == "" {
		return err
	}
	login, err := s.Site.LoginLink(ctx)
	if err != nil {
		return err
	}
	brief, err := s.readBrief()
	call.Browser, call.Inputs.Browser = true, browserText(site, login, brief.QAPlan)
	return err
}

// describeStory gives a phase the whole story with its diff, and returns the changed paths.
func (s *round) describeStory(in *work.Inputs) ([]string, error) {
	describeTasks(in, s.tasks)
	in.Contract = contractText(s.contract.Items)
	if err := s.describeCommits(in); err != nil {
		return nil, err
	}
	return s.describeDiff(in, s.claim.Base)
}

func (s *round) describeCommits(in *work.Inputs) error {
	commits, err := s.Checkout.Log(s.claim.Base, s.head)
	for _, commit := range commits {
		in.Commits += fmt.Sprintf("%.12s %s\n", commit.ID, commit.Subject)
	}
	return err
}

func (s *round) describeDiff(in *work.Inputs, base string) ([]string, error) {
	changes, err := s.Checkout.Changes(base, s.tree)
	if err != nil {
		return nil, err
	}
	diff := headWriter{left: maxDiff}
	if err := s.Checkout.Patch(&diff, base, s.tree); err != nil {
		return nil, err
	}
	in.SliceBase, in.Changed, in.Diff = base, clip(strings.Join(git.Paths(changes), "\n"), maxDiff), strings.ToValidUTF8(diff.text.String(), "?")
	if diff.left < 0 {
		in.Diff += "\n[The diff is cut here. Read the rest with git diff " + base + ".]"
	}
	return git.Paths(changes), nil
}

// headWriter keeps the start of what is written to it. Its left goes below zero when there was more.
type headWriter struct {
	text strings.Builder
	left int
}

func (h *headWriter) Write(p []byte) (int, error) {
	h.text.Write(p[:min(len(p), max(h.left, 0))])
	h.left -= len(p)
	return len(p), nil
}
