package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// distrustReason says why a run's measurements cannot back a sign-off, or is "".
func (f Facts) distrustReason(s sweep.Sweep) string {
	editsWorkflows := f.PipelineFolder != "" && slices.ContainsFunc(f.Changed, func(path string) bool { return strings.HasPrefix(path, f.PipelineFolder) })
	switch {
	case s.External && !s.TrustedPipeline && editsWorkflows:
		return "it ran the pull request's own version of " + quote(f.PipelineFolder)
	case s.External && !s.LabelsKnown:
		return "the labels that it ran under were not recorded"
	case s.External && !slices.Contains(f.Commits, s.Head): // a rerun would repeat that commit, or skip its jobs for a reuse command
		return "its commit is no longer in the pull request; remove the sweep label and apply it again to sweep the head"
	case !s.SentPlan && !slices.Contains(f.Commits, s.Head):
		return "its commit is no longer in the pull request; `/sweep rerun all` sweeps the head"
	}
	return ""
}

func aboutRun(s sweep.Sweep, format string, args ...any) Evidence {
	name := "A run"
	if s.RunID != 0 {
		name = fmt.Sprint("Run ", s.ShownRun())
	}
	return Evidence{Text: fmt.Sprintf("%s of %.7s", name, s.Head) + fmt.Sprintf(format, args...), URL: s.RunURL}
}

func (f Facts) checkSweep(signers []Signer) Criterion {
	const id = "sweep"
	if unselected := sweep.Unselected(slices.Concat(f.Report.Findings, f.Report.Ignored), f.Sweeps.Waivers); len(unselected) > 0 {
		evidence := group.Map(unselected, func(finding review.Finding) Evidence { return Evidence{Text: finding.Message} })
		return criterion(id, Fails, evidence, "Points change that no changelog entry selects, so no sweep measures them. "+
			"Add an entry, or have a maintainer comment `/sweep waive changelog-missing REASON`.")
	}
	if f.Report.Plan.Empty() && !f.Report.Partial {
		return criterion(id, NotApplicable, nil, "The change has nothing to run, so it needs no sweep.")
	}
	status := f.Sweep
	isDistrusted := func(s sweep.Sweep) bool { return f.distrustReason(s) != "" }
	if status.Coverage.Complete() && !slices.ContainsFunc(status.Evidence, isDistrusted) {
		complete := f.completeSweep(signers)
		if complete.Status == Holds {
			complete.Text = strings.TrimSpace(complete.Text + " " + f.SharedChangesLine)
		}
		return complete
	}
	if s := status.Sweep; status.InProgress() && s != nil && !s.Stopping() && !s.Narrow() && !s.CutDown() && !isDistrusted(*s) {
		if s.IsHeld() {
			return criterion(id, Pending, nil, "A full sweep waits at the limit %s.", quote("sweep."+s.Hold.Rule))
		}
		return criterion(id, Pending, []Evidence{aboutRun(*s, " has not ended, or its results are being read")}, "A full sweep is running.")
	}
	if !f.Settings.Sweep.Tracks(f.Pull.Fork) {
		return criterion(id, Unknown, nil, "Could not verify the sweep: sweepgate neither starts nor follows sweeps here. Set `sweep.workflow` or `sweep.follow`.")
	}
	return criterion(id, Fails, f.whyNotSwept(),
		"No full sweep that covers the head has passed. Start one with a sweep label, or rerun it. You do not need to sign off again.")
}

// whyNotSwept says what is wrong with each of the latest runs.
func (f Facts) whyNotSwept() []Evidence {
	const most = 3
	var reasons []Evidence
	for _, s := range slices.Backward(f.Sweeps.Sweeps) {
		reason := f.distrustReason(s)
		switch {
		case s.External && s.Attempt().Jobs == 0 && !s.Live(), s.Confirms != nil, len(reasons) == most:
			continue // the workflow skipped its benchmarks, as it does without a label
		case s.Covers != f.Pull.Head && !s.SentPlan:
			reason = "a later push changed what it measures"
		case reason != "":
		case s.Mode.Trim:
			reason = "it is trimmed"
		case s.CutDown():
			reason = "`evals-only` or `agentx-fast` cuts it down"
		case len(s.Discarded) > 0:
			reason = "a rerun took its place"
		case s.Passed():
			continue // it passed, so the problem is in another run
		}
		if reason == "" {
			reasons = append(reasons, aboutRun(s, " did not pass"))
		} else {
			reasons = append(reasons, aboutRun(s, " does not count: %s", reason))
		}
	}
	return append(reasons, f.resultsEvidence()...)
}

func (f Facts) resultsEvidence() []Evidence {
	if f.ResultsLine == "" {
		return nil
	}
	return []Evidence{{Text: "Results: " + f.ResultsLine, mayChange: true}}
}

// completeSweep is the criterion for a head whose points have all been measured.
func (f Facts) completeSweep(signers []Signer) Criterion {
	var facts []Evidence
	evals := 0
	for _, s := range f.Sweep.Evidence {
		attempt := s.Attempt()
		facts = append(facts, aboutRun(s, " under %s: %d of %d jobs passed in attempt %d", quote(s.Label), attempt.Passed, attempt.Jobs, attempt.Number))
		if !s.SentPlan {
			evals += attempt.EvalsPassed
		}
	}
	for _, point := range f.Sweep.Coverage.Points {
		if point.Kind == plan.Eval && point.Measurement.Job != nil && point.Measurement.Job.Conclusion == ci.Succeeded {
			evals++
		}
	}
	facts = append(facts, f.resultsEvidence()...)
	const id, passed = "sweep", "A full sweep passed, and covers the head."
	switch planned := f.Report.Plan; {
	case len(planned.Points)+len(planned.Evals) == 0: // only workloads, whose evals run inside their jobs
		evaluated := group.Filter(planned.Workloads, func(w matrix.Workload) bool { return len(w.Tasks)+len(w.Categories) > 0 })
		return criterion(id, Holds, facts, "A sweep passed, and covers the head. Workloads with evals: %d of %d.", len(evaluated), len(planned.Workloads))
	case evals > 0:
		return criterion(id, Holds, facts, passed+" Eval jobs: %d of %[1]d passed.", evals)
	case len(planned.Evals) == 0 || f.Report.Changelog.AppendOnly:
		return criterion(id, Holds, facts, passed+" No eval job ran, as the entries ask for none.")
	}
	if reason, given := f.explains(evalsSubject, signers); given {
		return criterion(id, Holds, append(facts, reason), passed+" No eval job ran, and the sign-off says why.")
	}
	return criterion(id, Fails, facts, "A full sweep passed, but no eval job ran, though the entries allow evals. "+
		"Say in the detail section why no evals are needed, or sweep with `all-evals`.")
}

func (f Facts) checkReuse() Criterion {
	const id = "reuse"
	reuse, hint := f.Reuse.OnRecord, ""
	if f.Reuse.Command != "" {
		hint = " Comment " + quote(f.Reuse.Command) + " before the merge."
	}
	switch {
	case reuse == nil && f.Report.Plan.Empty():
		return criterion(id, NotApplicable, nil, "There is no sweep to reuse.")
	case reuse == nil && len(f.Settings.Sweep.Reusable) == 0:
		return criterion(id, NotApplicable, nil, "No reuse command is on record, and `sweep.reusable` names no run that one could use.")
	case reuse == nil:
		return criterion(id, Warns, nil, "No reuse command is on record, so the merge would not publish this sweep.%s", hint)
	}
	evidence := []Evidence{{Text: "The command by " + quote(reuse.Actor), URL: reuse.CommentURL}}
	switch {
	case reuse.Misleading && f.Sweep.InProgress():
		return criterion(id, Pending, evidence, "The reuse command on record must be given again when the sweep has ended. "+
			"The run that it names is not usable: %s.", reuse.Problem)
	case reuse.Misleading:
		return criterion(id, Fails, evidence, "The reuse command on record would publish run %d for this commit, but %s.%s",
			reuse.RunID, reuse.Problem, cmp.Or(hint, " Delete it."))
	case reuse.Problem != "":
		return criterion(id, Warns, evidence, "A reuse command is on record, but cannot be used: %s.%s", reuse.Problem, hint)
	}
	evidence = append(evidence, Evidence{Text: fmt.Sprint("Run ", reuse.RunID), URL: reuse.RunURL})
	if f.Reuse.Loss != "" {
		return criterion(id, Warns, evidence, "A reuse command for this sweep is on record. %s", f.Reuse.Loss)
	}
	return criterion(id, Holds, evidence, "A usable reuse command is on record.")
}
