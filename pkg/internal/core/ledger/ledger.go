// Package ledger says where GPU time went, and what holds GPUs now. It is pure.
package ledger

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const day = 24 * time.Hour

// DefaultDays is the period that is shown unless another is asked for.
const DefaultDays = 7

// Report sums up some runs. Its JSON is the API's list of runners.
type Report struct {
	Runners []Runner         `json:"runners"`
	Failing []FailingMachine `json:"failing_machines"`
	Usage   Usage            `json:"-"`
}

// Summarize covers the time from since to now.
func Summarize(runs []Run, since, now time.Time) Report {
	sized := sizeJobs(runs)
	return Report{runnersOf(sized), failingMachines(runs, since), sum(sized, since, now)}
}

// Amount is a number of GPUs or of GPU-hours.
type Amount float64

// MarshalJSON rounds, so that a sum shows no floating-point noise.
func (a Amount) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, math.Round(float64(a)*1e4)/1e4, 'f', -1, 64), nil
}

// Hours are GPU-hours.
type Hours struct {
	Spent Amount `json:"spent"`
	// FailedOrCancelled and Estimated are parts of Spent.
	FailedOrCancelled Amount `json:"failed_or_cancelled"`
	Estimated         Amount `json:"estimated"`
	Saved             Amount `json:"saved"`
}

func (h *Hours) add(more Hours) {
	*h = Hours{h.Spent + more.Spent, h.FailedOrCancelled + more.FailedOrCancelled, h.Estimated + more.Estimated, h.Saved + more.Saved}
}

// Row is the share of one author, pull request, runner label or day.
type Row struct {
	Name string `json:"name"`
	// Ref is zero unless the row is a pull request's.
	Ref pull.Ref `json:"-"`
	Hours
}

// Usage is the ledger of a period. docs/openapi.yaml describes its JSON.
type Usage struct {
	Since time.Time `json:"since"`
	Hours
	// UncountedRuns had benchmark jobs whose GPUs cannot be estimated.
	UncountedRuns int   `json:"uncounted_runs"`
	ByAuthor      []Row `json:"by_author"`
	ByPull        []Row `json:"by_pull"`
	ByRunner      []Row `json:"by_runner"`
	// ByDay has every day of the period, in UTC, oldest first.
	ByDay []Row `json:"by_day"`
}

// sum counts only the part of a job that lies between since and now.
func sum(runs []sizedRun, since, now time.Time) Usage {
	usage, firstDay := Usage{Since: since.UTC()}, since.Truncate(day)
	for at := firstDay; !at.After(now); at = at.Add(day) {
		usage.ByDay = append(usage.ByDay, Row{Name: at.UTC().Format(time.DateOnly)})
	}
	authors, pulls, runners := rows{}, rows{}, rows{}
	for _, run := range runs {
		var ofRun Hours
		book := func(runner string, at time.Time, hours Hours) {
			ofRun.add(hours)
			runners.add(Row{Name: runner, Hours: hours})
			usage.ByDay[earlier(at, now).Sub(firstDay)/day].add(hours)
		}
		for _, job := range run.jobs {
			from, to := slices.MaxFunc([]time.Time{job.StartedAt, since}, time.Time.Compare), earlier(run.endOf(job.Job, now), now)
			for ; job.hasStarted() && from.Before(to); from = from.Truncate(day).Add(day) {
				book(job.runner, from, run.cost(job, earlier(to, from.Truncate(day).Add(day)).Sub(from)))
			}
		}
		isNew := !run.Sweep.CreatedAt.Before(since)
		for runner, hours := range run.Sweep.Saving.GPUHours {
			if isNew && run.Sweep.WasSent() {
				book(runner, run.Sweep.CreatedAt, Hours{Saved: Amount(hours)})
			}
		}
		if attempt := run.Sweep.Attempt(); isNew && run.unsized && attempt.Passed+len(attempt.Failures) > 0 {
			usage.UncountedRuns++
		}
		usage.add(ofRun)
		authors.add(Row{Name: run.Sweep.Author, Hours: ofRun})
		pulls.add(Row{run.String(), run.Ref, ofRun})
	}
	usage.ByAuthor, usage.ByPull, usage.ByRunner = authors.sorted(), pulls.sorted(), runners.sorted()
	return usage
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// cost returns the GPU-hours of a part of a job's time.
func (r sizedRun) cost(job sizedJob, part time.Duration) Hours {
	hours := Hours{Spent: job.gpus * Amount(part.Hours())}
	if job.Done && job.Conclusion != ci.Succeeded {
		hours.FailedOrCancelled = hours.Spent
	}
	if !r.Sweep.SentPlan {
		hours.Estimated = hours.Spent
	}
	return hours
}

// rows are by name.
type rows map[string]Row

func (r rows) add(row Row) {
	if row.Hours != (Hours{}) {
		row.add(r[row.Name].Hours)
		r[row.Name] = row
	}
}

// sorted puts the most spent first. The result is never nil.
func (r rows) sorted() []Row {
	all := slices.AppendSeq([]Row{}, maps.Values(r))
	slices.SortFunc(all, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Spent, a.Spent), cmp.Compare(a.Name, b.Name)) })
	return all
}
