package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Reply is the answer to the commands of one comment or button.
type Reply struct {
	// ID tells it from every other reply on the pull request.
	ID        string `json:"id"`
	CommentID int64  `json:"comment_id,omitempty"`
	Actor     string `json:"actor"`
	// Refusals say why commands were not carried out. What they take from the
	// comment stands in backticks.
	Refusals []string `json:"refusals,omitempty"`
	Help     bool     `json:"help,omitempty"`
	// Merge is set if one of the commands was `/sweep merge`.
	Merge bool `json:"merge,omitempty"`
}

func replyTo(event pull.Event) Reply {
	if event.CommentID == 0 {
		return Reply{ID: fmt.Sprint("button-", event.At.UnixMilli()), Actor: event.Actor}
	}
	return Reply{ID: fmt.Sprint(event.CommentID), CommentID: event.CommentID, Actor: event.Actor}
}

// Delegated is a command for another package to carry out.
type Delegated struct {
	Verb  pull.Verb
	Event pull.Event
	// Seen is the head that its giver could see, or "".
	Seen string
}

// Refuse adds to the reply that is owed for a delegated command.
func (s *State) Refuse(command Delegated, why string) {
	reply := replyTo(command.Event)
	at := slices.IndexFunc(s.Replies, func(owed Reply) bool { return owed.ID == reply.ID })
	if at < 0 {
		at = len(s.Replies)
		s.Replies = append(s.Replies, reply)
	}
	s.Replies[at].Refusals = append(s.Replies[at].Refusals, why)
}

func (d *decider) runCommands(given invocation) {
	isComment := given.CommentID != 0
	if len(given.Commands) == 0 || isComment && slices.Contains(d.Answered, given.CommentID) {
		return
	}
	if isComment {
		d.Answered = append(d.Answered, given.CommentID)
	}
	reply := replyTo(given.Event)
	for _, command := range given.Commands {
		refusal := d.runCommand(given, command)
		if refusal == "" {
			reply.Help, reply.Merge = reply.Help || command.Verb == pull.Help, reply.Merge || command.Verb == pull.Merge
		} else if !slices.Contains(reply.Refusals, refusal) {
			reply.Refusals = append(reply.Refusals, refusal)
		}
	}
	// "Re-run all checks" asks for a rerun only in case there is one to make.
	quiet := given.Kind == pull.Pressed && len(given.Commands) > 1
	if isComment || len(reply.Refusals) > 0 && !quiet {
		d.Replies = append(d.Replies, reply)
	}
}

// runCommand returns why it did not carry the command out, or "".
func (d *decider) runCommand(given invocation, command pull.Command) string {
	_, known := command.Verb.Spec()
	switch {
	case given.Access < pull.WriteAccess:
		return "Only someone with write access to this repository can give `/sweep` commands."
	case !known:
		return fmt.Sprintf("%s is not a command. `/sweep help` lists them.", yamlx.Quote(cmp.Or(command.Text, "/sweep "+string(command.Verb))))
	case command.Verb == pull.Help:
		return ""
	case !d.Pull.Open:
		return "This pull request is closed."
	case !d.Served:
		return "This pull request targets a branch that sweepgate does not serve."
	}
	switch command.Verb {
	case pull.Recheck:
		d.recheck()
		return ""
	case pull.Sync, pull.Merge, pull.MergeCancel:
		d.delegated = append(d.delegated, Delegated{command.Verb, given.Event, given.seen})
		return ""
	case pull.Waive:
		return d.waive(given, command)
	case pull.Cancel:
		d.start(d.assess()) // what the labels asked for before the command is cancelled too
	default:
	}
	if refusal := d.outdated(given, command.Verb); refusal != "" {
		return refusal
	}
	d.CommandedAt = given.At.Truncate(time.Second)
	switch command.Verb {
	case pull.Cancel:
		return d.cancel(given)
	case pull.Confirm:
		return d.confirm(given, command.Text)
	default:
		return d.rerun(given.Actor, command)
	}
}

// outdated says why a rerun or cancel that came late no longer means what it did, or is "".
func (d *decider) outdated(given invocation, verb pull.Verb) string {
	const clockSlack = 5 * time.Second
	sweep := d.current(d.assess())
	switch {
	case given.Head != "" && given.Head != d.Pull.Head:
		return "That check belongs to an older commit. Use the check on the latest commit, or `/sweep rerun`."
	case given.At.Before(d.CommandedAt):
		return "This command was skipped, because a later command has already run. If you still want it, ask again."
	case sweep == nil:
		return ""
	case sweep.AskedAt.After(given.At), given.Sweep != "" && given.Sweep != sweep.CorrelationID:
		return "The current sweep is newer than your command, so it was not changed. If you mean this sweep, ask again."
	}
	attempt := sweep.Attempt().Number
	pressedOnOlderAttempt := given.Sweep != "" && given.Attempt < attempt
	givenBeforeLastRerun := attempt > 1 && given.At.Add(clockSlack).Before(sweep.RerunAt)
	if verb != pull.Cancel && sweep.Rerun == nil && (pressedOnOlderAttempt || givenBeforeLastRerun) {
		return "The sweep has been rerun since your command. For another attempt, ask again."
	}
	return ""
}

func (d *decider) recheck() {
	d.Rechecks++
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Outcome == Refused {
			sweep.Superseded = true // whatever GitHub objected to may be fixed by now
		}
	}
}

func (d *decider) cancel(given invocation) string {
	stopped := false
	d.Retry = Retry{}
	d.addAwaitedSweep()
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Live() {
			d.stopOnCommand(sweep, given.Event)
			stopped = true
		} else if sweep.Stop != nil && sweep.Stop.CommentID != 0 && sweep.Stop.CommentID == given.CommentID {
			stopped = true // DecideStops came first, and the run has ended already
		}
	}
	if !stopped {
		return "No sweep is running, so there is nothing to cancel."
	}
	return ""
}

// addAwaitedSweep adds a sweep without jobs for the run that would follow one which is stopping or being read.
// A cancel of that sweep keeps the points that are lacking from being sent.
func (d *decider) addAwaitedSweep() {
	request, block := d.request()
	coverage, latest := d.assess(), d.latestOwn()
	lacking := coverage.In(evidence.Needed) + coverage.In(evidence.Assigned)
	if block.Reason == "" && d.sendsPlan() && lacking > 0 && d.awaitsRun(coverage) && latest != nil && !latest.wanted() && !latest.cancelStands() {
		d.Sweeps = append(d.Sweeps, d.newSweep(request, Work{Key: d.Review.Key, Covers: d.Pull.Head, SentPlan: true, Planned: lacking}))
	}
}

func (d *decider) waive(given invocation, command pull.Command) string {
	switch {
	case command.Rule == "" || command.Text == "":
		return "A waiver needs a rule and a reason: `/sweep waive RULE REASON`."
	case strings.EqualFold(given.Actor, d.Pull.Author) && given.Access < pull.AdminAccess:
		return "The author of a pull request cannot waive its findings, unless they are an admin. Ask another maintainer."
	case command.Rule == review.LimitRule:
		return "`input-limit` cannot be waived: input that exceeds a limit has not been reviewed."
	case d.Review == nil:
		return "There is no review of this commit yet, so there is nothing to waive."
	case given.seen != d.Pull.Head:
		return "There was a push since that comment, so the findings may not be those that you saw. Look at them, and ask again."
	}
	granted := waiver.Waiver{Rule: command.Rule, Actor: given.Actor, Reason: command.Text, Commit: d.Pull.Head, At: d.Now}.Covering(d.Review.Findings)
	request, _ := d.request()
	if jobs := len(d.countedJobs(request)); command.Rule == maxJobsRule && d.overCap(jobs) {
		granted.Jobs = jobs
	}
	if command.Rule == MissingResultsRule {
		granted.Keys = d.assess().Gaps()
	}
	for _, sweep := range d.Sweeps {
		if sweep.IsHeld() && sweep.Hold.Rule == command.Rule {
			granted.Keys = append(granted.Keys, sweep.waiverKey())
		}
	}
	if len(granted.Keys)+granted.Jobs == 0 {
		return fmt.Sprintf("There is no %s finding to waive.", yamlx.Quote(command.Rule))
	}
	d.Waivers = append(d.Waivers, granted)
	d.audit("waive", given.Actor, command.Rule+": "+command.Text, nil)
	return ""
}
