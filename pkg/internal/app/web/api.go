package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// serveJSON makes a route of the API from a function that reads its answer.
func serveJSON[T any](s Site, read func(*http.Request, pull.Repo) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		repo, err := s.repoOf(w, r)
		if err == nil {
			body, err = read(r, repo)
		}
		if err != nil {
			refused := s.refusalFor(r, err)
			answer(w, refused.status, map[string]string{"message": refused.text})
			return
		}
		answer(w, http.StatusOK, body)
	}
}

// repoOf checks a request's token, and finds the repository in its path.
func (s Site) repoOf(w http.ResponseWriter, r *http.Request) (pull.Repo, error) {
	if !s.hasBearer(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return pull.Repo{}, refusal{http.StatusUnauthorized, "Send the server's SWEEPGATE_API_TOKEN as `Authorization: Bearer TOKEN`."}
	}
	repo, err := s.Store.RepoNamed(r.Context(), r.PathValue("owner")+"/"+r.PathValue("repo"))
	if err == nil && (repo.ID == 0 || !s.Allowed.Has(repo)) {
		err = refusal{http.StatusNotFound, "sweepgate has not seen this repository. Check its owner and name."}
	}
	return repo, err
}

// pullJSON is described by docs/openapi.yaml.
type pullJSON struct {
	Repository string           `json:"repository"`
	Number     int              `json:"number"`
	Head       string           `json:"head"`
	Open       bool             `json:"open"`
	Pending    bool             `json:"pending"`
	Status     statusJSON       `json:"status"`
	Progress   desired.Progress `json:"progress"`
	Review     json.RawMessage  `json:"review"`
	// Waived gives the sentence that tells who waived a finding, by the finding's id.
	Waived  map[string]string `json:"waived"`
	Sweeps  []sweepJSON       `json:"sweeps"`
	Reuse   *sweep.Reuse      `json:"reuse"`
	Results *results.Report   `json:"results"`
	SignOff *signoff.Result   `json:"sign_off"`
	Records []pull.AuditEntry `json:"records"`
}

// statusJSON is the stored summary of a pull request.
type statusJSON struct {
	Number int `json:"number"`
	// Head is the commit that it is about.
	Head   string `json:"head"`
	Title  string `json:"title"`
	Author string `json:"author"`
	state.Summary
	Checks []state.CheckStatus `json:"checks"`
	Stale  string              `json:"stale,omitempty"`
}

func describeStatus(one store.Pull) statusJSON {
	status := one.State.Status
	return statusJSON{one.Number, status.Head, status.Title, status.Author, status.Summary, append([]state.CheckStatus{}, status.Checks...), whyStale(one)}
}

// listPulls gives the statuses of a repository's open pull requests. At /merges, it has only those with an order to merge.
func (s Site) listPulls(r *http.Request, repo pull.Repo) (map[string][]statusJSON, error) {
	pulls, err := s.Store.List(r.Context())
	pulls = group.Filter(pulls, func(one store.Pull) bool { return one.Repo.ID == repo.ID && isTracked(one) })
	if strings.HasSuffix(r.URL.Path, "/merges") {
		pulls = inMergeOrder(pulls)
	}
	return map[string][]statusJSON{"pulls": group.Map(pulls, describeStatus)}, err
}

func (s Site) readLedger(r *http.Request, repo pull.Repo) (ledger.Report, error) {
	const mostDays = 365 // jobs are stored no longer
	// Any other parameter is refused, because the default period would pass for the one that was meant.
	days, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(r.URL.RawQuery, "days="), strconv.Itoa(ledger.DefaultDays)))
	if err != nil || days < 1 || days > mostDays {
		return ledger.Report{}, refusal{http.StatusBadRequest, "The only parameter is `days`, from 1 to 365, as in `?days=30`."}
	}
	return s.Store.Ledger(r.Context(), s.Now(), days, func(other pull.Repo) bool { return other.ID == repo.ID })
}

func (s Site) readUsage(r *http.Request, repo pull.Repo) (ledger.Usage, error) {
	report, err := s.readLedger(r, repo)
	return report.Usage, err
}

type sweepJSON struct {
	Token       string             `json:"token"`
	Label       string             `json:"label"`
	Actor       string             `json:"actor"`
	Mode        config.Mode        `json:"mode"`
	Modifiers   []config.Modifier  `json:"modifiers"`
	Workflow    string             `json:"workflow"`
	Followed    bool               `json:"followed"`
	LabelsKnown bool               `json:"labels_known"`
	Commit      string             `json:"commit"`
	CoversHead  bool               `json:"covers_head"`
	State       string             `json:"state"`
	RunID       int64              `json:"run_id"`
	RunURL      string             `json:"run_url"`
	CreatedAt   time.Time          `json:"created_at"`
	Planned     int                `json:"planned_jobs"`
	Attempts    []evidence.Attempt `json:"attempts"`
}

func (s Site) readPull(r *http.Request, repo pull.Repo) (pullJSON, error) {
	number, _ := strconv.Atoi(r.PathValue("number")) // no pull request has the number 0
	detail, err := s.Store.PullDetail(r.Context(), repo.ID, number, store.ReportPart)
	if errors.Is(err, store.ErrUnknownPull) {
		err = refusal{http.StatusNotFound, "sweepgate has not seen this pull request. Check its repository and number, or comment `/sweep recheck` on it."}
	}
	if err != nil {
		return pullJSON{}, err
	}
	progress, _, err := s.readProgress(r.Context(), detail)
	return describePull(detail, progress), err
}

// describePull leaves out the review, the results and the sign-off of an older commit, which could be taken for the head's.
func describePull(d store.PullDetail, progress desired.Progress) pullJSON {
	out := pullJSON{
		Repository: d.Repo.String(), Number: d.Number, Head: d.Head, Open: d.Open, Pending: !d.WaitingSince.IsZero(),
		Status: describeStatus(*d.Pull), Progress: progress,
		Waived: map[string]string{}, Sweeps: []sweepJSON{}, Records: append([]pull.AuditEntry{}, d.Audit...),
	}
	if status := d.State.Status; status.Head == d.Head {
		out.Review, out.Reuse = d.Review, status.Reuse
		if status.ResultsRun != 0 {
			out.Results = d.Results
		}
		maps.Copy(out.Waived, status.Waived)
	}
	if result := d.State.SignOff; result != nil && result.Head == d.Head {
		out.SignOff = result
	}
	for _, s := range d.State.Sweep.Sweeps {
		out.Sweeps = append(out.Sweeps, sweepJSON{
			Token: s.CorrelationID, Label: s.Label, Actor: s.Actor, Mode: s.Mode, Modifiers: append([]config.Modifier{}, s.Modifiers...), Workflow: s.Workflow,
			Followed: s.External, LabelsKnown: s.LabelsKnown, Commit: s.Head, CoversHead: s.Covers == d.Head, State: stateOf(s),
			RunID: s.ShownRun(), RunURL: s.RunURL, CreatedAt: s.CreatedAt, Planned: s.Planned, Attempts: append([]evidence.Attempt{}, s.Attempts...),
		})
	}
	return out
}

func stateOf(s sweep.Sweep) string {
	switch {
	case s.Live() || s.ReadingResults():
		return "running"
	case s.Outcome == sweep.Passed && !s.Passed():
		return string(sweep.Failed)
	}
	return string(s.Outcome)
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the reader may be gone
}
