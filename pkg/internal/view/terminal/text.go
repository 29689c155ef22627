// Package terminal writes reports for a terminal, and for the log of GitHub Actions.
package terminal

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const maxConfigsInText = 25

var levelColours = map[config.Level]string{config.Error: "1;31", config.Warning: "1;33", config.Notice: "1;36"}

// FindingLine writes a finding the way a compiler would.
func FindingLine(f review.Finding) string { return findingLine(f, painter(false)) }

type painter bool

func (on painter) paint(code, text string) string {
	if !on {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func findingLine(f review.Finding, colour painter) string {
	return fmt.Sprintf("%s %s %s %s", colour.paint("1", fmt.Sprintf("%s:%d:", phrase.Printable(f.Path), f.Line)),
		colour.paint(levelColours[f.Severity], string(f.Severity)+":"), f.Message, colour.paint("2", "["+f.Rule+"]"))
}

// Text writes a report for a terminal, with the findings last, next to the prompt.
func Text(report *review.Report, coloured bool) string {
	if !report.Relevant {
		return phrase.UntouchedSentence(report) + "\n"
	}
	colour := painter(coloured)
	var out strings.Builder
	heading := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&out, "%s %s\n", colour.paint("1", title+":"), text)
		}
	}
	item := func(headline string, lines ...string) {
		fmt.Fprintf(&out, "  %s\n", strings.Join(append([]string{headline}, lines...), "\n    "))
	}
	sentences := phrase.Describe(report)
	for _, sentence := range sentences.Recipes {
		heading("Recipe", sentence)
	}
	heading("Matrix", sentences.Matrix)
	changes := phrase.ConfigChanges(report)
	for _, change := range changes[:min(len(changes), maxConfigsInText)] {
		item(strings.TrimSuffix(phrase.Printable(change.Key)+": "+change.Headline, " "), change.Lines...)
	}
	if rest := len(changes) - maxConfigsInText; rest > 0 {
		item("and " + wording.Plural(rest, "more config") + "; --format json has them all")
	}
	heading("Workloads", sentences.Workloads)
	for _, row := range sentences.ChangedWorkloads {
		item(phrase.Printable(row.Path)+": "+row.Headline(), row.Lines...)
	}
	heading("Changelog", sentences.Changelog)
	heading("Plan", sentences.Plan)
	for _, load := range plan.Of(report).Loads(plan.Options{}) {
		item(describeLoad(load))
	}
	for _, finding := range report.Findings {
		fmt.Fprintf(&out, "\n%s\n%s %s\n", findingLine(finding, colour), colour.paint("2", fmt.Sprintf("%6d |", finding.Line)), phrase.Printable(finding.Source))
	}
	if len(report.Findings) == 0 {
		return out.String() + "\n" + colour.paint("1;32", "No findings.") + "\n"
	}
	return out.String() + "\n" + colour.paint(levelColours[report.Findings[0].Severity], phrase.Tally(report.Findings)+".") + "\n"
}

func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(group.Map(row, phrase.Printable), "\t"))
	}
	_ = w.Flush() // a strings.Builder takes every write
	return out.String()
}

// Points writes a table with a line for each point.
func Points(points []matrix.Point) string {
	rows := [][]string{{"CONFIG", "CURVE", "CONC", "GPUS", "LAYOUT", "SOURCE"}}
	for _, p := range points {
		source := fmt.Sprintf("%s:%d", p.Row.Path, p.Line)
		rows = append(rows, []string{p.Row.Config, p.Row.Label(), fmt.Sprint(p.Conc), fmt.Sprint(p.Row.GPUs()), p.Row.Layout(), source})
	}
	return table(rows)
}

// Jobs writes a table with a line for each job, and what they come to. evals are the configs from which the workflow chooses its own.
func Jobs(canary, rest []plan.Job, evals []string) string {
	all := slices.Concat(canary, rest)
	if len(all)+len(evals) == 0 {
		return "Nothing to run: no new changelog entry selects a point.\n"
	}
	rows := [][]string{{"KIND", "RUNNER", "GPUS", "JOB"}}
	for i, job := range all {
		kind, name := "canary", job.Name()
		if job.Kind() == plan.Workload {
			kind, name = "workload", job.ID
		} else if i >= len(canary) {
			kind = job.Spec().NodeKind()
		}
		runner, gpus := job.Needs()
		rows = append(rows, []string{kind, runner, fmt.Sprint(gpus), name})
	}
	var out strings.Builder
	if len(all) > 0 {
		out.WriteString(table(rows) + "\n")
	}
	for _, load := range plan.LoadsOf(all) {
		fmt.Fprintln(&out, describeLoad(load))
	}
	if len(evals) > 0 {
		fmt.Fprintf(&out, "The workflow chooses evals from %s.\n", wording.Plural(len(evals), "config"))
	}
	return out.String()
}

// ResultsText writes a report in full for a terminal. The verdict comes last, next to the prompt.
func ResultsText(r results.Report, coloured bool) string {
	colour := painter(coloured)
	var blocks []string
	if rows := phrase.MovedRows(r, phrase.Printable, func(text, _ string) string { return text }); rows != nil {
		blocks = append(blocks, table(rows)+colour.paint("2", phrase.SpeedNote))
	}
	if steady := phrase.SteadySentence(r); steady != "" {
		blocks = append(blocks, steady)
	}
	for _, t := range phrase.WorkloadTables(r) {
		blocks = append(blocks, strings.TrimSuffix(table(t.Cells(phrase.Printable)), "\n"))
	}
	for _, list := range slices.Concat(phrase.ResultLists(r, nil)) {
		blocks = append(blocks, colour.paint("1", list.Title+":")+"\n  "+strings.Join(group.Map(list.Items, phrase.Printable), "\n  "))
	}
	verdict := colour.paint("1;32", "Passed:") + " " + phrase.ResultsLine(r)
	if !r.Passed() {
		r.Curves = nil // speed fails no run
		verdict = colour.paint("1;31", "Failed:") + " " + phrase.ResultsLine(r)
	}
	return strings.Join(append(blocks, verdict+".\n"), "\n\n")
}

// ConflictText names the conflict and says how to resolve it, for a terminal, or is "".
func ConflictText(v phrase.Review, coloured bool) string {
	if !v.Conflicts() {
		return ""
	}
	return "\n" + painter(coloured).paint(levelColours[config.Warning], v.ConflictSentence()) + "\n" + conflictSteps(v) + "\n"
}

func conflictSteps(v phrase.Review) string { return v.ConflictSteps().Join(":\n  ", "\n  ", "", "\n") }

func describeLoad(l plan.RunnerLoad) string {
	return fmt.Sprintf("%s: %s, %s in all, at most %d in one job", yamlx.Quote(l.Runner), wording.Plural(l.Jobs, "job"), wording.Plural(l.GPUs, "GPU"), l.Largest)
}
