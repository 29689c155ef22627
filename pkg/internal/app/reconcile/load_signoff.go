package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// loadSignOff looks up all that the sign-offs rest on, and has them judged.
func (t *task) loadSignOff(ctx context.Context, in inputs, known desired.Facts) (signoff.Result, error) {
	stored, rules, c := t.stored.State, in.policy.value, in.change.value
	facts := signoff.Facts{
		Now: t.Now(), Pull: in.pull.value, Settings: rules.Settings, State: stored.Texts, TemplatePath: rules.Checklist, Report: c.report,
		Changed: repo.Changed(c.input.Base, c.input.Head), Commits: c.comparison.Commits, Sweeps: stored.Sweep, Reuse: known.Reuse,
		PipelineFolder: in.capabilities.value.DefinitionFolder, RecipePulls: map[signoff.RecipePull]signoff.PullState{},
		Sweep: *known.Sweep, SharedChangesLine: markdown.SharedChanges(known.SharedChanges),
	}
	if facts.Sweep.Results != nil {
		facts.ResultsLine = phrase.ResultsLine(*facts.Sweep.Results)
	}
	// The owners decide whether a sign-off is needed, and are named once it is all that is missing.
	needsOwners := len(rules.Settings.SignOff.CoreTeam) > 0 || c.report.Relevant && facts.Sweep.Proven()
	if !needsOwners && !slices.ContainsFunc(in.texts(), func(text pull.Comment) bool { return !text.Bot }) {
		return signoff.Decide(facts), nil
	}
	template, err := rules.Tip.Read(ctx, rules.Checklist)
	if err != nil {
		return signoff.Result{}, err
	}
	facts.Template = signoff.ParseTemplate(template)
	checklists, hints := stored.Texts.Find(in.texts(), facts.Template, rules.Settings.SignOff.Phrase)
	if len(checklists) > 0 || needsOwners {
		if facts.Owners, err = t.gh.Owners(ctx, rules.Tip); err != nil {
			return signoff.Result{}, err
		}
	}
	for _, checklist := range checklists {
		signer, err := t.loadSigner(ctx, in, checklist, facts)
		if err != nil {
			return signoff.Result{}, err
		}
		facts.Signers = append(facts.Signers, signer)
	}
	result := signoff.Decide(facts)
	if !result.NotNeeded() {
		result.Hints = hints
	}
	return result, nil
}

// loadSigner also fills in facts.RecipePulls. A stranger's sign-off costs one call.
func (t *task) loadSigner(ctx context.Context, in inputs, checklist signoff.Checklist, facts signoff.Facts) (s signoff.Signer, err error) {
	s = signoff.Signer{Checklist: checklist, Teams: map[string]bool{}, Covers: facts.State.Commit(checklist.Comment, facts.Sweeps.Heads)}
	if s.Access, err = t.accessOf(ctx, s.Author); err != nil || s.Access < pull.WriteAccess {
		return s, err
	}
	if s.Covers != "" && s.Covers != facts.Pull.Head {
		if s.Changes, err = t.changesSinceSignOff(ctx, in, s.Covers, facts.Owners); err != nil {
			return s, err
		}
	}
	for _, team := range facts.Owners.Teams(s.Author, facts.Changed) {
		member, err := t.gh.InTeam(ctx, team, s.Author)
		if err == nil {
			s.Teams[team] = member
		} else if !github.Refused(err) {
			return s, err
		}
	}
	for _, one := range checklist.RecipePulls(facts.Settings, facts.Pull.RepoURL) {
		if _, known := facts.RecipePulls[one]; known || !facts.NeedsRecipe() {
			continue
		}
		state, err := t.gh.Public(one.Repo).PullState(ctx, one.Number)
		if err != nil && !github.Refused(err) {
			return s, err
		}
		facts.RecipePulls[one] = state
	}
	return s, nil
}
