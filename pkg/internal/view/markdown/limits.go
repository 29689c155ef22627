package markdown

import (
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// explainHold says which limit a sweep waits for.
func explainHold(hold sweep.Hold) string {
	setting := fmt.Sprintf("`sweep.%s` is %s.", hold.Rule, number(hold.Limit))
	if hold.Rule == sweep.MaxPerAuthorRule {
		return fmt.Sprintf("The author has %s running in other pull requests, and %s", plural(hold.Running, "sweep"), setting)
	}
	why := fmt.Sprintf("This pull request has spent %.1f GPU-hours, ", hold.Spent)
	if hold.Estimate > 0 {
		why += fmt.Sprintf("this run is expected to take %.1f more, ", hold.Estimate)
	}
	return why + "and " + setting
}

// holdHint says what lets a held sweep start.
func holdHint(hold sweep.Hold) string {
	when := "if `sweep." + hold.Rule + "` is raised"
	if hold.Rule == sweep.MaxPerAuthorRule {
		when = "once enough of the author's other sweeps have ended"
	}
	return "The run starts by itself " + when + ". A maintainer can start it now with `/sweep waive " + hold.Rule + " REASON`."
}
