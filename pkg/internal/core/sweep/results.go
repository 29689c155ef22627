package sweep

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// MissingResultsRule is the name under which missing points and evals are waived.
const MissingResultsRule = "results-missing"

// ResultsState is where a run's results stand.
type ResultsState string

// The states. It is "" where results are not read.
const (
	ResultsReading ResultsState = "reading"
	ResultsPassed  ResultsState = "passed"
	ResultsFailed  ResultsState = "failed"
)

// JudgedResults are those of one attempt of a run.
type JudgedResults struct {
	Attempt int
	results.Report
}

// HasResults reports whether the sweep's run has ended after it measured something.
func (s Sweep) HasResults() bool {
	ranToItsEnd := s.RunID != 0 && s.Outcome != "" && s.Outcome != Cancelled && s.Outcome != Lost
	return ranToItsEnd && s.Attempt().Passed+len(s.Attempt().Failures) > 0
}

// ReadingResults reports whether only its results stand between the sweep and a verdict.
func (s Sweep) ReadingResults() bool { return s.Outcome == Passed && s.Results == ResultsReading }

// mayBeGreen reports whether the sweep counts as passed, or will unless its results speak against it.
// A refuted one counts, so that no new run is dispatched unasked in its place.
func (s Sweep) mayBeGreen() bool {
	return !s.Replaced && (s.passed() || s.Phase() == Ended && s.ReadingResults())
}

func (d *decider) resultsOf(sweep *Sweep) *results.Report {
	if judged, read := d.Results[sweep.RunID]; read && sweep.HasResults() && judged.Attempt == sweep.Attempt().Number {
		return &judged.Report
	}
	return nil
}

// judgeResults is done anew each time, as the floors and the waivers may change.
func (d *decider) judgeResults() {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		report := d.resultsOf(sweep)
		switch {
		case !sweep.HasResults(), !d.ReadsResults && d.Review != nil:
			sweep.Results = ""
		case report != nil && d.covers(sweep) && d.accepts(*report):
			sweep.Results = ResultsPassed
		case report != nil && d.covers(sweep):
			sweep.Results = ResultsFailed
		case d.ReadsResults && sweep.Results == "":
			sweep.Results = ResultsReading
		}
		d.noteAccuracy(sweep, report)
	}
	for i := range d.Sweeps {
		d.Sweeps[i].RefutedBy = d.refuter(d.Sweeps[i])
	}
}

// noteAccuracy keeps a low score until there are new ones, so that a rerun which is cancelled does not erase it.
func (d *decider) noteAccuracy(sweep *Sweep, report *results.Report) {
	if !d.ReadsResults && d.Review != nil {
		sweep.ScoredLow = false
	}
	if report == nil || !d.covers(sweep) {
		return
	}
	if scored, low := report.Accuracy(); scored {
		sweep.ScoredLow = low
	}
}

// refuter returns the shown number of a run that measured the same change after a sweep that passed,
// and scored low, or 0. A run whose work has passed since is like an attempt that was rerun.
func (d *decider) refuter(sweep Sweep) int64 {
	if !sweep.attemptPassed() {
		return 0
	}
	for _, low := range slices.Backward(d.Sweeps) {
		if !low.ScoredLow || low.Covers != sweep.Covers || !low.mayFollow(sweep) {
			continue
		}
		mends := func(other Sweep) bool {
			return other.passed() && other.Covers == low.Covers && other.sameWork(low.Request) && !low.mayFollow(other)
		}
		if !slices.ContainsFunc(d.Sweeps, mends) {
			return low.ShownRun()
		}
	}
	return 0
}

// mayFollow reports whether a sweep's run started or ended after another's, which has ended.
func (s Sweep) mayFollow(other Sweep) bool {
	rerunSince := other.Attempt().Number > 1 && other.EndedAt.After(s.EndedAt)
	return s.RunID > other.RunID && !rerunSince || s.EndedAt.After(other.EndedAt)
}

// accepts reports whether results pass, but for missing points and evals that a writer has waived.
func (d *decider) accepts(report results.Report) bool {
	unwaived := func(gap results.Point) bool { return !d.Waivers.Has(MissingResultsRule, gap.ID) }
	return report.Correct() && !slices.ContainsFunc(report.Gaps(), unwaived)
}

// gaps returns the ids of what the head's sweep lacks.
func (d *decider) gaps() []string {
	var ids []string
	if sweep := d.current(); sweep != nil && d.resultsOf(sweep) != nil {
		for _, point := range d.resultsOf(sweep).Gaps() {
			ids = append(ids, point.ID)
		}
	}
	return ids
}

// Unselected returns the findings that tell of changed points which no entry selects,
// and that nobody waived. While there are any, no sweep has measured the change.
func Unselected(findings []review.Finding, waivers waiver.List) []review.Finding {
	var unselected []review.Finding
	for _, finding := range waivers.Unwaived(findings) {
		if finding.Rule == "changelog-missing" && !finding.Severity.Below(config.Warning) {
			unselected = append(unselected, finding)
		}
	}
	return unselected
}
