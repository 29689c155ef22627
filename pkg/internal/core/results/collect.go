package results

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Wanted reports whether an artifact of that name holds results.
func Wanted(settings config.Results, name string) bool {
	return fitsAny(settings.Benchmarks, name) || fitsAny(settings.Evals, name)
}

func fitsAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matrix.Fits(pattern, name) })
}

// collector gathers the contents of a run's artifacts into a set, within the limits of a run.
type collector struct {
	ReadOptions
	settings config.Results
	set      Set
	seenRows map[Row]bool
	// unpacking lets one artifact be unpacked at a time, which bounds the memory.
	unpacking sync.Mutex
	// full is set once a limit is passed. Nothing more is read then.
	full                        bool
	artifacts, records, skipped int
	size                        int64
}

func newCollector(settings config.Results, options ReadOptions) *collector {
	return &collector{ReadOptions: options, settings: settings, seenRows: map[Row]bool{}}
}

// stop records that the run has passed a limit.
func (c *collector) stop(name string, limit error) {
	c.full, c.set.Problems = true, append(c.set.Problems, problemWith(name, limit))
}

// add puts an artifact's content into the set.
func (c *collector) add(artifact ci.Artifact, content Content) {
	c.artifacts, c.records, c.size = c.artifacts+1, c.records+len(content.Records), c.size+content.Size
	switch {
	case c.full:
	case c.records > maxRows:
		c.stop(artifact.Name, tooMany(maxRows, "row"))
	case c.size > maxTotal:
		c.stop(artifact.Name, errTotalSize)
	case content.Workload != nil:
		c.set.Files = append(c.set.Files, *content.Workload)
	case isWorkloadFile(artifact):
		c.set.Files = append(c.set.Files, WorkloadFile{Source: sourceOf(artifact.Name), Failure: "its file cannot be read", Problems: content.Problems})
	case c.ByJob:
		c.set.addJob(jobOf(artifact.Name), JobOutput{content, artifact.Expired})
	default:
		c.set.Problems = append(c.set.Problems, content.Problems...)
		c.addRecords(artifact.Name, content.Records)
	}
}

// addRecords keeps the records that can be matched by row. A loose file in a folder has no artifact name.
func (c *collector) addRecords(artifact string, records []Record) {
	holdsOnlyEvals := artifact != "" && !fitsAny(c.settings.Benchmarks, artifact)
	for _, record := range records {
		switch {
		case record.Eval != nil && !record.FromTool:
			c.set.Evals = append(c.set.Evals, record.eval(record.Settings))
		case holdsOnlyEvals:
			c.set.Problems = append(c.set.Problems, problemWith(record.File, errors.New("it has an eval without a `task`. An eval looks like "+exampleEval)))
			return
		case record.Settings["hw"] != "" && !record.FromTool:
			if row := record.row(record.Settings); !c.seenRows[row] {
				c.seenRows[row], c.set.Rows = true, append(c.set.Rows, row)
			}
		case artifact != "":
			c.skipped++
		}
	}
}

func (c *collector) finish() Set {
	set := c.set
	set.Absent = c.artifacts == 0 && !c.full && set.isEmpty() && len(set.Problems) == 0
	if set.Absent && !c.ByJob {
		names := strings.Join(yamlx.QuoteEach(slices.Concat(c.settings.Benchmarks, c.settings.Evals)), ", ")
		set.Problems = []string{fmt.Sprintf("The run has no result artifact (%s). Run the sweep again, or correct `results.artifacts`.", names)}
	}
	if c.skipped > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("Rows without `hw` are ignored: %s. A run that was not sent a plan must state each row's settings.",
			wording.Plural(c.skipped, "row")))
	}
	set.Problems = capped(set.Problems, "problem")
	return set
}

// capped ends a long list of sentences with a count of the rest.
func capped(sentences []string, noun string) []string {
	if len(sentences) <= maxProblems {
		return sentences
	}
	return append(sentences[:maxProblems:maxProblems], fmt.Sprintf("And %s.", wording.Plural(len(sentences)-maxProblems, "more "+noun)))
}
