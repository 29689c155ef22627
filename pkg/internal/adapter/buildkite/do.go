package buildkite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

// Do makes an action's call, once. The error is the one behind any answer but ci.Done.
func (c CI) Do(ctx context.Context, action ci.Action) (ci.Result, error) {
	switch {
	case action.Kind == ci.Cancel || action.Kind == ci.ForceCancel:
		return c.cancel(ctx, action.RunID)
	case c.Problem() != "":
		return deny(c.Problem())
	case action.Kind == ci.Dispatch:
		return c.create(ctx, action)
	}
	return deny("sweepgate does not rerun a build; it starts a new build for the missing results")
}

func deny(why string) (ci.Result, error) {
	return ci.Result{Answer: ci.Denied, Problem: why}, errors.New(why)
}

func resultOf(err error) (ci.Result, error) {
	refusal, refused := errors.AsType[*Error](err)
	switch {
	case err == nil:
		return ci.Result{Answer: ci.Done}, nil
	case ratelimit.Is(err):
		return ci.Result{Answer: ci.Deferred}, err
	case HasStatus(err, http.StatusUnauthorized): // the call had no effect, and works once the token is replaced
		return ci.Result{Answer: ci.Deferred, Problem: err.Error()}, err
	case refused && refusal.Status/100 == 4 && refusal.Status != http.StatusRequestTimeout:
		return ci.Result{Answer: ci.Denied, Problem: fmt.Sprint(refusal.Status, " ", refusal.Message)}, err
	}
	return ci.Result{Answer: ci.Unsure, Problem: err.Error()}, err
}

type newBuild struct {
	Commit         string            `json:"commit"`
	Branch         string            `json:"branch"`
	Message        string            `json:"message"`
	Env            map[string]string `json:"env"`
	MetaData       map[string]string `json:"meta_data"`
	AnyBranch      bool              `json:"ignore_pipeline_branch_filters"`
	PullNumber     int               `json:"pull_request_id"`
	PullBaseBranch string            `json:"pull_request_base_branch"`
	PullRepository string            `json:"pull_request_repository,omitempty"`
}

func (c CI) create(ctx context.Context, action ci.Action) (ci.Result, error) {
	order := action.Inputs
	if len(order.Workloads) == 0 {
		return deny("the change has no workload to run, and a build without any would run them all")
	}
	env := maps.Collect(maps.All(c.Env))
	env["WORKLOADS"] = strings.Join(order.Workloads, ",")
	request := newBuild{
		Commit: order.Head, Branch: c.branch(), Message: fmt.Sprintf("Sweep of pull request #%d", order.PullNumber), Env: env,
		MetaData: map[string]string{correlationKey: action.CorrelationID}, AnyBranch: true, PullNumber: order.PullNumber, PullBaseBranch: c.Pull.BaseRef,
	}
	if c.Pull.HeadRepoURL != "" {
		request.PullRepository = c.Pull.HeadRepoURL + ".git"
	}
	created, err := fetch[build](ctx, c.Client, call{method: http.MethodPost, path: pipelinePath(c.Pipeline) + "/builds", body: request})
	result, err := resultOf(err)
	if created.Number != 0 {
		result.RunID, result.RunNumber, result.RunURL = runID(c.Pipeline, created.Number), created.Number, created.URL
	}
	return result, err
}

// branch names a fork's as OWNER:BRANCH. A pipeline may cancel a branch's older builds,
// and a fork's `main` must not be taken for the repository's.
func (c CI) branch() string {
	switch {
	case !c.Pull.Fork:
		return c.Pull.HeadBranch
	case c.Pull.HeadRepoURL == "":
		return c.Pull.Author + ":" + c.Pull.HeadBranch
	}
	return path.Base(path.Dir(c.Pull.HeadRepoURL)) + ":" + c.Pull.HeadBranch
}

// cancel is the same when forced, as Buildkite knows one way only.
func (c CI) cancel(ctx context.Context, runID int64) (ci.Result, error) {
	_, err := fetch[struct{}](ctx, c.Client, call{method: http.MethodPut, path: c.buildPath(runID) + "/cancel", waits: noWait})
	if !HasStatus(err, http.StatusUnprocessableEntity) {
		return resultOf(err)
	}
	// That is the answer for a build that has ended, and for one that has not begun.
	read, readErr := c.build(ctx, runID, waitBriefly)
	stopped := read.State == "canceling" || read.conclusion() != ""
	if readErr == nil && stopped {
		return resultOf(nil)
	}
	return ci.Result{Answer: ci.Deferred}, err
}
