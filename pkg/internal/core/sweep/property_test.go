package sweep_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// TestMain fixes the seed. -rapid.seed and -rapid.checks on the command line still win.
func TestMain(m *testing.M) {
	checks := "2000"
	if slices.Contains(os.Args, "-test.short=true") {
		checks = "100"
	}
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", checks) != nil ||
		flag.Set("rapid.steps", "60") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		os.Exit(2)
	}
	m.Run()
}

const writer, outsider, unserved = "writer", "outsider", "scratch"

type modelRun struct {
	ci.Run
	key      string
	listedAt time.Time
	mendable bool
	unasked  int
}

// model is a pull request, GitHub Actions, and an unreliable network between
// them and Decide.
type model struct {
	now      time.Time
	pr       pull.PullRequest
	review   sweep.Review
	settings config.Sweep
	state    sweep.State
	serial   int

	history   []pull.Event // all that people did, in order
	inFlight  []pull.Event
	delivered []pull.Event
	runs      []*modelRun
	lastSent  map[string]time.Time
	asked     bool // whether anyone ever gave a rerun command
	// past holds the pull request as it has been, for stale reads.
	past []pull.PullRequest
	seen pull.Seen
	// down holds what fails for now: "pull", "runs" or "lists".
	down map[string]bool
	lost bool // whether a label's delivery was lost for good
}

func (m *model) happen(event pull.Event) {
	m.now = m.now.Add(3 * time.Second)
	defer func() { m.past = append(m.past, m.pr) }()
	m.pr.UpdatedAt, event.At, event.BaseRef = m.now, m.now, m.pr.BaseRef
	if event.Kind != pull.Commented {
		event.Head = m.pr.Head
	}
	if event.Actor == writer {
		event.Access = pull.WriteAccess
	}
	m.history, m.inFlight = append(m.history, event), append(m.inFlight, event)
}

func (m *model) next() int {
	m.serial++
	return m.serial
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "") }

func (m *model) toggleLabel(t *rapid.T) {
	label := pick(t, "full-sweep-fail-fast", "full-sweep-fail-fast", "full-sweep-fail-fast", "sweep-enabled", "evals-only", "docs")
	event := pull.Event{Kind: pull.Labeled, Label: label, Actor: pick(t, writer, writer, writer, outsider)}
	if m.pr.HasLabel(label) {
		event.Kind, m.pr.Labels = pull.Unlabeled, slices.DeleteFunc(slices.Clone(m.pr.Labels), func(own string) bool { return own == label })
	} else {
		m.pr.Labels = append(slices.Clone(m.pr.Labels), label)
	}
	m.happen(event)
}

func (m *model) push(t *rapid.T) {
	m.pr.Head, m.review.Key = fmt.Sprint("head", m.next()), pick(t, m.review.Key, "a", "b")
	m.review.Commits = append(m.review.Commits, m.pr.Head)
	m.review.Findings = pick(t, nil, nil, nil, []review.Finding{{Rule: "r", ID: "k", Severity: config.Error}})
	m.happen(pull.Event{Kind: pull.Pushed})
}

func (m *model) command(t *rapid.T) {
	verb, actor := pick(t, pull.Rerun, pull.RerunAll, pull.Cancel), pick(t, writer, outsider)
	m.asked = m.asked || verb != pull.Cancel && actor == writer
	m.happen(pull.Event{Kind: pull.Commented, Actor: actor, CommentID: int64(m.next()), Commands: []pull.Command{{Verb: verb}}})
}

func (m *model) closeOrReopen(t *rapid.T) {
	if !m.pr.Open {
		m.pr.Open = true
		m.happen(pull.Event{Kind: pull.Pushed, Reopened: true, Actor: pick(t, writer, outsider)})
	} else if pick(t, true, false, false) {
		m.pr.Open = false
		m.happen(pull.Event{Kind: pull.Closed, Actor: pick(t, writer, outsider)})
	}
}

func (m *model) retarget(t *rapid.T) {
	if branch := pick(t, m.pr.BaseRef, m.pr.BaseRef, "main", "main", "release", unserved); branch != m.pr.BaseRef {
		m.pr.BaseRef = branch
		m.happen(pull.Event{Kind: pull.Retargeted})
	}
}

func (m *model) reviewed() bool { return m.pr.Open && m.pr.BaseRef != unserved }

// startExternal is the repository's own workflow, starting on the head.
func (m *model) startExternal(*rapid.T) {
	if len(m.settings.Follow) > 0 && m.pr.Open {
		run := ci.Run{ID: int64(len(m.runs) + 1), Head: m.pr.Head, Attempt: 1, CreatedAt: m.now, External: true, Jobs: []ci.Job{{Kind: ci.Throughput}}}
		m.runs = append(m.runs, &modelRun{Run: run, key: m.review.Key})
	}
}

// lose drops a label's delivery, which GitHub's log must then make up for.
func (m *model) lose(t *rapid.T) {
	if at := slices.IndexFunc(m.inFlight, func(event pull.Event) bool { return event.Label != "" }); at >= 0 && pick(t, true, false, false) {
		m.inFlight, m.lost = slices.Delete(m.inFlight, at, at+1), true
	}
}

// labelLog is the history as GitHub's log has it, with no commit or branch.
func (m *model) labelLog() []pull.Event {
	var log []pull.Event
	for _, event := range m.history {
		if event.Label != "" || event.Kind == pull.Retargeted {
			event.Head, event.BaseRef, event.Recovered = "", "", true
			log = append(log, event)
		}
	}
	return log
}

// deliver hands over any waiting event, or an old one once more.
func (m *model) deliver(t *rapid.T) {
	if len(m.inFlight) > 0 && pick(t, true, true, true, false) {
		at := rapid.IntRange(0, len(m.inFlight)-1).Draw(t, "")
		m.delivered, m.inFlight = append(m.delivered, m.inFlight[at]), slices.Delete(m.inFlight, at, at+1)
	} else if len(m.history) > 0 {
		m.delivered = append(m.delivered, pick(t, m.history...))
	}
}

func (m *model) finishRun(t *rapid.T) {
	for _, run := range m.running() {
		cause := pick(t, "", config.Infrastructure, config.Workload, config.UnknownCause)
		conclusion := ci.Failed
		if cause == "" {
			conclusion = "success"
		}
		run.Done, run.Conclusion, run.UpdatedAt, run.mendable = true, conclusion, m.now, cause == config.Infrastructure
		run.Jobs = []ci.Job{{Kind: ci.Throughput, Done: true, Conclusion: conclusion, FailureAnalysis: ci.FailureAnalysis{Diagnosis: ci.Diagnosis{Cause: cause}}}}
	}
}

func (m *model) running() []*modelRun {
	return slices.DeleteFunc(slices.Clone(m.runs), func(run *modelRun) bool { return run.Done })
}

// facts shows only the runs that the state asks to have read.
func (m *model) facts() sweep.Facts {
	facts := sweep.Facts{
		Now: m.now, CorrelationID: ci.NewCorrelationID([6]byte{4: byte(m.serial >> 8), 5: byte(m.next())}),
		Pull: m.pr, Settings: m.settings, Served: m.pr.BaseRef != unserved,
		CI: ci.Capabilities{RunNameHasID: true}, Events: m.delivered, Results: results.Judge{Settings: config.Results{Enabled: new(false)}},
		ReadFailed: m.down["runs"] || m.down["lists"],
	}
	if m.reviewed() {
		facts.Review = new(m.review)
		facts.Events = slices.Concat(m.delivered, sweep.Recover(m.labelLog(), sweep.Unexplained(m.state, facts), m.pr))
	}
	for _, run := range m.runs {
		sought := slices.ContainsFunc(m.state.Sweeps, func(s sweep.Sweep) bool {
			return s.Searching(m.now) && s.CorrelationID == run.CorrelationID
		})
		sought = sought || run.External && run.Head == m.pr.Head && m.reviewed()
		if sought && !m.now.Before(run.listedAt) && !m.down["lists"] || slices.Contains(m.state.Watched(), run.ID) && !m.down["runs"] {
			facts.Runs = append(facts.Runs, run.Run)
		}
	}
	return facts
}

func encode(t *rapid.T, state sweep.State) string {
	text, err := json.Marshal([]any{state, state.Sweeps})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// toggleFault begins or ends a lasting fault.
func (m *model) toggleFault(t *rapid.T) {
	what := pick(t, "pull", "runs", "lists")
	m.down[what] = !m.down[what] && pick(t, true, false)
}

// lookAtStale plays a read that is older than one before it, which must be refused.
func (m *model) lookAtStale(t *rapid.T) {
	if len(m.past) == 0 {
		return
	}
	if old := pick(t, m.past...); old.UpdatedAt.Before(m.seen.UpdatedAt) {
		if !m.seen.IsStale(old, m.delivered, m.now) {
			t.Fatalf("%+v was taken as fresh", old)
		}
		m.stop(t, nil)
	}
}

// stop is the first step of a reconcile. It must cancel whatever else fails.
func (m *model) stop(t *rapid.T, pr *pull.PullRequest) int {
	decision := sweep.DecideStops(m.state, sweep.StopFacts{Now: m.now, Pull: pr, Events: m.delivered, Seen: m.seen.UpdatedAt})
	m.state = decision.State
	for _, action := range decision.Actions {
		if action.Kind != ci.Cancel && action.Kind != ci.ForceCancel {
			t.Fatalf("the stop asks for %+v", action)
		}
		m.state = m.state.Apply(action, m.carryOut(t, action))
	}
	for _, s := range m.state.Sweeps {
		if unwanted := pr != nil && (!pr.Open || s.Label != "" && !pr.HasLabel(s.Label)); unwanted && s.Live() && !s.Stopping() && !s.Superseded {
			t.Fatalf("not stopped: %+v", s)
		}
	}
	return len(decision.Actions)
}

// look is one reconcile. It returns the number of calls that were asked for.
func (m *model) look(t *rapid.T, reliable bool) int {
	if m.down["pull"] {
		return m.stop(t, nil)
	}
	if m.seen.IsStale(m.pr, m.delivered, m.now.Add(time.Minute)) {
		t.Fatal("a fresh read was taken as stale")
	}
	m.seen = m.seen.With(m.pr)
	stops := m.stop(t, &m.pr)
	before, facts := encode(t, m.state), m.facts()
	decision := sweep.Decide(m.state, facts)
	if encode(t, m.state) != before {
		t.Fatal("Decide changed its argument")
	}
	// What is stored is all that the next pass has.
	known := len(m.state.Sweeps)
	m.state, m.delivered = sweep.State{}, nil
	if err := json.Unmarshal([]byte(encode(t, decision.State)), &[]any{&m.state, &m.state.Sweeps}); err != nil {
		t.Fatal(err)
	}
	for _, started := range m.state.Sweeps[known:] {
		if !started.External {
			m.checkNewSweep(t, started)
		}
	}
	for _, action := range decision.Actions {
		m.checkAction(t, action)
		fate := "answered"
		if !reliable {
			fate = pick(t, "answered", "answered", "lost before", "lost after", "crash before", "crash after", "rate limit")
		}
		result := ci.Result{At: m.now}
		if fate == "rate limit" {
			result.Answer = ci.Deferred
			delete(m.lastSent, action.CorrelationID)
		} else if fate != "lost before" && fate != "crash before" {
			if effect := m.carryOut(t, action); fate == "answered" {
				result = effect
			}
		}
		if fate == "crash before" || fate == "crash after" {
			break
		}
		m.state = m.state.Apply(action, result)
	}
	return stops + len(decision.Actions)
}

func (m *model) run(id int64) *modelRun { return m.runs[id-1] }

func (m *model) sweepOf(token string) sweep.Sweep {
	return m.state.Sweeps[slices.IndexFunc(m.state.Sweeps, func(s sweep.Sweep) bool { return s.CorrelationID == token })]
}

func (m *model) carryOut(t *rapid.T, action ci.Action) ci.Result {
	result := ci.Result{Answer: ci.Done, At: m.now}
	switch action.Kind {
	case ci.Dispatch:
		run := ci.Run{ID: int64(len(m.runs) + 1), CorrelationID: action.CorrelationID, Attempt: 1}
		m.runs = append(m.runs, &modelRun{Run: run, key: m.review.Key, listedAt: m.now.Add(pick(t, 0, 30*time.Second, 100*time.Second))})
		result.RunID = pick(t, run.ID, 0)
		if pick(t, true, false) {
			m.inFlight = append(m.inFlight, pull.Event{Kind: pull.RunNamed, At: m.now, RunID: run.ID, Sweep: run.CorrelationID})
		}
	case ci.Cancel, ci.ForceCancel:
		if run := m.run(action.RunID); !run.Done {
			run.Done, run.Conclusion, run.UpdatedAt, run.mendable = true, "cancelled", m.now, false
		}
	case ci.RerunFailed, ci.RerunAll:
		run := m.run(action.RunID)
		if m.sweepOf(action.CorrelationID).Rerun.Actor == "" {
			run.unasked++
		}
		run.Attempt, run.Done, run.Conclusion, run.Jobs = run.Attempt+1, false, "", nil
	}
	return result
}

func (m *model) checkAction(t *rapid.T, action ci.Action) {
	own := m.sweepOf(action.CorrelationID)
	switch action.Kind {
	case ci.Dispatch:
		m.checkDispatch(t, own)
	case ci.RerunFailed, ci.RerunAll:
		run := m.run(action.RunID)
		if unasked := own.Rerun.Actor == ""; !run.Done || run.key != m.review.Key || !m.pr.Open ||
			unasked && (!run.mendable || run.unasked > 0) || !unasked && !m.asked {
			t.Fatalf("a wrong rerun of %+v, by %+v, on %+v", run, own.Rerun, m.pr)
		}
	case ci.Cancel, ci.ForceCancel:
	}
}

func (m *model) checkDispatch(t *rapid.T, own sweep.Sweep) {
	if last, sent := m.lastSent[own.CorrelationID]; sent && m.now.Sub(last) < time.Minute {
		t.Fatal("sent again within a minute")
	}
	m.lastSent[own.CorrelationID] = m.now
	if m.down["runs"] || m.down["lists"] || len(own.NamedRunIDs) > 0 {
		t.Fatalf("dispatched without being sure that it has no run: %+v", own)
	}
	approved := slices.ContainsFunc(m.history, func(event pull.Event) bool {
		return event.Kind == pull.Labeled && event.Label == own.Label && event.Actor == writer &&
			event.BaseRef == m.pr.BaseRef && (!m.pr.Fork || event.Head == own.Head)
	})
	if !approved || !m.pr.Open || !m.pr.HasLabel(own.Label) || own.Key != m.review.Key {
		t.Fatalf("dispatched without a writer's word: %+v", own)
	}
	for _, run := range m.runs {
		if run.CorrelationID == own.CorrelationID && !m.now.Before(run.listedAt) {
			t.Fatal("sent again although its run is listed")
		}
	}
	for _, other := range m.state.Sweeps {
		if other.CorrelationID != own.CorrelationID && other.Live() && !other.Stopping() && !other.External {
			t.Fatalf("dispatched beside %+v", other)
		}
	}
}

func (m *model) checkNewSweep(t *rapid.T, own sweep.Sweep) {
	if len(m.review.Findings) > 0 || own.Head != m.pr.Head || m.pr.HasLabel("sweep-enabled") && m.pr.HasLabel("full-sweep-fail-fast") {
		t.Fatalf("started although held back: %+v", own)
	}
	for _, other := range m.state.Sweeps {
		if other.Passed() && other.LabelsKnown && !m.asked && other.Key == own.Key &&
			other.Mode.Trim == own.Mode.Trim && slices.Equal(other.Modifiers, own.Modifiers) {
			t.Fatalf("started although %+v passed", other)
		}
	}
}

// settle delivers everything and lets time pass on a sound network.
func (m *model) settle(t *rapid.T) {
	clear(m.down)
	m.delivered, m.inFlight = append(m.delivered, m.inFlight...), nil
	for range 6 {
		m.look(t, true)
		m.now = m.now.Add(61 * time.Second)
	}
	if m.look(t, true) > 0 {
		t.Fatal("it does not come to rest")
	}
	m.checkRunning(t)
	due := m.reviewed() && !m.pr.Fork && !m.lost && !m.reopenedByOutsider() && len(m.review.Findings) == 0 &&
		m.approves("full-sweep-fail-fast") && !m.pr.HasLabel("sweep-enabled")
	if due && sweep.Describe(m.state, m.facts()).Conclusion() == pull.Queued {
		t.Fatalf("the label was lost: %+v", sweep.Describe(m.state, m.facts()))
	}
}

// checkRunning holds each run that is left to be one that somebody wants.
func (m *model) checkRunning(t *rapid.T) {
	dispatched := 0
	for _, run := range m.running() {
		known := slices.ContainsFunc(m.state.Sweeps, func(s sweep.Sweep) bool { return s.RunID == run.ID })
		if run.External && !known && (run.Head != m.pr.Head || !m.reviewed()) {
			continue // its commit was never looked at
		}
		if !known || run.key != m.review.Key || !m.reviewed() {
			t.Fatalf("a run that nobody wants: %+v", run)
		}
		if run.External {
			continue
		}
		// With deliveries lost, a label that was removed and applied again looks untouched.
		if own := m.sweepOf(run.CorrelationID); !m.pr.HasLabel(own.Label) || !m.lost && !m.approves(own.Label) {
			t.Fatalf("a run without a writer's label: %+v", own)
		}
		if dispatched++; dispatched > 1 {
			t.Fatal("two dispatched runs hold GPUs")
		}
	}
}

// reopenedByOutsider reports whether the last reopening still waits for a writer's word.
func (m *model) reopenedByOutsider() bool {
	for _, event := range slices.Backward(m.history) {
		if event.Reopened {
			return event.Actor == outsider
		}
		if event.Kind == pull.Pushed || event.Kind == pull.Labeled && event.Label == "full-sweep-fail-fast" {
			return false
		}
	}
	return false
}

// approves reports whether a writer applied a label, and it was not removed or retargeted since.
func (m *model) approves(label string) bool {
	for _, event := range slices.Backward(m.history) {
		if event.Label == label || event.Kind == pull.Retargeted {
			return event.Kind == pull.Labeled && event.Actor == writer
		}
	}
	return false
}

// onePoint is a plan of one job, and an eval.
var onePoint = sync.OnceValue(func() plan.Plan {
	head := example.Files()
	head[example.Changelog] += example.Entry(8, "Less", example.SingleNode)
	head[example.Master] = example.Edit(example.Master, "      - { tp: 4, conc-start: 4, conc-end: 32 }\n", "", "[4, 8]", "[4]")
	report, err := review.Run(context.Background(),
		review.Input{Base: example.Commit("base", example.Files()), Head: example.Commit("head", head), Settings: config.Default()})
	if err != nil {
		panic(err)
	}
	return plan.Of(report)
})

func TestGPUTimeIsSpentOnceAndOnlyOnAWritersWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			now: time.Unix(1_800_000_000, 0), settings: config.Default().Sweep, lastSent: map[string]time.Time{}, down: map[string]bool{},
			pr:     pull.PullRequest{Number: 1, Open: true, Fork: pick(t, false, true), Head: "head0", BaseRef: "main"},
			review: sweep.Review{Key: "a", Plan: onePoint(), Commits: []string{"head0"}},
		}
		m.settings.Workflow, m.settings.Follow = "sweep.yml", pick(t, nil, nil, []string{"own.yml"})
		look := func(t *rapid.T) { m.look(t, false) }
		t.Repeat(map[string]func(*rapid.T){
			"label": m.toggleLabel, "push": m.push, "command": m.command, "finish": m.finishRun,
			"deliver": m.deliver, "deliver more": m.deliver, "look": look, "look again": look,
			"deliver all and look": func(t *rapid.T) {
				m.delivered, m.inFlight = append(m.delivered, m.inFlight...), nil
				look(t)
			},
			"close or reopen": m.closeOrReopen, "retarget": m.retarget, "external run": m.startExternal, "lose": m.lose,
			"fault": m.toggleFault, "stale read": m.lookAtStale,
			"wait": func(t *rapid.T) { m.now = m.now.Add(pick(t, 20*time.Second, 61*time.Second)) },
		})
		m.settle(t)
	})
}
