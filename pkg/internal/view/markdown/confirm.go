package markdown

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/confirm"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// ConfirmationNotice is the answer to `/sweep confirm`.
func ConfirmationNotice(c sweep.Confirmation) string {
	return escapeMarkers("@" + c.Sweep.Actor + " " + describeConfirmation(c))
}

func describeConfirmation(c sweep.Confirmation) string {
	s, curve := c.Sweep, c.Sweep.Confirms.Curve
	name, run := quote(curve.Config+" "+curve.Label()), Link("A run", s.RunURL)
	sides := fmt.Sprintf("%s of %s on both %s and the merge base, %s.",
		plural(len(s.Confirms.Head), "point"), name, phrase.Short(s.Head), phrase.Short(s.MergeBase))
	if s.IsHeld() {
		return "**Confirming:** ⏸️ A run waits to measure " + sides + " " + explainHold(s.Hold) + " " + holdHint(s.Hold)
	}
	if c.Verdict == "" {
		return "**Confirming:** ⏳ " + run + " is to measure " + sides + " Other runs wait for its end. " + SweepView{}.noteOf(&s)
	}
	meaning := map[confirm.Verdict]string{
		confirm.Confirmed: fmt.Sprintf("❌ **Confirmed:** this change makes %s slower. Most points fell by %d%% or more.", name, c.Threshold),
		confirm.NotConfirmed: fmt.Sprintf("✅ **Not confirmed:** %s is no slower than the merge base. %s replaces its rows.",
			name, quote("/sweep rerun "+curve.Config)),
		confirm.Unclear: "⚠️ **Unclear:** too few points were measured on both commits, or their changes are small or differ. `/sweep confirm` tries again.",
	}[c.Verdict]
	rows := []string{"| Point | Merge base, tok/s/GPU | Head | Throughput | Interactivity |", "|---|--:|--:|--:|--:|"}
	for _, pair := range c.Points {
		cells := "not measured on both | | |"
		if pair.Method != "" {
			cells = fmt.Sprintf("%s | %s | %s | %s",
				phrase.Rate(pair.Base), phrase.Rate(pair.Throughput), phrase.Percent(pair.Change), phrase.Percent(pair.InteractivityChange))
		}
		rows = append(rows, fmt.Sprintf("| %s | %s |", tableCell(fmt.Sprint(pair.Point.Row.Layout(), " c", pair.Point.Conc)), cells))
	}
	return paragraphs(meaning, strings.TrimSpace(run+" was sent "+sides+" "+SweepView{}.noteOf(&s)), strings.Join(rows, "\n"),
		"These rows are never published, and the sweep's verdict stays. A `/sweep merge` that waits on the slower curve must still be given again.")
}
