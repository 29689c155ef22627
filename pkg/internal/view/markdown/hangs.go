package markdown

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// describeHangs names the jobs that seem to hang, and says what a cancel would keep. It is "" if there are none.
// It gives no running time, which would cause an edit at every reconcile.
func describeHangs(status sweep.Status) string {
	if status.Hanging == nil {
		return ""
	}
	hangs := status.Hanging.Hangs
	lines := []string{fmt.Sprintf("⚠️ %s may be hanging:\n", wording.Plural(len(hangs), "job"))}
	for _, hang := range hangs[:min(len(hangs), maxFailuresListed)] {
		lines = append(lines, fmt.Sprintf("- %s has run for over %s, and usually takes %s. %s.",
			quote(hang.Name), phrase.Duration(hang.After()), phrase.Duration(hang.Usual), Link("Its log", hang.URL)))
	}
	kept, all := status.Coverage.KeptByCancel(), len(status.Coverage.Points)
	hint := fmt.Sprintf("`/sweep cancel` would keep the measurements of %d of %s.", kept, wording.Plural(all, "point"))
	if kept < all {
		hint += " `/sweep rerun` then runs only the rest."
	}
	return strings.Join(lines, "\n") + "\n\n" + hint
}

// HangNotice tells the person who asked for a run that some of its jobs seem to hang.
func HangNotice(status sweep.Status) string {
	return escapeMarkers("@" + status.Hanging.Actor + " " + describeHangs(status))
}
