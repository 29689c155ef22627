package results

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Set is what was read from one run's artifacts. Its JSON is stored.
type Set struct {
	// Rows are distinct. Of two from different artifacts, the newer is later.
	Rows  []Row     `json:"rows,omitempty"`
	Evals []EvalRow `json:"evals,omitempty"`
	// EvalCopies counts the rows that Evals leaves out as equal to another. Two jobs can score alike.
	EvalCopies int `json:"eval_copies,omitempty"`
	// Files are the workloads' results, the oldest first.
	Files []WorkloadFile `json:"files,omitempty"`
	// Absent is set when the run has no result artifact, which is then the only problem.
	Absent bool `json:"absent,omitempty"`
	// Problems and Notes go into the report.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Published are rows from the dashboard, for the curves that have no other baseline.
	Published []Row `json:"published,omitempty"`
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
	Image       string `json:"image,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Failure says why the row is no measurement, or is "".
	Failure string `json:"failure,omitempty"`
	// Date and RunURL are those of a published row.
	Date   string `json:"date,omitempty"`
	RunURL string `json:"run_url,omitempty"`
}

// EvalRow is one task's scores from one job.
type EvalRow struct {
	Series
	Conc   int    `json:"conc"`
	Layout string `json:"layout"`
	// TP and EP are those of the only or the prefill workers, and 0 where the row has none.
	TP       int      `json:"tp,omitempty"`
	EP       int      `json:"ep,omitempty"`
	Task     string   `json:"task"`
	Strict   *float64 `json:"strict,omitempty"`
	Flexible *float64 `json:"flexible,omitempty"`
	Samples  int      `json:"samples,omitempty"`
	// Failed marks an eval that broke down, or gave a score that is none.
	Failed bool `json:"failed,omitempty"`
}

// WorkloadFile is what one file of a workload holds: a speed, metrics or a failure.
type WorkloadFile struct {
	Source
	Speed   Speed    `json:"speed,omitzero"`
	Metrics []Metric `json:"metrics,omitempty"`
	// Failure says why the file is no measurement, or is "".
	Failure string `json:"failure,omitempty"`
}

// ModelPrefixes lists in order the models for which the dashboard could have a baseline.
func (s Set) ModelPrefixes() []string {
	var prefixes []string
	for _, row := range s.Rows {
		if row.Failure == "" && row.ModelPrefix != "" {
			prefixes = append(prefixes, row.ModelPrefix)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

func (s Set) isEmpty() bool { return len(s.Rows)+len(s.Evals)+len(s.Files) == 0 }

// OrEarlier returns an earlier reading of the same attempt if this one found nothing,
// so that a failed download or an expired artifact destroys no evidence.
func (s Set) OrEarlier(earlier Set) Set {
	const note = "The artifacts could not be read again, so the earlier reading stands."
	if !s.isEmpty() || earlier.isEmpty() {
		return s
	}
	if !slices.Contains(earlier.Notes, note) {
		earlier.Notes = append(slices.Clone(earlier.Notes), note)
	}
	return earlier
}

var quote = yamlx.Quote
