package store

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// MergeQueue returns the pull requests that are ready to merge into a branch, in the order of merge.Queue.
// The first has the turn. If the turn has changed hands, the new holder is woken.
func (s *Store) MergeQueue(ctx context.Context, repo pull.Repo, branch string) (numbers []int, err error) {
	err = s.inTx(ctx, func(tx *session) {
		// This locks the branch's row, so that only one replica at a time passes the turn on.
		holder := first(tx, whole[int], `
			INSERT INTO merge_turns (repo_id, branch, number) VALUES ($1, $2, 0)
			ON CONFLICT (repo_id, branch) DO UPDATE SET number = merge_turns.number RETURNING number`, repo.ID, branch)
		entries := collect(tx, func(e *merge.QueueEntry) []any { return []any{&e.Number, &e.Queued, &e.RequestedAt, &e.Failures} }, `
			SELECT number, in_line, asked_at, failures FROM merge_orders JOIN pulls USING (repo_id, number)
			WHERE repo_id = $1 AND branch = $2`, repo.ID, branch)
		numbers = merge.Queue(entries, holder)
		next := append(numbers, 0)[0]
		if next == holder {
			return
		}
		tx.exec(`UPDATE merge_turns SET number = $3 WHERE repo_id = $1 AND branch = $2`, repo.ID, branch, next)
		if next != 0 {
			s.wake(tx, Delivery{Repo: repo, Internal: true}, next)
		}
	})
	return numbers, err
}

func saveRequest(tx *session, p *Pull) {
	request, merged := p.State.Merge.Request, p.State.Merge.Merged
	if !request.Exists() && !merged.Following() {
		tx.exec(`DELETE FROM merge_orders WHERE repo_id = $1 AND number = $2`, p.Repo.ID, p.Number)
		return
	}
	tx.exec(`
		INSERT INTO merge_orders (repo_id, number, branch, asked_at, in_line, merge_commit) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (repo_id, number) DO UPDATE SET branch = $3, asked_at = $4, in_line = $5, merge_commit = $6`,
		p.Repo.ID, p.Number, request.Branch, request.At.UnixMilli(), request.Queued, merged.Commit)
}

// saveMergedTip runs in the transaction that takes the request out of the queue, so the next pull request can always read the tip.
func saveMergedTip(tx *session, p *Pull) {
	if tip := p.State.Merge.MergedTip; tip.Commit != "" {
		tx.exec(`
			INSERT INTO merge_tips (repo_id, branch, merge_commit, sent_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (repo_id, branch) DO UPDATE SET merge_commit = $3, sent_at = $4 WHERE merge_tips.sent_at < $4`,
			p.Repo.ID, tip.Branch, tip.Commit, tip.At.UnixMilli())
	}
}

// LastMerge returns the last commit that sweepgate merged into a branch. If there is none, only Branch is set.
func (s *Store) LastMerge(ctx context.Context, repo pull.Repo, branch string) (merge.Tip, error) {
	db, tip := s.session(ctx), merge.Tip{Branch: branch}
	db.scan([]any{&tip.Commit, timeColumn{&tip.At, time.Millisecond}},
		`SELECT merge_commit, sent_at FROM merge_tips WHERE repo_id = $1 AND branch = $2`, repo.ID, branch)
	return tip, db.Err()
}

// HasNewEvents reports whether somebody has done something since the pull request was loaded.
func (s *Store) HasNewEvents(ctx context.Context, p *Pull) (bool, error) {
	db := s.session(ctx)
	return db.hasRows(`SELECT 1 FROM acts WHERE repo_id = $1 AND number = $2 AND seq > $3 LIMIT 1`, p.Repo.ID, p.Number, p.wanted), db.Err()
}
