package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

// Review is the head's review in two forms, each JSON. Both are nil when it could not be made.
type Review struct{ Report, Chart json.RawMessage }

// Part names one form of a review.
type Part string

// The forms.
const (
	ReportPart Part = "report"
	ChartPart  Part = "picture"
)

// PullDetail is all that is shown of a pull request.
type PullDetail struct {
	*Pull
	// Review is the requested part of the review of State.Status.Head. It may be nil.
	Review json.RawMessage
	// Results are those of the head's sweep, or nil.
	Results *results.Report
	// Audit is oldest first.
	Audit []pull.AuditEntry
}

// RepoNamed finds a repository by its OWNER/NAME, or returns the zero Repo. If two have had the name, it returns the later.
func (s *Store) RepoNamed(ctx context.Context, name string) (pull.Repo, error) {
	db := s.session(ctx)
	return first(db, repoFields, selectRepo+`WHERE lower(owner || '/' || name) = lower($1) ORDER BY named_at DESC`, plain(name)), db.Err()
}

const selectRepo = `SELECT id, installation_id, owner, name FROM repos `

func repoFields(repo *pull.Repo) []any {
	return []any{&repo.ID, &repo.Installation, &repo.Owner, &repo.Name}
}

// PullDetail reads a pull request for people and programs to look at.
func (s *Store) PullDetail(ctx context.Context, repoID int64, number int, part Part) (d PullDetail, err error) {
	if d.Pull, err = s.Load(ctx, repoID, number); err != nil {
		return d, err
	}
	db := s.session(ctx)
	// Matching the key leaves out a review that was replaced after Load.
	review := first(db, whole[[]byte], `SELECT `+string(part)+` FROM reviews WHERE repo_id = $1 AND number = $2 AND review_key = $3`,
		repoID, number, d.State.Status.ReviewKey)
	if len(review) > 0 {
		d.Review = review
	}
	d.Audit = collect(db, auditFields,
		`SELECT at, action, actor, reason, commit_sha, sweep FROM records WHERE repo_id = $1 AND number = $2 ORDER BY seq`, repoID, number)
	d.Results, err = s.ResultsReport(ctx, d.Pull)
	return d, cmp.Or(db.Err(), err)
}

func auditFields(r *pull.AuditEntry) []any {
	return []any{timeColumn{&r.At, time.Second}, &r.Action, &r.Actor, &r.Reason, &r.Commit, &r.Sweep}
}

func saveReview(tx *session, p *Pull) {
	if p.NewReview != nil {
		tx.exec(`
			INSERT INTO reviews (repo_id, number, review_key, report, picture) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (repo_id, number) DO UPDATE SET review_key = $3, report = $4, picture = $5`,
			p.Repo.ID, p.Number, p.State.Status.ReviewKey, plain(string(p.NewReview.Report)), plain(string(p.NewReview.Chart)))
	}
}
