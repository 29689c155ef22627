package buildkitetest

import (
	"fmt"
	"maps"
	"strconv"
	"time"
)

// The layouts of times in answers and in events.
const (
	apiTime     = "2006-01-02T15:04:05.000Z"
	webhookTime = "2006-01-02 15:04:05 UTC"
)

func timeOrNull(t time.Time, layout string) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(layout))
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func orEmpty(values map[string]string) map[string]string {
	if values == nil {
		return map[string]string{}
	}
	return values
}

func (p *Pipeline) webURL() string { return p.server.api.URL + "/" + p.FullName() }
func (p *Pipeline) url() string {
	return p.server.URL + "/organizations/" + p.Org + "/pipelines/" + p.Slug
}
func (b *Build) url() string { return fmt.Sprintf("%s/builds/%d", b.pipeline.url(), b.Number) }
func (j *Job) url() string   { return j.build.url() + "/jobs/" + j.ID }

func (p *Pipeline) json() object {
	return object{
		"id": p.id, "url": p.url(), "web_url": p.webURL(), "name": p.Slug, "slug": p.Slug,
		"repository": p.settings.Repository, "default_branch": "main",
		"provider": object{"id": "github", "settings": object{
			"trigger_mode":        "code",
			"build_pull_requests": p.settings.BuildPullRequests,
		}},
	}
}

// json is the build without its jobs and pipeline.
func (b *Build) json(layout string) object {
	var pull object
	if b.PullRequestID != 0 {
		pull = object{"id": strconv.Itoa(b.PullRequestID), "base": b.PullRequestBaseBranch, "repository": b.PullRequestRepository}
	}
	return object{
		"id": b.ID, "number": b.Number, "url": b.url(), "web_url": b.WebURL(), "state": b.state, "blocked": b.blocked,
		"commit": b.Commit, "branch": b.Branch, "message": b.Message, "source": b.source,
		"env": orEmpty(b.Env), "meta_data": orEmpty(b.MetaData), "pull_request": pull,
		"created_at": timeOrNull(b.createdAt, layout), "scheduled_at": timeOrNull(b.createdAt, layout),
		"started_at": timeOrNull(b.startedAt, layout), "finished_at": timeOrNull(b.finishedAt, layout),
	}
}

func (v version) json(withRetried bool) object {
	jobs := []object{}
	for _, job := range v.jobs {
		if withRetried || job["retried"] != true {
			jobs = append(jobs, job)
		}
	}
	build := maps.Clone(v.build)
	build["jobs"], build["pipeline"] = jobs, v.pipeline
	return build
}

func (j *Job) json(layout string) object {
	if j.manual {
		return object{"id": j.ID, "type": "manual", "label": j.Label, "state": j.state, "unblockable": j.state == "blocked"}
	}
	var agent object
	if !j.startedAt.IsZero() {
		agent = object{"name": j.Queue + "-agent", "hostname": j.Queue + "-host"}
	}
	return object{
		"id": j.ID, "type": "script", "name": j.Label, "step_key": nil, "command": j.Command, "state": j.state,
		"agent_query_rules": []string{"queue=" + j.Queue}, "agent": agent,
		"web_url": j.build.WebURL() + "#" + j.ID, "log_url": j.url() + "/log",
		"exit_status": j.exitStatus, "signal_reason": orNull(j.signalReason), "soft_failed": j.softFailed,
		"retried": j.retriedIn != "", "retried_in_job_id": orNull(j.retriedIn), "retries_count": orNull(j.retries),
		"created_at": timeOrNull(j.createdAt, layout), "scheduled_at": timeOrNull(j.createdAt, layout), "runnable_at": timeOrNull(j.createdAt, layout),
		"started_at": timeOrNull(j.startedAt, layout), "finished_at": timeOrNull(j.finishedAt, layout),
	}
}
