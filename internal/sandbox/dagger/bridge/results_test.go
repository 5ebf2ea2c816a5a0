package bridge_test

import (
	"bytes"
	"fmt"
	"testing"

	"ralph/internal/proof/results"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin/ddevsim"
)

// watch runs a gate's command, and returns its output, exit code and results on one line.
func (r *rig) watch(s job.Sandbox, command string, options results.Options) string {
	r.t.Helper()
	var out bytes.Buffer
	j, streams := job.Job{Kind: job.Gate, Label: "test", Argv: []string{"sh", "-c", command}}, job.Streams{Stdout: &out}
	options.Root = r.Dir
	watcher, err := results.Watch(&j, &streams, options)
	if err != nil {
		r.t.Fatal(err)
	}
	result, err := s.Run(r.t.Context(), j, streams)
	if err != nil {
		r.t.Fatal(err)
	}
	report := watcher.Report()
	text := fmt.Sprintf("%q %d %s", &out, result.ExitCode, report.Runners)
	for _, test := range report.Tests {
		text += fmt.Sprintf(" %s:%s:%s", test.File, test.Name, test.Status)
	}
	return text + report.Problem
}

func TestAReportThatGitIgnoresCountsOnlyForTheJobThatWroteIt(t *testing.T) {
	files := ddevsim.Files("shop")
	files[".gitignore"] = "/build\n"
	onBothRuntimes(t, files, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		s, options := r.withSite(sandbox), results.Options{Report: "build/*.tap"}
		const write = `mkdir -p build; printf "1..1\nok 1 %s\n" >build/%[1]s.tap`
		equal(t, "in the job", r.watch(s, fmt.Sprintf(write, "here"), options), `"" 0 [report] :here:passed`)
		equal(t, "in the site", r.watch(s, "ddev exec '"+fmt.Sprintf(write, "there")+"'", options), `"" 0 [report] :there:passed`)
		equal(t, "stale", r.watch(s, "true", options), `"" 0 []`)
	})
}

func TestResultsComeOutOfTheSiteAndTheCallIsAsBefore(t *testing.T) {
	files := ddevsim.Files("shop")
	files["runner"] = `cat; echo "$RALPH_RESULTS" >folder; cat >"$RALPH_RESULTS/events.1" <<END; exit 3
{"event": "begin", "runner": "runner", "root": "$RALPH_RESULTS_ROOT"}
{"event": "test", "id": "a", "name": "$1", "file": "$PWD/runner", "status": "failed"}
{"event": "end"}
END`
	onBothRuntimes(t, files, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		s := r.withSite(sandbox)
		for _, command := range []string{`ddev exec sh runner "a b"`, `ddev exec 'sh runner "a b"'`} {
			equal(t, command, r.watch(s, "echo input | "+command, results.Options{}), `"input\n" 3 [runner] runner:a b:failed`)
		}
		r.sh(s, `test ! -e "$(cat folder)"`)
	})
}
