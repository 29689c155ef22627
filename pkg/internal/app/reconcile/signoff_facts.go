package reconcile

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/review"
)

func (p *pass) texts() []pull.Comment { return slices.Concat(p.comments, p.reviews, p.inline) }

// rememberTexts must see the events before they are consumed, and the heads before they take them in.
func (p *pass) rememberTexts(before sweep.State, events []pull.Event) {
	if p.checklist != "" {
		memory := &p.stored.State
		memory.Texts = memory.Texts.With(signoff.Update{Now: p.Now(), Pull: p.pr, Head: before.Heads.Latest().SHA, Events: events, Comments: p.texts(), Phrase: p.settings.SignOff.Phrase})
	}
}

func (p *pass) judgeSignOff(ctx context.Context, reuse *sweep.Reuse) (signoff.Result, error) {
	memory := p.stored.State
	facts := signoff.Facts{
		Now: p.Now(), Pull: p.pr, Settings: p.settings, State: memory.Texts, TemplatePath: p.checklist, Report: p.report,
		Changed: repo.Changed(p.input.Base, p.input.Head), Commits: p.comparison.Commits, Sweeps: memory.Sweep, Reuse: reuse, PipelineFolder: actions.WorkflowFolder,
		RecipePulls: map[signoff.RecipePull]signoff.PullState{},
	}
	if !slices.ContainsFunc(p.texts(), func(text pull.Comment) bool { return !text.Bot }) {
		return signoff.Decide(facts), nil
	}
	template, err := p.trusted.Read(ctx, p.checklist)
	if err != nil {
		return signoff.Result{}, err
	}
	facts.Template = signoff.ParseTemplate(template)
	forms, hints := memory.Texts.Find(p.texts(), facts.Template, p.settings.SignOff.Phrase)
	if len(forms) > 0 {
		if facts.Owners, err = signoff.LoadOwners(ctx, p.trusted); err != nil {
			return signoff.Result{}, err
		}
	}
	for _, form := range forms {
		signer, err := p.lookUp(ctx, form, facts)
		if err != nil {
			return signoff.Result{}, err
		}
		facts.Signers = append(facts.Signers, signer)
	}
	result := signoff.Decide(facts)
	result.Hints = hints
	return result, nil
}

// lookUp also fills in facts.RecipePulls. A stranger's sign-off costs one call.
func (p *pass) lookUp(ctx context.Context, form signoff.Checklist, facts signoff.Facts) (s signoff.Signer, err error) {
	s = signoff.Signer{Checklist: form, Teams: map[string]bool{}, Covers: facts.State.Commit(form.Comment, facts.Sweeps.Heads)}
	if s.Access, err = p.accessOf(ctx, s.Author); err != nil || s.Access < pull.WriteAccess {
		return s, err
	}
	if s.Covers != "" && s.Covers != p.pr.Head {
		if s.Changes, err = p.changesSince(ctx, s.Covers, facts.Owners); err != nil {
			return s, err
		}
	}
	for _, team := range facts.Owners.Teams(s.Author, facts.Changed) {
		member, err := p.gh.InTeam(ctx, team, s.Author)
		if err == nil {
			s.Teams[team] = member
		} else if !github.Refused(err) {
			return s, err
		}
	}
	for _, one := range form.RecipePulls(p.settings, p.pr.RepoURL) {
		if _, known := facts.RecipePulls[one]; !known && signoff.NeedsRecipe(p.report) {
			if facts.RecipePulls[one], err = p.gh.Public(one.Repo).PullState(ctx, one.Number); err != nil && !github.Refused(err) {
				return s, err
			}
		}
	}
	return s, nil
}

// changesSince reviews the signed commit by today's settings, so that only pushes make a difference.
func (p *pass) changesSince(ctx context.Context, signed string, owners signoff.Owners) ([]string, error) {
	return p.staleness.Load(strings.Join([]string{p.stored.String(), signed, p.pr.Head, p.targetTip, p.trusted.SHA}, " "), func() ([]string, int, error) {
		in := p.input
		in.Recipes = nil
		var err error
		if in.Base, in.Head, _, err = p.readEnds(ctx, signed); github.HasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
			return []string{"its commit, which GitHub no longer has"}, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
		report, err := review.Run(ctx, in)
		if err != nil {
			return nil, 0, err
		}
		changes, err := signoff.Changes(ctx, signoff.Version{Base: in.Base, Head: in.Head, Report: report}, signoff.Version{Base: p.input.Base, Head: p.input.Head, Report: p.report}, owners)
		return changes, len(strings.Join(changes, "")), err
	})
}
