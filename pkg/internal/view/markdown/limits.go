package markdown

import (
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// explainHold says which limit a sweep waits for, and what lets it start.
func explainHold(hold sweep.Hold) (why, cure string) {
	setting := fmt.Sprintf("`sweep.%s` is %s.", hold.Rule, number(hold.Limit))
	waive := "A maintainer can start it now with `/sweep waive " + hold.Rule + " REASON`."
	if hold.Rule == sweep.MaxPerAuthorRule {
		return fmt.Sprintf("The author has %s running in other pull requests, and %s", plural(hold.Running, "sweep"), setting),
			"The run starts by itself once enough of those have ended. " + waive
	}
	why = fmt.Sprintf("This pull request has spent %.1f GPU-hours, ", hold.Spent)
	if hold.Estimate > 0 {
		why += fmt.Sprintf("this run is expected to take %.1f more, ", hold.Estimate)
	}
	return why + "and " + setting, "The run starts by itself if that setting is raised. " + waive
}
