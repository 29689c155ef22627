package actions

import (
	"context"
	"fmt"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

func TestAnswerOf(t *testing.T) {
	answer := func(status int, message string) error { return &github.Error{Status: status, Message: message} }
	for name, c := range map[string]struct {
		err     error
		want    ci.Answer
		problem string
	}{
		"success":         {nil, ci.Done, ""},
		"rate limit":      {&ratelimit.Error{}, ci.Deferred, ""},
		"bad credentials": {answer(401, "Bad credentials"), ci.Deferred, ""},
		"conflict":        {answer(409, "Cannot cancel"), ci.Deferred, ""},
		"still running":   {answer(403, "This workflow is already running"), ci.Deferred, ""},
		"no permission":   {answer(403, "Not accessible"), ci.Denied, "403 Not accessible"},
		"bad input":       {answer(422, "Unexpected inputs"), ci.Denied, "422 Unexpected inputs"},
		"wrapped":         {fmt.Errorf("dispatch: %w", answer(404, "Not Found")), ci.Denied, "404 Not Found"},
		"server error":    {answer(502, "Bad Gateway"), ci.Unsure, answer(502, "Bad Gateway").Error()},
		"timeout":         {context.DeadlineExceeded, ci.Unsure, "context deadline exceeded"},
	} {
		if got, problem := answerOf(c.err); got != c.want || problem != c.problem {
			t.Errorf("%s: got %v, %q; want %v, %q", name, got, problem, c.want, c.problem)
		}
	}
}

func TestKindOf(t *testing.T) {
	defaults, own := config.Default().Sweep, config.Sweep{Jobs: []string{"bench"}}
	for _, c := range []struct {
		name     string
		settings config.Sweep
		want     ci.JobKind
	}{
		{"single-node / a", defaults, ci.Throughput},
		{"multi-node 1k1k / a", defaults, ci.Throughput},
		{"agentic / canary", defaults, ci.Throughput},
		{"canary / a", defaults, ci.Canary},
		{"multi-node canary / a", defaults, ci.Canary},
		{"video / a", defaults, ci.Throughput},
		{"${{ matrix.job.kind }} / a", own, ci.Throughput},
		{"single-node eval / a", defaults, ci.Eval},
		{"canary-select", defaults, ci.Helper},
		{"collect-evals / a", defaults, ci.Helper},
		{"collect single-node", defaults, ci.Helper},
		{"bench / a", own, ci.Throughput},
		{"eval / a", own, ci.Eval},
		{"single-node / a", own, ci.Helper},
		{"canary / a", own, ci.Helper},
	} {
		if got := kindOf(c.name, c.settings); got != c.want {
			t.Errorf("%q with %q: got %v, want %v", c.name, c.settings.Jobs, got, c.want)
		}
	}
}
