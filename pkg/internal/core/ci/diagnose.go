package ci

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const (
	// MaxLogBytes is how much of one log is read.
	MaxLogBytes  = 256 << 20
	maxLineBytes = 16 << 10
	quotedBytes  = 180
)

// Diagnosis is why a job failed, by its log.
type Diagnosis struct {
	Cause config.Cause `json:"cause"`
	// Line is the one that decided it or, where none did, the most telling one.
	Line    string `json:"line"`
	LogRead bool   `json:"log_read"`
	// Pending is set while the log waits to be read for the first time.
	Pending bool `json:"-"`
}

// Diagnose reads a job's log, holding one line at a time. A log that runs past
// MaxLogBytes is never put down to infrastructure, as its end was not seen.
func Diagnose(log io.Reader, extra []config.Signature) (Diagnosis, error) {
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
			return Diagnosis{Cause: config.UnknownCause}, err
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

// ErrorSignature is equal for jobs that failed with the same line, but for its numbers.
// It is "" where the line is one that any failure may end with.
func (d Diagnosis) ErrorSignature() string {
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
