package merge

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

const (
	// A workflow whose path filter leaves the commit out never gets a run.
	runsAppearWithin = time.Hour
	longestFollow    = 7 * 24 * time.Hour
)

// Follow looks at the runs that some workflows have on the merge commit, and tells of the
// first that does not pass. refreshIn is 0 once there is nothing left to watch.
func (s State) Follow(workflows []string, runs []ci.Run, now time.Time) (_ State, refreshIn time.Duration) {
	age, awaited := now.Sub(s.Merged.At), false
	for _, run := range runs {
		if run.Done && run.Conclusion != ci.Succeeded && run.Conclusion != ci.Skipped {
			s.notify(s.Merged.Actor, Wait{Reason: RunFailed, Names: []string{run.Pipeline, string(run.Conclusion)}, Detail: run.URL})
			s.Merged.Followed = true
			return s, 0
		}
		awaited = awaited || !run.Done && age < longestFollow
	}
	for _, workflow := range workflows {
		hasRun := slices.ContainsFunc(runs, func(run ci.Run) bool { return run.Pipeline == workflow })
		awaited = awaited || !hasRun && age < runsAppearWithin
	}
	s.Merged.Followed = !awaited
	if awaited {
		return s, longPoll
	}
	return s, 0
}
