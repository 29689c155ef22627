package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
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

func isJSON(file string) bool { return strings.HasSuffix(file, ".json") }

// collector gathers a run's files into a set, within the limits.
type collector struct {
	settings config.Results
	set      Set
	seen     map[Row]bool
	// seenEvals holds each eval as JSON.
	seenEvals map[string]bool
	// found is set once there is an artifact, even one that cannot be used.
	found bool
	// full is set once a limit is passed. Nothing more is read then.
	full                    bool
	files, records, skipped int
	zipped, unpacked        int64
}

func newCollector(settings config.Results) *collector {
	return &collector{settings: settings, seen: map[Row]bool{}, seenEvals: map[string]bool{}}
}

// fail records why an artifact, or a file in it, cannot be used.
func (c *collector) fail(name string, err error) {
	c.found = true
	problem := fmt.Sprintf("%s cannot be read: %s. Mend the step that writes it, and run the sweep again.", quote(name), err)
	if limit, past := errors.AsType[limitError](err); past {
		c.full = true
		problem = fmt.Sprintf("%s cannot be read: %s. Upload less, or split the sweep.", quote(name), limit)
	} else if errors.Is(err, ErrExpired) {
		problem = fmt.Sprintf("The artifact %s has expired. Run the sweep again.", quote(name))
	}
	c.set.Problems = append(c.set.Problems, problem)
}

// file reads one JSON file of an artifact, which is "" for a loose file.
func (c *collector) file(artifact, name string, open func() (io.ReadCloser, error)) {
	if c.full {
		return
	}
	if err := c.decode(artifact, open); err != nil {
		c.fail(strings.Trim(artifact+"/"+name, "/"), err)
	}
}

func (c *collector) decode(artifact string, open func() (io.ReadCloser, error)) error {
	c.files++
	if c.files > maxFiles {
		return limitError(wording.Plural(maxFiles, "file"))
	}
	stream, err := open()
	if err != nil {
		return errors.New("it does not open")
	}
	defer stream.Close()
	allowed, past := int64(maxFile), limitError(fmt.Sprintf("%d MiB for an unpacked file", maxFile>>20))
	if left := maxTotal - c.unpacked; left < allowed {
		allowed, past = left, limitError(fmt.Sprintf("%d MiB for a run's unpacked files", maxTotal>>20))
	}
	content := &bounded{stream, allowed, past}
	defer func() { c.unpacked += allowed - content.left }()
	onlyEvals := artifact != "" && !fitsAny(c.settings.Benchmarks, artifact)
	return eachRecord(content, func(r *record) error {
		c.records++
		if c.records > maxRows {
			return limitError(wording.Plural(maxRows, "row"))
		}
		switch {
		case r.isEval():
			c.addEval(r.eval())
		case onlyEvals:
			return errors.New("it has an eval without a `task`")
		case r.isRow():
			if row := r.row(); !c.seen[row] {
				c.seen[row], c.set.Rows = true, append(c.set.Rows, row)
			}
		case artifact != "":
			c.skipped++
		}
		return nil
	})
}

// addEval leaves out a copy, as a job's artifact and the collected one may both be read.
func (c *collector) addEval(eval EvalRow) {
	key, _ := json.Marshal(eval) // its scores are finite
	if c.seenEvals[string(key)] {
		c.set.EvalCopies++
		return
	}
	c.seenEvals[string(key)] = true
	c.set.Evals = append(c.set.Evals, eval)
}

func (c *collector) finish() Set {
	set := c.set
	set.Absent = !c.found && len(set.Rows)+len(set.Evals) == 0
	if set.Absent {
		names := yamlx.QuoteEach(slices.Concat(c.settings.Benchmarks, c.settings.Evals))
		set.Problems = []string{fmt.Sprintf("The run has no result artifact (%s). Run the sweep again, or correct `results.artifacts`.", strings.Join(names, ", "))}
	}
	if c.skipped > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("Left out for lack of `hw`: %s.", wording.Plural(c.skipped, "row")))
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
