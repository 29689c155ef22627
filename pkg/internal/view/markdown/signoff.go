package markdown

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

var statusIcons = map[signoff.Status]string{
	signoff.Holds: "✅", signoff.Warns: "⚠️", signoff.NotApplicable: "➖", signoff.Pending: "⏳", signoff.Unknown: "❓", signoff.Fails: "❌",
}

// DescribeSignOff gives the state and the title of the sign-off's check, and the step that it calls for once the sweep has passed.
func DescribeSignOff(result signoff.Result, templatePath string) (checkState, title string, next state.Step) {
	deciding := group.Filter(result.SignOffs, func(s signoff.SignOff) bool { return s.Verdict == result.Verdict })
	names := some(group.Map(deciding, func(s signoff.SignOff) string { return s.Signer }), 5)
	owner, verifying := state.CodeOwner.Does, wait("Wait a moment: the sign-off is being verified.")
	readCheck := owner("The sign-off does not pass; its check says what is missing.")
	switch {
	case result.Verdict == signoff.Unsigned:
		return pull.Queued, "Waiting for a code owner's sign-off", owner("A code owner signs off, with the checklist in " + quote(templatePath) + ".")
	case result.NotNeeded():
		return pull.Success, "No sign-off is needed", state.Step{}
	case result.Verdict == signoff.Passed:
		return pull.Success, "Signed off by " + names, state.Step{}
	case result.Verdict == signoff.Waiting && result.SignOffs[0].Problem == "":
		return pull.InProgress, "Signed by " + names + "; waiting for the sweep", verifying
	case result.Verdict == signoff.Waiting:
		return pull.InProgress, "Verifying an edit", verifying
	case result.Verdict == signoff.Rejected:
		return pull.Failure, "The sign-off by " + names + " is rejected", readCheck
	case result.Verdict == signoff.Stale:
		return pull.ActionRequired, "The sign-off by " + names + " is stale", owner("A code owner must sign off again.")
	}
	return pull.ActionRequired, "The sign-off could not be verified", readCheck
}

// SignOffDetails is the body of the sign-off's check.
func SignOffDetails(result signoff.Result, templatePath string) string {
	if result.NotNeeded() {
		return "No changed path has an owner besides the core team (`sign-off.core-team`), so the change needs no sign-off."
	}
	if len(result.SignOffs) == 0 {
		return escapeMarkers("A code owner fills in the checklist from " + quote(templatePath) + ", and posts it as a comment or a review.")
	}
	var blocks []string
	for _, s := range result.SignOffs {
		blocks = append(blocks, fmt.Sprintf("#### %s by %s: %s", Link("Sign-off", s.URL), quote(s.Signer), s.Verdict))
		if s.Problem != "" {
			blocks = append(blocks, describeProblem(s))
			continue
		}
		blocks = append(blocks, describeCriteria(s.Criteria, func(signoff.Criterion) int { return 10 }))
		if len(s.Attested) > 0 {
			blocks = append(blocks, "<details><summary>Attested by the signer, not verified</summary>", list(quoteEach(s.Attested)), "</details>")
		}
	}
	return Body(blocks...)
}

func describeProblem(s signoff.SignOff) string {
	text := s.Problem
	if len(s.Changes) > 0 {
		text += " Changed: " + strings.Join(s.Changes, "; ") + "."
	}
	if s.Verdict == signoff.Waiting {
		return text
	}
	return text + " Please post the checklist again, as a new comment or review."
}

// describeCriteria gives each criterion as many pieces of its evidence as shown says.
func describeCriteria(lines []signoff.Criterion, shown func(signoff.Criterion) int) string {
	var items []string
	for _, c := range lines {
		items = append(items, "- "+statusIcons[c.Status]+" "+c.Text)
		count := min(len(c.Evidence), shown(c))
		for _, evidence := range c.Evidence[:count] {
			item := "  - " + evidence.Text
			if evidence.URL != "" {
				item += " (" + Link("link", evidence.URL) + ")"
			}
			items = append(items, item)
		}
		if rest := len(c.Evidence) - count; rest > 0 && count > 0 {
			items = append(items, fmt.Sprintf("  - and %d more", rest))
		}
	}
	return strings.Join(items, "\n")
}

// SignOffVerdict tells a signer what became of their sign-off, and what is left to do.
func SignOffVerdict(s signoff.SignOff, head string) string {
	subject := "@" + s.Signer + " Your " + Link("sign-off", s.URL)
	if s.Problem != "" {
		state := map[signoff.Verdict]string{signoff.Stale: " is stale. ", signoff.Unverified: " could not be verified. "}[s.Verdict]
		return Body(subject + state + describeProblem(s))
	}
	// A pass lists all that was verified, and any other verdict only what needs fixing.
	notable := group.Filter(s.Criteria, func(c signoff.Criterion) bool {
		needsFix := c.Status != signoff.Holds && c.Status != signoff.Pending
		return c.Status != signoff.NotApplicable && (s.Verdict == signoff.Passed || needsFix)
	})
	lines := describeCriteria(notable, func(c signoff.Criterion) int {
		if c.Status == signoff.Holds && c.ID != "sweep" {
			return 0
		}
		return 20
	})
	switch s.Verdict {
	case signoff.Passed:
		attested := ""
		if len(s.Attested) > 0 {
			attested = fmt.Sprintf("Attested by you, not verified: %s, listed in the check.", plural(len(s.Attested), "item"))
		}
		return Body(subject+" passes for "+phrase.Short(head)+".", lines, attested)
	case signoff.Rejected:
		return Body(subject+" is rejected for now. It is verified again when you edit it or any of this changes:", lines)
	}
	return Body(subject+" could not be verified:", lines)
}

// SignOffHint tells someone that their checklist does not count.
func SignOffHint(hint signoff.Hint, line string) string {
	return escapeMarkers(fmt.Sprintf("@%s Your %s is not taken as a sign-off, which must have this line, outside any code block: %s. "+
		"If it is meant as one, please edit it.", hint.Author, Link("checklist", hint.URL), quote(line)))
}
