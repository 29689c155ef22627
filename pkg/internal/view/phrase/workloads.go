package phrase

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ChangedWorkload tells what happens to one workload. It is stored under its fields' names.
type ChangedWorkload struct {
	Path string
	Kind workload.Kind
	// Hardware and Measures are empty for one that is removed.
	Hardware, Measures string
	Lines              []string
}

// Headline is all of the row but its path and its lines.
func (w ChangedWorkload) Headline() string {
	if w.Hardware == "" {
		return string(w.Kind)
	}
	return fmt.Sprintf("%s, on %s; %s", w.Kind, w.Hardware, w.Measures)
}

// OnlyWorkloads is true for a repository that has workloads in place of a matrix and a changelog.
func OnlyWorkloads(r *review.Report) bool { return r != nil && r.Workloads != nil && !HasMatrix(r) }

// UntouchedSentence is all there is to say of a change that needs no review.
func UntouchedSentence(r *review.Report) string {
	if OnlyWorkloads(r) {
		return "This change touches no workload."
	}
	return "This change touches neither the matrix nor the changelog."
}

func workloadsSentence(r *review.Report) string {
	if r.Workloads == nil {
		return ""
	}
	var sentences []string
	byKind := group.Count(r.Workloads.Changes, func(change workload.Change) workload.Kind { return change.Kind })
	counts := Counted(byKind[workload.Added], "added") + Counted(byKind[workload.Changed], "changed") + Counted(byKind[workload.Removed], "removed")
	if counts != "" {
		sentences = append(sentences, strings.TrimPrefix(counts, ", ")+".")
	}
	if OnlyWorkloads(r) && len(r.Unread) > 0 {
		sentences = append(sentences, "Left out, as it does not parse: "+some(quoteEach(r.Unread), 3)+".")
	} else if OnlyWorkloads(r) && counts == "" {
		sentences = append(sentences, "None changes what it runs.")
	}
	if shared := r.Workloads.SharedFiles; len(shared) > 0 {
		sentences = append(sentences, fmt.Sprintf("The edits to %s may affect any workload, and select none.", some(quoteEach(shared), 3)))
	}
	return strings.Join(sentences, " ")
}

func changedWorkloads(r *review.Report) []ChangedWorkload {
	if r.Workloads == nil {
		return nil
	}
	var rows []ChangedWorkload
	for _, change := range r.Workloads.Changes {
		row := ChangedWorkload{Path: change.Path, Kind: change.Kind, Lines: workloadLines(change)}
		if change.Kind != workload.Removed {
			row.Hardware, row.Measures = describeHardware(change.Workload), describeMeasures(change.Workload)
		}
		rows = append(rows, row)
	}
	return rows
}

func workloadLines(change workload.Change) []string {
	var lines []string
	if change.Kind == workload.Added && change.Model != "" {
		lines = append(lines, "serves "+quote(change.Model))
	}
	lines = append(lines, group.Map(change.Differences, DescribeDifference)...)
	for _, d := range change.ProfileDifferences {
		lines = append(lines, "in its profile, "+DescribeDifference(d))
	}
	return firstChanges(lines)
}

func describeHardware(w matrix.Workload) string {
	text := fmt.Sprintf("%s × %s", number(w.GPUs), quote(w.GPU))
	if w.ServingGPUs < w.GPUs {
		text += fmt.Sprintf(" (%d serving)", w.ServingGPUs)
	}
	return text
}

func describeMeasures(w matrix.Workload) string {
	var parts []string
	if len(w.Benchmarks) > 0 {
		parts = append(parts, plural(len(w.Benchmarks), "benchmark"))
	}
	if len(w.Tasks) > 0 {
		parts = append(parts, some(quoteEach(w.Tasks), 3))
	}
	if len(w.Categories) > 0 {
		parts = append(parts, "BFCL")
	}
	return cmp.Or(strings.Join(parts, ", "), "no benchmark or eval that sweepgate knows")
}

func describeWorkloadPlan(workloads []matrix.Workload) string {
	gpus := 0
	for _, w := range workloads {
		gpus += w.GPUs
	}
	if len(workloads) == 1 {
		return fmt.Sprintf("1 workload, on %s.", plural(gpus, "GPU"))
	}
	return fmt.Sprintf("%s, a job each, on %s in all.", plural(len(workloads), "workload"), plural(gpus, "GPU"))
}
