package signoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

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
	}
	return ""
}

func (f Facts) checkSweep() Criterion {
	const id = "sweep"
	if f.Report.Plan.Empty() && !f.Report.Partial {
		return criterion(id, NotApplicable, nil, "The change has nothing to run, so it needs no sweep.")
	}
	var running, others []Evidence
	for _, s := range slices.Backward(f.Sweeps.Sweeps) {
		attempt, objection := s.Attempt(), f.objection(s)
		run := func(format string, args ...any) Evidence {
			name := "A run"
			if s.RunID != 0 {
				name = fmt.Sprint("Run ", s.RunID)
			}
			return Evidence{fmt.Sprintf("%s of %.7s", name, s.Head) + fmt.Sprintf(format, args...), s.RunURL}
		}
		switch {
		case s.External && attempt.Jobs == 0 && !s.Live():
		case objection != "":
			others = append(others, run(" does not count: %s", objection))
		case s.Green() && attempt.EvalsPassed == attempt.Evals:
			evidence := []Evidence{run(" under %s: %d of %d jobs passed in attempt %d", quote(s.Label), attempt.Passed, attempt.Jobs, attempt.Number)}
			if attempt.Evals == 0 {
				return criterion(id, Holds, evidence, "A full sweep passed, and covers the head. No eval job ran.")
			}
			return criterion(id, Holds, evidence, "A full sweep passed, and covers the head. Eval jobs: %d of %d passed.", attempt.EvalsPassed, attempt.Evals)
		case s.Live() && !s.Stopping():
			running = append(running, run(" has not ended"))
		default:
			others = append(others, run(" did not pass"))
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

func (f Facts) checkReuse() Criterion {
	const id = "reuse"
	switch {
	case f.Reuse == nil && f.Report.Plan.Empty():
		return criterion(id, NotApplicable, nil, "There is no sweep to reuse.")
	case f.Reuse == nil && len(f.Settings.Sweep.Reusable) == 0:
		return criterion(id, NotApplicable, nil, "No reuse command is on record, and `sweep.reusable` names no run that one could use.")
	case f.Reuse == nil:
		return criterion(id, Warns, nil, "No reuse command is on record, so merging would sweep again. Comment `/reuse-sweep-run` before the merge.")
	}
	evidence := []Evidence{{"The command by " + quote(f.Reuse.Actor), f.Reuse.CommentURL}}
	if f.Reuse.Problem != "" {
		return criterion(id, Warns, evidence, "A reuse command is on record, but cannot be used: %s.", f.Reuse.Problem)
	}
	return criterion(id, Holds, append(evidence, Evidence{fmt.Sprint("Run ", f.Reuse.RunID), f.Reuse.RunURL}), "A usable reuse command is on record.")
}
