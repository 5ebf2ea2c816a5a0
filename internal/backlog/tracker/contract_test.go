package tracker_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ralph/internal/backlog/tracker"
	"ralph/internal/loop"
	"ralph/internal/testkit/standin/simhttp"
	"ralph/internal/work"
)

func TestJiraKeepsTheContract(t *testing.T)   { contract(t, newJira) }
func TestGitHubKeepsTheContract(t *testing.T) { contract(t, newGitHub) }

// This part of the contract makes hundreds of requests, so it is kept from the real gh.
func TestARoundThatIsCutOffAtAnyWriteGoesOn(t *testing.T) {
	t.Parallel()
	for name, newWorld := range map[string]func(*testing.T) world{"jira": newJira, "github": newGitHub} {
		t.Run(name, func(t *testing.T) { cutOff(trial{t, newWorld(t)}) })
	}
}

func TestAClaimDoesNotExpire(t *testing.T) {
	t.Parallel()
	for name, newWorld := range map[string]func(*testing.T) world{"jira": newJira, "github": newGitHub} {
		t.Run(name, func(t *testing.T) { oldClaim(trial{t, newWorld(t)}) })
	}
}

// contract holds a tracker to all that the loop relies on.
func contract(t *testing.T, newWorld func(*testing.T) world) {
	t.Parallel()
	for name, test := range map[string]func(trial){
		"the queue is in order and holds only stories":   queueAndStories,
		"a story goes from ready to delivered":           readyToDelivered,
		"a story that is handed back is as it was":       handedBack,
		"a blocked task holds its story until unblocked": blockedUntilUnblocked,
		"of two checkouts that try at once one wins":     oneWins,
		"a claim on what another has finished fails":     staleClaim,
		"a person can free a claim":                      freedClaim,
		"a person's change stands":                       withdrawals,
		"a question and its reply are found again":       questionAndReply,
		"dependencies order tasks and hold stories":      dependencies,
		"a comment is made once, redacted and cut":       comments,
		"a refused token is never an empty queue":        refusedToken,
		"a key that is none is refused":                  badKeys,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(trial{t, newWorld(t)})
		})
	}
}

const laptop, runner = "laptop-1", "runner-2"

type trial struct {
	*testing.T
	world
}

func (t trial) ok(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t trial) equal(what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (t trial) says(what, text, word string) {
	t.Helper()
	if !strings.Contains(text, word) {
		t.Errorf("%s is %.300q, which lacks %q", what, text, word)
	}
}

func (t trial) backlog() loop.Tracker {
	t.Helper()
	b, err := t.open()
	t.ok(err)
	return b
}

func (t trial) story(key string) work.Story {
	t.Helper()
	story, err := t.backlog().Story(t.Context(), key)
	t.ok(err)
	return story
}

func (t trial) claim(story work.Story, checkout string, want bool) loop.Tracker {
	t.Helper()
	b := t.backlog()
	if won, err := b.Claim(t.Context(), story, checkout); won != want || err != nil {
		t.Fatalf("Claim by %s = %v, %v; want %v", checkout, won, err, want)
	}
	return b
}

func (t trial) withdrawn(b loop.Tracker, story work.Story) string {
	t.Helper()
	how, err := b.Withdrawn(t.Context(), story)
	t.ok(err)
	return how
}

// finish settles the story's tasks, and releases it.
func (t trial) finish(b loop.Tracker, story work.Story, to work.Status) {
	t.Helper()
	for _, key := range taskKeys(story) {
		t.ok(b.Settle(t.Context(), key, to))
	}
	if to != work.StatusDone {
		t.ok(b.Settle(t.Context(), story.Key, work.StatusOpen))
	}
	t.ok(b.Release(t.Context(), story, laptop))
}

func (t trial) states(keys []string) (all []string) {
	for _, key := range keys {
		all = append(all, t.state(key))
	}
	return all
}

func taskKeys(story work.Story) (keys []string) {
	for _, task := range story.Tasks {
		keys = append(keys, task.Key)
	}
	return keys
}

func queueAndStories(t trial) {
	first, closed, single := t.add("Cart", 2), t.add("Gone", 0), t.add("Price", 0)
	t.closeIssue(closed[0])
	t.unlabel(t.add("Not ready", 0)[0])
	t.say(first[1], "Mind the *tax*.")
	queue, err := t.backlog().Queue(t.Context())
	t.ok(err)
	t.equal("the queue", queue, []string{first[0], single[0]})

	story := t.story(first[2])
	t.equal("the story of a task", []string{story.Key, story.Title, story.Description, story.Skip, story.Holder}, []string{first[0], "Cart", "Build **it**.", "", ""})
	t.equal("its tasks", taskKeys(story), first[1:])
	t.equal("the comment", story.Tasks[0].Comments[0].Text, "Mind the *tax*.")
	t.equal("the tasks of a story that has none", taskKeys(t.story(single[0])), single)
	t.says("why a closed story is skipped", t.story(closed[0]).Skip, "closed")
}

func readyToDelivered(t trial) {
	for _, tasks := range []int{0, 2} {
		key := t.add("Cart", tasks)[0]
		story := t.story(key)
		b := t.claim(story, laptop, true)
		for checkout, want := range map[string][]string{laptop: {key}, runner: nil} {
			claimed, err := t.backlog().Claimed(t.Context(), checkout)
			t.ok(err)
			t.equal("the claims of "+checkout, claimed, want)
		}
		held := t.story(key)
		t.equal("the held story", []any{held.Holder, held.Skip, held.Tasks, held.Comments}, []any{laptop, "", story.Tasks, story.Comments})
		t.equal("how it was withdrawn", t.withdrawn(b, story), "")

		t.finish(b, story, work.StatusDone)
		after := t.story(key)
		t.equal("what is left", []any{len(after.Tasks), after.Holder, len(t.comments(key))}, []any{0, "", 0})
	}
}

func handedBack(t trial) {
	keys := t.add("Cart", 2)
	before, story := t.states(keys), t.story(keys[0])
	b := t.claim(story, laptop, true)
	for i, state := range t.states(keys) {
		if state == before[i] {
			t.Errorf("people cannot see that %s is in progress", keys[i])
		}
	}
	t.finish(b, story, work.StatusOpen)
	t.equal("the issues", t.states(keys), before)
	t.claim(t.story(keys[0]), runner, true)
}

func blockedUntilUnblocked(t trial) {
	keys := t.add("Cart", 2)
	story := t.story(keys[0])
	b := t.claim(story, laptop, true)
	t.ok(b.Settle(t.Context(), keys[2], work.StatusBlocked))
	t.equal("what ralph's own block withdraws", t.withdrawn(b, story), "")
	t.finish(b, story, work.StatusOpen)
	t.says("the skip", t.story(keys[0]).Skip, keys[2]+" is blocked")

	t.unblock(keys[2])
	again := t.story(keys[0])
	t.equal("the story", []any{again.Skip, taskKeys(again)}, []any{"", keys[1:]})
}

func oneWins(t trial) {
	key := t.add("Cart", 1)[0]
	story := t.story(key)
	// The rival gets in between the look and the write.
	var rivalWon atomic.Bool
	var tried atomic.Bool
	rival := t.backlog()
	t.OnWrite(func(simhttp.Write) bool {
		if tried.CompareAndSwap(false, true) {
			won, _ := rival.Claim(t.Context(), story, runner)
			rivalWon.Store(won)
		}
		return false
	})
	t.claim(story, laptop, false)
	t.equal("the winner", []any{rivalWon.Load(), t.story(key).Holder, len(t.comments(key)), t.withdrawn(rival, story)}, []any{true, runner, 1, ""})
	t.claim(story, laptop, false)
}

func staleClaim(t trial) {
	key := t.add("Cart", 1)[0]
	story := t.story(key)
	t.finish(t.claim(story, laptop, true), story, work.StatusDone)
	t.claim(story, runner, false)
	t.equal("the comments", len(t.comments(key)), 0)
}

func freedClaim(t trial) {
	keys := t.add("Cart", 1)
	story := t.story(keys[0])
	b := t.claim(story, laptop, true)
	t.say(keys[0], "`"+tracker.FreePhrase+"`")
	t.says("how it was withdrawn", t.withdrawn(b, story), "released ralph's claim")

	freed := t.story(keys[0])
	t.equal("the comments for the agent", len(freed.Comments), 0)
	other, held := t.claim(freed, runner, true), t.states(keys)
	t.finish(b, story, work.StatusOpen)
	t.equal("the new holder's issues", []any{t.states(keys), t.withdrawn(other, freed)}, []any{held, ""})
}

func oldClaim(t trial) {
	key := t.add("Cart", 1)[0]
	story := t.story(key)
	b := t.claim(story, laptop, true)
	t.backdate(key, 10*365*24*time.Hour)
	t.claim(story, runner, false)
	t.equal("the holder, and how it was withdrawn", []string{t.story(key).Holder, t.withdrawn(b, story)}, []string{laptop, ""})
}

func withdrawals(t trial) {
	for word, change := range map[string]func(string){"closed": t.closeIssue, "unlabelled": t.unlabel, "reassigned": t.reassign} {
		key := t.add("Cart", 0)[0]
		story := t.story(key)
		b := t.claim(story, laptop, true)
		change(key)
		t.says("how it was withdrawn", t.withdrawn(b, story), key+" was "+word)
		t.finish(b, story, work.StatusOpen)
		if now := t.story(key); now.Holder != "" || now.Skip == "" && len(now.Tasks) > 0 {
			t.Errorf("after it was %s, it is %+v", word, now)
		}
	}
}

func questionAndReply(t trial) {
	keys := t.add("Cart", 1)
	const question = "Round up or down, @team? See <cart>."
	t.ok(t.backlog().Comment(t.Context(), keys[1], "question-1", work.QuestionHeading+":\n```\n"+question+"\n```\n\nReply in a comment."))
	t.say(keys[1], "Half up.")
	story := t.story(keys[0])
	if len(story.Questions) != 1 || len(story.Tasks[0].Comments) != 1 {
		t.Fatalf("the story is %+v", story)
	}
	asked, reply := story.Questions[0], story.Tasks[0].Comments[0]
	t.equal("the talk", []any{asked.Task, asked.Text, reply.Text, asked.Time.IsZero(), reply.Time.Before(asked.Time)}, []any{keys[1], question, "Half up.", false, false})
}

func dependencies(t trial) {
	earlier, keys := t.add("Price", 0)[0], t.add("Cart", 3)
	t.waitFor(keys[1], keys[3])
	t.waitFor(keys[2], earlier)
	t.says("the skip", t.story(keys[0]).Skip, keys[2]+" is blocked by "+earlier)

	first := t.story(earlier)
	t.finish(t.claim(first, laptop, true), first, work.StatusDone)
	story := t.story(keys[0])
	t.equal("the story", []any{story.Skip, story.After, taskKeys(story)}, []any{"", []string{earlier}, []string{keys[3], keys[1], keys[2]}})
}

func comments(t trial) {
	key, b := t.add("Cart", 0)[0], t.backlog()
	for i, failure := range []simhttp.Failure{
		{Kind: "comment", Applied: true},
		{Kind: "comment", Applied: true, Status: http.StatusBadGateway},
		{Kind: "comment", Status: http.StatusServiceUnavailable},
		{Kind: "comment", Status: http.StatusTooManyRequests, RetryAfter: "0", Times: 2},
	} {
		t.Fail(failure)
		t.ok(b.Comment(t.Context(), key, fmt.Sprint(i), "missing QA plan"))
		t.ok(t.backlog().Comment(t.Context(), key, fmt.Sprint(i), "other words"))
		t.equal(fmt.Sprintf("the comments after %+v", failure), len(t.comments(key)), i+1)
	}
	t.ok(b.Comment(t.Context(), key, "long", secret+"\n\n```\n"+strings.Repeat("<Größe> \"x\"\n", 20000)))
	long := t.comments(key)[4]
	t.says("a long comment", long, "[redacted]")
	t.says("a long comment", long, "Cut to fit")
	t.equal("the comments for the agent", len(t.story(key).Comments), 0)
}

// cutOff kills a round after each of its writes in turn. The next run repeats the step that was cut off, as the journal has it do.
func cutOff(t trial) {
	var want []string
	for killAt, killed := int32(0), true; killed || killAt == 1; killAt++ {
		keys := t.add("Cart", 2)
		story := t.story(keys[0])
		ctx, kill := context.WithCancel(t.Context())
		var writes atomic.Int32
		t.OnWrite(func(w simhttp.Write) bool {
			if w.Applied && writes.Add(1) == killAt {
				kill()
			}
			return false
		})
		b := t.backlog()
		killed = false
		for _, step := range []func() error{
			func() error {
				won, err := b.Claim(ctx, story, laptop)
				if !won && err == nil {
					t.Fatalf("the claim was lost after write %d", killAt)
				}
				return err
			},
			func() error { return b.Comment(ctx, keys[1], "blocked", "ralph is blocked") },
			func() error { return b.Settle(ctx, keys[1], work.StatusBlocked) },
			func() error { return b.Settle(ctx, keys[2], work.StatusOpen) },
			func() error { return b.Settle(ctx, keys[0], work.StatusOpen) },
			func() error { return b.Release(ctx, story, laptop) },
		} {
			err := step()
			if ctx.Err() != nil {
				ctx, b, killed = t.Context(), t.backlog(), true
				_, err = b.Claimed(ctx, laptop)
				t.ok(err)
				err = step()
			}
			t.ok(err)
		}
		kill()
		got := append(t.states(keys), fmt.Sprint(len(t.comments(keys[0])), len(t.comments(keys[1]))))
		if killAt == 0 {
			want = got
		} else if !slices.Equal(got, want) {
			t.Errorf("cut off after write %d, it ends as %v, not as %v", killAt, got, want)
		}
		if killAt > 0 && !killed && killAt < 8 {
			t.Errorf("a round has only %d writes", killAt-1)
		}
	}
}

func refusedToken(t trial) {
	key, b := t.add("Cart", 0)[0], t.backlog()
	t.ok(b.Check(t.Context()))
	t.expireToken()
	_, queueErr := b.Queue(t.Context())
	_, storyErr := b.Story(t.Context(), key)
	for _, err := range []error{queueErr, storyErr, t.backlog().Check(t.Context())} {
		t.equal("the fault", work.KindOf(err), work.Credential)
	}
}

func badKeys(t trial) {
	key, b := t.add("Cart", 0)[0], t.backlog()
	for _, bad := range []string{"--help", "-1", key + `" OR 1=1`, "../myself", "$(id)", key + "\n", "", key + "77"} {
		_, err := b.Story(t.Context(), bad)
		t.equal(fmt.Sprintf("the fault for %q", bad), work.KindOf(err), work.Usage)
	}
}
