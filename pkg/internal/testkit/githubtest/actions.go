package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

const workflowFolder = ".github/workflows/"

func (r router) actionRoutes() {
	r.handle("POST ~/actions/workflows/{file}/dispatches", "actions:write", withBody(dispatch))
	r.handle("GET ~/actions/workflows/{file}/runs", "actions:read", listRuns)
	r.handle("GET ~/actions/runs", "actions:read", listRuns)
	r.handle("GET ~/actions/runs/{id}", "actions:read", withRun(func(_ *request, run *Run) answer { return ok(run.json()) }))
	r.handle("GET ~/actions/runs/{id}/jobs", "actions:read", withRunList(func(req *request, run *Run) answer {
		jobs := slices.DeleteFunc(slices.Clone(run.jobs), func(job *Job) bool { return req.query("filter") != "all" && job.attempt != run.attempt })
		return ok(object{"total_count": len(jobs), "jobs": page(req, jobs, run.jobJSON)})
	}))
	r.artifactRoutes()
	for _, verb := range []string{"cancel", "force-cancel"} {
		r.handle("POST ~/actions/runs/{id}/"+verb, "actions:write", withRun(func(_ *request, run *Run) answer {
			if run.conclusion != "" {
				return refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
			}
			if !run.stubborn || verb == "force-cancel" {
				run.cancel(BotLogin)
			}
			return answer{http.StatusAccepted, object{}}
		}))
	}
	for _, verb := range []string{"rerun", "rerun-failed-jobs"} {
		r.handle("POST ~/actions/runs/{id}/"+verb, "actions:write", withRun(func(_ *request, run *Run) answer { return run.rerun(verb == "rerun") }))
	}
	r.handle("GET ~/actions/jobs/{id}/logs", "actions:read", func(req *request) answer {
		if job := req.hub.job(req.id("id")); job == nil || job.Log == "" {
			return notFound()
		}
		req.header.Set("Location", fmt.Sprintf("%s/%d", req.hub.logs.URL, req.id("id")))
		return answer{status: http.StatusFound}
	})
	r.handle("GET ~/check-runs/{id}/annotations", "checks:read", func(req *request) answer {
		if job := req.hub.job(req.id("id")); job != nil && job.Note != "" {
			return ok([]object{{"annotation_level": "failure", "message": job.Note}})
		}
		return ok([]object{})
	})
}

func withRun(do func(*request, *Run) answer) endpoint {
	return func(req *request) answer {
		run := find(req.repo.runs, func(run *Run) bool { return run.ID == req.id("id") })
		if run == nil || run.missing() {
			return notFound()
		}
		return do(req, run)
	}
}

// withRunList fails on long pages of a large run.
func withRunList(do func(*request, *Run) answer) endpoint {
	return withRun(func(req *request, run *Run) answer {
		if size, _ := strconv.Atoi(req.query("per_page")); size > 50 && len(run.jobs) > req.hub.options.LargeRun {
			return refuse(http.StatusBadGateway, "Server Error")
		}
		return do(req, run)
	})
}

func (h *Hub) job(id int64) *Job {
	for _, repo := range h.repos {
		for _, run := range repo.runs {
			if job := find(run.jobs, func(job *Job) bool { return job.id == id }); job != nil {
				return job
			}
		}
	}
	return nil
}

// serveLog is the host of logs and artifacts, which is another host and must never see a token.
func (h *Hub) serveLog(w http.ResponseWriter, req *http.Request) {
	id, _ := strconv.ParseInt(strings.TrimPrefix(req.URL.Path, "/"), 10, 64)
	if !h.hold(req.Context(), Call{Method: req.Method, Path: fmt.Sprintf("/logs/%d", id)}, locked(h, func() time.Duration { return h.options.LogDelay })) {
		return
	}
	content := locked(h, func() []byte { return h.download(id) })
	if content == nil || req.Header.Get("Authorization") != "" {
		http.Error(w, "no such file, or credentials were sent", http.StatusBadRequest)
		return
	}
	_, _ = w.Write(content) // the reader may stop early
}

func (r *Run) rerun(all bool) answer {
	if r.conclusion == "" {
		return refuse(http.StatusForbidden, "This workflow is already running")
	}
	r.attempt, r.conclusion = r.attempt+1, ""
	for _, job := range slices.Clone(r.jobs) {
		if job.attempt == r.attempt-1 && (all || job.Conclusion != "success") {
			r.jobs = append(r.jobs, &Job{Name: job.Name, id: r.repo.hub.nextID(), attempt: r.attempt})
		}
	}
	r.emit("in_progress")
	return created(object{})
}

func listRuns(req *request) answer {
	var runs []*Run
	filtered := slices.ContainsFunc([]string{"actor", "branch", "check_suite_id", "created", "event", "head_sha", "status"}, req.URL.Query().Has)
	for _, run := range slices.Backward(req.repo.runs) {
		fits := func(filter, value string) bool { return cmp.Or(req.query(filter), value) == value }
		shown := run.listed() && !run.missing() && (!filtered || run.indexed())
		if shown && run.Workflow == cmp.Or(req.PathValue("file"), run.Workflow) && fits("event", run.event) && fits("head_sha", run.head) && fits("branch", run.Ref) {
			runs = append(runs, run)
		}
	}
	return ok(object{"total_count": len(runs), "workflow_runs": page(req, runs, (*Run).json)})
}

type workflowFile struct {
	RunName string `yaml:"run-name"`
	On      struct {
		Dispatch *struct {
			Inputs map[string]struct {
				Required bool
				Default  *string
			}
		} `yaml:"workflow_dispatch"`
	}
}

var inputExpression = regexp.MustCompile(`\$\{\{\s*inputs\.([\w-]+)[^}]*\}\}`)

func dispatch(req *request, in struct {
	Ref     string
	Inputs  map[string]string // anything but strings fails
	Details *bool             `json:"return_run_details"`
},
) answer {
	repo, file := req.repo, req.PathValue("file")
	tip := repo.branches[in.Ref]
	var workflow workflowFile
	switch {
	case repo.File(repo.branches[DefaultBranch], workflowFolder+file) == "":
		return notFound()
	case in.Details != nil && req.hub.options.Enterprise:
		return invalid(`"return_run_details" is not a permitted key.`)
	case tip == "":
		return invalid("No ref found for: %s", in.Ref)
	case yaml.Unmarshal([]byte(repo.File(tip, workflowFolder+file)), &workflow) != nil || workflow.On.Dispatch == nil:
		return invalid("Workflow does not have 'workflow_dispatch' trigger")
	case len(in.Inputs) > 25 || len(mustJSON(in.Inputs)) > 65_535:
		return invalid("Inputs are too many or too large")
	}
	for name := range in.Inputs {
		if _, declared := workflow.On.Dispatch.Inputs[name]; !declared {
			return invalid("Unexpected inputs provided: [%q]", name)
		}
	}
	for name, input := range workflow.On.Dispatch.Inputs {
		if input.Required && input.Default == nil && in.Inputs[name] == "" {
			return invalid("Required input '%s' not provided", name)
		}
	}
	title := inputExpression.ReplaceAllStringFunc(cmp.Or(workflow.RunName, file), func(expression string) string {
		return in.Inputs[inputExpression.FindStringSubmatch(expression)[1]]
	})
	run := repo.start(&Run{Workflow: file, Title: title, Ref: in.Ref, Inputs: in.Inputs, event: "workflow_dispatch", head: tip})
	if in.Details == nil || !*in.Details {
		return answer{status: http.StatusNoContent}
	}
	return ok(object{"workflow_run_id": run.ID, "html_url": run.WebURL()})
}
