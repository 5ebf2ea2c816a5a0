package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proof"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// maxDiff bounds the diff in a prompt. The agent reads the rest with git.
const maxDiff = 60 << 10

// describer gathers the inputs of a story's prompts.
type describer struct {
	story   *story
	branch  *branch
	records *storyRecords
	rules   *proof.Prover
	site    Site
	talk    *talk
	// frontEnd holds patterns of the paths whose change is checked in a browser.
	frontEnd []string
	// fetchFiles, if set, is called before the first call. The files are kept in memory only.
	fetchFiles func(context.Context, work.Story) ([]work.Attachment, error)
	files      []work.Attachment
	// told counts the decisions that the last call could draw on.
	told int
}

// call returns a call with the inputs that every phase has, and the question's own.
func (d *describer) call(ctx context.Context, q question) (work.Call, error) {
	brief, err := d.records.brief()
	if err == nil && d.fetchFiles != nil {
		d.files, err = d.fetchFiles(ctx, d.story.Story)
		d.fetchFiles = nil
	}
	if err != nil {
		return work.Call{}, err
	}
	s := d.story
	call := work.Call{Phase: q.phase, Attachments: d.files, InJira: s.InJira(), Inputs: work.Inputs{
		TaskKey: cmp.Or(q.at.Task, s.Key), StoryKey: s.Key, Iteration: strconv.Itoa(max(q.at.Attempt, 1)), SliceBase: d.branch.head,
		HubPath: brief.HubPath, Hub: brief.Hub, QAPlan: qaText(brief.QAPlan), Notes: brief.Notes, Calibration: brief.Calibration,
		Story: issueText(s.Key, s.Title, s.Description, s.Comments),
		Gate:  strings.Join(d.rules.Settings.Gate, "\n"), Protected: d.protected(), Tests: d.tests(),
	}}
	if call.Inputs.Decisions, d.told, err = d.talk.text(q.at.Task); err != nil {
		return call, err
	}
	err = q.fill(&call)
	for _, text := range []*string{&call.Inputs.Story, &call.Inputs.Task, &call.Inputs.Criteria} {
		*text = clip.Middle(*text, maxIssueText)
	}
	return call, err
}

func (d *describer) protected() string {
	lines := d.rules.Patterns()
	for _, entry := range d.rules.Settings.Allow {
		if key, pattern, _ := strings.Cut(entry, ":"); strings.EqualFold(key, d.story.Key) {
			lines = append(lines, "but this story may change "+pattern)
		}
	}
	return strings.Join(lines, "\n")
}

func (d *describer) tests() string {
	s := d.rules.Settings
	text := "Tests are the files that match: " + strings.Join(s.Tests, " ") +
		"\nFixtures, snapshots, golden files, a test runner's set-up and Rust's inline tests count too."
	if len(s.TestExempt) > 0 {
		text += "\nA change to these needs no test: " + strings.Join(s.TestExempt, " ")
	}
	return text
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
		if criteria = append(criteria, heading+criteriaText(t)); len(t.plan.Slices) > 0 {
			plans = append(plans, heading+planText(t.plan))
		}
		amendments = append(amendments, t.Amendments...)
	}
	in.Task, in.Criteria, in.Plan = strings.Join(texts, "\n\n"), strings.Join(criteria, "\n\n"), strings.Join(plans, "\n\n")
	in.Amendments = amendmentText(amendments)
}

func (d *describer) attempt(in *work.Inputs, a *attempt) {
	describeTask(in, a.task)
	in.SliceNum, in.SliceBase, in.SliceCriteria = strconv.Itoa(a.at.Slice), a.base, numbers(a.criteria())
	in.Slice = sliceText(a.at.Slice, a.slice)
	in.Contract = d.contractOf(a.task)
}

// contractOf leaves out what the contract says of the other tasks.
func (d *describer) contractOf(t *task) string {
	return contractText(slices.DeleteFunc(slices.Clone(d.story.contract.Items), func(item work.ContractItem) bool {
		return item.Task != t.Key && d.story.task(item.Task) != nil
	}))
}

// check adds the proofs and the diff to the attempt, and a browser when the front end changed.
func (d *describer) check(ctx context.Context, call *work.Call, a *attempt) error {
	d.attempt(&call.Inputs, a)
	call.Inputs.Proofs = proofText(a.proofs)
	changed, err := d.diff(&call.Inputs, a.base)
	if err != nil || !slices.ContainsFunc(changed, func(path string) bool { return proof.Match(d.frontEnd, path) }) {
		return err
	}
	url, err := d.site.URL(ctx)
	if err != nil || url == "" {
		return err
	}
	login, err := d.site.LoginLink(ctx)
	if err != nil {
		return err
	}
	brief, err := d.records.brief()
	call.Browser, call.Inputs.Browser = true, browserText(url, login, brief.QAPlan)
	return err
}

// wholeStory gives a phase all tasks with the branch's diff, and returns the changed paths.
func (d *describer) wholeStory(in *work.Inputs) ([]string, error) {
	describeTasks(in, d.story.tasks)
	in.Contract = contractText(d.story.contract.Items)
	if err := d.commits(in); err != nil {
		return nil, err
	}
	return d.diff(in, d.branch.base)
}

func (d *describer) commits(in *work.Inputs) error {
	commits, err := d.branch.commits()
	for _, commit := range commits {
		in.Commits += fmt.Sprintf("%.12s %s\n", commit.ID, commit.Subject)
	}
	return err
}

func (d *describer) diff(in *work.Inputs, base string) ([]string, error) {
	return d.diffTo(in, base, d.branch.tree)
}

func (d *describer) diffTo(in *work.Inputs, base, tree string) ([]string, error) {
	changes, err := d.branch.repo.Changes(base, tree)
	if err != nil {
		return nil, err
	}
	// The runner's own records are no part of the work. Git is told the other paths, unless they are too many for a command line.
	paths, diff := slices.DeleteFunc(git.Paths(changes), d.records.own), clip.Head{Limit: maxDiff}
	var only []string
	if len(paths) < len(changes) && len(paths) <= maxListedPaths {
		only = paths
	}
	if err := d.branch.repo.Patch(&diff, base, tree, only...); err != nil {
		return nil, err
	}
	in.SliceBase, in.Changed, in.Diff = base, pathLines(paths), strings.ToValidUTF8(string(diff.Bytes()), "?")
	if diff.Cut() {
		in.Diff += "\n[The diff is cut here. Read the rest with git diff " + base + ".]"
	}
	return paths, nil
}
