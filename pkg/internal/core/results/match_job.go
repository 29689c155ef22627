package results

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

var (
	jobArtifact = lazy.Regexp(`^bmk_([0-9a-f]{12})$`)
	concInPath  = lazy.Regexp(`conc-?(\d+)`)
)

var examples = map[plan.Kind]string{plan.Throughput: exampleRow, plan.Eval: exampleEval}

// jobOf returns the id in the artifact name `bmk_ID`, or "".
func jobOf(artifact string) string {
	if match := jobArtifact().FindStringSubmatch(artifact); match != nil {
		return match[1]
	}
	return ""
}

// MatchByJob matches a run that was sent these jobs. Each job wrote the artifact `bmk_ID`, and a
// workload's files are found by its name. A job may list only those of its points that are still
// planned: its rows for the others are ignored. An unreadable artifact fails only its job's points.
func MatchByJob(jobs []plan.Job, set Set) Matching {
	m := newMatching(set)
	var workloads []plan.Point
	for _, job := range jobs {
		output, found := set.Jobs[job.ID]
		switch {
		case len(job.Points) == 0:
		case job.Kind() == plan.Workload:
			workloads = append(workloads, job.Points...)
		case !hasRows(job.Points[0].Point):
			m.setAll(job.Points, Result{})
		case !found:
			m.setAll(job.Points, Result{absence: fmt.Sprintf("its job uploaded no artifact `bmk_%s`", job.ID), problems: set.Problems})
		default:
			m.matchJob(job, output.Content)
		}
	}
	m.matchWorkloads(workloads, set)
	return m
}

func (m *Matching) setAll(points []plan.Point, result Result) {
	for _, point := range points {
		m.Results[point.ID] = result
	}
}

func (m *Matching) matchJob(job plan.Job, content Content) {
	problems, absence := slices.Clip(content.Problems), "its job wrote no row for it. The job must write a JSON file with `tput_per_gpu`, such as "+exampleRow
	if len(problems) > 0 {
		absence = "a file of its job cannot be read"
	} else if job.Kind() == plan.Eval {
		absence = "its job wrote no score. The job must write a JSON file with `task` and `score`, such as " + exampleEval
	}
	rows, evals := map[plan.ID][]Row{}, map[plan.ID][]*EvalRow{}
	for _, record := range content.Records {
		point, refusal := pointOfRecord(job, record)
		switch {
		case record.Row != nil && job.Kind() == plan.Eval:
			absence = fmt.Sprintf("%s has no `task`. An eval looks like %s", quote(record.File), exampleEval)
		case refusal != "" && record.Row != nil && record.Row.Failure != "":
			absence = record.row(record.Settings).Failure // an unrelated JSON file does no harm beside a good row
		case refusal != "":
			problems, absence = append(problems, fmt.Sprintf("%s is refused: %s.", quote(record.File), refusal)), "a file of its job is refused"
		case point == nil:
		case record.Eval != nil:
			evals[point.ID] = append(evals[point.ID], new(record.eval(settingsOf(point.Point))))
		default:
			rows[point.ID] = append(rows[point.ID], record.rowOfJob(*point))
		}
	}
	problems = capped(distinct(problems), "problem")
	m.Problems = append(m.Problems, problems...)
	for _, point := range job.Points {
		m.Results[point.ID] = Result{problems: problems, evals: evals[point.ID]}
		m.assign([]plan.Point{point}, rows[point.ID], absence)
	}
}

// pointOfRecord returns the point that a job's record measured, or says why the record is refused.
// It returns neither for a point that is no longer planned.
func pointOfRecord(job plan.Job, record Record) (point *plan.Point, refusal string) {
	point = &job.Points[0]
	isShortened := point.Row.IsOneJob() && plan.Jobs(job.Points)[0].ID != job.ID
	if len(job.Points) > 1 || isShortened && len(point.Row.Points) > 1 {
		conc := record.conc()
		at := slices.IndexFunc(job.Points, func(p plan.Point) bool { return p.Conc == conc })
		switch {
		case at >= 0:
			point = &job.Points[at]
		case conc != 0 && isShortened:
			return nil, ""
		default:
			return nil, fmt.Sprintf("its job has several concurrencies, so `conc` must name one of them, as in `\"conc\": %d`", point.Conc)
		}
	}
	planned := settingsOf(point.Point)
	if field := record.Settings.firstConflict(planned); field != "" {
		return nil, fmt.Sprintf("its `%s` is %s, but its job has %s. Correct the field or leave it out, as in %s",
			field, quote(record.Settings[field]), quote(cmp.Or(planned[field], "none")), examples[job.Kind()])
	}
	return point, ""
}

// rowOfJob completes a row with the settings of its point.
func (r Record) rowOfJob(point plan.Point) Row {
	numbers := *r.Row
	if r.FromTool {
		numbers.Throughput /= float64(max(point.Row.GPUs(), 1))
	}
	// A request for a single token has no time between tokens.
	if numbers.Failure == "" && numbers.Interactivity == 0 && point.Row.OSL != 1 {
		numbers.Failure = "there is no interactivity: give `median_intvty`, as in " + exampleRow + ", or vLLM's `median_tpot_ms`"
	}
	r.Row = &numbers
	return r.row(settingsOf(point.Point))
}
