package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// MergeQueue returns the pull requests that are ready to merge into a branch, in the order of merge.Queue.
// The first has the turn. If the turn has changed hands, the new holder is woken.
func (s *Store) MergeQueue(ctx context.Context, repo pull.Repo, branch string) (numbers []int, err error) {
	err = s.inTx(ctx, func(tx *sql.Tx) error {
		// This locks the branch's row, so that only one replica at a time passes the turn on.
		var holder int
		err := tx.QueryRowContext(ctx, `
			INSERT INTO merge_turns (repo_id, branch, number) VALUES ($1, $2, 0)
			ON CONFLICT (repo_id, branch) DO UPDATE SET number = merge_turns.number RETURNING number`, repo.ID, branch).Scan(&holder)
		if err != nil {
			return err
		}
		entries, err := collect(ctx, tx, func(e *merge.QueueEntry) []any { return []any{&e.Number, &e.Queued, &e.RequestedAt, &e.Failures} }, `
			SELECT number, in_line, asked_at, failures FROM merge_orders JOIN pulls USING (repo_id, number)
			WHERE repo_id = $1 AND branch = $2`, repo.ID, branch)
		numbers = merge.Queue(entries, holder)
		next := append(numbers, 0)[0]
		if err != nil || next == holder {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE merge_turns SET number = $3 WHERE repo_id = $1 AND branch = $2`, repo.ID, branch, next)
		if err != nil || next == 0 {
			return err
		}
		return s.wake(ctx, tx, Delivery{Repo: repo, Internal: true}, next)
	})
	return numbers, err
}

func saveRequest(ctx context.Context, tx *sql.Tx, p *Pull) error {
	request, merged := p.State.Merge.Request, p.State.Merge.Merged
	if !request.Exists() && !merged.Following() {
		_, err := tx.ExecContext(ctx, `DELETE FROM merge_orders WHERE repo_id = $1 AND number = $2`, p.Repo.ID, p.Number)
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO merge_orders (repo_id, number, branch, asked_at, in_line, merge_commit) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (repo_id, number) DO UPDATE SET branch = $3, asked_at = $4, in_line = $5, merge_commit = $6`,
		p.Repo.ID, p.Number, request.Branch, request.At.UnixMilli(), request.Queued, merged.Commit)
	return err
}

// saveMergedTip runs in the transaction that takes the request out of the queue, so the next pull request can always read the tip.
func saveMergedTip(ctx context.Context, tx *sql.Tx, p *Pull) error {
	tip := p.State.Merge.MergedTip
	if tip.Commit == "" {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO merge_tips (repo_id, branch, merge_commit, sent_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repo_id, branch) DO UPDATE SET merge_commit = $3, sent_at = $4 WHERE merge_tips.sent_at < $4`,
		p.Repo.ID, tip.Branch, tip.Commit, tip.At.UnixMilli())
	return err
}

// LastMerge returns the last commit that sweepgate merged into a branch. If there is none, only Branch is set.
func (s *Store) LastMerge(ctx context.Context, repo pull.Repo, branch string) (merge.Tip, error) {
	var commit string
	var sentAt int64
	err := s.db.QueryRowContext(ctx, `SELECT merge_commit, sent_at FROM merge_tips WHERE repo_id = $1 AND branch = $2`, repo.ID, branch).Scan(&commit, &sentAt)
	if errors.Is(err, sql.ErrNoRows) {
		return merge.Tip{Branch: branch}, nil
	}
	return merge.Tip{Branch: branch, Commit: commit, At: time.UnixMilli(sentAt)}, err
}

// HasNewEvents reports whether somebody has done something since the pull request was loaded.
func (s *Store) HasNewEvents(ctx context.Context, p *Pull) (bool, error) {
	return hasRows(ctx, s.db, `SELECT 1 FROM acts WHERE repo_id = $1 AND number = $2 AND seq > $3 LIMIT 1`, p.Repo.ID, p.Number, p.wanted)
}
