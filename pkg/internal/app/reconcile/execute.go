package reconcile

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// execute makes each call once, and stores its outcome before the next. What did not
// succeed is for the next decision to see. limited is the rate limit that held a call back.
func (t *task) execute(ctx context.Context, available systems, actions []ci.Action, background []store.BackgroundJob) (limited, err error) {
	for _, action := range actions {
		priority := github.Dispatching
		if action.Kind == ci.Cancel || action.Kind == ci.ForceCancel {
			priority = github.Stopping
		}
		result, err := available.running(action.Pipeline).Do(github.WithPriority(ctx, priority), action)
		if _, is := rateLimit(err); is {
			limited = err
		} else if err != nil {
			t.log.WarnContext(ctx, "a call to the CI system did not succeed", "sweep", action.CorrelationID, "error", err)
		}
		result.At = t.Now()
		t.stored.State.Sweep = t.stored.State.Sweep.Apply(action, result)
		if err := t.Store.Save(ctx, t.stored); err != nil {
			return nil, err
		}
	}
	return limited, t.Store.AddBackgroundJobs(ctx, background...)
}
