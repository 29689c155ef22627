package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

const (
	// A command's delivery is awaited for this long, because only deliveries give the order of events.
	deliveryLag = 30 * time.Second
	// An older command is no longer what its author wants.
	commandLifetime = 7 * 24 * time.Hour
)

// events are what people did since the last decision, each with the actor's access.
type events struct {
	// all has the delivered ones, and those that were recovered from GitHub.
	all, delivered []pull.Event
	// Labels and commands from before since were not meant for sweepgate.
	since time.Time
	// lookAgainIn is set while a command's delivery is waited for.
	lookAgainIn time.Duration
}

// loadEvents also fills the gaps that lost deliveries left.
func (t *task) loadEvents(ctx context.Context, in inputs) (found events, err error) {
	pr, rules := in.pull.value, in.policy.value
	found.delivered, found.since = t.stored.Events, t.stored.RepoKnownSince.Add(-pull.InstallGrace)
	missed, awaited := t.missedCommands(in.comments.value, found.since)
	if awaited {
		found.lookAgainIn = deliveryLag
	}
	for _, event := range slices.Concat(t.stored.Events, missed) {
		// Labels wait until the settings are valid, because the settings define them. A comment is safe to pass on: it is applied only once.
		if rules.Valid() || event.Kind == pull.Commented {
			found.all = append(found.all, event)
		}
	}
	if err := t.fillInAccess(ctx, found.all, rules); err != nil {
		return events{}, err
	}
	labelsMatter := rules.Valid() && pr.Open && rules.Serves(pr) && rules.Settings.Sweep.Tracks(pr.Fork)
	if !labelsMatter {
		return found, nil
	}
	in.events.value = found
	unexplained := sweep.Unexplained(t.stored.State.Sweep, sweepFacts(t.stored.State, in))
	if len(unexplained) == 0 {
		return found, nil
	}
	log, err := t.gh.LabelLog(ctx, pr.Number)
	if err != nil && !github.Refused(err) {
		return events{}, err
	}
	recovered := sweep.Recover(log, unexplained, pr)
	if err := t.fillInAccess(ctx, recovered, rules); err != nil {
		return events{}, err
	}
	found.all = append(found.all, recovered...)
	return found, nil
}

// missedCommands returns the commands in the conversation that were not delivered. It leaves out recent ones, and then sets awaited.
func (t *task) missedCommands(comments []pull.Comment, since time.Time) (missed []pull.Event, awaited bool) {
	stored, catchingUp := t.stored, t.stored.Delivery == ""
	for _, comment := range comments {
		age := t.Now().Sub(comment.At)
		known := slices.Contains(stored.State.Sweep.Answered, comment.ID) ||
			slices.ContainsFunc(stored.Events, func(event pull.Event) bool { return event.CommentID == comment.ID })
		tooOld := comment.At.Before(since) || age > commandLifetime
		if known || tooOld || comment.Bot || comment.Edited {
			continue
		}
		commands := pull.ParseCommands(comment.Body)
		if len(commands) == 0 {
			continue
		}
		overtaken := slices.ContainsFunc(stored.Events, func(event pull.Event) bool { return len(event.Commands) > 0 && event.At.After(comment.At) })
		if age < deliveryLag && !catchingUp && !overtaken {
			awaited = true
			continue
		}
		missed = append(missed, pull.Event{Kind: pull.Commented, At: comment.At, Actor: comment.Author, CommentID: comment.ID, Commands: commands, Recovered: true})
	}
	return missed, awaited
}

func (t *task) fillInAccess(ctx context.Context, events []pull.Event, rules policy.Policy) (err error) {
	for i, event := range events {
		if len(event.Commands) > 0 || event.Reopened || rules.Settings.Sweep.Knows(event.Label) {
			if events[i].Access, err = t.accessOf(ctx, event.Actor); err != nil {
				return err
			}
		}
	}
	return nil
}
