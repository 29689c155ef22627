// Package ruledoc writes the rules' manual from their examples, which it runs.
package ruledoc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

// List returns a line for each rule.
func List() string {
	var text strings.Builder
	for _, rule := range review.Rules {
		fmt.Fprintf(&text, "%-22s %s\n", rule.ID, rule.Level)
	}
	return text.String()
}

// Explain returns one rule's part of the manual. It fails if an example does not
// do what it claims.
func Explain(ctx context.Context, id string) (string, error) {
	at := slices.Index(review.RuleIDs(), id)
	if at < 0 {
		if nearest, _ := spell.Nearest(id, review.RuleIDs(), len(id)/2); nearest != "" {
			return "", fmt.Errorf("there is no rule %q; did you mean %s?", id, nearest)
		}
		return "", fmt.Errorf("there is no rule %q; `sweepgate explain` lists them", id)
	}
	rule := review.Rules[at]
	doc, edits := rule.Manual()
	e := ruleExample{id, edits}
	failing, failingErr := e.findings(ctx, "fails")
	passing, passingErr := e.findings(ctx, "passes")
	if err := cmp.Or(failingErr, passingErr); err != nil {
		return "", err
	}
	if len(failing) != 1 || len(passing) > 0 {
		return "", fmt.Errorf("the examples of %s give %v and %v, not one finding and none", id, failing, passing)
	}
	text := fmt.Sprintf("## %s\n\nLevel: %s. %s\n", id, rule.Level, doc)
	if given := e.show("given") + e.show("recipes"); given != "" {
		text += "\nGiven:\n\n```diff\n" + given + "```\n"
	}
	return text + fmt.Sprintf("\nThis is reported:\n\n```diff\n%s```\n\n```text\n%s\n```\n\nThis is not:\n\n```diff\n%s```\n",
		e.show("fails"), terminal.FindingLine(failing[0]), e.show("passes")), nil
}
