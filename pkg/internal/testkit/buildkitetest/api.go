package buildkitetest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

func createBuild(r *request) answer {
	var spec BuildSpec
	if err := json.NewDecoder(r.Body).Decode(&spec); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON: "+err.Error())
	}
	if spec.Commit == "" || spec.Branch == "" {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed: commit and branch are required")
	}
	return answer{http.StatusCreated, r.pipeline.create(spec, "api").asOf(0).json(false)}
}

func listBuilds(r *request) answer {
	var builds []object
	for _, b := range slices.Backward(r.pipeline.builds) {
		if r.server.now().Before(b.listedAt) || !r.selects(b) {
			continue
		}
		shown := b.asOf(0).json(r.query("include_retried_jobs") == "true")
		if r.query("exclude_jobs") == "true" {
			delete(shown, "jobs")
		}
		if r.query("exclude_pipeline") == "true" {
			delete(shown, "pipeline")
		}
		builds = append(builds, shown)
	}
	return r.page(builds)
}

// selects reports whether a build passes the query's filters by value.
func (r *request) selects(b *Build) bool {
	fields := map[string]string{"commit": b.Commit, "branch": b.Branch, "state": b.state}
	for name, wanted := range r.URL.Query() {
		value, isFilter := fields[strings.TrimSuffix(name, "[]")]
		if key, isMeta := strings.CutPrefix(name, "meta_data["); isMeta {
			value, isFilter = b.MetaData[strings.TrimSuffix(key, "]")], true
		}
		if isFilter && !slices.Contains(wanted, value) {
			return false
		}
	}
	return true
}

func getBuild(r *request) answer {
	age, _ := r.Context().Value(ageKey{}).(time.Duration)
	return ok(r.build.asOf(age).json(r.query("include_retried_jobs") == "true"))
}

func cancelBuild(r *request) answer {
	if canceling := r.build.cancel(); canceling != nil {
		return ok(canceling)
	}
	return refuse(http.StatusUnprocessableEntity, "Build can't be canceled because it's already "+r.build.state)
}

func refuseRetry() answer {
	return refuse(http.StatusUnprocessableEntity, "Jobs from canceled builds cannot be retried")
}

func retryJob(r *request) answer {
	if r.build.cancelled() {
		return refuseRetry()
	}
	if !r.job.retryable() {
		return refuse(http.StatusBadRequest, "Only a job that has ended can be retried, and only once")
	}
	next := r.job.retry()
	r.build.settle()
	return ok(next.json(apiTime))
}

func retryFailedJobs(r *request) answer {
	if r.build.cancelled() {
		return refuseRetry()
	}
	count := 0
	for _, j := range r.build.jobs {
		if j.failed() && j.retryable() {
			j.retry()
			count++
		}
	}
	r.build.settle()
	return answer{http.StatusAccepted, object{"retried_jobs_count": count}}
}
