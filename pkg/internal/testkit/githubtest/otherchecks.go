package githubtest

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// The other apps that report checks.
const (
	actionsAppID = 15368
	otherAppID   = 7002
)

// report adds a check run or a status. It sends no webhook, as sweepgate reads none for these.
func (r *Repo) report(list *[]*Check, c *Check) {
	r.hub.Change(func() { c.ID, *list = r.hub.nextID(), append(*list, c) })
}

// ReportCheck sets another app's check run to queued, in_progress or a conclusion.
func (r *Repo) ReportCheck(sha, name, state string) {
	c := &Check{app: otherAppID, Head: sha, Name: name, Status: state}
	if state != "queued" && state != "in_progress" {
		c.Status, c.Conclusion = "completed", state
	}
	r.report(&r.otherChecks, c)
}

// ReportStatus sets a commit status to pending, success, failure or error.
func (r *Repo) ReportStatus(sha, context, state string) {
	r.report(&r.statuses, &Check{Head: sha, Name: context, Conclusion: state})
}

// jobChecks returns the check runs of the run's jobs.
func (r *Run) jobChecks() []*Check {
	return group.Map(r.Jobs, func(job *Job) *Check {
		return &Check{
			app: actionsAppID, suite: r.ID, ID: job.ID, Head: r.Head, Name: job.Name, Status: statusOf(job.Conclusion), Conclusion: job.Conclusion,
			DetailsURL: r.jobURL(job),
		}
	})
}

// checkRuns returns every app's check runs, ours last.
func (r *Repo) checkRuns(ours []*Check) []*Check {
	return slices.Concat(group.FlatMap(r.runs, (*Run).jobChecks), r.otherChecks, ours)
}

// onCommit returns a commit's checks, newest first. Unless all is set, a check hides the older ones of its name, app and suite.
func onCommit(checks []*Check, sha string, all bool) []*Check {
	checks = group.Filter(checks, func(c *Check) bool { return c.Head == sha })
	slices.Reverse(checks)
	if all {
		return checks
	}
	return group.Unique(checks, func(c *Check) string { return fmt.Sprint(c.app, c.suite, " ", c.Name) })
}

func listChecks(req *request) answer {
	checks := onCommit(req.repo.checkRuns(req.checksAsRead()), req.PathValue("sha"), req.query("filter") == "all")
	if app := req.query("app_id"); app != "" {
		checks = group.Filter(checks, func(c *Check) bool { return fmt.Sprint(c.appID()) == app })
	}
	return ok(object{"total_count": len(checks), "check_runs": page(req, checks, (*Check).json)})
}

func combinedStatus(req *request) answer {
	statuses := onCommit(req.repo.statuses, req.PathValue("sha"), false)
	show := func(c *Check) object { return object{"context": c.Name, "state": c.Conclusion} }
	return ok(object{"total_count": len(statuses), "statuses": page(req, statuses, show)})
}

// passed reports whether the newest check run of a name, or else its status, meets a rule that requires it.
func (r *Repo) passed(sha, name string) bool {
	c := find(onCommit(slices.Concat(r.statuses, r.checkRuns(r.checks)), sha, true), func(c *Check) bool { return c.Name == name })
	return c != nil && slices.Contains([]string{"success", "neutral", "skipped"}, c.Conclusion)
}
