package loop

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// Run finishes an interrupted story, and then works through the backlog, up to the settings' max.
func (r *Runner) Run(ctx context.Context) error {
	claimed, err := r.open(ctx)
	if err != nil {
		return err
	}
	if len(claimed) > 1 {
		return work.Faultf(work.Broken, "this checkout has a claim on several stories (%s); finish each with `ralph story KEY`", strings.Join(claimed, ", "))
	}
	queue, err := r.Backlog.Queue(ctx)
	if err != nil {
		return err
	}
	queue = slices.Concat(claimed, slices.DeleteFunc(queue, func(key string) bool { return slices.Contains(claimed, key) }))
	if len(queue) == 0 {
		return nil
	}
	if err := r.checkForge(ctx); err != nil {
		return err
	}
	for taken := 0; len(queue) > 0 && taken < r.Settings.Loop.Max && !r.stopRequested(); queue = queue[1:] {
		if r.blockedInARow >= r.Settings.Loop.MaxBlocked {
			return work.Faultf(work.Broken, "%d stories in a row were blocked, which points at the set-up and not at them; "+
				"read their comments, or `ralph report`, before more is spent", r.blockedInARow)
		}
		worked, err := r.take(ctx, queue[0], false)
		if err != nil {
			return err
		}
		if worked {
			taken++
		}
	}
	return nil
}

// Story takes one story through the loop. With restart, nothing that was done for it counts.
func (r *Runner) Story(ctx context.Context, key string, restart bool) error {
	story, err := r.openFor(ctx, key)
	if err != nil {
		return err
	}
	_, err = r.take(ctx, story.Key, restart)
	return err
}

// open does what comes before any work, and returns the stories on which this checkout has a claim.
func (r *Runner) open(ctx context.Context) ([]string, error) {
	if err := r.requireGate(); err != nil {
		return nil, err
	}
	if err := r.Backlog.Check(ctx); err != nil {
		return nil, err
	}
	if err := r.identify(); err != nil {
		return nil, err
	}
	r.setLoose()
	if err := r.Recover(); err != nil {
		return nil, err
	}
	if err := r.parkForeign(ctx); err != nil {
		return nil, err
	}
	state := r.Journal.State()
	if err := r.ws.Adopt(len(state.Live()) > 0); err != nil {
		return nil, err
	}
	if err := r.ws.RefuseDirty(); err != nil {
		return nil, err
	}
	claimed, err := r.Backlog.Claimed(ctx, r.id)
	claimed = append(claimed, state.Live()...)
	slices.Sort(claimed)
	return slices.Compact(claimed), err
}

// openFor opens a run for the one story that a person named.
func (r *Runner) openFor(ctx context.Context, key string) (work.Story, error) {
	r.insist = true
	if _, err := r.open(ctx); err != nil {
		return work.Story{}, err
	}
	story, err := r.Backlog.Story(ctx, key)
	if err != nil {
		return story, err
	}
	state := r.Journal.State()
	if live := state.Live(); len(live) > 0 && !slices.Contains(live, story.Key) {
		return story, work.Faultf(work.Broken, "%s is unfinished in this checkout; finish it first with `ralph story %[1]s`", live[0])
	}
	return story, r.checkForge(ctx)
}

func (r *Runner) requireGate() error {
	if len(r.Settings.Proofs.Gate) == 0 {
		return work.Faultf(work.Usage, `no gate is set, so nothing could be proven; name your test command with --gate, or with gate = ["..."] in ralph.toml`)
	}
	return nil
}

// ownFiles is empty while a PRD is still being drafted.
func (r *Runner) ownFiles() []work.OwnFile {
	if r.Records == nil {
		return nil
	}
	return r.Records.Files()
}

func (r *Runner) setLoose() {
	var loose []string
	for _, file := range r.ownFiles() {
		if file.Loose {
			loose = append(loose, file.Path)
		}
	}
	r.ws.SetLoose(loose)
}

func (r *Runner) checkForge(ctx context.Context) error {
	if r.Forge == nil {
		return nil
	}
	return r.Forge.Check(ctx)
}

// CheckDelivery finds a signer that cannot sign, and a remote that refuses the branch, before a call is paid for.
func (r *Runner) CheckDelivery(ctx context.Context, branch string) error {
	if _, err := r.Checkout.CheckSigning(ctx); err != nil || r.Forge == nil {
		return err
	}
	warning, err := r.Checkout.CheckPush(ctx, r.Settings.Loop.Remote, r.Settings.Loop.Base, branch)
	if warning != "" {
		r.warn(warning)
	}
	return err
}

// take resumes a story or picks it, and works on it. It reports whether the story counts towards max.
func (r *Runner) take(ctx context.Context, key string, restart bool) (bool, error) {
	past, err := r.historyOf(key)
	if err != nil {
		return false, err
	}
	s := r.newRound(key, past)
	if past.live() && !restart {
		if len(s.claim.Feedback) > 0 && r.Forge == nil {
			return false, work.Faultf(work.Usage, "the revision of %s is unfinished, and cannot go on with --no-pr; finish it with `ralph revise %[1]s`", key)
		}
		if resumable, err := s.resumable(); err != nil {
			return false, err
		} else if resumable {
			if err := r.CheckDelivery(ctx, s.claim.Branch); err != nil {
				return false, err
			}
			if _, err := s.log(journal.Event{Kind: journal.Note, Title: s.claim.Story.Title, Branch: s.claim.Branch, Text: "going on from the last run"}); err != nil {
				return false, err
			}
			return s.play(ctx)
		}
	}
	choice, err := r.pick(ctx, key, past, restart)
	if err != nil {
		return false, err
	}
	if choice.Skip != "" {
		return false, s.skip(ctx, choice)
	}
	if err := r.breaker(past, choice.claim); err != nil {
		return false, err
	}
	if err := r.CheckDelivery(ctx, choice.claim.Branch); err != nil {
		return false, err
	}
	if err := r.proveBase(ctx, choice.claim.Base); err != nil {
		return false, err
	}
	if err := s.begin(choice.claim); err != nil {
		return false, err
	}
	return s.play(ctx)
}

// skip leaves a story as it is and says why. A claim that this checkout still has on it ends.
func (s *round) skip(ctx context.Context, choice Candidate) error {
	if choice.noQAPlan {
		if err := s.Backlog.Comment(ctx, s.key, "missing-qa-plan", choice.Skip); err != nil {
			return err
		}
	}
	if _, err := s.log(journal.Event{Kind: journal.Skipped, Title: choice.Story.Title, Text: choice.Skip}); err != nil {
		return err
	}
	if s.history.live() {
		s.claim = s.history.claim()
		if err := s.finish(journal.Event{Outcome: journal.Withdrawn, Text: choice.Skip}); err != nil {
			return err
		}
		return s.close(ctx)
	}
	if choice.Story.Holder == s.id {
		return s.Backlog.Release(ctx, choice.Story, s.id)
	}
	return nil
}

// breaker stops a PRD that run after run ends blocked with nothing changed. In Jira a person must unblock a story first.
func (r *Runner) breaker(past *history, claim journal.Claim) error {
	const limit = 3
	if !r.PRD || r.insist || past.blockedAlike(storyDigest(claim.Story), claim.Start) < limit {
		return nil
	}
	return work.Faultf(work.Broken, "%s ended blocked in the last %d runs, and neither the PRD nor its branch has changed since; "+
		"change one of them, or insist with `ralph story %[1]s`", claim.Story.Key, limit)
}
