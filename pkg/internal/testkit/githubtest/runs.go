package githubtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// Run is a workflow run. It does nothing until a test calls its methods.
// The fields from Attempt on change under the hub's lock, so read them from a Snapshot.
type Run struct {
	ID       int64
	Workflow string
	Title    string
	// Ref is the branch that it runs on.
	Ref         string
	Inputs      map[string]string
	Event, Head string
	HeadOwner   string `json:"head_owner"`
	Actor       string

	Attempt          int
	Conclusion       string
	CreatedAt        time.Time `json:"created_at"`
	UpdatedAt        time.Time `json:"updated_at"`
	ListedAt         time.Time `json:"listed_at"`
	IgnoresCancel    bool      `json:"ignores_cancel"`
	ArtifactsExpired bool      `json:"artifacts_expired"`
	Jobs             []*Job
	Artifacts        []Artifact

	repo         *Repo
	missingUntil time.Time
}

// Artifact is an archive that a run uploaded.
type Artifact struct {
	ID        int64
	Name      string
	Zip       []byte
	CreatedAt time.Time `json:"created_at"`
}

// Job is one job of a run.
type Job struct {
	Name string
	// Conclusion is "" while it runs.
	Conclusion string
	Runner     string
	Label      string
	// Log is missing if it is "". Note is a message that Actions attaches to the job.
	Log, Note string
	Duration  time.Duration `json:"nanoseconds"`

	// Report sets these.
	ID      int64
	Attempt int
	EndedAt time.Time `json:"ended_at"`
}

// TimedOut returns the job as it ends when it passes its time limit.
func (j Job) TimedOut() Job {
	j.Conclusion, j.Note = "cancelled",
		fmt.Sprintf("The job running on runner %s has exceeded the maximum execution time of %.0f minutes.", j.Runner, j.Duration.Minutes())
	return j
}

// WebURL is the run's address for people.
func (r *Run) WebURL() string { return fmt.Sprintf("%s/actions/runs/%d", r.repo.WebURL(), r.ID) }

func (r *Run) jobURL(job *Job) string { return fmt.Sprintf("%s/job/%d", r.WebURL(), job.ID) }

func statusOf(conclusion string) string {
	if conclusion == "" {
		return "in_progress"
	}
	return "completed"
}

func (r *Run) json() object {
	return r.repo.hub.fill(runFiller, object{
		"id": r.ID, "display_title": r.Title, "html_url": r.WebURL(), "path": workflowFolder + r.Workflow, "event": r.Event, "head_sha": r.Head,
		"head_branch": r.Ref, "run_attempt": r.Attempt, "created_at": r.CreatedAt, "updated_at": r.UpdatedAt, "repository": r.repo.json(),
		"head_repository": r.repo.copyOf(r.source()), "actor": user(cmp.Or(r.Actor, BotLogin)),
		"status": statusOf(r.Conclusion), "conclusion": standin.OrNull(r.Conclusion),
	})
}

// source returns the owner of the repository that has the run's branch. Older fixtures lack HeadOwner.
func (r *Run) source() string {
	if r.HeadOwner == "" && r.Event == "pull_request" {
		return find(r.repo.pulls, func(p *Pull) bool { return p.branch() == r.Ref }).headOwner()
	}
	return cmp.Or(r.HeadOwner, r.repo.Owner)
}

func (r *Run) jobJSON(job *Job) object {
	shown := object{
		"id": job.ID, "run_id": r.ID, "run_attempt": job.Attempt, "name": job.Name, "runner_name": job.Runner, "labels": []string{job.Label},
		"html_url": r.jobURL(job), "started_at": job.EndedAt.Add(-job.Duration), "head_sha": r.Head, "head_branch": r.Ref,
		"status": statusOf(job.Conclusion), "conclusion": standin.OrNull(job.Conclusion),
	}
	if job.Conclusion != "" {
		shown["completed_at"] = job.EndedAt
	}
	return r.repo.hub.fill(jobFiller, shown)
}

func (r *Run) listed() bool { return !r.repo.hub.now().Before(r.ListedAt) }

func (r *Run) missing() bool { return r.repo.hub.now().Before(r.missingUntil) }

func (r *Run) emitJob(job *Job) {
	r.UpdatedAt = r.repo.hub.now()
	r.repo.emit("workflow_job", statusOf(job.Conclusion), BotLogin, object{"workflow_job": r.jobJSON(job)})
}

func (r *Run) emit(action string) {
	r.UpdatedAt = r.repo.hub.now()
	if r.listed() {
		r.repo.emit("workflow_run", action, BotLogin, object{"workflow_run": r.json()})
	}
}

func (r *Repo) start(run *Run) *Run {
	run.ID, run.repo, run.Attempt, run.CreatedAt = r.hub.nextID(), r, 1, r.hub.now()
	run.ListedAt, r.runs = run.CreatedAt.Add(r.hub.options.ListingDelay), append(r.runs, run)
	run.emit("requested")
	return run
}

// StartRun starts one of the repository's own workflows for the pull request's head.
func (p *Pull) StartRun(workflow string) (run *Run) {
	p.repo.hub.Act(func() {
		run = p.repo.start(&Run{
			Workflow: workflow, Title: p.Title, Ref: p.branch(), Event: "pull_request", Head: p.PullSpec.Head, Actor: p.Author, HeadOwner: p.headOwner(),
		})
	})
	return run
}

// Dispatch starts a run as someone other than the App would.
func (r *Repo) Dispatch(actor, workflow, branch, title string) (run *Run) {
	r.hub.Act(func() {
		run = r.start(&Run{Workflow: workflow, Title: title, Ref: branch, Event: "workflow_dispatch", Head: r.branches[branch], Actor: actor})
	})
	return run
}

// StartPushRun starts a workflow for a commit that was pushed to the default branch.
func (r *Repo) StartPushRun(workflow, sha string) (run *Run) {
	title, _, _ := strings.Cut(r.Message(sha), "\n")
	r.hub.Act(func() {
		run = r.start(&Run{Workflow: workflow, Title: title, Ref: DefaultBranch, Event: "push", Head: sha})
	})
	return run
}

// Runs returns every run, oldest first.
func (r *Repo) Runs() []*Run {
	return standin.Locked(r.hub, func() []*Run { return slices.Clone(r.runs) })
}

// State returns the attempt, and its conclusion once it has one.
func (r *Run) State() (attempt int, conclusion string) {
	r.repo.hub.Change(func() { attempt, conclusion = r.Attempt, r.Conclusion })
	return attempt, conclusion
}

// Report adds jobs to the current attempt, or updates those of the same name.
func (r *Run) Report(jobs ...Job) {
	r.repo.hub.Act(func() {
		for _, job := range jobs {
			job.Attempt, job.EndedAt = r.Attempt, r.repo.hub.now()
			if at := slices.IndexFunc(r.Jobs, func(old *Job) bool { return old.Name == job.Name && old.Attempt == r.Attempt }); at >= 0 {
				job.ID, r.Jobs[at] = r.Jobs[at].ID, &job
			} else {
				job.ID, r.Jobs = r.repo.hub.nextID(), append(r.Jobs, &job)
			}
			r.emitJob(&job)
		}
	})
}

// Finish reports jobs and ends the attempt.
func (r *Run) Finish(conclusion string, jobs ...Job) {
	r.Report(jobs...)
	r.repo.hub.Act(func() { r.end(conclusion) })
}

func (r *Run) end(conclusion string) {
	for _, job := range r.Jobs {
		if job.Conclusion == "" {
			job.Conclusion = "cancelled"
			r.emitJob(job)
		}
	}
	r.Conclusion = conclusion
	r.emit("completed")
}

// Cancel is a person's cancel in Actions.
func (r *Run) Cancel(actor string) { r.repo.hub.Act(func() { r.cancel(actor) }) }

func (r *Run) cancel(actor string) {
	for _, job := range r.Jobs {
		if job.Conclusion == "" {
			job.Note = fmt.Sprintf("The run was canceled by @%s.", actor)
		}
	}
	r.end("cancelled")
}

// Rerun is a person's rerun in Actions, of all jobs or of those that did not pass.
func (r *Run) Rerun(all bool) { r.repo.hub.Act(func() { r.rerun(all) }) }

func (r *Run) rerun(all bool) {
	r.Attempt, r.Conclusion = r.Attempt+1, ""
	for _, job := range r.Jobs {
		if job.Attempt == r.Attempt-1 && (all || job.Conclusion != "success") {
			r.Jobs = append(r.Jobs, &Job{Name: job.Name, ID: r.repo.hub.nextID(), Attempt: r.Attempt})
		}
	}
	r.emit("in_progress")
}

// Vanish makes the run answer 404, and keeps it out of lists, for a time on the hub's clock. Its events still come.
func (r *Run) Vanish(d time.Duration) {
	r.repo.hub.Act(func() { r.missingUntil = r.repo.hub.now().Add(d) })
}

// IgnoreCancel makes the run end only when it is forced to, like one with always() jobs.
func (r *Run) IgnoreCancel() { r.repo.hub.Act(func() { r.IgnoresCancel = true }) }

// ExpireArtifacts lets the run's artifacts expire.
func (r *Run) ExpireArtifacts() { r.repo.hub.Act(func() { r.ArtifactsExpired = true }) }

// Upload adds an artifact with the given files. As after a rerun, a name can be there twice.
func (r *Run) Upload(name string, files Files) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		standin.Must(standin.Must(archive.Create(path)).Write([]byte(files[path])))
	}
	standin.Must(0, archive.Close())
	hub := r.repo.hub
	hub.Act(func() { r.Artifacts = append(r.Artifacts, Artifact{hub.nextID(), name, content.Bytes(), hub.now()}) })
}
