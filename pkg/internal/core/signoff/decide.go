package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// EditLag is how long to wait for the delivery that says who made an edit.
const EditLag = time.Minute

// Facts are all that was read for one verdict.
type Facts struct {
	Now      time.Time
	Pull     pull.PullRequest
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
	Reuse   sweep.ReuseAdvice
	// Sweep is the verdict on the head's points, and ResultsLine sums up their rows, or is "".
	Sweep       sweep.Status
	ResultsLine string
	// SharedChangesLine names what the target branch has changed since the sweep, or is "".
	SharedChangesLine string
	// PipelineFolder holds the files that say what an external run does.
	PipelineFolder string

	// Signers are in the order of State.Find.
	Signers     []Signer
	RecipePulls map[RecipePull]PullState
}

// Signer is a sign-off with what was looked up about it.
type Signer struct {
	Checklist
	Access pull.Access
	// Teams tells, for each team that could be read, whether the signer is in it.
	Teams map[string]bool
	// Covers is from State.Commit, and Changes are those between it and the head.
	Covers  string
	Changes []string
}

// Decide judges each sign-off, and the pull request by the best of them.
func Decide(f Facts) Result {
	result := Result{Head: f.Pull.Head, Verdict: Unsigned, SignOffs: []SignOff{}, Owners: f.ownerNames()}
	if !f.needsSignOff() {
		result.Verdict = Passed
		return result
	}
	// A sign-off can be another's partner only if it is valid by itself.
	valid := slices.DeleteFunc(slices.Clone(f.Signers), func(s Signer) bool {
		verdict, _ := f.invalidity(s)
		return verdict != "" || f.ineligibleReason(s) != "" || f.ownsNothing(s) || f.checkChecklist(s).Status == Fails
	})
	for _, s := range f.Signers {
		partners := slices.DeleteFunc(slices.Clone(valid), func(other Signer) bool { return other.Author == s.Author })
		result.SignOffs = append(result.SignOffs, f.judge(s, partners))
	}
	rank := func(s SignOff) int {
		if s.ineligible {
			return -1
		}
		return map[Verdict]int{Passed: 3, Waiting: 2, Unverified: 1}[s.Verdict]
	}
	slices.SortStableFunc(result.SignOffs, func(a, b SignOff) int { return cmp.Compare(rank(b), rank(a)) })
	if len(result.SignOffs) > 0 {
		result.Verdict = result.SignOffs[0].Verdict
	}
	return result
}

func (f Facts) judge(s Signer, partners []Signer) SignOff {
	all := append([]Signer{s}, partners...)
	signOff := SignOff{
		ID: s.Key(), Signer: s.Author, URL: s.URL, At: s.At, Commit: s.Covers, Changes: append([]string{}, s.Changes...),
		Attested: f.attested(s), Details: s.details, ineligible: f.ineligibleReason(s) != "",
		Criteria: []Criterion{f.checkOwners(s, partners), f.checkChecklist(s), f.checkSweep(all), f.checkReview(all), f.checkRecipe(all), f.checkReuse()},
	}
	has := func(status Status) bool {
		return slices.ContainsFunc(signOff.Criteria, func(c Criterion) bool { return c.Status == status })
	}
	switch verdict, problem := f.invalidity(s); {
	case verdict != "" && !signOff.ineligible:
		signOff.Verdict, signOff.Problem = verdict, problem
	case has(Fails):
		signOff.Verdict = Rejected
	case has(Unknown):
		signOff.Verdict = Unverified
	case has(Pending):
		signOff.Verdict = Waiting
	default:
		signOff.Verdict = Passed
	}
	return signOff
}

// invalidity says why a sign-off does not count for the head. Both results are "" if it counts.
func (f Facts) invalidity(s Signer) (verdict Verdict, problem string) {
	switch text := f.State.Texts[s.Key()]; {
	case text.Editor != "":
		return Stale, fmt.Sprintf("%s edited it, and only the signer may edit a sign-off.", quote(text.Editor))
	case text.Retargeted:
		return Stale, "After it was given, the pull request's target branch was changed or reset."
	case s.Covers == "":
		return Unverified, "It is not known which commit was the head when it was written."
	case len(s.Changes) > 0:
		return Stale, fmt.Sprintf("It covers %.7s, and the signed content has changed since then.", s.Covers)
	case text.UnverifiedSince.IsZero():
		return "", ""
	case f.Now.Sub(text.UnverifiedSince) < EditLag:
		return Waiting, "It was edited, and GitHub has not yet said by whom."
	}
	return Unverified, "It was edited, and it is not known by whom."
}
