package reconcile

import (
	"context"
	"errors"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// execute makes each call once, and stores its outcome before the next. What did
// not succeed is for the next decision to see, so only a rate limit is an error.
func (t *task) execute(ctx context.Context, in inputs, actions []ci.Action) error {
	var waits error
	for _, action := range actions {
		result, err := in.ci.Do(ctx, action)
		if _, limited := errors.AsType[*github.RateLimited](err); limited {
			waits = err
		} else if err != nil {
			t.log.WarnContext(ctx, "a call to Actions did not succeed", "sweep", action.CorrelationID, "error", err)
		}
		result.At = t.Now()
		t.stored.State.Sweep = t.stored.State.Sweep.Apply(action, result)
		if err := t.Store.Save(ctx, t.stored); err != nil {
			return err
		}
	}
	return waits
}
