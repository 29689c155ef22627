package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The other apps that report checks.
const (
	actionsAppID = 15368
	otherAppID   = 7002
)

// report is another app's check run, or a commit status.
type report struct {
	id               int64
	sha, name, state string
}

func (c *report) checkJSON() object {
	shown := object{"id": c.id, "name": c.name, "app": object{"id": otherAppID}, "status": "completed", "conclusion": c.state}
	if c.state == "queued" || c.state == "in_progress" {
		shown["status"], shown["conclusion"] = c.state, nil
	}
	return shown
}

// record replaces the report of that name on the commit, or adds one. It sends no webhook, as sweepgate reads none for these.
func (h *Hub) record(reports *[]*report, sha, name, state string) {
	h.Change(func() {
		*reports = slices.DeleteFunc(*reports, func(c *report) bool { return c.sha == sha && c.name == name })
		*reports = append(*reports, &report{h.nextID(), sha, name, state})
	})
}

// ReportCheck sets another app's check run to queued, in_progress or a conclusion.
func (r *Repo) ReportCheck(sha, name, state string) { r.hub.record(&r.otherChecks, sha, name, state) }

// ReportStatus sets a commit status to pending, success, failure or error.
func (r *Repo) ReportStatus(sha, context, state string) {
	r.hub.record(&r.statuses, sha, context, state)
}

// checkRuns lists a commit's check runs of every app, ours first. Unless all is set, only the newest run of each name is listed.
func (r *Repo) checkRuns(ours []*Check, sha string, all bool) []object {
	var shown []object
	seen := map[string]bool{}
	for _, c := range slices.Backward(ours) {
		if c.Head == sha && (all || !seen[c.Name]) {
			seen[c.Name], shown = true, append(shown, c.json())
		}
	}
	for _, c := range slices.Backward(r.otherChecks) {
		if c.sha == sha {
			shown = append(shown, c.checkJSON())
		}
	}
	for _, run := range slices.Backward(r.runs) {
		if run.Head == sha {
			shown = append(shown, run.checkRuns(all)...)
		}
	}
	return shown
}

// checkRuns shows the run's jobs. Each run is a suite of its own, and hides no other's.
func (r *Run) checkRuns(all bool) (shown []object) {
	seen := map[string]bool{}
	for _, job := range slices.Backward(r.Jobs) {
		if all || !seen[job.Name] {
			check := progress(job.Conclusion)
			maps.Copy(check, object{
				"id": job.ID, "name": job.Name, "head_sha": r.Head, "details_url": fmt.Sprintf("%s/job/%d", r.WebURL(), job.ID),
				"app": object{"id": actionsAppID, "slug": "github-actions"}, "pull_requests": []object{},
			})
			seen[job.Name], shown = true, append(shown, check)
		}
	}
	return shown
}

func listChecks(req *request) answer {
	checks := slices.DeleteFunc(req.repo.checkRuns(req.checksAsRead(), req.PathValue("sha"), req.query("filter") == "all"), func(check object) bool {
		app, _ := check["app"].(object)
		id := fmt.Sprint(app["id"])
		return cmp.Or(req.query("app_id"), id) != id
	})
	return ok(object{"total_count": len(checks), "check_runs": page(req, checks, asIs)})
}

func combinedStatus(req *request) answer {
	statuses := slices.DeleteFunc(slices.Clone(req.repo.statuses), func(c *report) bool { return c.sha != req.PathValue("sha") })
	return ok(object{"total_count": len(statuses), "statuses": page(req, statuses, func(c *report) object { return object{"context": c.name, "state": c.state} })})
}

// passed reports whether the newest check or status of a name meets a rule that requires it.
func (r *Repo) passed(sha, name string) bool {
	for _, check := range r.checkRuns(r.checks, sha, false) {
		if conclusion, _ := check["conclusion"].(string); check["name"] == name {
			return slices.Contains([]string{"success", "neutral", "skipped"}, conclusion)
		}
	}
	return find(r.statuses, func(c *report) bool { return c.sha == sha && c.name == name && c.state == "success" }) != nil
}
