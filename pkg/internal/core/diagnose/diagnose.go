// Package diagnose reads from a job's log why the job failed.
package diagnose

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const (
	// MaxLogBytes is how much of one log is read.
	MaxLogBytes  = 256 << 20
	maxLineBytes = 16 << 10
	quotedBytes  = 180
)

// Log diagnoses a job's log, one line at a time. A log longer than MaxLogBytes is never blamed on infrastructure, because its end was not read.
func Log(log io.Reader, extra []config.Signature) (ci.Diagnosis, error) {
	search := rootSearch{extra: extra}
	limited := &io.LimitedReader{R: log, N: MaxLogBytes}
	reader := bufio.NewReaderSize(limited, maxLineBytes)
	for {
		line, err := reader.ReadSlice('\n')
		search.read(string(line))
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return ci.Diagnosis{Cause: config.UnknownCause}, err
		}
	}
	found := search.diagnosis()
	if limited.N == 0 && found.Cause == config.Infrastructure {
		found.Cause = config.UnknownCause
	}
	return found, nil
}

// Times, ids, sizes and ranks vary between jobs. A number in a name, as of a node, is kept.
var varyingNumber = lazy.Regexp(`(?i)(^|[^\w-]|rank|[tdep]p|gpu|job[-_]|pyxis_)(0x[\da-f]+|\d[\d.:-]*)`)

// ErrorSignature is equal for jobs that failed with the same line, apart from its numbers. It is "" for a line that any failure may end with.
func ErrorSignature(d ci.Diagnosis) string {
	if d.Cause == config.UnknownCause && classify(d.Line, nil).weight < bare {
		return ""
	}
	return varyingNumber().ReplaceAllString(d.Line, "$1#")
}

// excerpt shortens a long line to the part around a match.
func excerpt(line string, start, end int) string {
	from := max(min(start, end-quotedBytes*2/3), 0)
	if len(line) <= quotedBytes {
		from = 0
	}
	return strings.ToValidUTF8(line[from:min(from+quotedBytes, len(line))], "")
}

// WithNotes adds the CI system's notes to what a job's log showed.
func WithNotes(fromLog ci.Diagnosis, notes ci.Notes, extra []config.Signature) ci.FailureAnalysis {
	found := ci.FailureAnalysis{Diagnosis: fromLog, Interrupted: notes.Interrupted}
	if notes.NoRunner != "" {
		found.TimedOut, found.Diagnosis = true, ci.Diagnosis{Cause: config.BrokenRunner, Line: excerpt(notes.NoRunner, 0, 0), LogRead: true}
		return found
	}
	if notes.TimeLimit != "" {
		// Ignore what the log showed: a rerun would probably time out too.
		found.TimedOut, found.Diagnosis = true, ci.Diagnosis{Cause: config.UnknownCause, Line: excerpt(notes.TimeLimit, 0, 0), LogRead: true}
		return found
	}
	if fromLog.Cause != config.UnknownCause {
		return found
	}
	noted, _ := Log(strings.NewReader(notes.Text), extra) // reading a string cannot fail
	if noted.Cause != config.UnknownCause {
		found.Diagnosis = noted
	} else if classify(fromLog.Line, nil).weight == ordinary {
		found.Line = cmp.Or(noted.Line, found.Line)
	}
	return found
}
