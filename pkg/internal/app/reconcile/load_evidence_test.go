package reconcile

import (
	"errors"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

func TestARateLimitIsNoLastingFault(t *testing.T) {
	down := errors.New("bad gateway")
	for name, c := range map[string]struct {
		earlierFailures int
		err             error
		want            bool
	}{
		"the second failure": {1, down, false},
		"the third failure":  {2, down, true},
		"GitHub's limit":     {2, &ratelimit.Error{}, false},
		"Buildkite's limit":  {2, &ratelimit.Error{}, false},
	} {
		if got := faultLasts(c.earlierFailures, errors.Join(nil, c.err)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
