package background

import (
	"context"
	"errors"
	"net/http"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// readResults stores a run's rows. On the last try, a failure is stored as a problem for people to see.
func (r Runner) readResults(ctx context.Context, repo pull.Repo, work queue.ReadResults, lastTry bool) error {
	isFinal := func(err error) bool {
		return lastTry && !ratelimit.Is(err) && !errors.Is(err, context.Canceled)
	}
	set, err := r.downloadResults(ctx, repo, work, isFinal)
	if err != nil && !isFinal(err) {
		return err
	}
	if err != nil {
		set = results.Set{Problems: []string{results.DownloadProblem("The artifacts", err)}}
	}
	ctx = context.WithoutCancel(ctx)
	earlier, err := r.Store.RunResults(ctx, repo.ID, work.RunID)
	if err != nil {
		return err
	}
	if earlier.Pipeline != work.Pipeline {
		earlier = store.RunResults{}
	}
	set = set.OfAttempt(work.Attempt, earlier.Set)
	if earlier.Attempt == work.Attempt {
		set = set.OrEarlier(earlier.Set)
	}
	if work.Attempt > 1 {
		set = set.WithEarlierScores(earlier.Set)
	}
	reading := evidence.Reading{Attempt: work.Attempt, Partial: work.Partial, Revision: work.Revision, Set: set}
	return r.Store.SaveRunResults(ctx, repo, work.RunID, store.RunResults{Pipeline: work.Pipeline, Reading: reading})
}

// downloadResults stores each artifact as it is read, so that the next try goes on where this one stopped.
func (r Runner) downloadResults(ctx context.Context, repo pull.Repo, work queue.ReadResults, giveUp func(error) bool) (results.Set, error) {
	rules, err := r.App.Repo(repo).PolicyAt(ctx, work.Policy)
	if err != nil {
		return results.Set{}, err
	}
	system := r.System(repo, rules, work.Pipeline)
	listed, err := system.Artifacts(ctx, work.RunID)
	// A token needs the scope for artifacts only where the settings ask for results.
	if buildkite.HasStatus(err, http.StatusForbidden) && !rules.Settings.Results.Required() {
		return results.Set{Absent: true}, nil
	}
	if err != nil {
		return results.Set{}, err
	}
	run := store.RunKey{RepoID: repo.ID, Pipeline: work.Pipeline, RunID: work.RunID}
	options := results.ReadOptions{Open: system.OpenArtifact, ByJob: work.ByJob, GiveUp: giveUp}
	options.Save = func(ctx context.Context, id int64, content results.Content) error {
		return r.Store.SaveArtifact(context.WithoutCancel(ctx), run, id, content)
	}
	if options.Known, err = r.Store.Artifacts(ctx, run); err != nil {
		return results.Set{}, err
	}
	set, err := results.Read(ctx, rules.Settings.Results, listed, options)
	if err != nil || r.Dashboard == nil {
		return set, err
	}
	return r.withPublished(ctx, set, rules.Settings.Results), nil
}

// withPublished adds the dashboard's rows. They only advise, so a failure is a note.
func (r Runner) withPublished(ctx context.Context, set results.Set, settings config.Results) results.Set {
	names := group.Map(set.ModelPrefixes(), func(prefix string) string { return settings.Models[prefix] })
	names = group.Filter(group.Unique(names, group.Self), func(name string) bool { return name != "" })
	var published []results.Row
	for _, name := range names {
		rows, err := r.Dashboard.Rows(ctx, name)
		published = append(published, rows...)
		if err != nil {
			r.Log.WarnContext(ctx, "the baseline API could not be read", "model", name, "error", err)
			set.Notes = append(set.Notes, "The dashboard's results for "+yamlx.Quote(name)+" could not be read, so they are no baseline here.")
		}
	}
	return set.WithPublished(published)
}
