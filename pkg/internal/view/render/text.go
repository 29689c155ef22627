package render

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

const maxConfigsInText = 25

var levelColours = map[config.Level]string{config.Error: "1;31", config.Warning: "1;33", config.Notice: "1;36"}

// printable keeps a file's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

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
	return fmt.Sprintf("%s %s %s %s", colour.paint("1", fmt.Sprintf("%s:%d:", printable(f.Path), f.Line)),
		colour.paint(levelColours[f.Severity], string(f.Severity)+":"), f.Message, colour.paint("2", "["+f.Rule+"]"))
}

// Text writes a report for a terminal, with the findings last, where the eye lands.
func Text(report *review.Report, coloured bool) string {
	if !report.Relevant {
		return untouchedSentence(report) + "\n"
	}
	colour := painter(coloured)
	var out strings.Builder
	heading := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&out, "%s %s\n", colour.paint("1", title+":"), text)
		}
	}
	for _, sentence := range alignedSentences(report) {
		heading("Recipe", sentence)
	}
	heading("Matrix", matrixSentence(report))
	changes := ConfigChanges(report)
	for _, change := range changes[:min(len(changes), maxConfigsInText)] {
		fmt.Fprintf(&out, "  %s\n", strings.TrimSuffix(printable(change.Key)+": "+change.Headline, " "))
		for _, line := range change.Lines {
			fmt.Fprintf(&out, "    %s\n", line)
		}
	}
	if rest := len(changes) - maxConfigsInText; rest > 0 {
		fmt.Fprintf(&out, "  and %s; --format json has them all\n", plural(rest, "more config"))
	}
	heading("Workloads", workloadsSentence(report))
	for _, row := range changedWorkloads(report) {
		fmt.Fprintf(&out, "  %s: %s\n", printable(row.Path), row.Headline())
		for _, line := range row.Lines {
			fmt.Fprintf(&out, "    %s\n", line)
		}
	}
	heading("Changelog", changelogSentence(report.Changelog))
	heading("Plan", planSentence(report))
	for _, load := range plan.Whole.Loads(report.Plan) {
		fmt.Fprintf(&out, "  %s\n", describeLoad(load))
	}
	for _, finding := range report.Findings {
		fmt.Fprintf(&out, "\n%s\n%s %s\n", findingLine(finding, colour), colour.paint("2", fmt.Sprintf("%6d |", finding.Line)), printable(finding.Source))
	}
	if len(report.Findings) == 0 {
		return out.String() + "\n" + colour.paint("1;32", "No findings.") + "\n"
	}
	return out.String() + "\n" + colour.paint(levelColours[report.Findings[0].Severity], tally(report.Findings)+".") + "\n"
}

func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a strings.Builder takes every write
	return out.String()
}

// Points writes a table with a line for each point.
func Points(points []matrix.Point) string {
	rows := [][]string{{"CONFIG", "CURVE", "CONC", "GPUS", "LAYOUT", "SOURCE"}}
	for _, p := range points {
		rows = append(rows, []string{p.Row.Config, p.Row.Label(), fmt.Sprint(p.Conc), fmt.Sprint(p.Row.GPUs()), p.Row.Layout(), fmt.Sprintf("%s:%d", p.Row.Path, p.Line)})
	}
	return table(rows)
}

// Jobs writes a table with a line for each job, and what they come to.
func Jobs(canary, jobs []matrix.Job, evals []string, workloads []matrix.Workload) string {
	all := append(append([]matrix.Job{}, canary...), jobs...)
	if len(all)+len(evals)+len(workloads) == 0 {
		return "Nothing to run: no new changelog entry selects a point.\n"
	}
	var out strings.Builder
	if len(all)+len(workloads) > 0 {
		rows := [][]string{{"KIND", "RUNNER", "GPUS", "JOB"}}
		for i, job := range all {
			kind := job.NodeKind()
			if i < len(canary) {
				kind = "canary"
			}
			rows = append(rows, []string{kind, job.Row.Runner(), fmt.Sprint(job.Row.GPUs()), job.Name()})
		}
		for _, workload := range workloads {
			rows = append(rows, []string{"workload", workload.GPU, fmt.Sprint(workload.GPUs), workload.Path})
		}
		out.WriteString(table(rows) + "\n")
	}
	for _, load := range plan.Loads(all, workloads...) {
		fmt.Fprintln(&out, describeLoad(load))
	}
	if len(evals) > 0 {
		fmt.Fprintf(&out, "The workflow chooses evals from %s.\n", plural(len(evals), "config"))
	}
	return out.String()
}
