package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Set is what was read from one run's artifacts. Its JSON is stored.
type Set struct {
	// Jobs holds the results of a run that was sent a plan, by job id. Such a set has no Rows or Evals.
	Jobs map[string]JobOutput `json:"jobs,omitempty"`
	// Rows are distinct. The rows of a newer artifact come later.
	Rows  []Row     `json:"rows,omitempty"`
	Evals []EvalRow `json:"evals,omitempty"`
	// EvalCopies is set only in sets of database format 4, which left equal evals out and counted them here.
	EvalCopies int `json:"eval_copies,omitempty"`
	// Rerun is set if the run had more than one attempt.
	Rerun bool `json:"rerun,omitempty"`
	// Files are the workloads' results, the oldest first.
	Files []WorkloadFile `json:"files,omitempty"`
	// Absent is set if the run has no result artifact.
	Absent bool `json:"absent,omitempty"`
	// Problems and Notes go into the report.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Published are rows from the dashboard, for the curves that have no other baseline.
	Published []Row `json:"published,omitempty"`
}

// JobOutput is the content of a job's artifact `bmk_ID`.
type JobOutput struct {
	Content
	// Expired is set if the artifact can no longer be downloaded.
	Expired bool `json:"expired,omitempty"`
}

// HasJob reports whether the artifact `bmk_ID` was there, and had not expired, when the run was last listed.
func (s Set) HasJob(id string) bool {
	output, found := s.Jobs[id]
	return found && !output.Expired
}

func (s *Set) addJob(id string, output JobOutput) {
	if s.Jobs == nil {
		s.Jobs = map[string]JobOutput{}
	}
	s.Jobs[id] = output
}

// Series is what the rows of one line on a chart share.
type Series struct {
	Runner      string `json:"hw"`
	ModelPrefix string `json:"model"`
	Framework   string `json:"framework"`
	Precision   string `json:"precision"`
	// Spec is the method of speculative decoding, or "".
	Spec string `json:"spec,omitempty"`
	// Scenario is "" for fixed lengths.
	Scenario string `json:"scenario,omitempty"`
	ISL      int    `json:"isl,omitempty"`
	OSL      int    `json:"osl,omitempty"`
}

// Row is one benchmark result.
type Row struct {
	Series
	Measurement
	Image string `json:"image,omitempty"`
	// RecipeHash is the row's `recipe_fingerprint`. Two rows with the same hash measured the same point.
	RecipeHash string `json:"fingerprint,omitempty"`
	// Failure says why the row is not a valid measurement, or is "".
	Failure string `json:"failure,omitempty"`
	// Date and RunURL are those of a published row.
	Date   string `json:"date,omitempty"`
	RunURL string `json:"run_url,omitempty"`
}

func (r Row) isGood() bool { return r.Failure == "" }

// EvalRow is one task's scores from one job.
type EvalRow struct {
	Series
	Conc     int      `json:"conc"`
	Layout   string   `json:"layout"`
	Task     string   `json:"task"`
	Strict   *float64 `json:"strict,omitempty"`
	Flexible *float64 `json:"flexible,omitempty"`
	Samples  int      `json:"samples,omitempty"`
	// Sliced is set if the file itself says that the task has more samples.
	Sliced bool `json:"sliced,omitempty"`
	// Failed marks an eval that broke down or has an invalid score. Problem names the invalid field.
	Failed  bool   `json:"failed,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Attempt is the attempt of the run in which the eval first appeared, or 0.
	Attempt int `json:"attempt,omitempty"`
}

// taskSizes holds how many samples a task has, for rows that do not say.
var taskSizes = map[string]int{"gsm8k": 1319}

// isSliced reports whether the eval ran on only some of its task's samples.
func (e *EvalRow) isSliced() bool {
	return e.Sliced || e.Samples > 0 && e.Samples < taskSizes[strings.ToLower(e.Task)]
}

// isWhole reports whether the eval has a valid score on all samples.
func (e *EvalRow) isWhole() bool { return e.lowest() >= 0 && !e.isSliced() }

// lowest returns the eval's lowest score, or -1 if the eval broke down.
func (e *EvalRow) lowest() float64 {
	if e.Failed {
		return -1
	}
	return lowest(e.Strict, e.Flexible)
}

// lowest returns the lowest score that is set, or -1.
func lowest(scores ...*float64) float64 {
	least := -1.0
	for _, score := range scores {
		if score != nil && (least < 0 || *score < least) {
			least = *score
		}
	}
	return least
}

// WorkloadFile is what one file of a workload holds: a speed, metrics or a failure.
type WorkloadFile struct {
	Source
	Speed   Speed    `json:"speed,omitzero"`
	Metrics []Metric `json:"metrics,omitempty"`
	// Failure says why the file holds no valid measurement, or is "".
	Failure string `json:"failure,omitempty"`
	// Problems say why the file could not be downloaded.
	Problems []string `json:"problems,omitempty"`
}

func (s Set) isEmpty() bool { return len(s.Jobs)+len(s.Rows)+len(s.Evals)+len(s.Files) == 0 }

// OrEarlier completes a set from an earlier reading of the same attempt, so that
// results outlast a failed download and an artifact that is no longer listed.
func (s Set) OrEarlier(earlier Set) Set {
	if len(earlier.Jobs) > 0 {
		listedAll := len(s.Problems) == 0
		s.Jobs, s.Absent = maps.Clone(s.Jobs), false
		for id, output := range earlier.Jobs {
			if _, isListed := s.Jobs[id]; !isListed {
				s.addJob(id, JobOutput{output.Content, output.Expired || listedAll})
			}
		}
	}
	if !s.isEmpty() || earlier.isEmpty() {
		return s
	}
	earlier.Notes = distinct(append(slices.Clip(earlier.Notes), "The artifacts could not be read again, so the results that were read earlier are used."))
	return earlier
}

// OfAttempt notes in which attempt each eval first appeared. earlier is the last reading of the same run.
func (s Set) OfAttempt(attempt int, earlier Set) Set {
	key := func(eval EvalRow) string {
		eval.Attempt = 0
		text, _ := json.Marshal(eval) // its scores are finite
		return string(text)
	}
	firstSeen := map[string]int{}
	for _, eval := range earlier.Evals {
		firstSeen[key(eval)] = max(eval.Attempt, 1)
	}
	s.Rerun, s.Evals = attempt > 1, slices.Clone(s.Evals)
	for i, eval := range s.Evals {
		s.Evals[i].Attempt = cmp.Or(firstSeen[key(eval)], attempt)
	}
	return s
}

// WithEarlierScores keeps each whole score of the run's last reading until a whole one replaces it.
// Otherwise a rerun that leaves no score would turn a low score into a gap, which can be waived.
func (s Set) WithEarlierScores(earlier Set) Set {
	if lost := lostScores(earlier.Evals, s.Evals, group.Self); len(lost) > 0 {
		s.Evals, s.Absent = slices.Concat(lost, s.Evals), false
	}
	s.Jobs = maps.Clone(s.Jobs)
	for id, before := range earlier.Jobs {
		output, isListed := s.Jobs[id]
		if lost := lostScores(before.Records, output.Records, Record.score); len(lost) > 0 {
			output.Records, output.Expired = slices.Concat(lost, output.Records), output.Expired || !isListed
			s.addJob(id, output)
		}
	}
	return s
}

// lostScores returns the whole scores of before for whose point and task now has none.
func lostScores[T any](before, now []T, scoreOf func(T) EvalRow) []T {
	isWhole := func(item T) bool { return new(scoreOf(item)).isWhole() }
	key := func(item T) string {
		eval := scoreOf(item)
		return fmt.Sprint(eval.identity(), eval.Task)
	}
	isScored := group.Set(group.Filter(now, isWhole), key)
	return group.Filter(before, func(item T) bool { return isWhole(item) && !isScored[key(item)] })
}

var quote = yamlx.Quote
