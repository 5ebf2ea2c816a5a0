package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"ralph/internal/work"
)

// logEnd is how much of a failed check's log the agent gets, in bytes.
const logEnd = 12000

// log returns the end of an Actions job's log. Other checks, and expired logs, have only their summary.
func (f *Forge) log(ctx context.Context, check checkRun) (string, error) {
	text := strings.TrimSpace(check.Output.Title + "\n" + check.Output.Summary + "\n" + check.Output.Text)
	if check.ofActions() {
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
