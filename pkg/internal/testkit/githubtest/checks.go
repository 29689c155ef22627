package githubtest

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// Check is a check run.
type Check struct {
	ID         int64
	Name       string
	Head       string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	DetailsURL string `json:"details_url"`
	Status     string
	Conclusion string
	Output     struct {
		Title, Summary, Text string
		Annotations          []Annotation
	}
	Actions []struct{ Label, Description, Identifier string }

	// app is 0 for ours. suite is the id of a job's run, and otherwise 0.
	app, suite int64
}

// Annotation is a check's message at one line.
type Annotation struct {
	Path           string
	Line           int    `json:"start_line"`
	EndLine        int    `json:"end_line"`
	Level          string `json:"annotation_level"`
	Title, Message string
}

func (c *Check) appID() int64 { return cmp.Or(c.app, AppID) }

func (c *Check) json() object {
	return object{
		"id": c.ID, "name": c.Name, "head_sha": c.Head, "external_id": c.ExternalID, "details_url": c.DetailsURL,
		"status": c.Status, "conclusion": standin.OrNull(c.Conclusion),
		"app": object{"id": c.appID()}, "pull_requests": []object{}, "output": object{"annotations_count": len(c.Output.Annotations)},
	}
}

// refusalReason says why GitHub would refuse the check, or is "".
func (c *Check) refusalReason() string {
	const maxText = 65_535
	long := func(text string, limit int) bool { return text == "" || utf8.RuneCountInString(text) > limit }
	switch output := c.Output; {
	case output.Title == "" || output.Summary == "":
		return "output needs a title and a summary"
	case len(output.Summary) > maxText || len(output.Text) > maxText:
		return "Only 65535 characters are allowed"
	case len(output.Annotations) > 50:
		return "Only 50 annotations are allowed per request"
	case len(c.Actions) > 3:
		return "Only 3 actions are allowed"
	case c.Status == "completed" && c.Conclusion == "", c.Conclusion == "stale":
		return "conclusion is invalid"
	}
	for _, a := range c.Output.Annotations {
		knownLevel := slices.Contains([]string{"notice", "warning", "failure"}, a.Level)
		if a.Path == "" || a.Line < 1 || a.EndLine < a.Line || long(a.Message, 64<<10) || len(a.Title) > 255 || !knownLevel {
			return "an annotation is invalid"
		}
	}
	for _, a := range c.Actions {
		if long(a.Label, 20) || long(a.Identifier, 20) || long(a.Description, 40) {
			return "an action is invalid"
		}
	}
	return ""
}

func (r router) checkRoutes() {
	r.handle("POST ~/check-runs", "checks:write", withBody(createCheck))
	r.handle("PATCH ~/check-runs/{id}", "checks:write", withBody(updateCheck))
	r.handle("GET ~/commits/{sha}/check-runs", "checks:read", listChecks)
	r.handle("GET ~/commits/{sha}/status", "statuses:read", combinedStatus)
}

func createCheck(req *request, c Check) answer {
	if reason := c.refusalReason(); reason != "" || c.Name == "" || !shaForm.MatchString(c.Head) {
		return invalid("%s", cmp.Or(reason, "name and head_sha are required"))
	}
	c.ID, c.Status = req.hub.nextID(), cmp.Or(c.Status, "queued")
	if c.Conclusion != "" {
		c.Status = "completed"
	}
	req.repo.checks = append(req.repo.checks, &c)
	req.repo.pastChecks.Add(req.hub.instant(), c)
	return created(c.json())
}

func updateCheck(req *request, in Check) answer {
	c := find(req.repo.checks, func(c *Check) bool { return c.ID == req.id("id") })
	if c == nil {
		return notFound()
	}
	if reason := in.refusalReason(); reason != "" {
		return invalid("%s", reason)
	}
	if c.Status != "completed" { // a completed run does not reopen
		c.Status = cmp.Or(in.Status, c.Status)
	}
	if in.Conclusion != "" {
		c.Status, c.Conclusion = "completed", in.Conclusion
	}
	in.Output.Annotations = append(c.Output.Annotations, in.Output.Annotations...)
	c.Output, c.Actions, c.ExternalID, c.DetailsURL = in.Output, in.Actions, cmp.Or(in.ExternalID, c.ExternalID), cmp.Or(in.DetailsURL, c.DetailsURL)
	req.repo.pastChecks.Add(req.hub.instant(), *c)
	return ok(c.json())
}

// Checks returns copies of a commit's runs of a check, oldest first. "" stands for any commit or name.
func (r *Repo) Checks(sha, name string) []Check {
	return standin.Locked(r.hub, func() (checks []Check) {
		for _, c := range r.checks {
			if c.Head == cmp.Or(sha, c.Head) && c.Name == cmp.Or(name, c.Name) {
				checks = append(checks, *c)
			}
		}
		return checks
	})
}

// Check returns the run of a check that the head shows. It is zero if there is none.
func (p *Pull) Check(name string) Check {
	checks := p.repo.Checks(p.Head(), name)
	if len(checks) == 0 {
		return Check{}
	}
	return checks[len(checks)-1]
}

// Press presses one of a check's buttons or, for "", GitHub's own Re-run.
func (r *Repo) Press(actor string, check Check, identifier string) {
	r.hub.Act(func() {
		if identifier == "" {
			r.emit("check_run", "rerequested", actor, object{"check_run": check.json()})
			return
		}
		r.emit("check_run", "requested_action", actor, object{"check_run": check.json(), "requested_action": object{"identifier": identifier}})
	})
}

// RerunAllChecks presses "Re-run all checks" on a commit.
func (r *Repo) RerunAllChecks(actor, sha string) {
	r.hub.Act(func() {
		r.emit("check_suite", "rerequested", actor, object{"check_suite": object{"head_sha": sha, "pull_requests": []object{}}})
	})
}
