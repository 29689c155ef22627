package signoff

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// A finding of these rules needs a signer's reason, whatever its level.
var needsReason = map[string]*subject{"image-origin": imageSubject, "engine-patch": patchSubject, "model-retired": retiredSubject}

// checkReview takes reasons from the detail sections of all who sign together.
func (f Facts) checkReview(signers []Signer) Criterion {
	const id = "review"
	var errs, repairable, unexplained, settled []Evidence
	for _, finding := range slices.Concat(f.Report.Findings, f.Report.Ignored) {
		name := fmt.Sprintf("`%s` in %s", finding.Rule, quote(finding.Path))
		about, needed := needsReason[finding.Rule]
		switch waiver := f.Sweeps.Waivers.Of(finding); {
		case waiver != nil:
			settled = append(settled, note("%s is waived by %s: %s", name, quote(waiver.Actor), quote(waiver.Reason)))
		case f.Sweeps.Waivers.Blocks(finding) && finding.SyncRepairs:
			repairable = append(repairable, note("%s: %s", name, finding.Message))
		case f.Sweeps.Waivers.Blocks(finding):
			errs = append(errs, note("%s: %s", name, finding.Message))
		case needed:
			if reason, given := f.explains(about, signers); given {
				settled = append(settled, Evidence{Text: name + " is explained. " + reason.Text, URL: reason.URL})
			} else {
				unexplained = append(unexplained, note("%s: %s", name, finding.Message))
			}
		}
	}
	switch {
	case len(errs) > 0:
		return criterion(id, Fails, append(errs, unexplained...), "The review has errors. They must be fixed or waived.")
	case len(unexplained) > 0:
		return criterion(id, Fails, unexplained, "The sign-off must give a reason for each of these findings. "+
			"Add `RULE: REASON` to the detail section, or comment `/sweep waive RULE REASON`. An ignore comment does not count as a waiver.")
	case len(repairable) > 0:
		return criterion(id, Warns, append(repairable, settled...), "The changelog entry must be moved before the merge. That keeps the sign-off.")
	case !f.Report.Changelog.AppendOnly:
		return criterion(id, Holds, settled, "The review has no unwaived error.")
	}
	if proof, holds := appendOnlyProof(f.Report); holds {
		return criterion(id, Holds, settled, "The review has no unwaived error. %s", proof)
	}
	return criterion(id, Warns, settled, "The review has no unwaived error, but the change is not proved to be append-only.")
}

func appendOnlyProof(r *review.Report) (proof string, holds bool) {
	broken := slices.ContainsFunc(r.Findings, func(f review.Finding) bool { return f.Rule == "append-only" })
	proof = fmt.Sprintf("Append-only: the base matrix is a subset of the head's. All %s of the base are kept, and only the %s will run.",
		wording.Plural(r.BasePoints, "point"), wording.Plural(len(r.Plan.Points), "added point"))
	if touched := len(r.Diff.Touched); touched > 0 {
		proof += fmt.Sprintf(" Files that %d base points use have changed. The signer confirms that those points are not affected.", touched)
	}
	return proof, r.Diff.Subset() && !broken && r.Checked("append-only")
}
