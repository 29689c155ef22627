package confirm_test

import (
	"testing"

	"maps"

	"github.com/sweepgate/sweepgate/pkg/internal/core/confirm"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestTheVerdict(t *testing.T) {
	head := example.Files()
	maps.Copy(head, example.Bump(8, "v0.21.0"))
	in := review.Input{Base: example.Commit("base", example.Files()), Head: example.Commit("head", head), Settings: config.Default(), PR: 8}
	report, err := review.Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	planned, subject := plan.Of(report), confirm.Subject{}
	for _, point := range planned.Points(plan.Options{})[:3] {
		base, _ := planned.AtBase(point)
		subject.Head, subject.Base = append(subject.Head, point.ID), append(subject.Base, base.ID)
	}
	// The head's three jobs come first. A throughput of 0 is a job that failed.
	for name, c := range map[string]struct {
		throughputs [6]float64
		want        confirm.Verdict
	}{
		"all fall":                    {[6]float64{70, 80, 95, 100, 100, 100}, confirm.Confirmed},
		"two fall, and one failed":    {[6]float64{70, 80, 0, 100, 100, 100}, confirm.Confirmed},
		"one falls":                   {[6]float64{70, 100, 100, 100, 100, 100}, confirm.Unclear},
		"all fall a little":           {[6]float64{96, 96, 96, 100, 100, 100}, confirm.Unclear},
		"noise, and a gain":           {[6]float64{98, 101, 130, 100, 100, 100}, confirm.NotConfirmed},
		"none falls, but one failed":  {[6]float64{100, 100, 0, 100, 100, 100}, confirm.Unclear},
		"the merge base does not run": {[6]float64{70, 70, 70, 0, 0, 0}, confirm.Unclear},
	} {
		set, passed := results.Set{Jobs: map[string]results.JobOutput{}}, map[string]bool{}
		for i, job := range subject.Jobs(planned, "base") {
			row := &results.Row{Measurement: results.Measurement{Throughput: c.throughputs[i], Interactivity: 50}}
			set.Jobs[job.ID], passed[job.ID] = results.JobOutput{Content: results.Content{Records: []results.Record{{Row: row}}}}, c.throughputs[i] > 0
		}
		if got := subject.Judge(planned, func(job plan.Job) bool { return passed[job.ID] }, set, config.Default().Results); got.Verdict != c.want {
			t.Errorf("%s: %s, want %s", name, got.Verdict, c.want)
		}
	}
}
