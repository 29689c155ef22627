package released

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// recording is what a release left behind, with its database loaded.
type recording struct {
	database string
	github   githubtest.Snapshot
	api      map[int]json.RawMessage
}

func dialect(database string) string {
	if isPostgres(database) {
		return "postgres"
	}
	return "sqlite"
}

func onEachRecording(t *testing.T, test func(*testing.T, recording)) {
	t.Parallel()
	formats, err := filepath.Glob("testdata/format-*")
	if len(formats) == 0 {
		t.Fatal("testdata has no recording: ", err)
	}
	for _, format := range formats {
		t.Run(filepath.Base(format), func(t *testing.T) {
			t.Parallel()
			storetest.OnBoth(t, func(t *testing.T, database string) {
				t.Parallel()
				folder := filepath.Join(format, dialect(database))
				db := connect(t, database)
				_, err := db.ExecContext(t.Context(), read(t, filepath.Join(folder, "database.sql")))
				must(t, err)
				_, err = db.ExecContext(t.Context(), `UPDATE river_job SET scheduled_at = '2000-01-01 00:00:00.000' WHERE finalized_at IS NULL`)
				must(t, err)
				test(t, recording{
					database: database,
					github:   decode[githubtest.Snapshot](t, read(t, filepath.Join(folder, "github.json"))),
					api:      decode[map[int]json.RawMessage](t, read(t, filepath.Join(folder, "api.json"))),
				})
			})
		})
	}
}

// restore returns the world some minutes after the release stopped.
func (r recording) restore(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, r.database)
	w.Repo.Restore(r.github)
	w.letMerge()
	w.Hub.Advance(10 * time.Minute)
	return w
}

// answer is the part of the API's JSON that these tests look into.
type answer struct {
	Head   string
	Review struct {
		Findings []struct{ Rule string }
		Plan     struct{ Points []struct{ Config string } }
	}
	Waived map[string]string
	Sweeps []struct {
		State  string
		RunURL string `json:"run_url"`
	}
	SignOff struct {
		Verdict    string
		Signatures []struct{ Signer, URL string }
	} `json:"sign_off"`
	Records []struct{ Action, Reason string }
}

func TestOldLinksAndTheAPIShowWhatWasStored(t *testing.T) {
	onEachRecording(t, func(t *testing.T, r recording) {
		w := r.restore(t)
		// A pass would replace what the release stored, so each waits at its first call.
		gate, onePull := make(chan struct{}), regexp.MustCompile(`/pulls/\d+$`)
		defer close(gate)
		w.Hub.Configure(func(o *githubtest.Options) {
			o.Intercept = func(call githubtest.Call) githubtest.Fault {
				if onePull.MatchString(call.Path) {
					<-gate
				}
				return githubtest.Fault{}
			}
		})
		must(t, w.Start(t.Context()))

		for number, recorded := range r.api {
			want := decode[map[string]any](t, string(recorded))
			delete(want, "pending") // the upgrade has each open pull request judged anew
			checkKept(t, fmt.Sprint("the API's ", number), want, decode[any](t, string(w.api(number))))
		}
		var links []string
		for _, pr := range r.github.Pulls {
			link := strings.TrimPrefix(shown(r.github, pr)[0].DetailsURL, publicURL)
			w.checkPage(link, pageFacts(pr, decode[answer](t, string(r.api[pr.Number]))))
			if !pr.Closed {
				links = append(links, strings.TrimPrefix(link, "/"))
			}
		}
		w.checkPage("/", links)
	})
}

func pageFacts(pr githubtest.SavedPull, a answer) []string {
	facts := []string{pr.Title, a.Head[:7], "h200"}
	for _, finding := range a.Review.Findings {
		facts = append(facts, finding.Rule)
	}
	for _, point := range a.Review.Plan.Points {
		facts = append(facts, point.Config)
	}
	for _, sweep := range a.Sweeps {
		facts = append(facts, sweep.RunURL)
	}
	for _, signature := range a.SignOff.Signatures {
		facts = append(facts, signature.Signer, signature.URL)
	}
	for _, record := range a.Records {
		facts = append(facts, record.Reason)
	}
	return facts
}

func (w *world) checkPage(path string, facts []string) {
	w.t.Helper()
	status, page := w.get(path)
	if status != http.StatusOK {
		w.t.Errorf("%s answers %d", path, status)
		return
	}
	page = html.UnescapeString(page)
	for _, fact := range facts {
		if !strings.Contains(page, fact) {
			w.t.Errorf("%s lacks %q", path, fact)
		}
	}
}

// sweepStates has what the sweep check shows, before and after an upgrade, for each pull request with a sweep.
var sweepStates = map[int]string{
	running: "in_progress", rerun: "in_progress", failed: "failure", cancelled: "cancelled",
	passed: "success", signed: "success", rejected: "success", merged: "success", followed: "success",
	trimmed: "success", waivedResults: "success", ordered: "success",
}

func TestNothingIsPostedOrStartedTwice(t *testing.T) {
	onEachRecording(t, func(t *testing.T, r recording) {
		w := r.restore(t)
		must(t, w.Start(t.Context()))
		w.lookAtAll()
		now := w.Repo.Snapshot()
		// Only `changelog-position` held the label of one pull request. That error no longer holds a sweep.
		others := now.Runs[:0:0]
		for _, run := range now.Runs {
			if run.Inputs["source-pr-number"] != strconv.Itoa(blocked) {
				others = append(others, run)
			}
		}
		if !reflect.DeepEqual(others, r.github.Runs) || len(now.Runs) != len(others)+1 {
			t.Errorf("want one new run, for pull request %d, and no other change:\n%s", blocked, encode(t, now.Runs))
		}
		if !maps.Equal(now.Branches, r.github.Branches) {
			t.Errorf("the branches are %v, want %v", now.Branches, r.github.Branches)
		}
		for i, before := range r.github.Pulls {
			if want, hasSweep := sweepStates[before.Number]; hasSweep {
				w.shows(before.Number, sweepCheck, want)
			}
			if before.Number == queued || before.Number == blocked {
				continue
			}
			after := now.Pulls[i]
			checkNoRepeats(t, r.github, now, before, after)
			// Only new wording is a reason to touch a comment or a check at all.
			if golden, err := os.ReadFile(wordingFile(before.Title)); err == nil && string(golden) == wording(r.github, before) {
				checkKept(t, before.Title+" comments", decode[any](t, encode(t, before.Comments)), decode[any](t, encode(t, after.Comments)))
				checkKept(t, before.Title+" checks", decode[any](t, encode(t, shown(r.github, before))), decode[any](t, encode(t, shown(now, after))))
			}
			want, got := decode[row](t, string(r.api[before.Number])), decode[row](t, string(w.api(before.Number)))
			for _, key := range []string{"sweeps", "records"} {
				checkKept(t, before.Title+" "+key, want[key], got[key])
			}
		}
	})
}

// checkNoRepeats holds whatever the wording has become.
func checkNoRepeats(t *testing.T, then, now githubtest.Snapshot, before, after githubtest.SavedPull) {
	t.Helper()
	markers := func(pr githubtest.SavedPull) (all []string) {
		for _, comment := range posted(pr) {
			all = append(all, marker(comment))
		}
		return all
	}
	if want, got := markers(before), markers(after); !slices.Equal(got, want) {
		t.Errorf("%s has the comments %q, want %q", before.Title, got, want)
	}
	for _, old := range shown(then, before) {
		runs := checkRuns(now, after, old.Name)
		newest := runs[len(runs)-1]
		if state(newest) != state(old) || newest.DetailsURL != old.DetailsURL {
			t.Errorf("%s: %s is %s at %s, want %s at %s", before.Title, old.Name, state(newest), newest.DetailsURL, state(old), old.DetailsURL)
		}
		renamed := newest
		renamed.ID, renamed.ExternalID = old.ID, old.ExternalID
		if reflect.DeepEqual(renamed, old) && !reflect.DeepEqual(newest, old) {
			t.Errorf("%s: %s was posted again as %s, with the content of %s", before.Title, old.Name, newest.ExternalID, old.ExternalID)
		}
	}
}

func TestWorkGoesOnWhereItStood(t *testing.T) {
	onEachRecording(t, func(t *testing.T, r recording) {
		w := r.restore(t)
		// No delivery tells of this, so only the job that the release queued can notice.
		w.Hub.Configure(func(o *githubtest.Options) { o.Hold = true })
		w.pass(rerun, jobs("")[6])
		w.Hub.TakeUnsent()
		w.Hub.Configure(func(o *githubtest.Options) { o.Hold = false })
		must(t, w.Start(t.Context()))
		w.eventually("the rerun's end is noticed", func() bool { return w.Repo.Pull(rerun).Check(sweepCheck).Conclusion == "success" })

		// The stored command is carried out once.
		w.lookAtAll()
		w.shows(queued, reviewCheck, "success")
		w.recorded(queued, "waive")

		// The sweep, the waiver and the sign-off outlive a push of docs.
		w.do(func() {
			for _, number := range []int{running, waived, signed} {
				w.Repo.Pull(number).Push("Add a page", githubtest.Files{"README.md": "# Benchmarks\n"})
			}
		})
		w.shows(running, sweepCheck, "in_progress")
		w.shows(waived, reviewCheck, "success")
		w.shows(signed, sweepCheck, "success")
		w.shows(signed, signOffCheck, "success")

		w.do(func() { w.pass(running, jobs("")[3:]...) })
		w.shows(running, sweepCheck, "success")
		w.recorded(running, "dispatch", "keep")

		// A button names its sweep only by the old external id, and on a fork its pull request too.
		old := w.Repo.Checks(w.Repo.Pull(failed).Head(), sweepCheck)
		old = slices.DeleteFunc(old, func(c githubtest.Check) bool { return c.ID > r.github.LastID })
		pressed := old[len(old)-1]
		w.do(func() { w.Repo.Press(maintainer, pressed, pressed.Actions[0].Identifier) })
		if attempt, _ := w.run(failed).State(); attempt != 2 {
			t.Errorf("the old button led to attempt %d, want 2", attempt)
		}

		now := w.Repo.Snapshot()
		if len(now.Runs) != len(r.github.Runs)+1 {
			t.Errorf("there are %d runs, want the %d from before and the one that `changelog-position` held", len(now.Runs), len(r.github.Runs))
		}
		for i, before := range r.github.Pulls {
			if got, want := len(posted(now.Pulls[i])), len(posted(before)); got != want {
				t.Errorf("%s has %d comments, want the %d from before", before.Title, got, want)
			}
		}

		w.do(func() { w.Repo.Pull(waived).Label(maintainer, sweepLabel) })
		w.recorded(waived, "waive", "dispatch")

		if w.Repo.Pull(merged) != nil {
			w.checkBaselineAndOrder()
		}
	})
}

// checkBaselineAndOrder is for the recordings that have results and merges.
func (w *world) checkBaselineAndOrder() {
	w.t.Helper()
	if answer, baseline := string(w.api(running)), fmt.Sprintf("PR #%d, merged", merged); !strings.Contains(answer, baseline) {
		w.t.Errorf("the sweep that ended after the upgrade is not compared with %q:\n%s", baseline, answer)
	}
	pr := w.Repo.Pull(ordered)
	if pr.Merged() {
		w.t.Error("the order was carried out without a sign-off")
	}
	w.do(func() { pr.Say("review", codeOwner, checklist(w.t)) })
	w.untilMerged(pr)
	w.run(ordered) // it fails if there is a second
}

func (w *world) shows(number int, name, want string) {
	w.t.Helper()
	if check := w.Repo.Pull(number).Check(name); check.Conclusion != want && check.Status != want {
		w.t.Errorf("%s of pull request %d is not %s: %+v", name, number, want, check)
	}
}

func (w *world) recorded(number int, want ...string) {
	w.t.Helper()
	var got []string
	for _, record := range decode[answer](w.t, string(w.api(number))).Records {
		got = append(got, record.Action)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("pull request %d has the records %q, want %q", number, got, want)
	}
}
