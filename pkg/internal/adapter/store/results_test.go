package store

import (
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestArtifactsAreKeptAsLongAsTheirRunsResults(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, ctx := open(t, database), t.Context()
		read, abandoned, otherPipeline := RunKey{someRepo.ID, "a", 1}, RunKey{someRepo.ID, "a", 2}, RunKey{someRepo.ID, "b", 1}
		for _, run := range []RunKey{read, read, abandoned} {
			must(t, s.SaveArtifact(ctx, run, 7, results.Content{Size: 5}))
		}
		must(t, s.SaveRunResults(ctx, someRepo, read.RunID, RunResults{Pipeline: "a", Reading: evidence.Reading{Attempt: 1}}))
		for _, step := range []struct {
			days int
			want [3]int64
		}{{1, [3]int64{5, 5, 0}}, {40, [3]int64{5, 0, 0}}, {100, [3]int64{}}} {
			must(t, s.Prune(ctx, time.Now().AddDate(0, 0, step.days)))
			var got [3]int64
			for i, run := range []RunKey{read, abandoned, otherPipeline} {
				contents, err := s.Artifacts(ctx, run)
				must(t, err)
				got[i] = contents[7].Size
			}
			if got != step.want {
				t.Errorf("after %d days: got %v, want %v", step.days, got, step.want)
			}
		}
	})
}
