package loop

import (
	"context"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/work"
)

// unbuiltStep marks the note that a task was opened again, after which its earlier commits say nothing about it.
const unbuiltStep = "unbuilt"

// reopenUnbuilt opens the tasks that a loose file calls built, though the work would go on without their commits.
// A file that git tracks needs none of this: it goes back together with the commits.
func (d *dispatcher) reopenUnbuilt(ctx context.Context, restart bool) error {
	if files := d.flow.records.Files(); len(files) == 0 || !files[0].Loose {
		return nil
	}
	for key := range d.run.journal.State().Stories {
		if work.PRDBacklog(key) != d.flow.backlog.Name() {
			continue
		}
		past, err := d.run.history(key)
		if err != nil {
			return err
		}
		story, err := d.flow.backlog.Story(ctx, key)
		if err != nil {
			return err
		}
		lost, err := d.picker.unbuilt(ctx, story, past, restart)
		if err != nil || len(lost) == 0 {
			return err
		}
		return d.reopenTasks(ctx, story, lost)
	}
	return nil
}

func (d *dispatcher) reopenTasks(ctx context.Context, story work.Story, lost []builtCommit) error {
	keys := mapped(lost, func(_ int, c builtCommit) string { return c.task })
	if err := d.flow.records.Write(ctx, story, work.Entry{Reopened: keys}); err != nil {
		return err
	}
	for _, key := range keys {
		at := journal.Header{Story: story.Key, Step: journal.Step{Task: key, Name: unbuiltStep}}
		note := &journal.Note{Text: key + " is open again, since its commits are on neither the branch nor the base"}
		if _, err := d.run.journal.Append(journal.Event{Header: at, Body: note}); err != nil {
			return err
		}
	}
	return nil
}

// builtCommit is the last commit that ralph made for a task.
type builtCommit struct {
	task, id string
	// tip is ralph's last commit on its branch, and base what that round took for the base.
	tip, base string
	// empty says that the task's criteria were met by the work before it.
	empty bool
	// end is how the story's last round since then ended, if one did.
	end *journal.Finished
}

// builtCommits returns the commits of the tasks that the story calls built or done.
func builtCommits(story work.Story, events []journal.Event) (commits []builtCommit) {
	var base string
	for _, e := range events {
		ofTask := func(c builtCommit) bool { return c.task == e.Task }
		switch body := e.Body.(type) {
		case *journal.Claiming:
			base = body.Claim.Base
		case *journal.Note:
			if e.Name == unbuiltStep {
				commits = slices.DeleteFunc(commits, ofTask)
			}
		case *journal.Committed:
			// A slice that changed nothing says less than an earlier one that did.
			if body.Built != nil && (!body.Built.AlreadyMet && !body.Built.ByHand || !slices.ContainsFunc(commits, ofTask)) {
				made := builtCommit{task: e.Task, id: body.Commit, base: base, empty: body.Built.AlreadyMet || body.Built.ByHand}
				commits = append(slices.DeleteFunc(commits, ofTask), made)
			}
			for i := range commits {
				commits[i].tip = body.Commit
			}
		case *journal.Finished:
			for i := range commits {
				commits[i].end = body
			}
		}
	}
	return slices.DeleteFunc(commits, func(c builtCommit) bool {
		return slices.ContainsFunc(story.Tasks, func(t work.Task) bool { return t.Key == c.task && !t.Built })
	})
}

// unbuilt returns the commits of built tasks that neither the next round's start nor the base has.
func (p *picker) unbuilt(ctx context.Context, story work.Story, past *journal.History, restart bool) ([]builtCommit, error) {
	// What is here already is settled without asking the remote.
	near := []string{"refs/heads/" + p.settings.Base, "refs/remotes/" + p.settings.Remote + "/" + p.settings.Base}
	if branch := past.Claim().Branch; !restart {
		if near = append(near, "refs/heads/"+branch); p.settings.NoPR {
			near = append(near, "refs/remotes/"+p.settings.Remote+"/"+branch)
		}
	}
	lost, err := missingFrom(p.repo, builtCommits(story, past.All()), near)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	facts, err := p.inspect(ctx, story, past.All())
	claim, skip := facts.decide(restart)
	if err != nil || skip != "" {
		return nil, err
	}
	lost = slices.DeleteFunc(lost, func(c builtCommit) bool {
		return facts.pull.State == work.PullMerged && c.end != nil && c.end.Pull != nil && c.end.Pull.Number == facts.pull.Number
	})
	return missingFrom(p.repo, lost, []string{claim.Start, claim.Base})
}

// missingFrom returns the commits whose work none of the branches has.
func missingFrom(repo *git.Checkout, commits []builtCommit, branches []string) (missing []builtCommit, err error) {
	var tips []string
	for _, branch := range branches {
		if len(commits) == 0 {
			return nil, nil
		}
		tip, err := repo.Resolve(branch)
		if err != nil {
			return nil, err
		}
		if holdsAll, err := repo.Contains(tip, commits[0].tip); err != nil || holdsAll && commits[0].isOn(repo, tip) {
			return nil, err
		}
		if tip != "" {
			tips = append(tips, tip)
		}
	}
	for _, c := range commits {
		if slices.ContainsFunc(tips, func(tip string) bool { return c.isOn(repo, tip) }) {
			continue
		}
		// A task that changed nothing shares the fate of the work before it, or with none is merely checked again.
		carried := len(missing) == 0 && slices.ContainsFunc(tips, func(tip string) bool { return tip != c.base })
		if !c.empty {
			if carried, err = c.carriedTo(repo, tips); err != nil {
				return nil, err
			}
		}
		if !carried {
			missing = append(missing, c)
		}
	}
	return missing, nil
}

func (c builtCommit) isOn(repo *git.Checkout, tip string) bool {
	yes, _ := repo.Contains(tip, c.id) // after a failure the commit's work is looked for, which reports it
	return yes
}

func (c builtCommit) carriedTo(repo *git.Checkout, tips []string) (bool, error) {
	if sizes, err := repo.Sizes([]string{c.id, c.tip}); err != nil || slices.Contains(sizes, 0) || len(tips) == 0 {
		// Git has pruned it, weeks after its branch went. Finished work is taken for merged if the base has moved on.
		return c.end != nil && c.end.Outcome == journal.Delivered && slices.ContainsFunc(tips, func(tip string) bool { return tip != c.base }), err
	}
	changes, err := repo.Changes(c.id+"^", c.id)
	if err != nil {
		return false, err
	}
	return repo.Carried(c.id, c.tip, git.Paths(changes), tips)
}
