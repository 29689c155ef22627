package results

import "io"

// The limits on what is read. They lie far above real use.
const (
	maxZipped    = 16 << 20  // bytes of one artifact
	maxFile      = 64 << 20  // bytes of one unpacked file
	maxTotal     = 256 << 20 // bytes of a run, zipped and again unpacked
	maxArtifacts = 5000
	maxFiles     = 10000
	maxRows      = 20000
	maxText      = 512
	maxProblems  = 20

	maxWorkloadFiles = 1000 // that are opened
	maxMetrics       = 8    // that are kept of a task
)

// limitError names the limit that was passed.
type limitError string

func (e limitError) Error() string { return "it is past the limit of " + string(e) }

// bounded fails with past once more than left bytes were read.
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
