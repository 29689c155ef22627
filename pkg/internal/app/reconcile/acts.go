package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

const (
	// A command's delivery is waited for this long, as it tells the order of things.
	deliveryLag = 30 * time.Second
	// An older command is no longer what its author wants.
	commandLifetime = 7 * 24 * time.Hour
)

// since is the time before which labels and commands were meant for something else.
func (p *pass) since() time.Time { return p.stored.RepoKnownSince.Add(-pull.InstallGrace) }

// missedCommands returns the commands in the conversation that no delivery has told of.
func (p *pass) missedCommands() []pull.Event {
	var events []pull.Event
	for _, comment := range p.comments {
		age := p.Now().Sub(comment.At)
		heard := slices.Contains(p.stored.State.Sweep.Answered, comment.ID) || slices.ContainsFunc(p.stored.Events, func(event pull.Event) bool { return event.CommentID == comment.ID })
		if heard || comment.Bot || comment.Edited || comment.At.Before(p.since()) || age > commandLifetime {
			continue
		}
		overtaken := slices.ContainsFunc(p.stored.Events, func(event pull.Event) bool { return len(event.Commands) > 0 && event.At.After(comment.At) })
		switch commands, catchingUp := pull.ParseCommands(comment.Body), p.stored.Delivery == ""; {
		case len(commands) == 0:
		case age < deliveryLag && !catchingUp && !overtaken:
			p.lookAgainWithin(deliveryLag)
		default:
			events = append(events, pull.Event{Kind: pull.Commented, At: comment.At, Actor: comment.Author, CommentID: comment.ID, Commands: commands, Recovered: true})
		}
	}
	return events
}

// readActs returns the new events with their actors' access, and fills the gaps
// that lost deliveries left.
func (p *pass) readActs(ctx context.Context, facts sweep.Facts) ([]pull.Event, error) {
	events := slices.Concat(p.stored.Events, p.missedCommands())
	if p.mistakes != nil {
		// Labels wait for settings that say what they mean. A comment is obeyed only once anyway.
		return p.withAccess(ctx, slices.DeleteFunc(events, func(event pull.Event) bool { return event.Kind != pull.Commented }))
	}
	var err error
	if facts.Events, err = p.withAccess(ctx, events); err != nil {
		return nil, err
	}
	unexplained := sweep.Unexplained(p.stored.State.Sweep, facts)
	if len(unexplained) == 0 || !p.pr.Open || !facts.Served || !facts.Settings.Tracks(p.pr.Fork) {
		return facts.Events, nil
	}
	log, err := p.gh.LabelLog(ctx, p.pr.Number)
	if err != nil && !github.Refused(err) {
		return nil, err
	}
	recovered, err := p.withAccess(ctx, sweep.Recover(log, unexplained, p.pr))
	return append(facts.Events, recovered...), err
}

func (p *pass) withAccess(ctx context.Context, events []pull.Event) (_ []pull.Event, err error) {
	for i, event := range events {
		if len(event.Commands) > 0 || p.settings.Sweep.Knows(event.Label) {
			if events[i].Access, err = p.accessOf(ctx, event.Actor); err != nil {
				return nil, err
			}
		}
	}
	return events, nil
}
