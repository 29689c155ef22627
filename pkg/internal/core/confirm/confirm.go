// Package confirm tells whether a change is what made a curve slower. It chooses a few points, which one run then
// measures on both the head and the merge base, and it compares the two. That run's rows count for nothing else. It is pure.
package confirm

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const maxPoints = 3

// Subject is what a run is to confirm. It is stored.
type Subject struct {
	Curve matrix.Curve `json:"curve"`
	// Head holds the points, the worst first. Base holds their counterparts at the merge base.
	Head []plan.ID `json:"head"`
	Base []plan.ID `json:"base"`
}

// threshold is the fall at which a point counts as slower.
func threshold(settings config.Results) int {
	return min(settings.CurveThreshold, settings.PointThreshold)
}

// Choose returns the worst points of a curve, of those that fell and that the merge base has too. There may be none.
func Choose(curve results.Curve, coverage evidence.Coverage, planned plan.Plan, settings config.Results) Subject {
	subject := Subject{Curve: curve.Curve}
	for _, compared := range slices.SortedStableFunc(slices.Values(curve.Points), func(a, b results.Compared) int {
		return cmp.Compare(a.WorstChange(), b.WorstChange())
	}) {
		at := slices.IndexFunc(coverage.Points, func(p evidence.Point) bool {
			return p.State == evidence.Good && p.Kind == plan.Throughput && p.Row.Curve == curve.Curve && p.Measurement.Result.Numbers() == compared.Measurement
		})
		if at < 0 || !compared.FellBy(threshold(settings)) || len(subject.Head) == maxPoints {
			continue
		}
		if base, found := planned.AtBase(coverage.Points[at].Point); found && !slices.Contains(subject.Base, base.ID) {
			subject.Head, subject.Base = append(subject.Head, coverage.Points[at].ID), append(subject.Base, base.ID)
		}
	}
	return subject
}

// points finds the subject in a head's plan. Both lists are nil if a point has changed on either side.
func (s Subject) points(planned plan.Plan) (head, base []plan.Point) {
	all := planned.AllByID()
	for i, id := range s.Head {
		point, isPlanned := all[id]
		if !isPlanned {
			return nil, nil
		}
		counterpart, _ := planned.AtBase(point)
		if counterpart.ID != s.Base[i] {
			return nil, nil
		}
		head, base = append(head, point), append(base, counterpart)
	}
	return head, base
}

// Jobs returns the jobs of both sides, or nothing if a point has changed on either side.
func (s Subject) Jobs(planned plan.Plan, mergeBase string) []plan.Job {
	head, base := s.points(planned)
	jobs := plan.Jobs(head)
	for _, job := range plan.Jobs(base) {
		job.Ref = mergeBase
		jobs = append(jobs, job)
	}
	return jobs
}

// Verdict says whether the change is what made the curve slower.
type Verdict string

// The verdicts.
const (
	Confirmed    Verdict = "confirmed"
	NotConfirmed Verdict = "not confirmed"
	Unclear      Verdict = "unclear"
)

// Answer is the verdict, with the numbers behind it.
type Answer struct {
	Verdict Verdict
	// Threshold is the fall, in percent, at which a point counts as slower.
	Threshold int
	Points    []Pair
}

// Pair is one point's numbers on the head, beside the merge base's. Method is "" if it was not measured on both.
type Pair struct {
	Point plan.Point
	results.Compared
}

// Judge compares the rows of the jobs that passed. The curve is confirmed if most points fall by the
// threshold, and not confirmed if all were measured and none falls by half of it.
func (s Subject) Judge(planned plan.Plan, passed func(plan.Job) bool, set results.Set, settings config.Results) Answer {
	matching := results.MatchByJob(slices.DeleteFunc(s.Jobs(planned, ""), func(job plan.Job) bool { return !passed(job) }), set)
	answer, slower, steady := Answer{Verdict: Unclear, Threshold: threshold(settings)}, 0, 0
	head, base := s.points(planned)
	for i, point := range head {
		pair := Pair{point, results.ComparePoint(matching.Results[point.ID].Numbers(), matching.Results[base[i].ID].Numbers())}
		answer.Points = append(answer.Points, pair)
		if pair.FellBy(answer.Threshold) {
			slower++
		} else if pair.Method != "" && -pair.WorstChange() < float64(answer.Threshold)/200 {
			steady++
		}
	}
	if 2*slower > len(head) {
		answer.Verdict = Confirmed
	} else if steady == len(s.Head) {
		answer.Verdict = NotConfirmed
	}
	return answer
}
