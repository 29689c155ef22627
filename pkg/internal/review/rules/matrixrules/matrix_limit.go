package matrixrules

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// MatrixLimit reports a plan with more jobs of one kind than GitHub runs in one matrix.
func MatrixLimit(p *rules.Pass) {
	const maxJobs = 256
	kindOf := func(job matrix.Job) string { return job.NodeKind() + " jobs at " + quote(job.Row.Label()) }
	for _, jobs := range group.By(p.Plan.Jobs(), kindOf) {
		if entry := p.Log.New[0]; len(jobs) > maxJobs && !p.SendsPlan() {
			p.Report(p.FileOf(entry), entry.Line, kindOf(jobs[0]),
				"The new entries select %d %s, and GitHub runs at most %d in one matrix. Split the change over several pull requests.",
				len(jobs), kindOf(jobs[0]), maxJobs)
		}
	}
}
