package filerules

import "github.com/sweepgate/sweepgate/pkg/internal/review/rules"

// InputLimit reports the files that are past a limit. A limit on the whole change stops the review before any rule runs.
func InputLimit(p *rules.Pass) { reportFaults(p, true) }
