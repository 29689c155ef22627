package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// ErrUnknownPull is returned for a pull request that nothing is stored about.
var ErrUnknownPull = errors.New("sweepgate has not seen this pull request")

var errTakenOver = errors.New("another worker has taken this pull request over")

// Pull is what is stored about a pull request.
type Pull struct {
	pull.Ref
	// Head, Open, Snapshot and State are written by Save.
	Head string
	Open bool
	// Snapshot is how the pull request looked at the last complete reconcile.
	Snapshot string
	State    state.State
	// NewReview and NewResults, if set, are stored by the next Save.
	NewReview  *Review
	NewResults *results.Report
	// AuthorCount, if set, must still hold at the next Save.
	AuthorCount *AuthorCount

	// Events have been delivered, and no Save has consumed them.
	Events []pull.Event
	// Delivery is the id of the latest delivery.
	Delivery string
	// WaitingSince is when the oldest unserved delivery came. It is zero for a poll.
	WaitingSince time.Time
	// RepoKnownSince is when sweepgate first heard of the repository.
	RepoKnownSince time.Time
	// Failures counts the reconciles in a row that failed.
	Failures  int
	LastError string

	// OnlyStop is set for a reconcile that must do no more than cancel, and then be postponed.
	OnlyStop bool

	attempt         queue.Attempt
	interrupted     context.Context //nolint:containedctx // it is a signal, not a call's
	wanted, version int64
	savedSweeps     []string
	savedRow        string
}

// Load reads a pull request.
func (s *Store) Load(ctx context.Context, repoID int64, number int) (_ *Pull, err error) {
	db, p := s.session(ctx), &Pull{Ref: pull.Ref{Repo: pull.Repo{ID: repoID}, Number: number}}
	fields := []any{
		&p.Repo.Installation, &p.Repo.Owner, &p.Repo.Name, timeColumn{&p.RepoKnownSince, time.Second},
		&p.wanted, &p.version, &p.Delivery, &p.Head, &p.Open, &p.Snapshot, asJSON(&p.State),
		&p.Failures, &p.LastError, timeColumn{&p.WaitingSince, time.Millisecond},
	}
	known := db.scan(fields, `
		SELECT r.installation_id, r.owner, r.name, r.first_seen,
			p.wanted, p.version, p.delivery, p.head, p.is_open, p.snapshot, p.memory, p.failures, p.last_error, p.waiting_since
		FROM pulls p JOIN repos r ON r.id = p.repo_id WHERE p.repo_id = $1 AND p.number = $2`, repoID, number)
	if !known {
		return nil, cmp.Or(db.Err(), ErrUnknownPull)
	}
	p.Events = collect(db, fromJSON[pull.Event], `SELECT act FROM acts WHERE repo_id = $1 AND number = $2 AND seq <= $3 ORDER BY seq`, repoID, number, p.wanted)
	p.State.Sweep.Sweeps = collect(db, fromJSON[sweep.Sweep], `SELECT sweep FROM sweeps WHERE repo_id = $1 AND number = $2 ORDER BY seq`, repoID, number)
	p.savedRow, p.savedSweeps, err = p.encode()
	return p, cmp.Or(db.Err(), err)
}

// encode returns the texts that Save compares to find what changed.
func (p *Pull) encode() (row string, sweeps []string, err error) {
	for _, one := range p.State.Sweep.Sweeps {
		text, err := json.Marshal(one)
		if err != nil {
			return "", nil, err
		}
		sweeps = append(sweeps, string(text))
	}
	memory, err := json.Marshal(p.State)
	return fmt.Sprint(p.Head, p.Open, p.Snapshot, len(p.Events), string(memory)), sweeps, err
}

// Save commits the pull request with new audit entries. If the caller has emptied
// p.Events, the stored ones are consumed in the same step.
func (s *Store) Save(ctx context.Context, p *Pull, records ...pull.AuditEntry) error {
	row, sweeps, err := p.encode()
	unchanged := row == p.savedRow && slices.Equal(sweeps, p.savedSweeps) && len(records) == 0
	if err != nil || unchanged {
		return err
	}
	// An outcome is worth storing even when the reconcile has run out of time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	err = s.inTx(ctx, func(tx *session) {
		checkAuthorCount(tx, p)
		saveRow(tx, p)
		saveSweeps(tx, p, sweeps)
		saveReview(tx, p)
		saveResultsReport(tx, p)
		saveRequest(tx, p)
		saveMergedTip(tx, p)
		saveAudit(tx, p, records)
	})
	if err == nil {
		p.version++
		p.savedRow, p.savedSweeps = row, sweeps
		p.NewReview, p.NewResults = nil, nil
	}
	return err
}

func saveRow(tx *session, p *Pull) {
	// Keep the head of a delivery that came during the reconcile, because that head is newer.
	updated := tx.hasRows(`
		UPDATE pulls SET version = version + 1, head = CASE WHEN wanted = $9 THEN $4 ELSE head END, is_open = $5, snapshot = $6, memory = $7, updated_at = $8
		WHERE repo_id = $1 AND number = $2 AND version = $3 RETURNING 1`,
		p.Repo.ID, p.Number, p.version, p.Head, p.Open, p.Snapshot, asJSON(&p.State), time.Now().Unix(), p.wanted)
	if !updated {
		tx.check(errTakenOver)
	}
	if len(p.Events) == 0 {
		tx.exec(`DELETE FROM acts WHERE repo_id = $1 AND number = $2 AND seq <= $3`, p.Repo.ID, p.Number, p.wanted)
	}
}

func saveSweeps(tx *session, p *Pull, texts []string) {
	for i, one := range p.State.Sweep.Sweeps {
		if i < len(p.savedSweeps) && texts[i] == p.savedSweeps[i] {
			continue
		}
		tx.exec(`
			INSERT INTO sweeps (repo_id, number, seq, token, run_id, live, created_at, sweep, timed) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (repo_id, number, seq) DO UPDATE SET run_id = $5, live = $6, sweep = $8, timed = $9`,
			p.Repo.ID, p.Number, i, one.CorrelationID, one.RunID, one.Live(), one.CreatedAt.Unix(), texts[i], len(one.JobTimes) > 0)
	}
}

func saveAudit(tx *session, p *Pull, records []pull.AuditEntry) {
	for _, r := range records {
		tx.exec(`
			INSERT INTO records (repo_id, number, seq, at, action, actor, reason, commit_sha, sweep)
			VALUES ($1, $2, (SELECT count(*) FROM records WHERE repo_id = $1 AND number = $2), $3, $4, $5, $6, $7, $8)`,
			p.Repo.ID, p.Number, r.At.Unix(), r.Action, plain(r.Actor), plain(r.Reason), r.Commit, r.Sweep)
	}
}
