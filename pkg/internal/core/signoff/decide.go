package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// EditLag is how long the delivery that tells who made an edit is waited for.
const EditLag = time.Minute

// Facts are the world as it was read for one verdict.
type Facts struct {
	Now      time.Time
	Pull     pull.Request
	Settings config.Settings
	State    State

	// The template and the owners are the default branch's.
	Template     Template
	TemplatePath string
	Owners       Owners

	Report *review.Report
	// Changed holds both names of a renamed file.
	Changed []string
	Commits []string
	Sweeps  sweep.State
	Reuse   *sweep.Reuse

	// Signers are in the order of State.Find.
	Signers     []Signer
	RecipePulls map[RecipePull]PullState
}

// Signer is a sign-off with what was looked up about it.
type Signer struct {
	Form
	Access pull.Access
	// Teams tells, for each team that could be read, whether the signer is in it.
	Teams map[string]bool
	// Covers is from State.Commit, and Changes are those between it and the head.
	Covers  string
	Changes []string
}

// Decide judges each sign-off, and the pull request by the best of them.
func Decide(f Facts) Result {
	result := Result{Head: f.Pull.Head, Verdict: Unsigned, Signatures: []Signature{}}
	// Only sign-offs that are sound by themselves can help another's.
	sound := slices.DeleteFunc(slices.Clone(f.Signers), func(s Signer) bool {
		verdict, _ := f.standing(s)
		return verdict != "" || f.barred(s) != "" || f.ownsNothing(s) || f.checklistLine(s).Status == Fails
	})
	for _, s := range f.Signers {
		partners := slices.DeleteFunc(slices.Clone(sound), func(other Signer) bool { return other.Author == s.Author })
		result.Signatures = append(result.Signatures, f.judge(s, partners))
	}
	rank := func(s Signature) int {
		if s.barred {
			return -1
		}
		return map[Verdict]int{Passed: 3, Waiting: 2, Unverified: 1}[s.Verdict]
	}
	slices.SortStableFunc(result.Signatures, func(a, b Signature) int { return cmp.Compare(rank(b), rank(a)) })
	if len(result.Signatures) > 0 {
		result.Verdict = result.Signatures[0].Verdict
	}
	return result
}

func (f Facts) judge(s Signer, partners []Signer) Signature {
	group := append([]Signer{s}, partners...)
	signature := Signature{
		ID: s.Key(), Signer: s.Author, URL: s.URL, At: s.At, Commit: s.Covers, Changes: append([]string{}, s.Changes...), Attested: f.attested(s), Details: s.details, barred: f.barred(s) != "",
		Lines: []Line{f.ownersLine(s, partners), f.checklistLine(s), f.sweepLine(), f.reviewLine(group), f.recipeLine(group), f.reuseLine()},
	}
	has := func(status Status) bool {
		return slices.ContainsFunc(signature.Lines, func(line Line) bool { return line.Status == status })
	}
	switch verdict, problem := f.standing(s); {
	case verdict != "" && !signature.barred:
		signature.Verdict, signature.Problem = verdict, problem
	case has(Fails):
		signature.Verdict = Rejected
	case has(Unknown):
		signature.Verdict = Unverified
	case has(Pending):
		signature.Verdict = Waiting
	default:
		signature.Verdict = Passed
	}
	return signature
}

// standing says why a sign-off does not speak for the head. Both are "" when it does.
func (f Facts) standing(s Signer) (verdict Verdict, problem string) {
	switch text := f.State.Texts[s.Key()]; {
	case text.Editor != "":
		return Stale, fmt.Sprintf("%s edited it, and an edit by anyone but the signer voids a sign-off.", quote(text.Editor))
	case text.Retargeted:
		return Stale, "The pull request was aimed at another branch after it was given."
	case s.Covers == "":
		return Unverified, "It cannot be told which commit was the head when it was written."
	case len(s.Changes) > 0:
		return Stale, fmt.Sprintf("It covers %.7s, and what it was given for has changed since.", s.Covers)
	case text.Doubted.IsZero():
		return "", ""
	case f.Now.Sub(text.Doubted) < EditLag:
		return Waiting, "It was edited, and GitHub has not yet said by whom."
	}
	return Unverified, "It was edited, and it cannot be told by whom."
}
