package merge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

var start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func readyFacts() Facts {
	return Facts{
		Now: start, Pull: pull.PullRequest{Open: true, Head: "head", BaseRef: "main"},
		Settings: config.Merge{Sync: true, Method: config.Squash}, Access: map[string]pull.Access{"writer": pull.WriteAccess},
	}
}

func given(verb pull.Verb, f Facts) Command {
	return Command{Verb: verb, Actor: "writer", Access: pull.WriteAccess, At: f.Now, Seen: f.Pull.Head}
}

func after(verb pull.Verb) State {
	f := readyFacts()
	s, _ := State{}.ApplyCommand(given(verb, f), f.Pull, f.Settings)
	return s
}

func reasons(waits []Wait) (all []Reason) {
	for _, wait := range waits {
		all = append(all, wait.Reason)
	}
	return all
}

func TestWhatAnOrderDoesNext(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*State, *Facts)
		step   Action // the first
		inLine bool
		waits  []Reason
	}{
		"ready":                       {func(*State, *Facts) {}, DoMerge, true, nil},
		"main moved elsewhere":        {func(_ *State, f *Facts) { f.Target.Moved = true }, DoMerge, true, nil},
		"a strict ruleset":            {func(_ *State, f *Facts) { f.Target.Moved, f.Pull.MustUpdate = true, true }, MakeSync, true, nil},
		"stale word of a conflict":    {func(_ *State, f *Facts) { f.Pull.Conflicts = true }, DoMerge, true, nil},
		"both edited a file":          {func(_ *State, f *Facts) { f.Target.Overlap = []string{"a"} }, MakeSync, true, nil},
		"so did a fork":               {func(_ *State, f *Facts) { f.Target.Overlap, f.Pull.Fork = []string{"a"}, true }, DoMerge, true, nil},
		"main changed what was swept": {func(_ *State, f *Facts) { f.Target.ChangesPlan = true }, MakeSync, true, nil},
		"and it is a fork":            {func(_ *State, f *Facts) { f.Target.ChangesPlan, f.Pull.Fork = true, true }, 0, false, []Reason{NotOurBranch}},
		"no link":                     {func(_ *State, f *Facts) { f.Target.LinkMissing = true }, MakeSync, true, nil},
		"no link on a served branch":  {func(_ *State, f *Facts) { f.Target.LinkMissing, f.SharedBranch = true, true }, 0, false, []Reason{NotOurBranch}},
		"a conflict":                  {func(_ *State, f *Facts) { f.Target.Conflicts = []string{"a"} }, 0, false, []Reason{Conflict}},
		"a draft without a sweep":     {func(_ *State, f *Facts) { f.Pull.Draft, f.Unmet = true, []Wait{{Reason: Sweep}} }, 0, false, []Reason{Draft, Sweep}},
		"checks that cannot be read":  {func(_ *State, f *Facts) { f.ChecksRefusal = "no" }, 0, false, []Reason{ChecksUnread}},
		"a running check":             {func(_ *State, f *Facts) { f.Checks = []Check{{Name: "a"}} }, 0, false, []Reason{ChecksRunning}},
		"a running check on our sync": {func(s *State, f *Facts) { s.Request.HeadIsOurs, f.Checks = true, []Check{{Name: "a"}} }, 0, true, []Reason{ChecksRunning}},
		"that takes too long": {func(s *State, f *Facts) {
			s.Request.HeadIsOurs, f.Checks, f.Now = true, []Check{{Name: "a"}}, start.Add(longestTurn)
		}, 0, false, []Reason{ChecksRunning}},
		"a check that has not come yet": {func(s *State, _ *Facts) { s.Request.CheckNames = []string{"a"} }, 0, false, []Reason{ChecksRunning}},
		"a check that never comes": {func(s *State, f *Facts) { s.Request.CheckNames, f.Now = []string{"a"}, start.Add(checksAppearWithin) },
			DoMerge, true, nil},
		"a workflow that has not come": {func(s *State, f *Facts) { s.Request.HeadIsOurs, f.Expected = true, []string{"a"} }, 0, true, []Reason{ChecksRunning}},
		"nor will, before a sync":      {func(_ *State, f *Facts) { f.Expected, f.Target.ChangelogOverlaps = []string{"a"}, true }, MakeSync, true, nil},
		"an unanswered merge":          {func(s *State, f *Facts) { s.Request.SentAt, f.Target.ChangelogOverlaps = start, true }, 0, true, nil},
		"that seems to conflict":       {func(s *State, f *Facts) { s.Request.SentAt, f.Target.Conflicts = start, []string{"a"} }, 0, true, []Reason{Conflict}},
		"a few failed merges":          {func(s *State, _ *Facts) { s.Request.Failure.Count = lastingFailures - 1 }, DoMerge, true, nil},
		"too many":                     {func(s *State, _ *Facts) { s.Request.Failure.Count = lastingFailures }, 0, false, []Reason{MergeFails}},
		"of which one may yet show":    {func(s *State, _ *Facts) { s.Request.Failure.Count, s.Request.SentAt = lastingFailures, start }, 0, true, nil},
		"a harmless push":              {func(_ *State, f *Facts) { f.Pull.Head = "next" }, DoMerge, true, nil},
		"a push that matters":          {func(_ *State, f *Facts) { f.Pull.Head, f.Edited = "next", "x" }, 0, false, nil},
		"the setting is gone":          {func(_ *State, f *Facts) { f.Settings.Method = "" }, 0, false, nil},
	} {
		s, f := after(pull.Merge), readyFacts()
		test.change(&s, &f)
		got := Decide(s, f)
		if request := got.State.Request; append(got.Actions, 0)[0] != test.step ||
			request.Queued != test.inLine || !slices.Equal(reasons(request.Waits), test.waits) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestQuickRetriesCountAsOneFailure(t *testing.T) {
	s := after(pull.Merge)
	for passed := time.Duration(0); passed <= mergeLag; passed += time.Second {
		now := start.Add(passed)
		s, _ = s.Begin(DoMerge, Facts{}, now).Apply(DoMerge, Result{Outcome: Unsure, Message: "502"}, Facts{}, now)
	}
	if s.Request.Failure.Count != 2 {
		t.Errorf("got %+v", s.Request.Failure)
	}
}

func TestALateOrderDoesNotUndoACancel(t *testing.T) {
	f := readyFacts()
	late := given(pull.Merge, f)
	f.Now = start.Add(time.Minute)
	s, _ := State{}.ApplyCommand(given(pull.MergeCancel, f), f.Pull, f.Settings)
	if s, refusal := s.ApplyCommand(late, f.Pull, f.Settings); s.Request.Exists() || !strings.Contains(refusal, "later command") {
		t.Errorf("got %+v, %q", s, refusal)
	}
}

func TestFollow(t *testing.T) {
	run := func(conclusion ci.Conclusion) []ci.Run {
		return []ci.Run{{Pipeline: "a.yml", Done: conclusion != "", Conclusion: conclusion}}
	}
	for name, test := range map[string]struct {
		runs               []ci.Run
		age                time.Duration
		hasResults, goesOn bool
		tells              Reason
	}{
		"no run yet":                 {nil, time.Minute, true, true, ""},
		"no run, and none is needed": {nil, runsAppearWithin, false, false, ""},
		"no run, ever":               {nil, runsAppearWithin, true, false, NotPublished},
		"skipped":                    {run(ci.Skipped), time.Minute, true, false, NotPublished},
		"a long run":                 {run(""), 5 * time.Hour, true, true, ""},
		"a run that never ends":      {run(""), longestFollow, true, false, NotPublished},
		"passed":                     {run(ci.Succeeded), time.Minute, true, false, ""},
		"cancelled":                  {run(ci.Cancelled), time.Minute, false, false, RunFailed},
	} {
		s, again := State{Merged: Merged{Commit: "c", At: start}}.Follow([]string{"a.yml"}, test.runs, test.hasResults, start.Add(test.age))
		if s.Merged.Following() != test.goesOn || (again > 0) != test.goesOn || s.Notice.Reason != test.tells {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

// model is GitHub with one pull request, and the state that survives a crash.
type model struct {
	*rapid.T
	state State
	now   time.Time
	// commits are the branch's. Those that change the sweep start with "risky".
	commits          []string
	tip, tipInBranch int
	tipOf            map[string]int // by the commit of a sync
	green, merged    bool
	// approved is the index of the commit that the standing order was given on, or -1.
	approved int
}

func (m *model) pull() pull.PullRequest {
	pr := pull.PullRequest{Open: !m.merged, Head: m.commits[len(m.commits)-1], BaseRef: "main"}
	if m.merged {
		pr.MergeCommit, pr.MergedAt = "merged", m.now
	}
	return pr
}

func (m *model) riskySince(index int) []string {
	return slices.DeleteFunc(slices.Clone(m.commits[index+1:]), func(commit string) bool { return !strings.HasPrefix(commit, "risky") })
}

func (m *model) command(verb pull.Verb) {
	f := readyFacts()
	f.Now, f.Pull = m.now, m.pull()
	m.state, _ = m.state.Observe(Snapshot{Now: m.now, Pull: f.Pull, Commits: m.commits})
	m.state, _ = m.state.ApplyCommand(given(verb, f), f.Pull, f.Settings)
}

// reconcile may, if faulty, lose a call before its effect or after.
func (m *model) reconcile(faulty bool) {
	m.now = m.now.Add(7 * time.Second)
	f := readyFacts()
	f.Now, f.Pull, f.Target.Moved = m.now, m.pull(), m.tip > m.tipInBranch
	if m.state, _ = m.state.Observe(Snapshot{Now: m.now, Pull: f.Pull, Commits: m.commits}); m.merged {
		return
	}
	if f.Target.ChangelogOverlaps = f.Target.Moved; !m.green {
		f.Unmet = []Wait{{Reason: Sweep}}
	}
	f.Edited = strings.Join(m.riskySince(slices.Index(m.commits, m.state.Request.Head)), ", ")
	decision := Decide(m.state, f)
	fails := func() bool { return faulty && rapid.Bool().Draw(m.T, "fails") }
	m.state, f.Sync.Head = decision.State, f.Pull.Head
	for _, action := range decision.Actions {
		m.state = m.state.Begin(action, f, m.now)
		if fails() {
			return
		}
		result := m.call(action, f)
		if result.Outcome != Done || fails() {
			return
		}
		m.state, _ = m.state.Apply(action, result, f, m.now)
	}
}

// call plays GitHub's part, and fails the test if the action is not allowed.
func (m *model) call(action Action, f Facts) Result {
	result := Result{Outcome: Done}
	switch sync := m.state.Sync; action {
	case MakeSync:
		result.Commit = fmt.Sprint("sync", len(m.tipOf))
		m.tipOf[result.Commit] = m.tip
	case PushSync:
		if sync.From != f.Pull.Head {
			return Result{}
		}
		if m.tipOf[sync.Commit] <= m.tipInBranch {
			m.Fatalf("a second commit for the same tip: %v", m.commits)
		}
		m.commits, m.tipInBranch = append(m.commits, sync.Commit), m.tipOf[sync.Commit]
	case DoMerge:
		if m.approved < 0 || len(m.riskySince(m.approved)) > 0 || !m.green || f.Target.Moved || m.state.Request.Head != f.Pull.Head {
			m.Fatalf("it merges %v, approved at %d, with %+v", m.commits, m.approved, m.state)
		}
		m.merged, result.Commit = true, "merged"
	}
	return result
}

func TestOnlyTheFirstInTheQueueActs(t *testing.T) {
	entries := []QueueEntry{
		{Number: 5, Queued: true, RequestedAt: 3}, {Number: 6, Queued: true, RequestedAt: 2}, {Number: 7, RequestedAt: 1},
		{Number: 8, Queued: true, RequestedAt: 1, Failures: maxQueuedFailures},
	}
	for holder, want := range map[int][]int{0: {6, 5}, 5: {5, 6}, 7: {6, 5}, 8: {6, 5}} {
		queue := Queue(entries, holder)
		got := Decide(after(pull.Merge), readyFacts()).InQueue(queue, 5)
		isFirst := want[0] == 5
		if !slices.Equal(queue, want) || (len(got.Actions) > 0) != isFirst || (len(got.State.Request.Ahead) == 0) != isFirst {
			t.Errorf("with the turn at %d, the queue is %v and 5 gets %+v", holder, queue, got)
		}
	}
}

func TestOnlyWhatWasOrderedAndIsReadyLandsAndItDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{T: t, now: start, commits: []string{"first"}, tipOf: map[string]int{}, approved: -1}
		steps := []func(){
			func() { m.command(pull.Merge); m.approved = len(m.commits) - 1 },
			func() { m.command(pull.MergeCancel); m.approved = -1 },
			func() { m.command(pull.Sync) },
			func() { m.commits = append(m.commits, fmt.Sprint("docs", len(m.commits))) },
			func() { m.commits = append(m.commits, fmt.Sprint("risky", len(m.commits))) },
			func() { m.tip++ },
			func() { m.green = !m.green },
			func() { m.reconcile(true) },
			func() { m.reconcile(true); m.reconcile(true) },
		}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, len(steps)-1), 0, 40).Draw(t, "steps") {
			if !m.merged {
				steps[step]()
			}
		}
		m.green = true
		for range 10 {
			m.reconcile(false)
		}
		if stands := m.approved >= 0 && len(m.riskySince(m.approved)) == 0; m.merged != stands || m.state.Active() {
			t.Fatalf("merged: %t, with %v approved at %d, and %+v", m.merged, m.commits, m.approved, m.state)
		}
	})
}
