package desired_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// world holds Build's arguments. It starts as a faultless change with no sweep or sign-off.
type world struct {
	desired.Facts
	t      *testing.T
	stored state.State
}

type step func(*world)
type steps = []step

func (w *world) loadPolicy(files map[string]string) {
	loaded, err := policy.Load(w.t.Context(), example.Commit("base", files))
	if err != nil {
		w.t.Fatal(err)
	}
	w.Policy = &loaded
}

func (w *world) review(changes map[string]string) {
	head := example.Files()
	maps.Copy(head, changes)
	var err error
	if w.Report, err = review.Run(w.t.Context(),
		review.Input{Base: w.Policy.Tip, Head: example.Commit("head", head), Settings: w.Policy.Settings, PR: 8}); err != nil {
		w.t.Fatal(err)
	}
}

// build also checks that Build changes neither argument.
func build(t *testing.T, all ...step) desired.State {
	t.Helper()
	w := &world{t: t}
	w.Now, w.Pull = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC), pull.PullRequest{Number: 8, Open: true, Head: "head", BaseRef: "main", DefaultBranch: "main"}
	w.loadPolicy(example.Files())
	w.review(example.Bump(8, "v0.21.0"))
	w.Sweep = &sweep.Status{Settings: w.Policy.Settings.Sweep, Head: "head", Block: sweep.Block{Reason: sweep.NoLabel}}
	w.SignOff = signoff.Result{Head: "head", Verdict: signoff.Unsigned}
	w.stored.Status = state.Status{Head: "old", Summary: state.Summary{Step: state.Step{Next: "Wait."}},
		Checks: []state.CheckStatus{{State: pull.Queued}, {State: pull.Failure}, {State: pull.InProgress}}}
	for _, one := range all {
		one(w)
	}
	snapshot := func() string {
		text, err := json.Marshal([]any{w.stored, w.Pull, w.Report, fmt.Sprint(w.Sweep), w.SignOff, w.Checks})
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	before := snapshot()
	got := desired.Build(w.stored, w.Facts)
	if snapshot() != before {
		t.Error("Build changed an argument")
	}
	return got
}

var errDown = errors.New("GitHub is down")

func lasts(w *world)        { w.FaultLasts = true }
func policyFault(w *world)  { w.Policy, w.Report, w.ReviewErr = nil, nil, errDown }
func reviewFault(w *world)  { w.Report, w.ReviewErr = nil, errDown }
func sweepFault(w *world)   { w.Sweep, w.SweepErr = nil, errDown }
func signOffFault(w *world) { w.SignOffErr = errDown }
func closed(w *world)       { w.Pull.Open = false }
func unserved(w *world)     { w.Pull.BaseRef = "other" }
func untracked(w *world)    { w.Policy.Settings.Sweep = config.Sweep{} }
func noChecklist(w *world)  { w.Policy.Checklist = "" }
func irrelevant(w *world)   { w.review(map[string]string{"README.md": "Hello\n"}) }
func labelled(w *world)     { w.Pull.Labels = []string{"sweep-enabled"} }

// mistaken makes an error, a warning and a notice.
func mistaken(w *world) {
	w.Policy.Settings.Rules = map[string]config.Level{"changelog-missing": config.Error}
	w.review(map[string]string{example.Master: example.Edit(example.Master, "v0.20.0", "latest", "[4, 8]", "[4]")})
}

func waived(w *world) {
	w.stored.Sweep.Waivers = waiver.List{waiver.Waiver{Rule: "changelog-missing", Actor: "maintainer"}.Covering(w.Report.Findings)}
}

func brokenSettings(w *world) {
	w.loadPolicy(map[string]string{config.Path: "\nnonsense: 1\n"})
	w.Report = nil
}

func passedBefore(w *world) {
	w.stored.SignOff, w.stored.SignOffCheck = &signoff.Result{Head: "head", Verdict: signoff.Passed}, "former name"
}

func rejectedBefore(criterion string) step {
	return func(w *world) {
		rejected := signoff.SignOff{Criteria: []signoff.Criterion{{ID: criterion, Status: signoff.Fails}}}
		w.stored.SignOff = &signoff.Result{Head: "head", Verdict: signoff.Rejected, SignOffs: []signoff.SignOff{rejected}}
	}
}

func swept(outcome sweep.Outcome) step {
	return func(w *world) {
		w.Sweep.Sweep = &sweep.Sweep{
			CorrelationID: "token",
			Origin:        sweep.Origin{Head: "head"},
			Progress:      sweep.Progress{RunID: 7, Outcome: outcome, Attempts: []evidence.Attempt{{Number: 2}}},
		}
		if w.Sweep.Assessed = true; outcome == sweep.Passed {
			good := evidence.Point{Point: plan.Point{Kind: plan.Workload, Workload: &matrix.Workload{}}, State: evidence.Good}
			good.Measurement = &evidence.Measurement{Run: &evidence.Run{}}
			w.Sweep.Coverage.Points = []evidence.Point{good}
		}
	}
}

func signed(verdict signoff.Verdict, criteria ...signoff.Criterion) step {
	return func(w *world) {
		w.SignOff.Verdict, w.SignOff.SignOffs = verdict, []signoff.SignOff{{Signer: "owner", Commit: "head", Verdict: verdict, Criteria: criteria}}
	}
}

// posted puts a check on the head. The name "" stands for the sign-off's.
func posted(name, status, conclusion string) step {
	return func(w *world) {
		w.Checks = append(w.Checks, pull.PostedCheck{ID: 1, Name: cmp.Or(name, w.Policy.Settings.SignOff.Check),
			ExternalID: "8:x", Status: status, Conclusion: conclusion})
	}
}

// states gives the review's, the sweep's and the sign-off's state and buttons, or "-".
func states(checks []pull.Check) string {
	all := []string{"-", "-", "-"}
	for _, check := range checks {
		text := check.State()
		for _, button := range check.Buttons {
			text += "+" + button.Identifier
		}
		all[cmp.Or(map[string]int{pull.ReviewCheck: 1, pull.SweepCheck: 2}[check.Name], 3)-1] = text
	}
	return strings.Join(all, ", ")
}

func TestChecks(t *testing.T) {
	unreadable := signed(signoff.Unverified, signoff.Criterion{ID: "owner", Status: signoff.Unknown})
	for name, c := range map[string]struct {
		steps steps
		want  string
	}{
		"faultless":               {nil, "success, queued, queued"},
		"an error":                {steps{mistaken}, "failure, queued, queued"},
		"a waived error":          {steps{mistaken, waived}, "success, queued, queued"},
		"nothing to run":          {steps{func(w *world) { w.Sweep.NothingToRun = true }}, "success, success, queued"},
		"under way":               {steps{swept(""), signed(signoff.Waiting)}, "success, in_progress, in_progress"},
		"passed":                  {steps{swept(sweep.Passed), signed(signoff.Passed)}, "success, success, success"},
		"failed":                  {steps{swept(sweep.Failed), signed(signoff.Rejected)}, "success, failure+rerun+rerun all, failure+recheck"},
		"cancelled and stale":     {steps{swept(sweep.Cancelled), signed(signoff.Stale)}, "success, cancelled+rerun+rerun all, action_required+recheck"},
		"an empty run":            {steps{swept(sweep.Empty)}, "success, failure+rerun+rerun all, queued"},
		"superseded":              {steps{swept(sweep.Cancelled), func(w *world) { w.Sweep.Sweep.Superseded = true }}, "success, cancelled, queued"},
		"only reviews":            {steps{untracked, noChecklist}, "success, -, -"},
		"untracked, with a sweep": {steps{untracked, swept("")}, "success, in_progress, queued"},
		"a brief policy fault":    {steps{policyFault}, "-, -, -"},
		"a lasting policy fault":  {steps{policyFault, lasts}, "failure+recheck, -, -"},
		"a policy fault, closed":  {steps{policyFault, lasts, closed}, "-, -, -"},
		"a policy fault, no head": {steps{policyFault, lasts, func(w *world) { w.Pull.Head = "" }}, "-, -, -"},
		"a brief review fault":    {steps{reviewFault, swept("")}, "-, in_progress, -"},
		"a lasting review fault":  {steps{reviewFault, sweepFault, lasts}, "failure+recheck, -, -"},
		"a fault after a review":  {steps{reviewFault, lasts, posted(pull.ReviewCheck, pull.Completed, pull.Success)}, "-, queued, -"},
		"brief faults":            {steps{sweepFault, signOffFault}, "success, -, -"},
		"lasting faults": {steps{sweepFault, signOffFault, lasts, posted(pull.SweepCheck, pull.InProgress, "")},
			"success, action_required+recheck, action_required+recheck"},
		"a fault after a result":     {steps{sweepFault, lasts, posted(pull.SweepCheck, pull.Completed, pull.Failure)}, "success, -, queued"},
		"a fault after a pass":       {steps{signOffFault, lasts, posted("", pull.Completed, pull.Success)}, "success, queued, -"},
		"a pass, briefly unreadable": {steps{passedBefore, unreadable}, "success, queued, -"},
		"a rejection, unreadable":    {steps{rejectedBefore("owner"), unreadable}, "success, queued, -"},
		"a rejection that is mended": {steps{rejectedBefore("checklist"), unreadable}, "success, queued, action_required+recheck"},
		"a pass, long unreadable": {steps{passedBefore, unreadable, func(w *world) { w.stored.UnverifiedSince = w.Now.Add(-2 * time.Minute) }},
			"success, queued, action_required+recheck"},
		"another head's pass":     {steps{passedBefore, unreadable, func(w *world) { w.stored.SignOff.Head = "old" }}, "success, queued, action_required+recheck"},
		"broken settings":         {steps{brokenSettings}, "failure+recheck, -, -"},
		"broken settings, signed": {steps{brokenSettings, passedBefore}, "failure+recheck, -, action_required+recheck"},
		"closed":                  {steps{closed, swept(sweep.Passed)}, "-, -, -"},
		"unserved":                {steps{unserved}, "-, -, -"},
	} {
		if got := states(build(t, c.steps...).Checks); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestExternalIDs(t *testing.T) {
	id := func(all ...step) pull.CheckID { return pull.ParseCheckID(build(t, all...).Checks[1].ExternalID) }
	failed := id(swept(sweep.Failed))
	if failed.Number != 8 || failed.Sweep != "token" || failed.Attempt != 2 || failed != id(swept(sweep.Failed)) {
		t.Errorf("got %+v, or another the second time", failed)
	}
	if failed == id(swept(sweep.Passed)) || failed == id(swept(sweep.Failed), func(w *world) { w.stored.Sweep.Rechecks++ }) {
		t.Error("new content or a recheck leaves the id as it was")
	}
}

func TestStatus(t *testing.T) {
	for want, all := range map[string]steps{
		"head [success queued queued] 0 waived, next true":     nil,
		"head [warning queued queued] 1 waived, next true":     {mistaken, waived},
		"old [queued failure in_progress] 0 waived, next true": {reviewFault, lasts},
		"old [failure] 0 waived, next false":                   {closed},
		"head [] 0 waived, next true":                          {unserved},
	} {
		status := build(t, all...).Shown.Status
		var shown []string
		for _, check := range status.Checks {
			shown = append(shown, check.State)
		}
		if got := fmt.Sprintf("%s %v %d waived, next %t", status.Head, shown, len(status.Waived), status.Next != ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if build(t, passedBefore, closed).Shown.SignOff == nil || build(t, passedBefore, unserved).Shown.SignOff != nil {
		t.Error("a verdict must outlast closing, and not a change of target")
	}
}

func TestTheStatusFollowsTheSweepsCheckWhileTheReviewFails(t *testing.T) {
	reviewed := func(w *world) {
		w.stored.Status = state.Status{Head: "head", Checks: []state.CheckStatus{{Topic: state.ReviewTopic}, {Topic: state.SweepTopic, State: pull.InProgress}}}
	}
	got := build(t, reviewed, reviewFault, swept(sweep.Cancelled))
	if shown := got.Shown.Status.Checks; len(shown) != 2 || shown[1].State != pull.Cancelled || shown[1].Title != got.Checks[0].Output.Title {
		t.Errorf("the status has %+v, and the head %+v", shown, got.Checks)
	}
}

func TestTheStatusKeepsTheHeadsVerdictsThroughAFault(t *testing.T) {
	judged := func(head string) step {
		return func(w *world) {
			w.stored.Status = state.Status{Head: head,
				Checks: []state.CheckStatus{{Topic: state.SweepTopic, State: pull.Cancelled}, {Topic: state.SignOffTopic, State: pull.Failure}}}
		}
	}
	unreadable := signed(signoff.Unverified, signoff.Criterion{ID: "recipe", Status: signoff.Unknown})
	for want, all := range map[string]steps{
		"[success cancelled failure]":               {judged("head"), sweepFault, signOffFault},
		"[success queued failure]":                  {judged("head"), rejectedBefore("recipe"), unreadable},
		"[success action_required action_required]": {judged("head"), sweepFault, signOffFault, lasts},
		"[success queued queued]":                   {judged("old"), sweepFault, signOffFault},
	} {
		var got []string
		for _, check := range build(t, all...).Shown.Status.Checks {
			got = append(got, check.State)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAFailedReadNeverTurnsTheSummaryGreen(t *testing.T) {
	failed := build(t, swept(sweep.Failed)).Shown.Status
	if got := build(t, func(w *world) { w.stored.Status = failed }, sweepFault).Shown.Status; got.Verdict != "The sweep failed" || got.Step != failed.Step {
		t.Errorf("got %+v after %+v", got.Summary, failed.Summary)
	}
	if got := build(t, sweepFault).Shown.Status; got.Who != state.Sweepgate {
		t.Errorf("on a new head, got %+v", got.Summary)
	}
}

func TestTheAgeCountsFromWhenAnotherRoleMustAct(t *testing.T) {
	then := time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)
	waiting := func(w *world) { w.stored.Status.Who, w.stored.Status.Since = state.Maintainer, then }
	if same, other := build(t, waiting).Shown.Status, build(t, waiting, mistaken).Shown.Status; !same.Since.Equal(then) || !other.Since.After(then) {
		t.Errorf("%s since %v, and %s since %v", same.Who, same.Since, other.Who, other.Since)
	}
}

func TestNoSuccessIsPostedWhileAnotherPullRequestHasNoVerdictOnTheHead(t *testing.T) {
	unservedBefore := func(w *world) { w.stored.Status = state.Status{Head: "head"} }
	for name, c := range map[string]struct {
		other steps
		want  string
	}{
		"never reviewed":             {steps{reviewFault, sweepFault}, "-, -, -"},
		"never read":                 {steps{policyFault, lasts}, "-, -, -"},
		"retargeted, and not read":   {steps{unservedBefore, policyFault}, "-, -, -"},
		"its sweep is not known":     {steps{sweepFault, signed(signoff.Passed)}, "success, -, success"},
		"its sign-off is not known":  {steps{swept(sweep.Passed), signOffFault}, "success, success, -"},
		"aimed at a branch unserved": {steps{unserved}, "success, success, success"},
	} {
		other := func(w *world) {
			w.Others = []state.Other{{Number: 9, Head: "head", Shown: build(t, c.other...).Shown}}
		}
		if got := states(build(t, swept(sweep.Passed), signed(signoff.Passed), other).Checks); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestResultsThatAPushOvertookAreNotBeingRead(t *testing.T) {
	overtaken := func(w *world) {
		w.stored.Sweep.Sweeps = []sweep.Sweep{{
			CorrelationID: "token",
			Work:          sweep.Work{Covers: "old"},
			Progress:      sweep.Progress{Outcome: sweep.Passed, Results: sweep.ResultsReading},
		}}
	}
	if got := build(t, overtaken).Shown.Status.Sweeps["token"]; got.State == pull.InProgress || !strings.Contains(got.Title, "not read") {
		t.Errorf("got %+v", got)
	}
}

func TestBrokenSettingsNameTheirLine(t *testing.T) {
	got := build(t, brokenSettings, passedBefore)
	if title, next := got.Checks[0].Output.Title, got.Shown.Status.Next; !strings.Contains(title, "line 2") || !strings.Contains(next, config.Path+":2") {
		t.Errorf("the title is %q, and the next step %q", title, next)
	}
	if got.Checks[1].Name != "former name" || got.Inline != nil || !strings.Contains(got.Summary.Body, "nonsense") {
		t.Errorf("got %+v, with the summary %q", got, got.Summary.Body)
	}
}

func TestAbandonedChecks(t *testing.T) {
	// The head's sweep and sign-off, an old commit's running and queued sweep, and a sign-off that was renamed.
	open := func(w *world) {
		w.stored.OpenChecks = map[int64]state.OpenCheck{
			1: {Name: pull.SweepCheck, Head: "head"}, 2: {Name: w.Policy.Settings.SignOff.Check, Head: "head", Queued: true},
			3: {Name: pull.SweepCheck, Head: "old"}, 4: {Name: pull.SweepCheck, Head: "old", Queued: true}, 5: {Name: "former name", Head: "head"},
		}
	}
	for name, c := range map[string]struct {
		step      step
		want, why string
	}{
		"served":          {func(*world) {}, "[3 cancelled 4 forgotten 5 cancelled]", "later commit"},
		"closed":          {closed, "[1 cancelled 2 cancelled 3 cancelled 4 cancelled 5 cancelled]", "closed"},
		"unserved":        {unserved, "[1 cancelled 2 cancelled 3 cancelled 4 cancelled 5 cancelled]", "no longer tracks"},
		"untracked":       {untracked, "[1 cancelled 3 cancelled 4 cancelled 5 cancelled]", "no longer tracks"},
		"no checklist":    {noChecklist, "[2 cancelled 3 cancelled 4 forgotten 5 cancelled]", "sign-offs"},
		"broken settings": {brokenSettings, "[3 cancelled 4 forgotten]", "later commit"},
		"a policy fault":  {policyFault, "[]", ""},
	} {
		var got []string
		var why string
		for _, one := range build(t, open, c.step).Abandoned {
			end := cmp.Or(one.End, &pull.Check{Status: "forgotten"})
			got, why = append(got, fmt.Sprint(one.ID, " ", end.State())), cmp.Or(why, end.Output.Summary)
		}
		if fmt.Sprint(got) != c.want || !strings.Contains(why, c.why) {
			t.Errorf("%s: got %v (%s), want %s (%s)", name, got, why, c.want, c.why)
		}
	}
}

func TestSummaryFlags(t *testing.T) {
	for name, c := range map[string]struct {
		steps steps
		want  *desired.Summary
	}{
		"relevant":                 {nil, &desired.Summary{}},
		"irrelevant":               {steps{irrelevant}, &desired.Summary{OnlyIfPosted: true}},
		"irrelevant, with a label": {steps{irrelevant, labelled}, &desired.Summary{}},
		"a label for others": {steps{irrelevant, labelled, func(w *world) { w.Sweep.Block.Reason = sweep.NotDispatched }},
			&desired.Summary{OnlyIfPosted: true}},
		"broken settings":          {steps{brokenSettings}, &desired.Summary{OnlyIfPosted: true}},
		"a sweep fault":            {steps{sweepFault}, &desired.Summary{OnlyIfMissing: true}},
		"a sweep fault, untracked": {steps{sweepFault, untracked}, &desired.Summary{}},
		"a review fault":           {steps{reviewFault, lasts}, nil},
		"closed":                   {steps{closed, swept(sweep.Passed)}, &desired.Summary{OnlyIfPosted: true}},
		"closed while running":     {steps{closed, swept("")}, &desired.Summary{OnlyIfPosted: true}},
		"closed, with a fault":     {steps{closed, sweepFault}, nil},
	} {
		got := build(t, c.steps...).Summary
		if got != nil && c.want != nil && got.Body != "" {
			c.want.Body = got.Body
		}
		if (got == nil) != (c.want == nil) || got != nil && (*got != *c.want || got.Body == "") {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestInlineCommentsAndAnnotations(t *testing.T) {
	for want, all := range map[string]steps{
		"[changelog-missing false image-unpinned false] [failure warning notice]": {mistaken},
		"[changelog-missing true image-unpinned false] [warning notice]":          {mistaken, waived},
		"[] []": nil,
	} {
		built := build(t, all...)
		var comments, levels []string
		for _, comment := range built.Inline.Comments {
			comments = append(comments, fmt.Sprint(comment.Rule, " ", comment.OnlyIfPosted))
			if !strings.Contains(comment.Body, comment.ID) || strings.Contains(comment.Body, "maintainer") != comment.OnlyIfPosted {
				t.Errorf("the marker or the waiver is wrong in %q", comment.Body)
			}
		}
		for _, annotation := range built.Checks[0].Output.Annotations {
			levels = append(levels, annotation.Level)
		}
		if got := fmt.Sprint(comments, levels); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRepliesAreGivenWhateverElseFails(t *testing.T) {
	owed := func(w *world) {
		w.stored.Sweep.Replies = []sweep.Reply{{ID: "1", CommentID: 1}, {ID: "2", CommentID: 2, Help: true}, {ID: "button", Refusals: []string{"Too late."}}}
	}
	want := []string{"1 +1 reply 1 false", "2 +1 reply 2 true", "0 confused reply button true"}
	for _, also := range []step{mistaken, closed, unserved, policyFault, reviewFault} {
		replies := build(t, owed, also).Replies
		var got []string
		for _, reply := range replies {
			got = append(got, fmt.Sprintf("%d %s %s %t", reply.CommentID, reply.Reaction, reply.Marker, reply.Body != ""))
		}
		if !slices.Equal(got, want) || !strings.Contains(replies[1].Body, "/sweep waive") || !strings.Contains(replies[2].Body, "Too late.") {
			t.Errorf("got %+v", replies)
		}
	}
}
