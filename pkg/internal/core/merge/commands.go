package merge

import (
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Command is a sync, merge or merge cancel that a writer gave on an open pull request.
type Command struct {
	Verb   pull.Verb
	Actor  string
	Access pull.Access
	At     time.Time
	// Seen is the head that the actor could see.
	Seen string
}

// LeastAccess returns the access that `/sweep merge` needs.
func LeastAccess(role config.Role) pull.Access {
	switch role {
	case config.RoleAdmin:
		return pull.AdminAccess
	case config.RoleMaintain:
		return pull.MaintainAccess
	default:
		return pull.WriteAccess
	}
}

// ApplyCommand stores a command's intent, or says why it does not.
func (s State) ApplyCommand(command Command, pr pull.PullRequest, settings config.Merge) (_ State, refusal string) {
	at := command.At.Truncate(time.Second)
	switch {
	case command.Verb == pull.Sync && !settings.Sync:
		return s, fmt.Sprintf("`/sweep sync` is off here. `merge.sync: true` in `%s` turns it on.", config.Path)
	case command.Verb == pull.Sync:
		s.Sync.Actor, s.Sync.ForRequest = command.Actor, false
		return s, ""
	case at.Before(s.CommandedAt):
		return s, "This command was skipped, because a later command has already run. If you still want it, ask again."
	case command.Verb == pull.MergeCancel:
		s.CommandedAt = at
		if !s.Request.Exists() {
			return s, "There is no order to merge, so there is nothing to withdraw."
		}
		s.dropRequest()
		return s, ""
	case settings.Method == "":
		return s, fmt.Sprintf("`/sweep merge` is off here. `merge.method` in `%s` turns it on.", config.Path)
	case command.Access < LeastAccess(settings.Role):
		return s, fmt.Sprintf("`/sweep merge` needs the role `%s` here.", settings.Role)
	case at.Before(s.ResetAt):
		return s, "The target branch has been reset since that comment. Look at the diff as it is now, and ask again."
	case command.Seen == "":
		return s, "It is not known which commit that comment was about. Look at the latest commit, and ask again."
	case s.Request.Exists() && command.Seen != pr.Head:
		return s, "" // the existing request already tracks the pushes since then
	}
	s.CommandedAt = at
	// A second command keeps the request's place in the queue, and retries what was refused.
	if !s.Request.Exists() {
		s.Request = Request{At: command.At, Branch: pr.BaseRef}
	}
	if s.Request.Head != command.Seen {
		s.Request.setHead(command.Seen, command.At, false)
	}
	s.Request.Actor, s.Request.AcceptedSlower = command.Actor, s.Slower.visibleAt(command.At)
	s.Request.clearFailures()
	return s, ""
}
