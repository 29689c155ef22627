package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/review"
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
		at, s.Replies = len(s.Replies), append(s.Replies, reply)
	}
	s.Replies[at].Refusals = append(s.Replies[at].Refusals, why)
}

func (d *decider) runCommands(o invocation) {
	if len(o.Commands) == 0 || o.CommentID != 0 && slices.Contains(d.Answered, o.CommentID) {
		return
	}
	reply := replyTo(o.Event)
	if o.CommentID != 0 {
		d.Answered = append(d.Answered, o.CommentID)
	}
	for _, command := range o.Commands {
		if refusal := d.runCommand(o, command); refusal != "" && !slices.Contains(reply.Refusals, refusal) {
			reply.Refusals = append(reply.Refusals, refusal)
		} else if command.Verb == pull.Help && refusal == "" {
			reply.Help = true
		}
	}
	// "Re-run all checks" asks for a rerun only in case there is one to make.
	quiet := o.Kind == pull.Pressed && len(o.Commands) > 1
	if reply.CommentID != 0 || len(reply.Refusals) > 0 && !quiet {
		d.Replies = append(d.Replies, reply)
	}
}

// runCommand returns why it did not carry the command out, or "".
func (d *decider) runCommand(o invocation, command pull.Command) string {
	spec, known := command.Verb.Spec()
	switch {
	case o.Access < max(spec.Access, pull.WriteAccess):
		return "Only someone with write access to this repository can give `/sweep` commands."
	case !known:
		return notACommand(command)
	case command.Verb == pull.Help:
		return ""
	case !d.Pull.Open:
		return "This pull request is closed."
	case !d.Served:
		return "This pull request is aimed at a branch that sweepgate does not serve."
	}
	switch command.Verb {
	case pull.Recheck:
		d.recheck()
		return ""
	case pull.Sync, pull.Merge, pull.MergeCancel:
		d.delegated = append(d.delegated, Delegated{command.Verb, o.Event, o.seen})
		return ""
	case pull.Waive:
		return d.waive(o, command)
	case pull.Cancel:
		d.start() // what the labels asked for before the command is cancelled too
		return d.unlessOutdated(o, command.Verb, func() string { return d.cancel(o) })
	case pull.Rerun, pull.RerunAll:
		return d.unlessOutdated(o, command.Verb, func() string { return d.rerun(o.Actor, command.Verb == pull.RerunAll) })
	default:
		return notACommand(command)
	}
}

func notACommand(command pull.Command) string {
	return fmt.Sprintf("%s is not a command. `/sweep help` lists them.", yamlx.Quote(cmp.Or(command.Text, "/sweep "+string(command.Verb))))
}

func (d *decider) unlessOutdated(o invocation, verb pull.Verb, run func() string) string {
	if refusal := d.outdated(o, verb); refusal != "" {
		return refusal
	}
	d.CommandedAt = o.At.Truncate(time.Second)
	return run()
}

// outdated says why a rerun or cancel that came late no longer means what it did, or is "".
func (d *decider) outdated(o invocation, verb pull.Verb) string {
	const clockSlack = 5 * time.Second
	sweep := d.current()
	switch {
	case o.Head != "" && o.Head != d.Pull.Head:
		return "That check belongs to an older commit. Use the one on the latest, or `/sweep rerun`."
	case o.At.Before(d.CommandedAt):
		return "A later command has been carried out, so this one was not. If you still mean it, ask again."
	case sweep == nil:
		return ""
	case sweep.AskedAt.After(o.At), o.Sweep != "" && o.Sweep != sweep.CorrelationID:
		return "The present sweep was asked for after that, so it was left alone. If you mean this one, ask again."
	}
	attempt := sweep.Attempt().Number
	pressedOnOlderAttempt := o.Sweep != "" && o.Attempt < attempt
	givenBeforeLastRerun := attempt > 1 && o.At.Add(clockSlack).Before(sweep.RerunAt)
	if verb != pull.Cancel && sweep.Rerun == nil && (pressedOnOlderAttempt || givenBeforeLastRerun) {
		return "The sweep has been rerun since that was asked for. For another attempt, ask again."
	}
	return ""
}

func (d *decider) recheck() {
	d.Rechecks++
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Outcome == Refused {
			sweep.Superseded = true // whatever GitHub objected to may be mended by now
		}
	}
}

func (d *decider) cancel(o invocation) string {
	stopped := false
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Live() {
			d.stopOnCommand(sweep, o.Event)
			stopped = true
		} else if sweep.Stop != nil && sweep.Stop.CommentID != 0 && sweep.Stop.CommentID == o.CommentID {
			stopped = true // DecideStops came first, and the run has ended already
		}
	}
	if !stopped {
		return "No sweep is running, so there is nothing to cancel."
	}
	return ""
}

func (d *decider) rerun(actor string, all bool) string {
	sweep := d.current()
	switch {
	case sweep == nil || sweep.Superseded:
		return "There is no sweep of this commit to rerun. A sweep label starts one."
	case sweep.Green() && !all:
		return "The sweep passed, so no job needs a rerun. `/sweep rerun all` runs it all again."
	case sweep.Phase() == Pending:
		return ""
	case sweep.Phase() == Searching && !sweep.Accepted && sweep.RunNameHasID:
		sweep.SendsForgiven = sweep.Sends // its dispatches failed, so the next goes out without a long pause
		return ""
	case sweep.Rerun != nil && !sweep.Stopping():
		// A second request joins the first, and buys no second attempt.
		sweep.Rerun.All = sweep.Rerun.All || all && sweep.Rerun.SentAt.IsZero()
		return ""
	case sweep.Rerun != nil:
		return "The last rerun is still being cancelled. Ask again when it has ended."
	case d.needsNewRun(sweep, all):
		return d.replace(sweep, actor)
	}
	sweep.Rerun = &Rerun{All: all, Actor: actor, After: sweep.Attempt().Number}
	if sweep.Stop != nil {
		sweep.Stop.Through = sweep.Rerun.After // it may have been waiting for an attempt that never came
	}
	return ""
}

// needsNewRun reports whether there is no run to rerun, none that the CI system can,
// or only one of a commit that was rebased away, whose result a sign-off could not use.
func (d *decider) needsNewRun(sweep *Sweep, all bool) bool {
	if sweep.External || sweep.Live() {
		return sweep.RunID == 0 && sweep.Stopping()
	}
	rebasedAway := d.Review != nil && sweep.Head != d.Pull.Head && !slices.Contains(d.Review.Commits, sweep.Head)
	return sweep.RunID == 0 || sweep.Outcome == Lost || !d.canRerun(sweep, all) || all && rebasedAway
}

// replaceInsteadOfRerun turns a rerun that was asked for while the run went on into a new
// run, if the way in which that ended calls for one.
func (d *decider) replaceInsteadOfRerun() {
	sweep := d.current()
	if sweep == nil || sweep.Phase() != Rerunning || sweep.Rerun.Recorded || sweep.Superseded || d.Unread || sweep.leavesNothingToRerun() || d.canRerun(sweep, sweep.Rerun.All) {
		return
	}
	actor := sweep.Rerun.Actor
	if sweep.Rerun = nil; !d.lostAccess(actor) {
		d.replace(sweep, actor) // the summary tells what blocks it
	}
}

func (d *decider) replace(sweep *Sweep, actor string) string {
	request, block := d.request()
	if block.Reason != "" {
		return "That takes a new run, and none can start now (" + strings.ReplaceAll(string(block.Reason), "-", " ") + "). The summary comment says why."
	}
	sweep.Superseded, request.Actor = true, actor
	d.add(request, "asked for with /sweep rerun")
	return ""
}

func (d *decider) waive(o invocation, command pull.Command) string {
	switch {
	case command.Rule == "" || command.Text == "":
		return "A waiver needs a rule and a reason: `/sweep waive RULE REASON`."
	case strings.EqualFold(o.Actor, d.Pull.Author) && o.Access < pull.AdminAccess:
		return "The author of a pull request cannot waive its findings, unless an admin. Ask another maintainer."
	case command.Rule == review.LimitRule:
		return "`input-limit` cannot be waived: what is past a limit has not been reviewed."
	case d.Review == nil:
		return "There is no review of this commit yet, so there is nothing to waive."
	case o.seen != d.Pull.Head:
		return "There was a push since that comment, so the findings may not be those that you saw. Look at them, and ask again."
	}
	granted := waiver.Waiver{Rule: command.Rule, Actor: o.Actor, Reason: command.Text, Commit: d.Pull.Head, At: d.Now}.Covering(d.Review.Findings)
	if request, _ := d.request(); command.Rule == maxJobsRule && d.overCap(d.Review.size(request).Jobs) {
		granted.Jobs = d.Review.size(request).Jobs
	}
	if command.Rule == MissingResultsRule {
		granted.Keys = d.missingPoints()
	}
	if len(granted.Keys)+granted.Jobs == 0 {
		return fmt.Sprintf("There is no %s finding to waive.", yamlx.Quote(command.Rule))
	}
	d.Waivers = append(d.Waivers, granted)
	d.audit("waive", o.Actor, command.Rule+": "+command.Text, nil)
	return ""
}
