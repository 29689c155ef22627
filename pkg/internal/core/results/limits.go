package results

import (
	"errors"
	"fmt"
	"io"

	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// The limits on what is read. They lie far above real use.
const (
	maxZipped        = 16 << 20  // bytes of one artifact
	maxFile          = 64 << 20  // bytes of one unpacked file
	maxTotal         = 256 << 20 // bytes of a run
	maxJobFile       = 64 << 10  // bytes of a sweepgate-job.json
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
	errPastLimit  = errors.New("past the limit")
	errZippedSize = fmt.Errorf("it is %w of %d MiB for an artifact", errPastLimit, maxZipped>>20)
	errFileSize   = fmt.Errorf("it is %w of %d MiB for an unpacked file", errPastLimit, maxFile>>20)
	errTotalSize  = fmt.Errorf("it is %w of %d MiB for a run", errPastLimit, maxTotal>>20)
)

func tooMany(most int, noun string) error {
	return fmt.Errorf("it is %w of %s", errPastLimit, wording.Plural(most, noun))
}

// readAtMost reads a whole stream, and returns tooLarge if that has more than most bytes.
func readAtMost(stream io.Reader, most int, tooLarge error) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, int64(most)+1))
	if len(data) > most {
		return data, tooLarge
	}
	return data, err
}
