// Package signoff verifies code owners' sign-offs. Decide is a pure function:
// it has no client, database or clock.
//
// Its sentences keep all that comes from a pull request inside backticks.
package signoff

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Verdict is what a sign-off, or all of a pull request's, comes to.
type Verdict string

// The verdicts.
const (
	Unsigned Verdict = "unsigned"
	// Waiting is a sound sign-off whose sweep has not ended.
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
	// Signatures holds each signer's newest sign-off. The first decides the verdict.
	Signatures []Signature `json:"signatures"`
	// Hints are for the checklists that are no sign-off, as their phrase is mangled.
	Hints []Hint `json:"-"`
}

// Signature is one signer's sign-off, judged.
type Signature struct {
	// ID names the comment or review.
	ID     string    `json:"id"`
	Signer string    `json:"signer"`
	URL    string    `json:"url"`
	At     time.Time `json:"at"`
	// Commit is the one that it covers, or "" when that cannot be told.
	Commit  string  `json:"commit"`
	Verdict Verdict `json:"verdict"`
	// Problem says why it does not speak for the head, whatever its lines say.
	Problem string `json:"problem"`
	// Changes are what made it stale.
	Changes []string `json:"changes"`
	Lines   []Line   `json:"lines"`
	// Attested holds the ticked items that need judgement.
	Attested []string `json:"attested"`
	// Details holds the lines of its detail section.
	Details []string `json:"details"`

	barred bool
}

// Status is how one line came out.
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

// Line is one thing that is verified.
type Line struct {
	// ID is owners, checklist, sweep, review, recipe or reuse.
	ID       string     `json:"id"`
	Status   Status     `json:"status"`
	Text     string     `json:"text"`
	Evidence []Evidence `json:"evidence"`
}

// Evidence is a fact behind a line. URL may be "".
type Evidence struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Hint is addressed to the author of a comment.
type Hint struct{ ID, Author, URL string }

// Key is equal for two judgements when telling the second would tell nothing new.
func (s Signature) Key() string {
	text := fmt.Sprint(s.ID, s.Verdict)
	if s.Verdict == Passed {
		text = s.Commit
	}
	for _, line := range s.Lines {
		if s.Problem == "" && (line.Status == Fails || line.Status == Unknown && s.Verdict == Unverified) {
			text += line.Text
			if line.ID == "checklist" || line.ID == "sweep" {
				text += fmt.Sprint(line.Evidence)
			}
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}

// Unsettled reports whether the verdict may change through something that sends
// no event: a merge in another repository, or a team becoming readable.
func (r Result) Unsettled() bool {
	for _, signature := range r.Signatures {
		for _, line := range signature.Lines {
			elsewhere := line.ID == "recipe" && len(line.Evidence) > 0 && line.Status == Fails || line.ID != "sweep" && line.Status == Unknown
			if elsewhere && signature.Problem == "" && r.Verdict != Passed {
				return true
			}
		}
	}
	return false
}

const maxEvidence = 40

func line(id string, status Status, evidence []Evidence, format string, args ...any) Line {
	if rest := len(evidence) - maxEvidence; rest > 0 {
		evidence = append(evidence[:maxEvidence:maxEvidence], Evidence{Text: fmt.Sprintf("and %d more", rest)})
	}
	return Line{id, status, fmt.Sprintf(format, args...), append([]Evidence{}, evidence...)}
}

func note(format string, args ...any) Evidence { return Evidence{Text: fmt.Sprintf(format, args...)} }

var quote, quoteEach = yamlx.Quote, yamlx.QuoteEach
