package sweep_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// TestMain fixes the seed. -rapid.seed and -rapid.checks on the command line still win.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "2000") != nil || flag.Set("rapid.steps", "60") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		os.Exit(2)
	}
	m.Run()
}

const writer, outsider = "writer", "outsider"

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
}

func (m *model) act(act pull.Event) {
	m.now = m.now.Add(3 * time.Second)
	m.pr.UpdatedAt, act.At, act.BaseRef = m.now, m.now, m.pr.BaseRef
	if act.Kind != pull.Commented {
		act.Head = m.pr.Head
	}
	if act.Actor == writer {
		act.Access = pull.WriteAccess
	}
	m.history, m.inFlight = append(m.history, act), append(m.inFlight, act)
}

func (m *model) next() int {
	m.serial++
	return m.serial
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "") }

func (m *model) toggleLabel(t *rapid.T) {
	label := pick(t, "full-sweep-fail-fast", "full-sweep-fail-fast", "full-sweep-fail-fast", "sweep-enabled", "evals-only", "docs")
	act := pull.Event{Kind: pull.Labeled, Label: label, Actor: pick(t, writer, writer, writer, outsider)}
	if m.pr.HasLabel(label) {
		act.Kind, m.pr.Labels = pull.Unlabeled, slices.DeleteFunc(slices.Clone(m.pr.Labels), func(own string) bool { return own == label })
	} else {
		m.pr.Labels = append(slices.Clone(m.pr.Labels), label)
	}
	m.act(act)
}

func (m *model) push(t *rapid.T) {
	m.pr.Head, m.review.Key = fmt.Sprint("head", m.next()), pick(t, m.review.Key, "a", "b")
	m.review.Commits = append(m.review.Commits, m.pr.Head)
	m.review.Findings = pick(t, nil, nil, nil, []review.Finding{{Rule: "r", ID: "k", Severity: config.Error}})
	m.act(pull.Event{Kind: pull.Pushed})
}

func (m *model) command(t *rapid.T) {
	verb, actor := pick(t, pull.Rerun, pull.RerunAll, pull.Cancel), pick(t, writer, outsider)
	m.asked = m.asked || verb != pull.Cancel && actor == writer
	m.act(pull.Event{Kind: pull.Commented, Actor: actor, CommentID: int64(m.next()), Commands: []pull.Command{{Verb: verb}}})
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
		run.Jobs = []ci.Job{{Kind: ci.Throughput, Done: true, Conclusion: conclusion, Diagnosis: ci.Diagnosis{Cause: cause}}}
	}
}

func (m *model) running() []*modelRun {
	return slices.DeleteFunc(slices.Clone(m.runs), func(run *modelRun) bool { return run.Done })
}

// facts shows only the runs that the state asks to have read.
func (m *model) facts() sweep.Facts {
	facts := sweep.Facts{
		Now: m.now, CorrelationID: ci.NewCorrelationID([6]byte{4: byte(m.serial >> 8), 5: byte(m.next())}), Pull: m.pr, Settings: m.settings, Served: true,
		Review: new(m.review), CI: ci.Capabilities{RunNameHasID: true}, Events: m.delivered,
	}
	for _, run := range m.runs {
		sought := slices.ContainsFunc(m.state.Sweeps, func(s sweep.Sweep) bool {
			return s.Searching(m.now) && s.CorrelationID == run.CorrelationID
		})
		if sought && !m.now.Before(run.listedAt) || slices.Contains(m.state.Watched(), run.ID) {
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

// look is one pass. It returns the number of calls that were asked for.
func (m *model) look(t *rapid.T, reliable bool) int {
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
		m.checkNewSweep(t, started)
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
	return len(decision.Actions)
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
		if unasked := own.Rerun.Actor == ""; !run.Done || run.key != m.review.Key || !m.pr.Open || unasked && (!run.mendable || run.unasked > 0) || !unasked && !m.asked {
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
	approved := slices.ContainsFunc(m.history, func(act pull.Event) bool {
		return act.Kind == pull.Labeled && act.Label == own.Label && act.Actor == writer && (!m.pr.Fork || act.Head == own.Head)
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
		if other.CorrelationID != own.CorrelationID && other.Live() && !other.Stopping() {
			t.Fatalf("dispatched beside %+v", other)
		}
	}
}

func (m *model) checkNewSweep(t *rapid.T, own sweep.Sweep) {
	if len(m.review.Findings) > 0 || own.Head != m.pr.Head || m.pr.HasLabel("sweep-enabled") && m.pr.HasLabel("full-sweep-fail-fast") {
		t.Fatalf("started although held back: %+v", own)
	}
	for _, other := range m.state.Sweeps {
		if other.Green() && !m.asked && other.Key == own.Key && other.Mode.Trim == own.Mode.Trim && slices.Equal(other.Modifiers, own.Modifiers) {
			t.Fatalf("started although %+v passed", other)
		}
	}
}

// settle delivers everything and lets time pass on a sound network.
func (m *model) settle(t *rapid.T) {
	m.delivered, m.inFlight = append(m.delivered, m.inFlight...), nil
	for range 6 {
		m.look(t, true)
		m.now = m.now.Add(61 * time.Second)
	}
	if m.look(t, true) > 0 {
		t.Fatal("it does not come to rest")
	}
	running := m.running()
	if len(running) > 1 {
		t.Fatalf("%d runs hold GPUs", len(running))
	}
	if len(running) == 1 {
		if own := m.sweepOf(running[0].CorrelationID); running[0].key != m.review.Key || !m.pr.Open || !m.writerApplied(own.Label) {
			t.Fatalf("a run that nobody wants: %+v", own)
		}
	}
	due := m.pr.Open && !m.pr.Fork && len(m.review.Findings) == 0 && m.writerApplied("full-sweep-fail-fast") && !m.pr.HasLabel("sweep-enabled")
	if due && !slices.ContainsFunc(m.state.Sweeps, func(s sweep.Sweep) bool { return s.Key == m.review.Key && !s.Superseded }) {
		t.Fatalf("the label was lost: %+v", sweep.Describe(m.state, m.facts()))
	}
}

func (m *model) writerApplied(label string) bool {
	for _, act := range slices.Backward(m.history) {
		if act.Label == label {
			return act.Kind == pull.Labeled && act.Actor == writer
		}
	}
	return false
}

func TestGPUTimeIsSpentOnceAndOnlyOnAWritersWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			now: time.Unix(1_800_000_000, 0), settings: config.Default().Sweep, lastSent: map[string]time.Time{},
			pr:     pull.PullRequest{Number: 1, Open: true, Fork: pick(t, false, true), Head: "head0", BaseRef: "main"},
			review: sweep.Review{Key: "a", Whole: sweep.Size{Jobs: 1}, Trimmed: sweep.Size{Jobs: 1}, HasEvals: true, Commits: []string{"head0"}},
		}
		m.settings.Workflow = "sweep.yml"
		look := func(t *rapid.T) { m.look(t, false) }
		t.Repeat(map[string]func(*rapid.T){
			"label": m.toggleLabel, "push": m.push, "command": m.command, "finish": m.finishRun,
			"deliver": m.deliver, "deliver more": m.deliver, "look": look, "look again": look,
			"deliver all and look": func(t *rapid.T) {
				m.delivered, m.inFlight = append(m.delivered, m.inFlight...), nil
				look(t)
			},
			"close or reopen": func(t *rapid.T) { m.pr.Open = !m.pr.Open || pick(t, true, true, false) },
			"wait":            func(t *rapid.T) { m.now = m.now.Add(pick(t, 20*time.Second, 61*time.Second)) },
		})
		m.settle(t)
	})
}
