package signoff

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Key changes when the signer should be notified again. Keys are stored, so changing this function notifies signers once more.
// It hashes the texts of the criteria that did not pass. If you reword one of them, add the change to firstWording.
func (s SignOff) Key() string {
	text := fmt.Sprint(s.ID, s.Verdict)
	if s.Verdict == Passed {
		text = s.Commit
	}
	for _, c := range s.Criteria {
		if s.Problem == "" && (c.Status == Fails || c.Status == Unknown && s.Verdict == Unverified) {
			text += firstWording.Replace(c.Text)
			if c.ID == "checklist" || c.ID == "sweep" {
				lasting := group.Filter(c.Evidence, func(e Evidence) bool { return !e.mayChange })
				text += fmt.Sprint(group.Map(lasting, func(e Evidence) string { return "{" + e.Text + " " + e.URL + "}" }))
			}
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}

// firstWording turns each reworded phrase back into the phrase that the stored keys were made from.
var firstWording = strings.NewReplacer(
	"A code owner with write access must sign.", "A code owner who has must sign.",
	"may be meant for those paths.", "may be meant for them.",
	"` is not in the organization `", "` is not one of `",
	"so it cannot own files here, and the App cannot read its members.", "so it can own nothing here and no permission lets the App read it.",
	"Tick each item that is true.", "Tick those that hold.",
	"Each unticked box needs its own reason. Tick the box,", "Not every box is ticked, and each unticked one needs a reason of its own. Tick it,",
	"The sign-off is verified again after that merge.", "The sign-off is looked at again when it is.",
	"The sign-off must give a reason for each of these findings.", "Some findings need a reason that is about them.",
	"An ignore comment does not count as a waiver.", "An ignore comment is no waiver.",
	"sweepgate neither starts nor follows sweeps here.", "sweepgate follows none here.",
	"or rerun it. You do not need to sign off again.", "or rerun it; the sign-off then need not be given again.",
)
