package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// maxBatch is the most jobs that GitHub runs in one matrix.
const maxBatch = 256

// Batches is a plan as a workflow runs it: a matrix of matrices. Its JSON is that of
// `sweepgate plan --format batches`, and of the workflow input `plan`.
type Batches struct {
	Version int        `json:"version"`
	Canary  []BatchJob `json:"canary"`
	Batches []Batch    `json:"batches"`
	// Collect is set if the run is to gather its own rows and those of Carry into one artifact.
	Collect bool      `json:"collect"`
	Carry   []Carried `json:"carry"`
}

// Batch is one matrix of jobs of one kind.
type Batch struct {
	// Name starts the names of its jobs.
	Name string     `json:"name"`
	Jobs []BatchJob `json:"jobs"`
}

// BatchJob is one item of such a matrix.
type BatchJob struct {
	// Number counts from 1 through the canary and the batches.
	Number int        `json:"number"`
	Eval   bool       `json:"eval"`
	Job    matrix.Job `json:"job"`
	ID     string     `json:"id"`
	// Ref is the commit to run, if that is not the run's own.
	Ref string `json:"ref,omitempty"`
}

// Carried names the jobs of an earlier run whose rows still count.
type Carried struct {
	RunID int64    `json:"run"`
	Jobs  []string `json:"jobs"`
	// Concs holds, by job id, the concurrencies to keep of a job that also measured others.
	Concs map[string][]int `json:"concs,omitempty"`
}

// Numbered returns the job as a workflow gets it.
func (j Job) Numbered(number int) BatchJob {
	return BatchJob{ID: j.ID, Number: number, Eval: j.Kind() == Eval, Job: j.Spec(), Ref: j.Ref}
}

// InBatches lays out jobs, of which none may be a workload, for a run that collects its rows.
func InBatches(canary, rest []Job) Batches {
	count := 0
	number := func(jobs []Job) []BatchJob {
		numbered := []BatchJob{}
		for _, job := range jobs {
			count++
			numbered = append(numbered, job.Numbered(count))
		}
		return numbered
	}
	out := Batches{Version: 1, Canary: number(canary), Batches: []Batch{}, Collect: true, Carry: []Carried{}}
	for _, alike := range group.By(rest, batchName) {
		for jobs := range slices.Chunk(alike, maxBatch) {
			out.Batches = append(out.Batches, Batch{batchName(jobs[0]), number(jobs)})
		}
	}
	return out
}

// batchName starts with one of the names that `sweep.jobs` has by default.
func batchName(job Job) string {
	name := job.Spec().NodeKind()
	switch job.Points[0].Row.Scenario {
	case matrix.AgenticCoding:
		name = "agentic"
	case matrix.VideoGeneration:
		name = "video"
	}
	if job.Kind() == Eval {
		return name + " eval"
	}
	return name
}

// Encode returns the value of the workflow input `plan`: the JSON, gzipped and in base64.
func (b Batches) Encode() string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	// The settings always encode, and writing to memory cannot fail.
	_ = json.NewEncoder(writer).Encode(b)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(zipped.Bytes())
}
