package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Run is a workflow run. It does nothing until its methods play the runners' part.
type Run struct {
	ID       int64
	Workflow string
	Title    string
	// Ref is the branch that it runs on.
	Ref    string
	Inputs map[string]string

	repo                 *Repo
	event, head          string
	actor, headOwner     string
	attempt              int
	conclusion           string
	createdAt, updatedAt time.Time
	listedAt             time.Time
	missingUntil         time.Time
	jobs                 []*Job
	stubborn             bool
	artifacts            []*artifact
	artifactsExpired     bool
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
	Duration  time.Duration

	id      int64
	attempt int
	endedAt time.Time
}

// TimedOut returns the job as it ends when it passes its time limit.
func (j Job) TimedOut() Job {
	j.Conclusion, j.Note = "cancelled", fmt.Sprintf("The job running on runner %s has exceeded the maximum execution time of %.0f minutes.", j.Runner, j.Duration.Minutes())
	return j
}

// WebURL is the run's address for people.
func (r *Run) WebURL() string { return fmt.Sprintf("%s/actions/runs/%d", r.repo.WebURL(), r.ID) }

func progress(conclusion string) object {
	if conclusion == "" {
		return object{"status": "in_progress", "conclusion": nil}
	}
	return object{"status": "completed", "conclusion": conclusion}
}

func (r *Run) json() object {
	shown := progress(r.conclusion)
	maps.Copy(shown, object{
		"id": r.ID, "display_title": r.Title, "html_url": r.WebURL(), "path": workflowFolder + r.Workflow, "event": r.event, "head_sha": r.head,
		"head_branch": r.Ref, "run_attempt": r.attempt, "created_at": r.createdAt, "updated_at": r.updatedAt, "repository": r.repo.json(),
		"head_repository": r.repo.copyOf(r.source()), "actor": user(cmp.Or(r.actor, BotLogin)), "pull_requests": r.matchingPulls(),
	})
	return r.repo.hub.fill(runFiller, shown)
}

// source owns the repository that the run's branch is in. In older fixtures, only the branch tells.
func (r *Run) source() string {
	if r.headOwner == "" && r.event == "pull_request" {
		return find(r.repo.pulls, func(p *Pull) bool { return p.branch() == r.Ref }).headOwner()
	}
	return cmp.Or(r.headOwner, r.repo.Owner)
}

// matchingPulls lists the open pull requests of the run's branch, whichever started it. A fork's run has none.
func (r *Run) matchingPulls() []object {
	pulls := []object{}
	for _, p := range r.repo.pulls {
		if r.source() == r.repo.Owner && !p.spec.Fork && !p.closed && p.branch() == r.Ref {
			pulls = append(pulls, object{"number": p.Number})
		}
	}
	return pulls
}

func (r *Run) jobJSON(job *Job) object {
	shown := progress(job.Conclusion)
	maps.Copy(shown, object{
		"id": job.id, "run_id": r.ID, "run_attempt": job.attempt, "name": job.Name, "runner_name": job.Runner, "labels": []string{job.Label},
		"html_url": fmt.Sprintf("%s/job/%d", r.WebURL(), job.id), "started_at": job.endedAt.Add(-job.Duration), "head_sha": r.head, "head_branch": r.Ref,
	})
	if job.Conclusion != "" {
		shown["completed_at"] = job.endedAt
	}
	return r.repo.hub.fill(jobFiller, shown)
}

func (r *Run) listed() bool { return !r.repo.hub.now().Before(r.listedAt) }

func (r *Run) indexed() bool {
	return !r.repo.hub.now().Before(r.createdAt.Add(r.repo.hub.options.IndexDelay))
}

func (r *Run) missing() bool { return r.repo.hub.now().Before(r.missingUntil) }

func (r *Run) emitJob(job *Job) {
	r.updatedAt = r.repo.hub.now()
	shown := r.jobJSON(job)
	r.repo.emit("workflow_job", fmt.Sprint(shown["status"]), BotLogin, object{"workflow_job": shown})
}

func (r *Run) emit(action string) {
	r.updatedAt = r.repo.hub.now()
	if r.listed() {
		r.repo.emit("workflow_run", action, BotLogin, object{"workflow_run": r.json()})
	}
}

func (r *Repo) start(run *Run) *Run {
	run.ID, run.repo, run.attempt, run.createdAt = r.hub.nextID(), r, 1, r.hub.now()
	run.listedAt, r.runs = run.createdAt.Add(r.hub.options.ListingDelay), append(r.runs, run)
	run.emit("requested")
	return run
}

// StartRun starts one of the repository's own workflows for the pull request's head.
func (p *Pull) StartRun(workflow string) (run *Run) {
	p.repo.hub.act(func() {
		run = p.repo.start(&Run{Workflow: workflow, Title: p.spec.Title, Ref: p.branch(), event: "pull_request", head: p.spec.Head, actor: p.spec.Author, headOwner: p.headOwner()})
	})
	return run
}

// Dispatch starts a run as someone other than the App would.
func (r *Repo) Dispatch(actor, workflow, branch, title string) (run *Run) {
	r.hub.act(func() {
		run = r.start(&Run{Workflow: workflow, Title: title, Ref: branch, event: "workflow_dispatch", head: r.branches[branch], actor: actor})
	})
	return run
}

// StartPushRun starts a workflow for a commit that was pushed to the default branch.
func (r *Repo) StartPushRun(workflow, sha string) (run *Run) {
	title, _, _ := strings.Cut(r.Message(sha), "\n")
	r.hub.act(func() {
		run = r.start(&Run{Workflow: workflow, Title: title, Ref: DefaultBranch, event: "push", head: sha})
	})
	return run
}

// Runs returns every run, oldest first.
func (r *Repo) Runs() []*Run { return locked(r.hub, func() []*Run { return slices.Clone(r.runs) }) }

// State returns the attempt, and its conclusion once it has one.
func (r *Run) State() (attempt int, conclusion string) {
	r.repo.hub.Configure(func(*Options) { attempt, conclusion = r.attempt, r.conclusion })
	return attempt, conclusion
}

// Report adds jobs to the current attempt, or updates those of the same name.
func (r *Run) Report(jobs ...Job) {
	r.repo.hub.act(func() {
		for _, job := range jobs {
			job.attempt, job.endedAt = r.attempt, r.repo.hub.now()
			if at := slices.IndexFunc(r.jobs, func(old *Job) bool { return old.Name == job.Name && old.attempt == r.attempt }); at >= 0 {
				job.id, r.jobs[at] = r.jobs[at].id, &job
			} else {
				job.id, r.jobs = r.repo.hub.nextID(), append(r.jobs, &job)
			}
			r.emitJob(&job)
		}
	})
}

// Finish reports jobs and ends the attempt.
func (r *Run) Finish(conclusion string, jobs ...Job) {
	r.Report(jobs...)
	r.repo.hub.act(func() { r.end(conclusion) })
}

func (r *Run) end(conclusion string) {
	for _, job := range r.jobs {
		if job.Conclusion == "" {
			job.Conclusion = "cancelled"
			r.emitJob(job)
		}
	}
	r.conclusion = conclusion
	r.emit("completed")
}

// Cancel is a person's cancel in Actions.
func (r *Run) Cancel(actor string) { r.repo.hub.act(func() { r.cancel(actor) }) }

func (r *Run) cancel(actor string) {
	for _, job := range r.jobs {
		if job.Conclusion == "" {
			job.Note = fmt.Sprintf("The run was canceled by @%s.", actor)
		}
	}
	r.end("cancelled")
}

// Vanish makes the run answer 404, and keeps it out of lists, for a time on the hub's clock. Its events still come.
func (r *Run) Vanish(d time.Duration) {
	r.repo.hub.act(func() { r.missingUntil = r.repo.hub.now().Add(d) })
}

// IgnoreCancel makes the run end only when it is forced to, like one with always() jobs.
func (r *Run) IgnoreCancel() { r.repo.hub.act(func() { r.stubborn = true }) }

// ExpireArtifacts lets the run's artifacts expire.
func (r *Run) ExpireArtifacts() { r.repo.hub.act(func() { r.artifactsExpired = true }) }
