// Package actions is GitHub Actions as a CI system. It decides which runs are a
// pull request's, and what kind of job a name stands for.
package actions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// CI is one repository's Actions, as one of its pull requests sees it.
type CI struct {
	// Repo supplies Log, Artifacts and OpenArtifact, which need nothing of the pull request.
	*github.Repo
	Settings config.Sweep
	Pull     pull.PullRequest
	// Trusted is the tip of the default branch, whose version of the workflow is dispatched.
	Trusted *repo.Commit
}

// Capabilities reads the sweep workflow's file.
func (c CI) Capabilities(ctx context.Context) (ci.Capabilities, error) {
	workflow, err := c.workflow(ctx)
	return workflow.Capabilities(c.Settings), err
}

func (c CI) workflow(ctx context.Context) (Workflow, error) {
	file := WorkflowFolder + c.Settings.Workflow
	if !c.Trusted.Has(file) {
		return Workflow{}, nil
	}
	data, err := c.Trusted.Read(ctx, file)
	if err != nil {
		return Workflow{}, err
	}
	return ParseWorkflow(data), nil
}

// Do makes an action's call, once. The error is the one behind any answer but ci.Done.
func (c CI) Do(ctx context.Context, action ci.Action) (result ci.Result, err error) {
	if action.Kind != ci.Dispatch {
		err = c.CancelOrRerun(ctx, action.RunID, action.Kind)
		result.Answer, result.Problem = answerOf(err)
		return result, err
	}
	workflow, err := c.workflow(ctx)
	if err != nil {
		return ci.Result{Answer: ci.Deferred}, err
	}
	result.RunID, result.RunURL, err = c.Dispatch(ctx, action.Pipeline, c.Pull.DefaultBranch, workflow.inputs(c.Settings, action, c.Pull.Fork))
	result.Answer, result.Problem = answerOf(err)
	return result, err
}

func answerOf(err error) (answer ci.Answer, problem string) {
	refusal, _ := errors.AsType[*github.Error](err)
	tooEarly := github.HasStatus(err, http.StatusConflict) || strings.Contains(github.Message(err), "already running")
	switch {
	case err == nil:
		return ci.Done, ""
	case github.NotAdmitted(err) || tooEarly:
		return ci.Deferred, ""
	case github.Refused(err):
		return ci.Denied, fmt.Sprintf("%d %s", refusal.Status, refusal.Message)
	}
	return ci.Unsure, err.Error()
}
