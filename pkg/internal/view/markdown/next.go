package markdown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// Each of these makes a step for one role.
var author, maintainer, wait = state.Author.Does, state.Maintainer.Does, state.Sweepgate.Does

// explainBlock says why a label starts nothing, and what to do about it.
func (v SweepView) explainBlock() (why string, fix state.Step) {
	block := v.Block
	label := "The label"
	if len(block.Labels) > 0 {
		label = quote(block.Labels[0])
	}
	again := maintainer("Someone with write access must remove the label and apply it again.")
	switch block.Reason {
	case sweep.NoLabel:
		if v.Settings.Tracks(v.Fork) && !v.NothingToRun && len(v.Settings.Labels) > 0 {
			usual := cmp.Or(v.Settings.LabelFor(config.Mode{Canary: true, FailFast: true}), slices.Min(slices.Collect(maps.Keys(v.Settings.Labels))))
			return "", maintainer("Someone with write access applies " + quote(usual) + " to start the sweep.")
		}
	case sweep.TwoLabels:
		last := len(block.Labels) - 1
		return fmt.Sprintf("There are %d sweep labels, and no new sweep starts until there is one.", last+1),
			maintainer(fmt.Sprintf("Remove %s to keep %s.", english.WordSeries(quoteEach(block.Labels[:last]), "and"), quote(block.Labels[last])))
	case sweep.NotDispatched:
		switch {
		case v.Fork && len(v.Settings.FollowNamed) > 0:
			return "", wait("The repository's own workflow starts this sweep; sweepgate follows it. " +
				"If none starts, an admin may have to allow `pull_request_target` under Settings, Actions, Policies.")
		case v.Settings.Follows():
			return "", wait("The repository's own workflow starts this sweep; sweepgate follows it.")
		case v.Settings.Pipeline() == "":
			return fmt.Sprintf("sweepgate has no workflow to start for %s: `sweep.workflow` is not set in `%s`.", label, config.Path), state.Step{}
		case v.OnlyWorkloads:
			return fmt.Sprintf("`sweep.dispatch` is `%s`, so sweepgate starts no sweep for this pull request.", v.Settings.Dispatch), state.Step{}
		}
		return fmt.Sprintf("`sweep.dispatch` is `%s`, so sweepgate leaves this pull request's sweep to the repository's own workflow.",
			v.Settings.Dispatch), state.Step{}
	case sweep.UnknownSender:
		return fmt.Sprintf("It is not known who applied %s.", label), again
	case sweep.NotWriter:
		return fmt.Sprintf("%s was applied by %s, who has no write access.", label, quote(block.Actor)), again
	case sweep.Retargeted:
		return fmt.Sprintf("%s was applied while the pull request was aimed at another branch.", label), again
	case sweep.ForkMoved:
		return fmt.Sprintf("On a fork, %s covers only the commit that it was applied to (%s), and there was a push since.", label, phrase.Short(block.Detail)), again
	case sweep.ForkUnknown:
		return fmt.Sprintf("On a fork, %s covers only the commit that it was applied to, and it is not known which that was.", label), again
	case sweep.ForkReopened:
		return fmt.Sprintf("On a fork, %s no longer counts once the pull request was closed.", label), again
	case sweep.Reopened:
		return fmt.Sprintf("The pull request was closed since %s was applied, and nobody with write access has reopened it or pushed.", label), again
	case sweep.Dormant:
		return fmt.Sprintf("%s was applied before sweepgate started sweeps here, or had a sweep that is no longer on record.", label), again
	case sweep.Draft:
		return "The pull request is a draft.", author("Mark it ready for review; the label then takes effect.")
	case sweep.Errors:
		if v.Fork {
			return "The review has errors.", author("Fix the errors and push. Someone with write access must then apply the label again.")
		}
		return "The review has errors.", author("Fix the errors and push; the label then takes effect.")
	case sweep.NothingToRun:
		if v.OnlyWorkloads {
			return "No added or changed workload runs under these labels.", state.Step{}
		}
		return "No new changelog entry selects anything to run under these labels.", author("To run a config, append an entry that names it.")
	case sweep.Skipped:
		return "The head commit's message has `[skip-sweep]`.", author("Push a commit without it to start the sweep.")
	case sweep.TooManyJobs:
		less := "Select fewer points"
		if v.OnlyWorkloads {
			less = "Change fewer workloads at once"
		}
		return fmt.Sprintf("The sweep has %s, and `sweep.max-jobs` is %d.", plural(block.Jobs, "job"), v.Settings.MaxJobs),
			author(less + ", or have a maintainer comment `/sweep waive max-jobs REASON`.")
	case sweep.BadWorkflow:
		return block.Detail, maintainer("A maintainer must fix the " + v.Terms.Pipeline + " or the settings on the default branch.")
	case sweep.BadLabel:
		return block.Detail, maintainer("Someone with write access must change the labels.")
	case sweep.Unreviewed:
		return "A sweep needs a review made with valid settings.", state.Step{}
	}
	return "", state.Step{}
}

// explainHold says which limit a sweep waits for.
func explainHold(hold sweep.Hold) string {
	setting := fmt.Sprintf("`sweep.%s` is %s.", hold.Rule, number(hold.Limit))
	if hold.Rule == sweep.MaxPerAuthorRule {
		return fmt.Sprintf("The author has %s running in other pull requests, and %s", plural(hold.Running, "sweep"), setting)
	}
	why := fmt.Sprintf("This pull request has spent %.1f GPU-hours, ", hold.Spent)
	if hold.Estimate > 0 {
		why += fmt.Sprintf("this run is expected to take %.1f more, ", hold.Estimate)
	}
	return why + "and " + setting
}

// holdHint says what lets a held sweep start.
func holdHint(hold sweep.Hold) string {
	when := "if `sweep." + hold.Rule + "` is raised"
	if hold.Rule == sweep.MaxPerAuthorRule {
		when = "once enough of the author's other sweeps have ended"
	}
	return "The run starts by itself " + when + ". A maintainer can start it now with `/sweep waive " + hold.Rule + " REASON`."
}

// Next is the step that the sweep calls for. It is zero if the sweep needs nothing, or if the review's errors come first.
func (v SweepView) Next(reviewFailed bool) state.Step {
	_, fix := v.explainBlock()
	s := v.Sweep
	blockComesFirst := v.Unmet
	if s == nil {
		blockComesFirst = v.Block.Reason == sweep.Errors || v.Block.Reason == sweep.TwoLabels
	}
	switch {
	case v.LabelsTooNarrow && v.Uncollected:
		return maintainer("Some artifacts have expired, so no run holds all the rows. Change the labels to the full sweep; only those points run again.")
	case v.LabelsTooNarrow && v.Request.Narrow() && !v.Coverage.Green() && !reviewFailed:
		return author("The full sweep did not pass, and a smaller one cannot make up for that. Fix it and push, or change the labels to run all of it.")
	case fix.Next != "" && blockComesFirst:
		return fix
	case reviewFailed:
		return state.Step{}
	case v.lacksOnlyEntry():
		return author(addAnEntry)
	case v.AwaitsConfirmation():
		return wait("Wait for the run of `/sweep confirm` to end. The points that lack a measurement then run by themselves.")
	case s != nil && v.InProgress():
		return v.nextWhileLive(s)
	case s != nil && (!s.Superseded || v.Coverage.Green() || v.Coverage.Count(evidence.State.Bad) > 0):
		return v.nextAfter(s)
	}
	return fix
}

func (v SweepView) nextWhileLive(s *sweep.Sweep) state.Step {
	switch {
	case s.IsHeld() && s.Hold.Rule == sweep.MaxPerAuthorRule:
		return wait(holdHint(s.Hold))
	case s.IsHeld():
		return maintainer(holdHint(s.Hold))
	case !s.Live():
		return wait("Wait a moment: the results are being read.")
	case s.Stopping():
		return wait("Wait for the run to stop.")
	case v.Hanging != nil:
		return maintainer("Read the logs of the jobs that may be hanging. If they are stuck, comment `/sweep cancel`.")
	case v.Uncollected:
		return wait("Wait a moment: every point is measured, and the run is collecting their rows.")
	case v.RerunBy != "":
		return wait("Wait for the run to end; the rerun that " + quote(v.RerunBy) + " asked for follows.")
	case s.Rerun != nil && s.Outcome == "":
		return wait("Wait for the run to end; the rerun that " + quote(s.Rerun.Actor) + " asked for follows.")
	case s.SentPlan && s.AutoReruns > 0, s.Rerun != nil && s.Rerun.Actor == "":
		return wait("Nothing to do: the failures were in the infrastructure, so the failed jobs are being rerun.")
	case s.Phase() == sweep.Searching && s.LastError != "" && s.RunNameHasID:
		return wait("Wait: sweepgate dispatches again, with growing pauses. `/sweep rerun` makes it try within a minute.")
	case s.External:
		return wait("Wait for the sweep. The repository's own workflow may start it again on any push, even a docs fix.")
	case s.SentPlan:
		return wait("Wait for the sweep. A push keeps every measurement that it does not affect.")
	}
	return wait("Wait for the sweep. A push that changes nothing for it, such as a docs fix or a merge from main, keeps it.")
}

func (v SweepView) nextAfter(s *sweep.Sweep) state.Step {
	faults := group.Set(v.Blamed, func(f evidence.Blamed) evidence.Fault { return f.Fault })
	needsRepair := func(f evidence.Blamed) bool {
		return f.Cause == config.BrokenRunner || f.Repeated || len(f.OtherPulls) > 0
	}
	switch _, fix := v.explainBlock(); {
	case v.Coverage.Green() && !v.Coverage.Complete():
		return maintainer("This was not a full sweep. Change the labels to run all of it.")
	case v.Uncollected:
		return maintainer("Every point is measured, but no run holds all their rows. " +
			"Comment `/sweep rerun` to collect them; only points whose artifacts have expired run again.")
	case v.Coverage.Green():
		return state.Step{}
	case s.Superseded && v.Block.Reason != "":
		return fix
	case v.Coverage.In(evidence.Failed) == 0 && v.Coverage.Count(evidence.State.Bad) > 0:
		_, fix = v.explainResults()
		return fix
	case s.Outcome == sweep.Empty && s.External && v.Reuse.OnRecord != nil:
		return maintainer("The workflow skips its jobs while a reuse command is on record, also in a rerun. " +
			"Delete that comment, then remove the sweep label and apply it again.")
	case s.Attempt().Conclusion == "startup_failure":
		return maintainer("GitHub did not start the run; its page says why. " +
			"An admin may have to allow the event or the App under Settings, Actions, Policies. Then remove the sweep label and apply it again.")
	case s.Outcome == sweep.Empty:
		return maintainer("Skipped jobs prove nothing. See in the run why they were skipped, then comment `/sweep rerun all`.")
	case s.Outcome == sweep.Refused:
		return maintainer("Fix what " + v.Terms.System + " objects to, then comment `/sweep rerun`.")
	case s.Outcome == sweep.Lost:
		return maintainer("Look in " + v.Terms.RunList + " for a run of this commit. If there is none, comment `/sweep rerun`.")
	case s.WaitsForPerson():
		return maintainer("Let the run go on in " + v.Terms.System + ". Until its jobs have passed, it proves nothing.")
	case s.Problem != "":
		return maintainer("To start a new run, remove the sweep label and apply it again.")
	case slices.ContainsFunc(v.Failures, func(f evidence.Failure) bool { return f.Cause == config.Workload }):
		return author("The workload failed, so a rerun will not help. Fix it and push.")
	case faults[evidence.ChangeFault]:
		return author("The failures point at the change. Read their logs, fix the cause and push.")
	case slices.ContainsFunc(v.Blamed, needsRepair):
		return maintainer("Ask the runner's owner to repair the machine, then comment `/sweep rerun`.")
	case s.Outcome == sweep.Failed && (faults[evidence.UnknownFault] || len(v.Blamed) == 0):
		return author("Read the run's log. If the cause lies outside this change, ask for `/sweep rerun`.")
	}
	return maintainer("Comment `/sweep rerun` to run the jobs that did not pass.")
}
