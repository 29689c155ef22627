package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

const didNotPass = " did not pass"

// withoutResults cuts the results off the evidence of failed runs. They are read after
// the failure is told, and their words change with each baseline.
func withoutResults(evidence []Evidence) []Evidence {
	evidence = slices.Clone(evidence)
	for i, one := range evidence {
		if run, _, found := strings.Cut(one.Text, didNotPass+": "); found {
			evidence[i].Text = run + didNotPass
		}
	}
	return evidence
}

// objection says why a sweep could not count even if it passed, or is "".
func (f Facts) objection(s sweep.Sweep) string {
	editsWorkflows := f.PipelineFolder != "" && slices.ContainsFunc(f.Changed, func(path string) bool { return strings.HasPrefix(path, f.PipelineFolder) })
	switch {
	case s.Covers != f.Pull.Head:
		return "a later push changed what it measures"
	case s.External && !s.TrustedPipeline && editsWorkflows:
		return "it ran the pull request's own version of " + quote(f.PipelineFolder)
	case s.External && !s.LabelsKnown:
		return "the labels that it ran under were not recorded"
	case s.Mode.Trim:
		return "it is trimmed"
	case s.CutDown():
		return "`evals-only` or `agentx-fast` cuts it down"
	case !slices.Contains(f.Commits, s.Head):
		return "its commit is no longer in the pull request; `/sweep rerun all` sweeps the head"
	case s.Replaced:
		return "a rerun took its place"
	case s.RefutedBy != 0:
		return fmt.Sprintf("run %d has since scored an eval under its floor", s.RefutedBy)
	}
	return ""
}

func (f Facts) checkSweep(group []Signer) Criterion {
	const id = "sweep"
	if unselected := sweep.Unselected(slices.Concat(f.Report.Findings, f.Report.Ignored), f.Sweeps.Waivers); len(unselected) > 0 {
		var evidence []Evidence
		for _, finding := range unselected {
			evidence = append(evidence, note("%s", finding.Message))
		}
		return criterion(id, Fails, evidence, "Points change that no changelog entry selects, so no sweep measures them. Add an entry, or have a maintainer comment `/sweep waive changelog-missing REASON`.")
	}
	if f.Report.Plan.Empty() && !f.Report.Partial {
		return criterion(id, NotApplicable, nil, "The change has nothing to run, so it needs no sweep.")
	}
	var running, others []Evidence
	for _, s := range slices.Backward(f.Sweeps.Sweeps) {
		attempt, objection := s.Attempt(), f.objection(s)
		run := func(format string, args ...any) Evidence {
			name := "A run"
			if s.RunID != 0 {
				name = fmt.Sprint("Run ", s.ShownRun())
			}
			return Evidence{fmt.Sprintf("%s of %.7s", name, s.Head) + fmt.Sprintf(format, args...), s.RunURL}
		}
		switch {
		case s.External && attempt.Jobs == 0 && !s.Live():
			continue // the workflow skipped its benchmarks, as it does without a label
		case objection != "":
			others = append(others, run(" does not count: %s", objection))
		case s.Green() && attempt.EvalsPassed == attempt.Evals:
			evidence := []Evidence{run(" under %s: %d of %d jobs passed in attempt %d", quote(s.Label), attempt.Passed, attempt.Jobs, attempt.Number)}
			if line := f.ResultLines[s.RunID]; line != "" {
				evidence = append(evidence, note("Results: %s", line))
			}
			if plan := f.Report.Plan; len(plan.Points)+len(plan.Evals) == 0 && len(plan.Workloads) > 0 {
				return sweptWorkloads(plan.Workloads, evidence)
			}
			if attempt.Evals == 0 {
				return f.withoutEvals(group, evidence)
			}
			return criterion(id, Holds, evidence, "A full sweep passed, and covers the head. Eval jobs: %d of %d passed.", attempt.EvalsPassed, attempt.Evals)
		case s.Live() && !s.Stopping():
			running = append(running, run(" has not ended"))
		case s.ReadingResults():
			running = append(running, run(" has ended, and its results are being read"))
		case s.Results == sweep.ResultsFailed && f.ResultLines[s.RunID] != "":
			others = append(others, run(didNotPass+": %s", f.ResultLines[s.RunID]))
		default:
			others = append(others, run(didNotPass))
		}
	}
	switch {
	case len(running) > 0:
		return criterion(id, Pending, running, "A full sweep is running.")
	case !f.Settings.Sweep.Tracks(f.Pull.Fork):
		return criterion(id, Unknown, nil, "Could not verify the sweep: sweepgate follows none here. Set `sweep.workflow` or `sweep.follow`.")
	}
	return criterion(id, Fails, others[:min(len(others), 3)], "No full sweep that covers the head has passed. Start one with a sweep label, or rerun it; the sign-off then need not be given again.")
}

// sweptWorkloads judges a green sweep of workloads, whose evals run inside their jobs.
func sweptWorkloads(workloads []matrix.Workload, evidence []Evidence) Criterion {
	evaluated := 0
	for _, workload := range workloads {
		if len(workload.Tasks)+len(workload.Categories) > 0 {
			evaluated++
		}
	}
	return criterion("sweep", Holds, evidence, "A sweep passed, and covers the head. Workloads with evals: %d of %d.", evaluated, len(workloads))
}

// withoutEvals judges a green sweep in which no eval job ran.
func (f Facts) withoutEvals(group []Signer, evidence []Evidence) Criterion {
	const id = "sweep"
	if len(f.Report.Plan.Evals) == 0 || f.Report.Changelog.AppendOnly {
		return criterion(id, Holds, evidence, "A full sweep passed, and covers the head. No eval job ran, as the entries ask for none.")
	}
	if reason, given := f.explains(evalsSubject, group); given {
		return criterion(id, Holds, append(evidence, reason), "A full sweep passed, and covers the head. No eval job ran, and the sign-off says why.")
	}
	return criterion(id, Fails, evidence, "A full sweep passed, but no eval job ran, though the entries allow evals. Say in the detail section why no evals are needed, or sweep with `all-evals`.")
}

func (f Facts) checkReuse() Criterion {
	const id = "reuse"
	reuse, cure := f.Reuse.OnRecord, ""
	if f.Reuse.Command != "" {
		cure = " Comment " + quote(f.Reuse.Command) + " before the merge."
	}
	switch {
	case reuse == nil && f.Report.Plan.Empty():
		return criterion(id, NotApplicable, nil, "There is no sweep to reuse.")
	case reuse == nil && len(f.Settings.Sweep.Reusable) == 0:
		return criterion(id, NotApplicable, nil, "No reuse command is on record, and `sweep.reusable` names no run that one could use.")
	case reuse == nil:
		return criterion(id, Warns, nil, "No reuse command is on record, so merging would sweep again.%s", cure)
	}
	evidence := []Evidence{{"The command by " + quote(reuse.Actor), reuse.CommentURL}}
	sweeping := slices.ContainsFunc(f.Sweeps.Sweeps, func(s sweep.Sweep) bool { return s.Covers == f.Pull.Head && (s.Live() || s.ReadingResults()) })
	switch {
	case reuse.Misleading && sweeping:
		return criterion(id, Pending, evidence, "The reuse command on record must be given again when the sweep has ended. The run that it names is not usable: %s.", reuse.Problem)
	case reuse.Misleading:
		return criterion(id, Fails, evidence, "The reuse command on record would publish run %d for this commit, but %s.%s", reuse.RunID, reuse.Problem, cmp.Or(cure, " Delete it."))
	case reuse.Problem != "":
		return criterion(id, Warns, evidence, "A reuse command is on record, but cannot be used: %s.%s", reuse.Problem, cure)
	}
	return criterion(id, Holds, append(evidence, Evidence{fmt.Sprint("Run ", reuse.RunID), reuse.RunURL}), "A usable reuse command is on record.")
}
