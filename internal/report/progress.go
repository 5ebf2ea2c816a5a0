package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/report/notify"
	"ralph/internal/work"
)

const (
	// logFile, in a run's artifacts, holds its progress as it was printed.
	logFile = "run.log"
	// reminderAfter is how long a run may print nothing before it says that it is still working.
	reminderAfter = 2 * time.Minute
	maxDetails    = 10
)

// Options say where progress goes.
type Options struct {
	Out io.Writer
	// Home, if set, gets a copy for `ralph logs`, and has its old artifacts pruned when a run starts.
	Home     journal.Home
	Settings config.Reports
	// Project names the repository in the webhook's messages.
	Project string
	// Redact, if set, is applied to the agent's activity. Events are redacted by the journal.
	Redact func(string) string
}

// Progress follows a run in plain lines, which read the same in a terminal, through Dagger and in a CI log.
type Progress struct {
	options Options
	webhook *notify.Webhook

	mu      sync.Mutex
	log     *os.File
	summary Summary
	// last is the event that says what is going on.
	last  journal.Event
	timer *time.Timer
}

// NewProgress fails only on a webhook that is no URL.
func NewProgress(options Options) (*Progress, error) {
	p := &Progress{options: options, summary: Summary{Home: options.Home}}
	var err error
	if options.Settings.Webhook != "" {
		p.webhook, err = notify.New(options.Settings.Webhook)
	}
	return p, err
}

// Observe takes each event as the journal stored it. On RunEnded it prints the summary.
func (p *Progress) Observe(e journal.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.summary.Add(e)
	if journal.Is[*journal.RunStarted](e) && p.options.Home != "" {
		p.openLog(e.Run)
		if err := prune(p.options.Home, p.options.Settings, e.Time); err != nil {
			defer p.warn(e.Time, fmt.Errorf("old artifacts could not be deleted: %w", err))
		}
	}
	p.last = e
	p.print(e)
	if text := webhookText(e, &p.summary); text != "" && p.webhook != nil {
		// The run's context may be cancelled already, and that is just what people want to hear of.
		if err := p.webhook.Send(context.Background(), join(" ", "ralph", oneLine(p.options.Project))+": "+text); err != nil {
			p.warn(e.Time, err)
		}
	}
	p.remind(time.Now())
}

// Activity takes one thing that the agent does, or a command that ralph runs.
func (p *Progress) Activity(line string) {
	if p.options.Redact != nil {
		line = p.options.Redact(line)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.line(now, "  | ", line)
	p.remind(now)
}

// Summary returns the run so far.
func (p *Progress) Summary() Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.summary
}

// Close ends the reminders and closes the log.
func (p *Progress) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = journal.Event{}
	p.remind(time.Now())
	if p.log == nil {
		return nil
	}
	log := p.log
	p.log = nil
	return log.Close()
}

func (p *Progress) openLog(run string) {
	dir := p.options.Home.Artifacts(run)
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		p.log, err = os.OpenFile(filepath.Join(dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		p.warn(time.Now(), fmt.Errorf("the log of this run cannot be written: %w", err))
	}
}

func (p *Progress) print(e journal.Event) {
	if headline, details := describe(e); headline != "" {
		p.line(e.Time, "", headline)
		fit := oneLine
		if journal.Is[*journal.Asked](e) || journal.Is[*journal.Stuck](e) {
			fit = wholeLine
		}
		for _, detail := range details[:min(len(details), maxDetails)] {
			p.stamp(e.Time, "  - "+fit(detail))
		}
		if more := len(details) - maxDetails; more > 0 {
			p.line(e.Time, "  - ", fmt.Sprintf("and %d more; `ralph report` shows them", more))
		}
	}
	if line := marker(e); line != "" {
		p.write(line + "\n")
	}
	if journal.Is[*journal.RunEnded](e) {
		p.write("\n" + p.summary.Text())
	}
}

func (p *Progress) line(at time.Time, indent, text string) { p.stamp(at, indent+oneLine(text)) }

// stamp starts a line with the run's time and cost so far, so that quoted text never starts one.
func (p *Progress) stamp(at time.Time, line string) {
	var seconds int
	if !p.summary.Started.IsZero() {
		seconds = max(0, int(at.Sub(p.summary.Started).Seconds()))
	}
	p.write(fmt.Sprintf("[%d:%02d:%02d %6s] %s\n", seconds/3600, seconds/60%60, seconds%60, p.summary.Spent(), line))
}

func (p *Progress) warn(at time.Time, err error) { p.line(at, "", "warning: "+err.Error()) }

// write ignores errors: a closed terminal must not end a run, and the journal reports a full disk.
func (p *Progress) write(text string) {
	if p.log != nil {
		_, _ = p.log.WriteString(text)
	}
	_, _ = io.WriteString(p.options.Out, text)
}

// remind sets the timer for the next "still working" line, with a countdown during a wait.
func (p *Progress) remind(now time.Time) {
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	if p.last.Body == nil || journal.Is[*journal.RunEnded](p.last) {
		return
	}
	var until time.Time
	if wait, ok := p.last.Body.(*journal.Waiting); ok {
		until = wait.Until
	}
	var timer *time.Timer
	timer = time.AfterFunc(nextReminder(until.Sub(now)), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.timer != timer {
			return
		}
		now := time.Now()
		if left := until.Sub(now); left > 0 {
			p.line(now, "  . ", span(left)+" left to wait")
		} else {
			p.line(now, "  . ", "still working, "+span(now.Sub(p.last.Time))+" since the last step")
		}
		p.remind(now)
	})
	p.timer = timer
}

// nextReminder spaces a countdown so that a wait of hours takes a few dozen lines.
func nextReminder(left time.Duration) time.Duration {
	switch {
	case left > 20*time.Minute:
		return 10 * time.Minute
	case left > 90*time.Second:
		return time.Minute
	case left > 20*time.Second:
		return 15 * time.Second
	}
	return reminderAfter
}

// minNotifiedWait is the shortest wait that the webhook hears of. Back-offs are shorter.
const minNotifiedWait = 5 * time.Minute

// webhookText is what the webhook hears of an event, or "".
func webhookText(e journal.Event, run *Summary) string {
	switch body := e.Body.(type) {
	case *journal.Asked:
		if !body.Again {
			return join("\n", oneLine(e.Task+" has a question:"), wholeLine(body.Question), oneLine("To answer: "+tellCommand(e.Task)))
		}
	case *journal.Finished: // the question of a waiting story has been sent
		if body.Outcome != journal.Unchanged && body.Outcome != journal.Asking && !run.endsInSkip(e.Story, body) {
			story := run.story(e.Story)
			return join("\n", oneLine(fmt.Sprintf("%s %s: %s", story.Key, story.Outcome, story.Title)), oneLine(story.Reason), oneLine(story.Link))
		}
	case *journal.Waiting:
		if headline, _ := describe(e); body.Until.Sub(e.Time) >= minNotifiedWait {
			return oneLine(headline)
		}
	case *journal.RunEnded:
		if body.Fault == work.Unanswered {
			return run.Headline()
		}
		return join("\n", run.Headline(), oneLine(run.Error), oneLine(run.Next()))
	}
	return ""
}
