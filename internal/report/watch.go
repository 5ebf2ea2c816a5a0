package report

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// watch keeps the page of a checkout's newest run up to date.
type watch struct {
	source Source
	refs   func() (map[string]string, error)

	seen    marks
	file    fs.FileInfo // the journal that state was read from
	state   journal.State
	reading *reading

	// revision counts the changes to page and err.
	revision int
	page     *page
	err      error
}

// marks are cheap to get, and differ whenever the page would.
type marks struct {
	journal, log fileMark
	decisions    int
	holder       string
}

type fileMark struct{ size, changed int64 }

func markOf(name string) fileMark {
	info, err := os.Stat(name)
	if err != nil {
		return fileMark{}
	}
	return fileMark{info.Size(), info.ModTime().UnixNano()}
}

// liveView is what only the live page has.
type liveView struct {
	// Revision is this page's, and Known the one that the browser has.
	Revision, Known int

	// Doing says what has been going on since Since, and Detail more of it.
	Doing, Detail string
	Since         time.Time
	Lines         []logLine
}

// Elapsed is sent in place of a time, since a phone's clock may differ from this machine's.
func (v *liveView) Elapsed() time.Duration { return time.Since(v.Since) }

// logLine is a line of the run's progress. Offset is its place in the log.
type logLine struct {
	Offset     int64
	Time, Text string
	Agent      bool
}

// refresh reads no more than has changed. With again it makes the page anew in any case.
func (w *watch) refresh(again bool) {
	home := w.source.Home
	holder, _, lockErr := home.Running()
	told, _ := home.Decisions("") // the page reports one that cannot be read
	now := marks{markOf(home.Log()), markOf(filepath.Join(home.Artifacts(holder.Run), logFile)), len(told), holder.Run}
	if now == w.seen && !again && lockErr == nil {
		return
	}
	if w.err = lockErr; w.err == nil && (now.journal != w.seen.journal || again) {
		w.source.Refs, w.err = w.refs()
	}
	w.seen, w.revision = now, w.revision+1
	if w.err == nil {
		w.page, w.err = w.read(holder)
	}
	if w.err != nil {
		w.file = nil
	}
}

func (w *watch) read(holder journal.Holder) (*page, error) {
	home := w.source.Home
	file, err := os.Stat(home.Log())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if os.SameFile(file, w.file) && file.Size() >= w.state.Offset {
		err = home.Advance(&w.state)
	} else {
		w.reading = nil
		w.state, err = home.State()
	}
	if w.file = file; err != nil {
		return nil, err
	}
	if len(w.state.Runs) == 0 {
		return &page{Project: w.source.Project, Scope: "No run yet", Made: time.Now(), State: Idle, Live: &liveView{Revision: w.revision}}, nil
	}
	run := w.state.Runs[len(w.state.Runs)-1]
	if holder.Run != run.ID { // it may have started since the first look
		if holder, _, err = home.Running(); err != nil {
			return nil, err
		}
	}
	if w.reading == nil || w.reading.run.ID != run.ID {
		w.reading = newReading(run, false)
	}
	w.reading.revision = w.revision
	p, err := w.reading.page(w.source, w.state, holder)
	if err != nil {
		return nil, err
	}
	p.Live = &liveView{Revision: w.revision}
	if p.Active() {
		p.Live.Lines = newPageFiles(home).progress(run.ID)
		w.reading.present(p)
	}
	return p, nil
}

// phaseDoings say what the agent does in a call.
var phaseDoings = map[work.Phase]string{
	work.PhaseDraft: "drafting a PRD", work.PhasePlan: "planning", work.PhaseContract: "writing down how each criterion will be verified",
	work.PhaseContractEval: "judging the contract", work.PhaseImplement: "writing the code", work.PhaseCheck: "checking the change",
	work.PhaseReview: "reviewing the story", work.PhaseFix: "fixing the review's findings", work.PhaseDeslop: "removing needless code and comments",
}

// present adds what a run that is going on is doing.
func (r *reading) present(p *page) {
	live := p.Live
	wait, _ := r.last.Body.(*journal.Waiting)
	ended, _ := r.last.Body.(*journal.CallEnded)
	switch command, running := runningCommand(live.Lines); {
	case r.call.Body != nil:
		phase := phaseOf(r.call)
		live.Doing, live.Since = "The agent is "+cmp.Or(phaseDoings[phase], "at work"), r.call.Time
		if phase == work.PhaseImplement && inConflict(r.call) {
			live.Doing = "The agent is resolving a conflict"
		}
		if phase != work.PhaseDraft { // which has no key yet that people could use
			live.Detail = where(r.call.Story, r.call.Task, r.call.Slice, r.call.Attempt)
		}
	case wait != nil && p.State == Waiting:
		live.Doing, live.Detail, live.Since = "Waiting for the model's service until "+wait.Until.Local().Format(time.TimeOnly+" MST"), wait.Reason, r.last.Time
	case running:
		live.Doing, live.Detail, _ = strings.Cut(command.Text, ": ")
		live.Since = r.run.Started.Add(command.elapsed())
	case ended != nil && ended.Phase == work.PhaseImplement && ended.Fault == "":
		live.Doing, live.Detail, live.Since = "ralph is running the proofs", where(r.last.Story, r.last.Task, r.last.Slice, r.last.Attempt), r.last.Time
	default:
		live.Doing, live.Since = "ralph is working without the agent", r.last.Time
		live.Detail = "Between calls it reads the backlog, runs your commands, commits and delivers."
	}
	for _, story := range p.Stories {
		if story.Outcome == journal.Working {
			p.Meters = append(p.Meters, meters(story.Key, work.Cost{CostUSD: story.claimedUSD}, work.Cost{CostUSD: r.budget.StoryUSD})...)
		}
	}
}

// runningCommand returns the newest line but for reminders, and whether that tells of a command's start.
func runningCommand(lines []logLine) (logLine, bool) {
	for _, line := range slices.Backward(lines) {
		if !strings.HasPrefix(line.Text, ". ") {
			return line, line.Agent && strings.HasPrefix(line.Text, work.RunningCommand)
		}
	}
	return logLine{}, false
}

// elapsed is how long the run had gone on when it printed the line.
func (l logLine) elapsed() time.Duration {
	at, _ := time.ParseDuration(strings.Replace(strings.Replace(l.Time, ":", "h", 1), ":", "m", 1) + "s")
	return at
}

// maxProgress is how many lines of a run's progress the live page has.
const maxProgress = 30

// progress returns the last whole lines that a run has printed, with the agent's activity.
func (s *pageFiles) progress(run string) (lines []logLine) {
	data, size := s.read(folderOf(run, logFile), maxLog, true)
	offset := max(0, size-maxLog)
	for line := range strings.Lines(string(data)) {
		stamp, text, stamped := strings.Cut(line, "] ")
		if stamped && strings.HasPrefix(stamp, "[") && strings.HasSuffix(text, "\n") {
			at, _, _ := strings.Cut(stamp[1:], " ")
			text, agent := strings.CutPrefix(strings.TrimSpace(text), "| ")
			lines = append(lines, logLine{Offset: offset, Time: at, Text: clip.Chars(text, maxLine), Agent: agent})
		}
		offset += int64(len(line))
	}
	return lines[max(0, len(lines)-maxProgress):]
}
