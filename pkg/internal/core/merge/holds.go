package merge

import (
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// The reasons to wait that come from what the target branch would hold after the merge.
const (
	WouldBreak      Reason = "would-break"       // Names has the rule and the file, and Detail the finding's message
	WrongLink       Reason = "wrong-link"        // Names has the file, and Detail the finding's message
	RebaseLosesLink Reason = "rebase-loses-link" // Detail is the merge commit that filled in the link
)

// maxHolds keeps the summary and the stored order short.
const maxHolds = 5

// HoldsFor returns the waits for the unwaived findings of the tree that a merge would land.
// A wrong link holds the merge at any level, because it would tie the results to another pull request.
func HoldsFor(findings []review.Finding) []Wait {
	var holds []Wait
	for _, finding := range findings {
		if finding.Rule == review.LinkRule {
			holds = append(holds, Wait{Reason: WrongLink, Names: []string{finding.Path}, Detail: finding.Message})
		} else if finding.Severity == config.Error {
			holds = append(holds, Wait{Reason: WouldBreak, Names: []string{finding.Rule, finding.Path}, Detail: finding.Message})
		}
	}
	return holds[:min(len(holds), maxHolds)]
}
