package terminal

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WorkflowCommands writes findings as annotations for GitHub Actions. It escapes what
// that syntax needs, and leaves other control characters to the command line's writer.
func WorkflowCommands(report *review.Report) string {
	var out strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&out, "::%s file=%s,line=%d,title=%s::%s\n", f.Severity, escapeProperty.Replace(f.Path), f.Line, f.Rule, escapeMessage.Replace(f.Message))
	}
	return out.String() + "sweepgate: " + phrase.Review{Report: report}.Verdict() + "\n"
}

// ConflictAnnotation names the conflict and says how to resolve it, for GitHub Actions, or is "".
func ConflictAnnotation(v phrase.Review) string {
	if !v.Conflicts() {
		return ""
	}
	return "::warning title=Merge conflict::" + escapeMessage.Replace(v.ConflictSentence()+"\n"+conflictSteps(v)) + "\n"
}
