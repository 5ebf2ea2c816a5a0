package loop_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ralph/internal/backlog/prd"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/loop"
	"ralph/internal/testkit/sample"
	"ralph/internal/work"
)

// storedRuns are the journals in testdata, with what their last command set. testdata/README.md says where they come from.
var storedRuns = map[string]func(*rig){
	"two-stories":     func(*rig) {},
	"a-blocked-story": func(r *rig) { r.settings.Loop.PushBlocked, r.settings.Loop.Attempts = true, 2 },
	"a-PRD":           func(r *rig) { r.usePRD("prd.json") },
	"a-revision":      func(r *rig) { r.settings.Loop.Attempts = 1 },
	"a-hand-fix":      func(r *rig) { r.settings.Loop.NoDeslop = true },
	"a-paused-run":    func(r *rig) { r.settings.Loop.NoPR, r.settings.Loop.NoDeslop = true, true },
	"a-task-in-words": func(r *rig) {
		r.settings.Loop.NoPR, r.settings.Loop.NoDeslop = true, true
		r.flow = func(ctx context.Context, run *loop.Run) (loop.Flow, error) {
			r.must(run.Recover())
			draft, err := run.Draft(ctx, "Add a total")
			r.must(err)
			file, err := prd.FromDraft("", "Add a total", draft, r.prdOptions())
			return loop.FileFlow(file, file, r.settings), err
		}
	},
}

func TestARunThatTheFirstReleaseLeftGoesOnWithNoCallPaidTwice(t *testing.T) {
	t.Parallel()
	cutAfterEachKindOfStep(t, "75049c9", sample.Size(6, 1), func(journal.Event) bool { return true })
}

// This fails when a step's name, or the list of a call's inputs, has changed.
func TestTheStoredInputsOfCallsStillMatch(t *testing.T) {
	t.Parallel()
	cutAfterEachKindOfStep(t, "with-inputs", 1, journal.Is[*journal.CallEnded])
}

func TestRunsThatTheFirstReleaseLeftHalfWayEndAsItEndedThem(t *testing.T) {
	t.Parallel()
	for _, stored := range readStoredRuns(t, "75049c9") {
		t.Run(stored.name, func(t *testing.T) {
			cuts := stored.cuts()
			r, cut := newRig(t), cuts[len(cuts)*3/5]
			stored.restore(r, cut)
			var rules []rule
			for _, end := range stored.callsAfter(cut) {
				rules = append(rules, stored.sameAs(end))
			}
			r.script(rules...)

			stored.goOn(r).want(stored.exit())

			stored.wantCalls(r, stored.callsAfter(cut))
			was, _ := journal.Last[*journal.Finished](stored.events, nil)
			ends := recorded[*journal.Finished](r)
			work := func(end *journal.Finished) string {
				return fmt.Sprintln(end.Outcome, end.Pull != nil, r.git("log", "--format=%s", "--patch", end.Commit, "--", "src", "tests"))
			}
			equal(t, "the outcome and the commits", work(ends[len(ends)-1]), work(was))
			r.wantAtRest()
		})
	}
}

func TestATaskThatThisReleaseRendersOtherwiseIsNotPlannedAgain(t *testing.T) {
	r, stored := newRig(t), readStoredRun(t, "testdata/75049c9/a-paused-run")
	stored.restore(r, stored.cuts()[0])
	r.tracker.issue("SHOP-2").Description = "> Build SHOP-2."
	r.script(rule{stop: true})

	stored.goOn(r).want(work.ExitPaused)

	r.wantPaid("implement")
}

func TestAnAttemptThatTheFirstReleaseRefusedStaysRefused(t *testing.T) {
	r, stored := newRig(t), readStoredRun(t, "testdata/75049c9/two-stories")
	stored.restore(r, 1+slices.IndexFunc(stored.events, func(e journal.Event) bool {
		return journal.Is[*journal.CallEnded](e) && e.Name == "SHOP-3/slice-1/try-2/implement"
	}))
	// Under this gate the first attempt would pass, and the second would have been paid for in vain.
	r.settings.Proofs.Gate = []string{"test -e src/SHOP-3-1.txt || ! test -e tests/SHOP-3-1_test.sh"}
	r.script(rule{stop: true})

	stored.goOn(r).want(work.ExitPaused)

	equal(t, "the attempt that is checked", r.last(work.PhaseCheck).Iteration, "2")
}

// keysAndNumbers finds what differs between two steps of one kind.
var keysAndNumbers = regexp.MustCompile(`(SHOP|US)-\d+|\d+`)

// cutAfterEachKindOfStep stops the next run at its first call. Calls come in a fixed order, so if that is the right one, none is repeated.
// Of each few kinds, as many as every says, it tries one.
func cutAfterEachKindOfStep(t *testing.T, release string, every int, wanted func(journal.Event) bool) {
	tried := map[string]bool{}
	for _, stored := range readStoredRuns(t, release) {
		for _, cut := range stored.cuts() {
			last := stored.events[cut-1]
			kind := fmt.Sprint(last.Kind, " ", keysAndNumbers.ReplaceAllString(last.Name, "_"))
			if last.Task != "" && !journal.Is[*journal.CallEnded](last) { // only calls are tried for each kind of task
				kind = string(last.Kind)
			}
			if tried[kind] || !wanted(last) {
				continue
			}
			if tried[kind] = true; len(tried)%every != 0 {
				continue
			}
			t.Run(stored.name+" after "+kind, func(t *testing.T) {
				r, next, exit := newRig(t), stored.callsAfter(cut), stored.exit()
				if len(next) > 0 {
					next, exit = next[:1], work.ExitPaused
				}
				stored.restore(r, cut)
				r.script(rule{stop: true})

				stored.goOn(r).want(exit)

				if end, ok := last.Body.(*journal.CallEnded); ok && end.Phase == work.PhaseDraft {
					r.wantPaid("contract") // the round that follows is a new one, and plans each task in its turn
				} else {
					stored.wantCalls(r, next)
				}
			})
		}
	}
}

// storedRun is a journal that a built program wrote, and the git objects that it names.
type storedRun struct {
	name, path string
	lines      [][]byte
	events     []journal.Event
}

func readStoredRuns(t *testing.T, release string) (all []storedRun) {
	paths, _ := filepath.Glob("testdata/" + release + "/*.jsonl")
	if len(paths) == 0 {
		t.Fatalf("testdata has no journal of %s", release)
	}
	for _, path := range paths {
		all = append(all, readStoredRun(t, strings.TrimSuffix(path, ".jsonl")))
	}
	return all
}

func readStoredRun(t *testing.T, path string) storedRun {
	log, err := os.ReadFile(path + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	s := storedRun{name: filepath.Base(path), path: path, lines: slices.Collect(bytes.Lines(log))}
	s.events = make([]journal.Event, len(s.lines))
	for i, line := range s.lines {
		if err := json.Unmarshal(line, &s.events[i]); err != nil {
			t.Fatalf("%s, line %d: %v", path, i+1, err)
		}
	}
	return s
}

// cuts returns the lengths to cut the journal to: after each event of the last run that belongs to a story and leaves it open.
// The start of a call or of an outside change is left to the crash test, since it stores no result.
func (s storedRun) cuts() (lengths []int) {
	_, start := journal.Last[*journal.RunStarted](s.events, nil)
	for i, e := range s.events {
		if i > start && e.Story != "" && !journal.Is[*journal.Released](e) && !journal.Is[*journal.CallStarted](e) && !journal.Is[*journal.Intended](e) {
			lengths = append(lengths, i+1)
		}
	}
	return lengths
}

func (s storedRun) exit() int {
	end, _ := journal.Last[*journal.RunEnded](s.events, nil)
	return end.Exit
}

func (s storedRun) callsAfter(cut int) (calls []*journal.CallEnded) {
	for _, e := range s.events[cut:] {
		if end, ok := e.Body.(*journal.CallEnded); ok {
			calls = append(calls, end)
		}
	}
	return calls
}

// sameAs has the agent make a stored call's edits and give its answer.
func (s storedRun) sameAs(end *journal.CallEnded) rule {
	same := rule{phase: end.Phase, times: 1, answer: end.Reply.Answer}
	if start, _ := journal.Last(s.events, func(_ journal.Header, c *journal.CallStarted) bool { return c.Dir == end.Dir }); start.Tree != end.Tree {
		same.shell = fmt.Sprintf("git diff %s %s | git apply", start.Tree, end.Tree)
	}
	return same
}

// wantCalls knows a call by its folder of artifacts, which is named after its story and step.
func (s storedRun) wantCalls(r *rig, want []*journal.CallEnded) {
	r.t.Helper()
	var made, stored []string
	for _, call := range r.agent.calls {
		_, name, _ := strings.Cut(strings.TrimPrefix(call.Dir, r.home.Artifacts("")+"/"), "/")
		made = append(made, name)
	}
	for _, end := range want {
		stored = append(stored, end.Dir)
	}
	equal(r.t, "the calls", made, stored)
}

func (s storedRun) goOn(r *rig) result {
	r.t.Helper()
	if claiming, _ := journal.Last[*journal.Claiming](s.events, nil); len(claiming.Claim.Feedback) > 0 {
		return r.revise(claiming.Claim.Story.Key)
	}
	return r.run()
}

// restore makes the rig's journal, checkout, tracker and forge what they were when the journal had some length.
func (s storedRun) restore(r *rig, cut int) {
	storedRuns[s.name](r)
	r.must(os.WriteFile(r.home.Log(), bytes.Join(s.lines[:cut], nil), 0o600))
	pack, err := os.ReadFile(s.path + ".pack")
	r.must(err)
	index := exec.Command("git", "index-pack", "--stdin")
	index.Dir, index.Env, index.Stdin = r.dir, gittest.Environ(), bytes.NewReader(pack)
	r.must(index.Run())
	newest, _ := journal.Last[*journal.Claiming](s.events, nil)
	r.write(files{r.origin + "/objects/info/alternates": r.path(".git/objects")})
	for _, ref := range []string{".git/refs/heads/develop", ".git/refs/remotes/origin/develop", r.origin + "/refs/heads/develop"} {
		r.write(files{ref: newest.Claim.Base})
	}
	s.restoreGit(r, cut, newest.Claim.Base)
	s.restoreOutside(r, cut)
}

func (s storedRun) restoreGit(r *rig, cut int, base string) {
	checkedOut, tree := "develop", base
	var branch, head string
	for i, e := range s.events[:cut] {
		switch body := e.Body.(type) {
		case *journal.Claiming:
			if branch, head = body.Branch, ""; body.Claim.Start != body.Claim.Base {
				head = body.Claim.Start
			}
		case *journal.Branched:
			checkedOut, head, tree = branch, body.Commit, body.Commit
		case *journal.CallEnded:
			tree = body.Tree
		case *journal.Committed:
			if tree = body.Tree; i < cut-1 { // the branch moves after the event
				head = body.Commit
			}
		case *journal.Effected:
			if e.Name == "push" {
				r.write(files{r.origin + "/refs/heads/" + branch: head})
			}
		case *journal.Released:
			checkedOut, tree = "develop", base
		}
	}
	if head != "" {
		r.write(files{".git/refs/heads/" + branch: head})
	}
	r.write(files{".git/HEAD": "ref: refs/heads/" + checkedOut + "\n"})
	r.git("read-tree", "--reset", "-u", tree)
}

func (s storedRun) restoreOutside(r *rig, cut int) {
	statuses := map[string]work.Status{"done": work.StatusDone, "blocked": work.StatusBlocked, "open": work.StatusOpen}
	var claim *journal.Claim
	for i, e := range s.events {
		if claiming, ok := e.Body.(*journal.Claiming); ok {
			claim = claiming.Claim
			addIssues(r.tracker, claim.Story)
		}
		if i >= cut {
			continue
		}
		switch body := e.Body.(type) {
		case *journal.Claimed:
			if len(claim.Feedback) == 0 {
				_, err := r.tracker.Claim(r.t.Context(), claim.Story, claim.Checkout)
				r.must(err)
			}
		case *journal.Effected:
			switch change, key, _ := strings.Cut(e.Name, "/"); {
			case statuses[change] != "" && key != "":
				r.tracker.issue(key).status = statuses[change]
			case change == "release":
				r.tracker.issue(e.Story).holder = ""
			case body.Pull != nil:
				_, err := r.forge.Deliver(r.t.Context(), work.Delivery{Branch: claim.Branch})
				r.must(err)
			}
		}
	}
}

func addIssues(to *tracker, story work.Story) {
	if slices.ContainsFunc(to.issues, func(i *issue) bool { return i.Key == story.Key }) {
		return
	}
	to.add(story.Key)
	for _, task := range story.Tasks {
		to.issues = append(to.issues, &issue{Task: task, parent: story.Key, status: work.StatusOpen})
	}
}
