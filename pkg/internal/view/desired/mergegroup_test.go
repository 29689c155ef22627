package desired_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// groupChange reviews one set of edits to the example against another.
func groupChange(t *testing.T, base, head map[string]string) desired.GroupChange {
	t.Helper()
	before, after := example.Files(), example.Files()
	maps.Copy(before, base)
	maps.Copy(after, base)
	maps.Copy(after, head)
	change := desired.GroupChange{Base: example.Commit("base", before), Head: example.Commit("head", after)}
	var err error
	if change.Report, err = review.Run(t.Context(), review.Input{Base: change.Base, Head: change.Head, Settings: config.Default()}); err != nil {
		t.Fatal(err)
	}
	return change
}

func greenGroup(t *testing.T) desired.GroupFacts {
	t.Helper()
	rules, err := policy.Load(t.Context(), example.Commit("tip", example.Files()))
	if err != nil {
		t.Fatal(err)
	}
	change := groupChange(t, nil, example.Bump(8, "v0.21.0"))
	f := desired.GroupFacts{
		Head: "group", BaseRef: "main", DefaultBranch: "main", Number: 8, Policy: &rules, Queued: true, Current: true, Own: change, Merged: change,
		Pull: &pull.PullRequest{Number: 8, Open: true, Head: "head", BaseRef: "main"},
	}
	f.Stored.SignOff, f.Stored.SignOffCheck, f.Stored.Status.Head = &signoff.Result{}, "signed", "head"
	for _, topic := range []state.Topic{state.ReviewTopic, state.SweepTopic, state.SignOffTopic} {
		f.Stored.Status.Checks = append(f.Stored.Status.Checks, state.CheckStatus{Topic: topic, State: pull.Success, Title: "Fine"})
	}
	return f
}

func TestAGroupPassesOnlyOnEvidence(t *testing.T) {
	type facts = desired.GroupFacts
	const (
		green, failed     = "success success success", "failure failure failure"
		cancelled, unsure = "cancelled cancelled cancelled", "action_required action_required action_required"
	)
	bump, fault := example.Bump(8, "v0.21.0"), errors.New("no answer")
	ahead := map[string]string{example.Changelog: example.Files()[example.Changelog] + example.Entry(7, "Ahead", example.MultiNode)}
	behind := func(log string) func(*facts) {
		return func(f *facts) {
			f.Merged = groupChange(t, ahead, map[string]string{example.Master: bump[example.Master], example.Changelog: log})
		}
	}
	// under puts the pull request behind one that edits a file. own is the pull request's edit of another line of that file.
	under := func(file, theirs, own string) func(*facts) {
		return func(f *facts) {
			mine, merged := maps.Clone(bump), maps.Clone(bump)
			if file == example.Master {
				merged[file] = strings.Replace(theirs, "v0.20.0", "v0.21.0", 1)
			} else if own != "" {
				mine[file], merged[file] = own, theirs+own
			}
			f.Own, f.Merged = groupChange(t, nil, mine), groupChange(t, map[string]string{file: theirs}, merged)
		}
	}
	const unmeasured = "success failure success"
	states := func(all ...string) func(*facts) {
		return func(f *facts) {
			for i, one := range all {
				f.Stored.Status.Checks[i].State = one
			}
		}
	}
	for name, c := range map[string]struct {
		spoil      func(*facts)
		want, says string
	}{
		"all passed":             {func(*facts) {}, green, "1 new entry, appended"},
		"a warning":              {states("warning"), green, ""},
		"its own verdicts":       {states("failure", "cancelled", "action_required"), "failure cancelled action_required", ""},
		"pending verdicts":       {states("success", "in_progress", "queued"), "success action_required action_required", "Not passed yet"},
		"a state from later":     {states("neutral"), "action_required success success", ""},
		"behind another":         {behind(ahead[example.Changelog] + example.Entry(8, "Update the image", example.SingleNode)), green, ""},
		"the entry ahead is cut": {behind(bump[example.Changelog]), "failure success success", "changelog-rewritten"},
		"its entry is changed": {behind(ahead[example.Changelog] + example.Entry(8, "Ahead", example.SingleNode)),
			"failure success success", "loses a changelog entry"},
		"another model ahead":    {under(example.Master, example.Edit(example.Master, "70B-FP8", "71B-FP8"), ""), unmeasured, example.SingleNode},
		"a point more ahead":     {under(example.Master, example.Edit(example.Master, "[4, 8]", "[2, 4, 8]"), ""), unmeasured, "changes points"},
		"a point less ahead":     {under(example.Master, example.Edit(example.Master, "[4, 8]", "[4]"), ""), green, ""},
		"another config's image": {under(example.Master, example.Edit(example.Master, "1.2.0", "1.3.0"), ""), green, ""},
		"a script ahead":         {under(example.Script, "echo\n", ""), unmeasured, example.SingleNode},
		"both change a library":  {under("benchmarks/lib.sh", "theirs\n", "own\n"), green, ""},
		"another head":           {func(f *facts) { f.Own = groupChange(t, nil, example.Bump(8, "v0.22.0")) }, failed, "head has moved"},
		"no such pull request":   {func(f *facts) { f.Pull = nil }, failed, "no such pull request"},
		"no number":              {func(f *facts) { f.Pull, f.Number = nil, 0 }, failed, "is not named"},
		"closed":                 {func(f *facts) { f.Pull.Open = false }, cancelled, ""},
		"retargeted":             {func(f *facts) { f.Pull.BaseRef = "other" }, cancelled, ""},
		"dropped":                {func(f *facts) { f.Queued = false }, cancelled, "No longer in the queue"},
		"no branch yet":          {func(f *facts) { f.Queued, f.Young = false, true }, "wait", ""},
		"a reconcile is due":     {func(f *facts) { f.Current = false }, "wait", ""},
		"an earlier head's":      {func(f *facts) { f.Stored.Status.Head = "earlier" }, "wait", ""},
		"a verdict is missing":   {func(f *facts) { f.Stored.Status.Checks = f.Stored.Status.Checks[:2] }, "wait", ""},
		"a pass in doubt":        {func(f *facts) { f.Stored.UnverifiedSince = time.Unix(1, 0) }, "wait", ""},
		"a fault":                {func(f *facts) { f.Err = fault }, "wait", ""},
		"never current":          {func(f *facts) { f.Current, f.Overdue = false, true }, unsure, "up to date in time"},
		"a lasting fault":        {func(f *facts) { f.Policy, f.Err, f.Overdue = nil, fault, true }, unsure, "signed"},
		"not served":             {func(f *facts) { f.BaseRef = "other" }, "", ""},
		"no sweeps or sign-offs": {func(f *facts) {
			f.Policy.Checklist, f.Policy.Settings, f.Stored.Status.Checks = "", config.Default(), f.Stored.Status.Checks[:1]
		}, "success", ""},
	} {
		f := greenGroup(t)
		c.spoil(&f)
		group := desired.BuildGroup(f)
		var got, texts []string
		if group.Wait {
			got = append(got, "wait")
		}
		for _, check := range group.Checks {
			got, texts = append(got, check.Conclusion), append(texts, check.Name, check.Output.Title, check.Output.Summary)
			if check.Head != "group" || pull.ParseCheckID(check.ExternalID).Number != 0 {
				t.Errorf("%s: a check could be taken for the pull request's: %+v", name, check)
			}
		}
		if text := strings.Join(texts, "\n"); strings.Join(got, " ") != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %v, want %s and %q in:\n%s", name, got, c.want, c.says, text)
		}
	}
}
