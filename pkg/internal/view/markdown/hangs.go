package markdown

import (
	"fmt"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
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
			quote(hang.Name), minutes(hang.After()), minutes(hang.Usual), Link("Its log", hang.URL)))
	}
	kept, all := status.Coverage.KeptByCancel(), len(status.Coverage.Points)
	cure := fmt.Sprintf("`/sweep cancel` would keep the measurements of %d of %s.", kept, wording.Plural(all, "point"))
	if kept < all {
		cure += " `/sweep rerun` then runs only the rest."
	}
	return strings.Join(lines, "\n") + "\n\n" + cure
}

// HangNotice tells the person who asked for a run that some of its jobs seem to hang.
func HangNotice(status sweep.Status) string {
	return escapeMarkers("@" + status.Hanging.Actor + " " + describeHangs(status))
}

// minutes is like "45 min" or "2 h 5 min".
func minutes(d time.Duration) string {
	count := max(int(d.Minutes()), 1)
	if count < 60 {
		return fmt.Sprintf("%d min", count)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", count/60, count%60), " 0 min")
}
