package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/forge/gh"
	"ralph/internal/work"
)

// logEnd is how much of a failed check's log the agent gets, in bytes.
const logEnd = 12000

type checkRun struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"html_url"`
	App        struct{ Slug string }
	Output     struct{ Title, Summary, Text string }
}

// commitStatus is how CI services that predate checks report.
type commitStatus struct {
	Context, State, Description string
	URL                         string `json:"target_url"`
}

func (f *Forge) checkFeedback(ctx context.Context, pull work.PullRequest) ([]work.Feedback, error) {
	failed, err := f.failedChecks(ctx, pull.Head)
	if err != nil || len(failed) == 0 {
		return nil, err
	}
	comments, err := f.comments(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(comments, func(c commentNode) bool { return !markerPattern.MatchString(c.Body) })
	if comments, err = f.trusted(ctx, comments); err != nil {
		return nil, err
	}
	var found []work.Feedback
	for _, check := range failed {
		// A workflow that runs for both the push and the pull request fails twice under one name.
		id := "check-" + pull.Head + "-" + check.Name
		if answered(comments, id) || slices.ContainsFunc(found, func(have work.Feedback) bool { return have.ID == id }) {
			continue
		}
		log, err := f.log(ctx, check)
		if err != nil {
			return nil, err
		}
		found = append(found, work.Feedback{ID: id, Title: check.Name, URL: check.URL, Text: f.renderer.redact(log)})
	}
	return found, ctx.Err()
}

func (f *Forge) failedChecks(ctx context.Context, commit string) ([]checkRun, error) {
	const perPage = 100
	var failed []checkRun
	for _, list := range []string{"check-runs", "status"} {
		for page := 1; page <= gh.MaxPages; page++ {
			var reply struct {
				Runs     []checkRun     `json:"check_runs"`
				Statuses []commitStatus `json:"statuses"`
			}
			err := f.gh.Get(ctx, fmt.Sprintf("commits/%s/%s?per_page=%d&page=%d", commit, list, perPage, page), &reply)
			if gh.StatusOf(err) == http.StatusForbidden {
				f.gh.Warn(fmt.Sprintf("failed checks may be missed, since the token cannot read the commit's %s: %v", list, err))
			} else if err != nil {
				return nil, err
			}
			failed = append(failed, failuresAmong(reply.Runs, reply.Statuses)...)
			if len(reply.Runs)+len(reply.Statuses) < perPage {
				break
			}
		}
	}
	return failed, nil
}

// log returns the end of an Actions job's log. Other checks, and expired logs, have only their summary.
func (f *Forge) log(ctx context.Context, check checkRun) (string, error) {
	text := strings.TrimSpace(check.Output.Title + "\n" + check.Output.Summary + "\n" + check.Output.Text)
	if check.App.Slug == "github-actions" {
		err := f.gh.Retry(ctx, func() error {
			path := f.gh.Path(fmt.Sprintf("actions/jobs/%d/logs", check.ID))
			// Newer versions of gh withhold a coloured log without this flag, and older ones do not know it.
			out, err := f.gh.Send(ctx, http.MethodGet, path, nil, "--allow-escape-sequences")
			if err != nil && strings.Contains(err.Error(), "unknown flag") {
				out, err = f.gh.Send(ctx, http.MethodGet, path, nil)
			}
			text = cmp.Or(string(out), text)
			return err
		})
		if work.KindOf(err) == work.Limit { // the log is there, and worth a later run
			return "", err
		} else if err != nil {
			text += "\nThe log could not be read: " + err.Error()
		}
	}
	return cmp.Or(failureEnd(text), "The check failed and left no log."), nil
}

var logNoise = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]|\r`)

// failureEnd returns the lines up to the last error. What follows it is the job's cleaning up.
func failureEnd(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at+len(line)]
	}
	log = logNoise.ReplaceAllString(log[max(0, len(log)-8*logEnd):], "")
	if len(log) > logEnd {
		end := log[len(log)-logEnd:]
		if _, whole, ok := strings.Cut(end, "\n"); ok {
			end = whole
		}
		log = "[earlier lines left out]\n" + end
	}
	return strings.TrimSpace(strings.ToValidUTF8(log, ""))
}

func failuresAmong(runs []checkRun, statuses []commitStatus) []checkRun {
	failed := slices.DeleteFunc(slices.Clone(runs), func(run checkRun) bool { return run.Conclusion != "failure" && run.Conclusion != "timed_out" })
	for _, status := range statuses {
		if status.State == "failure" || status.State == "error" {
			run := checkRun{Name: status.Context, URL: status.URL}
			run.Output.Summary = status.Description
			failed = append(failed, run)
		}
	}
	return failed
}
