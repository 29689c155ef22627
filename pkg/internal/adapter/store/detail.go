package store

import (
	"context"
	"database/sql"
	"encoding/json"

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
	Audit   []pull.AuditEntry
}

// RepoNamed finds a repository by its OWNER/NAME, or returns the zero Repo. If two have had the name, it returns the later.
func (s *Store) RepoNamed(ctx context.Context, name string) (pull.Repo, error) {
	return first(ctx, s.db, repoFields, selectRepo+`WHERE lower(owner || '/' || name) = lower($1) ORDER BY named_at DESC`, plain(name))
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
	// Matching the key leaves out a review that was replaced after Load.
	review, err := first(ctx, s.db, whole[[]byte], `SELECT `+string(part)+` FROM reviews WHERE repo_id = $1 AND number = $2 AND review_key = $3`,
		repoID, number, d.State.Status.ReviewKey)
	if err != nil {
		return d, err
	}
	if len(review) > 0 {
		d.Review = review
	}
	if d.Results, err = s.ResultsReport(ctx, d.Pull); err != nil {
		return d, err
	}
	d.Audit, err = s.audit(ctx, d.Ref)
	return d, err
}

func saveReview(ctx context.Context, tx *sql.Tx, p *Pull) error {
	if p.NewReview == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO reviews (repo_id, number, review_key, report, picture) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (repo_id, number) DO UPDATE SET review_key = $3, report = $4, picture = $5`,
		p.Repo.ID, p.Number, p.State.Status.ReviewKey, plain(string(p.NewReview.Report)), plain(string(p.NewReview.Chart)))
	return err
}
