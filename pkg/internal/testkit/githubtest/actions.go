package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const workflowFolder = ".github/workflows/"

func (r router) actionRoutes() {
	r.handle("POST ~/actions/workflows/{file}/dispatches", "actions:write", withBody(dispatch))
	r.handle("GET ~/actions/workflows/{file}/runs", "actions:read", listRuns)
	r.handle("GET ~/actions/runs", "actions:read", listRuns)
	r.handle("GET ~/actions/runs/{run}", "actions:read", func(req *request) answer { return ok(req.run.json()) })
	r.handle("GET ~/actions/runs/{run}/jobs", "actions:read", func(req *request) answer {
		jobs := group.Filter(req.run.Jobs, func(job *Job) bool { return req.query("filter") == "all" || job.Attempt == req.run.Attempt })
		return listOfRun(req, "jobs", jobs, req.run.jobJSON)
	})
	r.handle("GET ~/actions/runs/{run}/artifacts", "actions:read", func(req *request) answer {
		newestFirst := slices.Clone(req.run.Artifacts)
		slices.Reverse(newestFirst)
		return listOfRun(req, "artifacts", newestFirst, func(a Artifact) object {
			return object{"id": a.ID, "name": a.Name, "size_in_bytes": len(a.Zip), "created_at": a.CreatedAt, "expired": req.run.ArtifactsExpired}
		})
	})
	r.handle("POST ~/actions/runs/{run}/cancel", "actions:write", cancelRun)
	r.handle("POST ~/actions/runs/{run}/force-cancel", "actions:write", cancelRun)
	r.handle("POST ~/actions/runs/{run}/rerun", "actions:write", rerun)
	r.handle("POST ~/actions/runs/{run}/rerun-failed-jobs", "actions:write", rerun)
	r.handle("GET ~/actions/jobs/{id}/logs", "actions:read", redirectToFile)
	r.handle("GET ~/actions/artifacts/{id}/zip", "actions:read", redirectToFile)
	r.handle("GET ~/check-runs/{id}/annotations", "checks:read", func(req *request) answer {
		for _, run := range req.repo.runs {
			if job := find(run.Jobs, func(job *Job) bool { return job.ID == req.id("id") }); job != nil && job.Note != "" {
				return ok([]object{{"annotation_level": "failure", "message": job.Note}})
			}
		}
		return ok([]object{})
	})
}

// listOfRun fails at over 50 a page if the run has over 200 jobs.
func listOfRun[T any](req *request, key string, items []T, show func(T) object) answer {
	if size, _ := strconv.Atoi(req.query("per_page")); size > 50 && len(req.run.Jobs) > 200 {
		return refuse(http.StatusBadGateway, "Server Error")
	}
	return ok(object{"total_count": len(items), key: page(req, items, show)})
}

// file returns a job's log or an artifact, by id. It is empty if there is none.
func (h *Hub) file(id int64) (content []byte, expired bool) {
	for _, repo := range h.repos {
		for _, run := range repo.runs {
			if job := find(run.Jobs, func(job *Job) bool { return job.ID == id }); job != nil {
				return []byte(job.Log), false
			}
			if at := slices.IndexFunc(run.Artifacts, func(a Artifact) bool { return a.ID == id }); at >= 0 {
				return run.Artifacts[at].Zip, run.ArtifactsExpired
			}
		}
	}
	return nil, false
}

func redirectToFile(req *request) answer {
	switch content, expired := req.hub.file(req.id("id")); {
	case len(content) == 0:
		return notFound()
	case expired:
		return refuse(http.StatusGone, "Artifact has expired")
	}
	req.header.Set("Location", req.hub.logs.URL+"/"+req.PathValue("id"))
	return reply(http.StatusFound, nil)
}

// serveLog is the host of logs and artifacts, which must never be sent a token. Held shows its calls as /logs/ID.
func (h *Hub) serveLog(w http.ResponseWriter, req *http.Request) {
	id, _ := strconv.ParseInt(strings.TrimPrefix(req.URL.Path, "/"), 10, 64)
	if !h.Delay(req.Context(), Call{Method: req.Method, Path: fmt.Sprintf("/logs/%d", id)}, h.currentOptions().LogDelay) {
		return
	}
	var content []byte
	h.Change(func() { content, _ = h.file(id) })
	if content == nil || req.Header.Get("Authorization") != "" {
		http.Error(w, "no such file, or credentials were sent", http.StatusBadRequest)
		return
	}
	ok(content).Write(w)
}

func cancelRun(req *request) answer {
	if req.run.Conclusion != "" {
		return refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	if !req.run.IgnoresCancel || path.Base(req.URL.Path) == "force-cancel" {
		req.run.cancel(BotLogin)
	}
	return reply(http.StatusAccepted, object{})
}

func rerun(req *request) answer {
	if req.run.Conclusion == "" {
		return refuse(http.StatusForbidden, "This workflow is already running")
	}
	req.run.rerun(path.Base(req.URL.Path) == "rerun")
	return created(object{})
}

func listRuns(req *request) answer {
	var runs []*Run
	usesIndex := slices.ContainsFunc([]string{"actor", "branch", "check_suite_id", "created", "event", "head_sha", "status"}, req.URL.Query().Has)
	fits := func(filter, value string) bool { return cmp.Or(req.query(filter), value) == value }
	for _, run := range slices.Backward(req.repo.runs) {
		indexed := !req.hub.now().Before(run.CreatedAt.Add(req.hub.options.IndexDelay))
		shown := run.listed() && !run.missing() && (!usesIndex || indexed) && run.Workflow == cmp.Or(req.PathValue("file"), run.Workflow)
		if shown && fits("event", run.Event) && fits("head_sha", run.Head) && fits("branch", run.Ref) {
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
	case len(in.Inputs) > 25 || len(standin.JSON(in.Inputs)) > 65_535:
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
	run := repo.start(&Run{Workflow: file, Title: title, Ref: in.Ref, Inputs: in.Inputs, Event: "workflow_dispatch", Head: tip})
	if in.Details == nil || !*in.Details {
		return reply(http.StatusNoContent, nil)
	}
	return ok(object{"workflow_run_id": run.ID, "html_url": run.WebURL()})
}
