package results

import (
	"fmt"
	"io"

	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// The limits on what is read. They lie far above real use.
const (
	maxZipped        = 16 << 20  // bytes of one artifact
	maxFile          = 64 << 20  // bytes of one unpacked file
	maxTotal         = 256 << 20 // bytes of a run
	maxArtifacts     = 5000
	maxWorkloadFiles = 1000   // that are opened
	maxFiles         = 10000  // in one artifact
	maxRows          = 20000  // in a run
	maxFields        = 500000 // in one row
	maxText          = 512    // bytes that are kept of a text
	maxMetrics       = 8      // that are kept of a task
	maxProblems      = 20
)

var (
	errZippedSize = limitError(fmt.Sprintf("%d MiB for an artifact", maxZipped>>20))
	errFileSize   = limitError(fmt.Sprintf("%d MiB for an unpacked file", maxFile>>20))
	errTotalSize  = limitError(fmt.Sprintf("%d MiB for a run", maxTotal>>20))
)

// limitError names the limit that was passed.
type limitError string

func (e limitError) Error() string { return "it is past the limit of " + string(e) }

func tooMany(most int, noun string) error { return limitError(wording.Plural(most, noun)) }

// bounded is a reader that returns the error past once more than left bytes were read.
type bounded struct {
	stream io.Reader
	left   int64
	past   error
}

func (b *bounded) Read(into []byte) (int, error) {
	if b.left < 0 {
		return 0, b.past
	}
	n, err := b.stream.Read(into)
	b.left -= int64(n)
	if b.left < 0 {
		return 0, b.past
	}
	return n, err
}
