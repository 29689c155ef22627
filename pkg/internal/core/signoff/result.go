// Package signoff verifies code owners' sign-offs. Decide is a pure function:
// it has no client, database or clock.
//
// In its messages, all text from a pull request is inside backticks.
package signoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Verdict is the outcome for one sign-off, or for a whole pull request.
type Verdict string

// The verdicts.
const (
	Unsigned Verdict = "unsigned"
	// Waiting is a valid sign-off whose sweep has not ended.
	Waiting    Verdict = "waiting"
	Passed     Verdict = "passed"
	Rejected   Verdict = "rejected"
	Stale      Verdict = "stale"
	Unverified Verdict = "unverified"
)

// Result is the verdict on one head.
type Result struct {
	Head    string  `json:"head"`
	Verdict Verdict `json:"verdict"`
	// SignOffs holds each signer's newest sign-off. The first decides the verdict. It is empty where none is needed.
	SignOffs []SignOff `json:"signatures"`
	// Owners can sign for the changed paths. It is empty until the sweep has passed or someone has signed.
	Owners []string `json:"-"`
	// Hints are for checklists that do not count because their phrase was changed.
	Hints []Hint `json:"-"`
}

// SignOff is one signer's sign-off, judged.
type SignOff struct {
	// ID names the comment or review.
	ID     string    `json:"id"`
	Signer string    `json:"signer"`
	URL    string    `json:"url"`
	At     time.Time `json:"at"`
	// Commit is the commit that the sign-off covers, or "" if that is not known.
	Commit  string  `json:"commit"`
	Verdict Verdict `json:"verdict"`
	// Problem says why it does not count for the head, whatever its criteria say.
	Problem string `json:"problem"`
	// Changes are what made it stale.
	Changes  []string    `json:"changes"`
	Criteria []Criterion `json:"lines"`
	// Attested holds the ticked items that need judgement.
	Attested []string `json:"attested"`
	// Details holds the lines of its detail section.
	Details []string `json:"details"`

	ineligible bool
}

// Status is how one criterion came out.
type Status string

// The statuses. A warning does not keep a sign-off from passing.
const (
	Holds         Status = "passed"
	Warns         Status = "warning"
	NotApplicable Status = "not-applicable"
	Pending       Status = "waiting"
	Unknown       Status = "unverified"
	Fails         Status = "failed"
)

// Criterion is one thing that is verified.
type Criterion struct {
	// ID is owners, checklist, sweep, review, recipe or reuse.
	ID       string     `json:"id"`
	Status   Status     `json:"status"`
	Text     string     `json:"text"`
	Evidence []Evidence `json:"evidence"`
}

// Evidence is a fact behind a criterion. URL may be "".
type Evidence struct {
	Text string `json:"text"`
	URL  string `json:"url"`
	// mayChange marks a text whose change is no reason to notify the signer, such as a comparison with a baseline.
	mayChange bool
}

// Hint is addressed to the author of a comment.
type Hint struct{ ID, Author, URL string }

// NotNeeded reports whether the change passes without a sign-off.
func (r Result) NotNeeded() bool { return r.Verdict == Passed && len(r.SignOffs) == 0 }

// Unsettled reports whether the verdict may change through something that sends
// no event: a merge in another repository, or a team becoming readable.
func (r Result) Unsettled() bool {
	for _, signOff := range r.SignOffs {
		for _, c := range signOff.Criteria {
			awaitsRecipe := c.ID == "recipe" && len(c.Evidence) > 0 && c.Status == Fails
			unreadable := c.ID != "sweep" && c.Status == Unknown
			if (awaitsRecipe || unreadable) && signOff.Problem == "" && r.Verdict != Passed {
				return true
			}
		}
	}
	return false
}

// OnlyLacksFacts reports whether r differs from an earlier pass or rejection only because some fact can no longer be read.
func (r Result) OnlyLacksFacts(earlier Result) bool {
	if r.Head != earlier.Head || r.Verdict != Unverified || !r.Unsettled() {
		return false
	}
	if earlier.Verdict != Rejected {
		return earlier.Verdict == Passed
	}
	now, then := r.SignOffs[0], earlier.SignOffs[0]
	for _, old := range then.Criteria {
		isUnknown := slices.ContainsFunc(now.Criteria, func(c Criterion) bool { return c.ID == old.ID && c.Status == Unknown })
		if old.Status == Fails && !isUnknown {
			return false
		}
	}
	return now.ID == then.ID && slices.Equal(now.Details, then.Details)
}

const maxEvidence = 40

func criterion(id string, status Status, evidence []Evidence, format string, args ...any) Criterion {
	if rest := len(evidence) - maxEvidence; rest > 0 {
		evidence = append(evidence[:maxEvidence:maxEvidence], Evidence{Text: fmt.Sprintf("and %d more", rest)})
	}
	return Criterion{id, status, fmt.Sprintf(format, args...), append([]Evidence{}, evidence...)}
}

func note(format string, args ...any) Evidence { return Evidence{Text: fmt.Sprintf(format, args...)} }

var quote, quoteEach = yamlx.Quote, yamlx.QuoteEach
