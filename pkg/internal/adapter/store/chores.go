package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Some hundred artifacts take this long at the pace that Buildkite allows.
const backgroundTimeout = 15 * time.Minute

// BackgroundJob is slow work that is done beside the reconciles, so that none waits for it.
// It has one of the kinds below. Equal background jobs that are queued or running are one.
type BackgroundJob struct {
	RepoID int64 `json:"repo_id"`
	// FailureAnalysis looks into a job that did not pass.
	FailureAnalysis *AnalyzeFailure `json:"postmortem,omitempty"`
	// Results reads a run's artifacts.
	Results *ReadResults `json:"results,omitempty"`
	// CheckPolicy wakes the pull requests whose policy has changed.
	CheckPolicy *CheckPolicy `json:"check_policy,omitempty"`
	// MergeGroup posts the checks that GitHub's merge queue waits for.
	MergeGroup *AnswerMergeGroup `json:"merge_group,omitempty"`

	// QueuedAt is when it was first asked for.
	QueuedAt time.Time `json:"-"`
	// LastTry is set when an error would be the end of it.
	LastTry bool `json:"-"`
}

// AnalyzeFailure names a job, and the default branch's commit whose settings apply.
type AnalyzeFailure struct {
	Pipeline string `json:"pipeline"`
	RunID    int64  `json:"run_id"`
	Job      ci.Job `json:"job"`
	Policy   string `json:"policy"`
}

// ReadResults names an attempt of a run, and the default branch's commit whose settings apply.
type ReadResults struct {
	Pipeline string `json:"pipeline"`
	RunID    int64  `json:"run_id"`
	Attempt  int    `json:"attempt"`
	Rechecks int    `json:"rechecks"`
	Policy   string `json:"policy"`
}

// CheckPolicy is a push to the default branch.
type CheckPolicy struct {
	Delivery string `json:"delivery"`
	// Forced is set when the push may have dropped commits.
	Forced bool `json:"forced"`
}

// AnswerMergeGroup is a commit that GitHub's merge queue has made for a pull request.
type AnswerMergeGroup struct {
	Head string `json:"head"`
	Base string `json:"base"`
	// BaseRef is the branch that the queue merges into.
	BaseRef string `json:"base_ref"`
	// Branch is the queue's own for Head. Number and Parent come from its name, and all
	// three are zero if that cannot be read.
	Branch string `json:"branch"`
	Number int    `json:"number"`
	Parent string `json:"parent"`
}

// acceptMergeGroup wakes the pull request with the background job, so that the verdicts which that
// waits for are newer than the group. A number that is not stored may be nobody's.
func (s *Store) acceptMergeGroup(ctx context.Context, tx *sql.Tx, d Delivery) error {
	if err := noteRepo(ctx, tx, d.Repo); err != nil {
		return err
	}
	group := *d.MergeGroup
	group.BaseRef = plain(group.BaseRef)
	known, err := collect(ctx, tx, whole[int], `SELECT 1 FROM pulls WHERE repo_id = $1 AND number = $2 AND is_open`, d.Repo.ID, group.Number)
	if err == nil && len(known) > 0 {
		err = s.wake(ctx, tx, d, group.Number)
	}
	if err != nil {
		return err
	}
	return s.addBackgroundJob(ctx, tx, BackgroundJob{RepoID: d.Repo.ID, MergeGroup: &group})
}

// Claim stores a background job's intent to make a write. It is refused while an earlier claim
// of the same name is younger than lasts. Claims are kept and pruned as deliveries are.
func (s *Store) Claim(ctx context.Context, name string, now time.Time, lasts time.Duration) (granted bool, err error) {
	claimed, err := collect(ctx, s.db, whole[int], `
		INSERT INTO deliveries (id, received_at) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET received_at = $2 WHERE deliveries.received_at < $3 RETURNING 1`, plain(name), now.Unix(), now.Add(-lasts).Unix())
	return len(claimed) > 0, err
}

// Kind names the job in the queue.
func (BackgroundJob) Kind() string { return "chore" }

// BackgroundHandler does a background job. After an error it is tried again, and after a wait too.
type BackgroundHandler func(context.Context, pull.Repo, BackgroundJob) (wait time.Duration, err error)

// AddBackgroundJobs queues them.
func (s *Store) AddBackgroundJobs(ctx context.Context, background ...BackgroundJob) error {
	if len(background) == 0 {
		return nil
	}
	return s.inTx(ctx, func(tx *sql.Tx) (err error) {
		for _, work := range background {
			err = errors.Join(err, s.addBackgroundJob(ctx, tx, work))
		}
		return err
	})
}

func (s *Store) addBackgroundJob(ctx context.Context, tx *sql.Tx, work BackgroundJob) error {
	const attempts = 6
	_, err := s.queue.InsertTx(ctx, tx, work, &river.InsertOpts{Queue: backgroundQueue, MaxAttempts: attempts, UniqueOpts: oneAtATime()})
	return err
}

type backgroundWorker struct {
	river.WorkerDefaults[BackgroundJob]
	store  *Store
	handle BackgroundHandler
}

func (*backgroundWorker) Timeout(*river.Job[BackgroundJob]) time.Duration { return backgroundTimeout }

func (w *backgroundWorker) Work(ctx context.Context, job *river.Job[BackgroundJob]) error {
	repo := pull.Repo{ID: job.Args.RepoID}
	err := w.store.db.QueryRowContext(ctx, `SELECT installation_id, owner, name FROM repos WHERE id = $1`, repo.ID).Scan(&repo.Installation, &repo.Owner, &repo.Name)
	if err != nil {
		return err
	}
	// A background job starts again after a restart, so none holds up the server's end.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.store.stopping, cancel)()
	job.Args.QueuedAt, job.Args.LastTry = job.CreatedAt, job.Attempt >= job.MaxAttempts
	wait, err := w.handle(ctx, repo, job.Args)
	cutShort := err != nil && w.store.stopping.Err() != nil
	if wait > 0 || cutShort {
		return river.JobSnooze(wait)
	}
	return err
}
