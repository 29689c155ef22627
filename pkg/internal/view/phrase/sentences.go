package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/review/official"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Sentences sum a report up. Each may be empty.
type Sentences struct {
	Matrix, Changelog, Plan string
	Recipes                 []string
	Workloads               string            `json:",omitempty"`
	ChangedWorkloads        []ChangedWorkload `json:",omitempty"`
	// OnlyWorkloads is set where there is no matrix to speak of.
	OnlyWorkloads bool `json:",omitempty"`
}

// Describe writes a report's sentences.
func Describe(r *review.Report) Sentences {
	return Sentences{
		Matrix: matrixSentence(r), Changelog: ChangelogSentence(r.Changelog), Plan: planSentence(r), Recipes: alignedSentences(r),
		Workloads: workloadsSentence(r), ChangedWorkloads: changedWorkloads(r), OnlyWorkloads: OnlyWorkloads(r),
	}
}

// Tally writes "1 error, 2 warnings", or "" when there are no findings.
func Tally(findings []review.Finding) string {
	byLevel := group.By(findings, func(f review.Finding) config.Level { return f.Severity })
	return strings.Join(group.Map(byLevel, func(same []review.Finding) string { return plural(len(same), string(same[0].Severity)) }), ", ")
}

func matrixSentence(r *review.Report) string {
	var text string
	counts := Counted(len(r.Diff.Added), "added") + Counted(len(r.Diff.Changed), "changed") +
		Counted(len(r.Diff.Removed), "removed") + Counted(len(r.Diff.Touched), "touched")
	counts = strings.TrimPrefix(counts, ", ")
	switch {
	case !HasMatrix(r):
		return ""
	case r.Diff.Empty() && len(r.Unread) > 0:
		text = "No point changes in the files that parse."
	case r.Diff.Empty():
		text = "No point changes."
	case len(r.Unread) > 0:
		text = counts + "."
	default:
		subset := "The base matrix is a subset of the head's."
		if !r.Diff.Subset() {
			subset = "The base matrix is not a subset of the head's."
		}
		text = fmt.Sprintf("%s → %s: %s. %s", number(r.BasePoints), plural(r.HeadPoints, "point"), counts, subset)
	}
	if len(r.Unread) > 0 {
		text += " Left out, as one side does not parse: " + some(quoteEach(r.Unread), 3) + "."
	}
	return text
}

// ChangelogSentence says whether the old entries are intact.
func ChangelogSentence(log review.Changelog) string {
	entries := english.Plural(log.NewEntries, "new entry", "new entries")
	switch {
	case log.Path == "":
		return ""
	case !log.Appended:
		return entries + "; the old entries may have changed."
	case log.NewEntries == 0:
		return "No new entry."
	}
	return entries + ", appended; the old ones are intact."
}

func planSentence(r *review.Report) string {
	text := describePlan(r)
	if left := unplanned(r); len(left) > 0 && !r.Partial && r.Changelog.Path != "" {
		text += fmt.Sprintf(" No entry selects %d of the new points, such as those of %s in %s.", len(left), quote(left[0].Row.Config), quote(left[0].Row.Scenario))
	}
	return text
}

// unplanned returns the new points that will not run, unless only evals were asked for.
func unplanned(r *review.Report) []matrix.Point {
	planned := group.Set(r.Plan.Points, matrix.Point.ID)
	measured := group.Set(r.Plan.Points, func(point matrix.Point) string { return point.Row.Config })
	return slices.DeleteFunc(r.Diff.New(), func(p matrix.Point) bool {
		return planned[p.ID()] || !measured[p.Row.Config] && slices.Contains(r.Plan.Evals, p.Row.Config)
	})
}

func describePlan(r *review.Report) string {
	plan := r.Plan
	switch {
	case !hasPlan(r):
		return ""
	case r.Partial && len(r.Unread) == 0 && OnlyWorkloads(r):
		return "Not known until every workload has a usable path."
	case r.Partial:
		return "Not known until every file parses."
	case plan.Empty():
		return "Nothing to run."
	case len(plan.Workloads) == 0:
		return describePoints(r)
	case len(plan.Points)+len(plan.Evals) == 0:
		return describeWorkloadPlan(plan.Workloads)
	}
	return describePoints(r) + " Also " + describeWorkloadPlan(plan.Workloads)
}

func describePoints(r *review.Report) string {
	plan, evals := r.Plan, 0
	for _, job := range plan.EvalJobs {
		evals += len(job.Concs)
	}
	if len(plan.Points)+evals == 0 {
		return fmt.Sprintf("Only evals, for %s.", plural(len(plan.Evals), "config"))
	}
	text := plural(len(plan.Points)+evals, "point") + " in " + plural(len(plan.Jobs())+len(plan.EvalJobs), "job")
	if evals > 0 {
		text += ", including " + plural(evals, "eval")
	}
	text += "."
	if r.Changelog.AppendOnly {
		text += " The change is append-only, so only the added points run, and none of the base's."
	}
	if trimmed := plan.Trim(); len(trimmed.Points) < len(plan.Points) {
		text += fmt.Sprintf(" A trimmed sweep%s runs only the lowest concurrency of each row: %s", trimLabel(r.Settings), plural(len(trimmed.Points), "point"))
		if evals > 0 {
			text += ", and " + plural(evals, "eval")
		}
		text += "."
	}
	return text
}

func trimLabel(settings config.Settings) string {
	if label := settings.Sweep.LabelFor(config.Mode{Trim: true}); label != "" {
		return " (" + quote(label) + ")"
	}
	return ""
}

// alignedSentences tells of the launches that no finding does.
func alignedSentences(r *review.Report) []string {
	const most = 8
	var lines []string
	quiet := slices.DeleteFunc(slices.Clone(r.Alignments), official.Alignment.Differs)
	for _, alike := range group.By(quiet, official.Alignment.Describe) {
		place := quote(fmt.Sprintf("%s:%d", alike[0].Path, alike[0].Line))
		if len(alike) > 1 {
			place += fmt.Sprintf(" and %d more", len(alike)-1)
		}
		lines = append(lines, place+": "+alike[0].Describe())
	}
	return lines[:min(len(lines), most)]
}

// HasMatrix is false in a repository that holds only workloads.
func HasMatrix(r *review.Report) bool {
	return r.BasePoints+r.HeadPoints > 0 || r.Changelog.Path != "" || len(r.Unread) > 0 && r.Workloads == nil
}

// hasPlan is false in a repository that has nothing to sweep.
func hasPlan(r *review.Report) bool { return HasMatrix(r) || r.Workloads != nil }
