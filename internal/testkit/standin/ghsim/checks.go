package ghsim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/testkit/standin/simhttp"
)

// Check is a check on one commit: by default a job of Actions. One of the same name in the same run is a re-run.
type Check struct {
	Name       string
	Conclusion string // default: failure
	Log        string
	// External makes it a commit status of another service, and App a check of another app. Log is then its description.
	External bool
	App      string
	// Run numbers the workflow runs in the order of their start. Those of one Event are of one workflow.
	Run   int
	Event string // default: pull_request
	// Running leaves a job or an app's check with no conclusion.
	Running bool
	// MayFail is a job's continue-on-error.
	MayFail bool

	id     int
	commit string
}

// AddCheck reports a check on the pull request's present head.
func (s *Server) AddCheck(number int, check Check) {
	s.Edit(number, func(p *Pull) {
		check.id, check.commit, check.Conclusion = len(s.checks)+1, p.Head, cmp.Or(check.Conclusion, "failure")
		s.checks = append(s.checks, check)
	})
}

func (c Check) isJob() bool { return !c.External && c.App == "" }

// runID is that of a job's run, and its negative that of the run's check suite.
func (s *Server) runID(c Check) int {
	return 1000*(1+slices.IndexFunc(s.checks, func(first Check) bool { return first.commit == c.commit })) + c.Run
}

// latest returns the checks that fit, newest first, without those that were run again.
func (s *Server) latest(fits func(Check) bool) (found []Check) {
	for _, c := range slices.Backward(s.checks) {
		if fits(c) && !slices.ContainsFunc(found, func(later Check) bool { return later.Name == c.Name && later.Run == c.Run && later.App == c.App }) {
			found = append(found, c)
		}
	}
	return found
}

func (s *Server) job(c Check) object {
	o := object{"id": c.id, "name": c.Name, "conclusion": c.Conclusion, "html_url": "https://github.example/" + s.repo + "/runs/" + strconv.Itoa(c.id)}
	if c.Running {
		o["conclusion"] = nil
	}
	return o
}

var refusedToken = refuse(http.StatusForbidden, string(errNoAccess))

func paged(c call, name string, list []object) simhttp.Reply {
	size, _ := strconv.Atoi(c.FormValue("per_page"))
	page, _ := strconv.Atoi(c.FormValue("page"))
	size = min(max(size, 30), 100)
	rest := list[min(len(list), max(page-1, 0)*size):]
	return ok(object{"total_count": len(list), name: append([]object{}, rest[:min(len(rest), size)]...)})
}

func (s *Server) listChecks(c call) simhttp.Reply {
	if s.quirks.ChecksHidden {
		return refusedToken
	}
	var list []object
	for _, check := range s.latest(func(check Check) bool { return check.commit == c.PathValue("commit") && !check.External }) {
		o := s.job(check)
		o["app"], o["check_suite"], o["output"] = object{"slug": App}, object{"id": -s.runID(check)}, object{"title": nil, "summary": nil}
		if check.App != "" {
			o["app"], o["check_suite"], o["output"] = object{"slug": check.App}, object{"id": 1}, object{"title": nil, "summary": check.Log}
		}
		list = append(list, o)
	}
	return paged(c, "check_runs", list)
}

func (s *Server) listStatuses(c call) simhttp.Reply {
	var list []object
	for _, check := range s.latest(func(check Check) bool { return check.commit == c.PathValue("commit") && check.External }) {
		list = append(list, object{"context": check.Name, "state": check.Conclusion, "description": check.Log, "target_url": nil})
	}
	return paged(c, "statuses", list)
}

func (s *Server) listRuns(c call) simhttp.Reply {
	if s.quirks.ActionsHidden {
		return refusedToken
	}
	var list []object
	for _, job := range s.latest(func(job Check) bool { return job.commit == c.FormValue("head_sha") && job.isJob() }) {
		id := s.runID(job)
		at := slices.IndexFunc(list, func(run object) bool { return run["id"] == id })
		if at < 0 {
			at, list = len(list), append(list, object{
				"id": id, "check_suite_id": -id, "workflow_id": 1, "event": cmp.Or(job.Event, "pull_request"), "head_branch": nil, "conclusion": "success",
			})
		}
		if job.Conclusion != "success" && !job.MayFail && list[at]["conclusion"] != nil {
			list[at]["conclusion"] = s.job(job)["conclusion"]
		}
	}
	return paged(c, "workflow_runs", list)
}

func (s *Server) listJobs(c call) simhttp.Reply {
	if s.quirks.ActionsHidden {
		return refusedToken
	}
	var list []object
	for _, job := range s.latest(func(job Check) bool { return job.isJob() && strconv.Itoa(s.runID(job)) == c.PathValue("run") }) {
		list = append(list, s.job(job))
	}
	return paged(c, "jobs", list)
}

// log puts a time before each line, as Actions does. A check with no log counts as expired.
func (s *Server) log(c call) simhttp.Reply {
	job, _ := strconv.Atoi(c.PathValue("job"))
	if s.quirks.ActionsHidden {
		return refusedToken
	} else if job < 1 || job > len(s.checks) || s.checks[job-1].Log == "" {
		return refuse(http.StatusGone, "Gone")
	}
	log := []byte("\ufeff")
	for line := range strings.Lines(s.checks[job-1].Log) {
		log = append(log, "2026-01-05T09:30:00.1234567Z "+line...)
	}
	return ok(log)
}
