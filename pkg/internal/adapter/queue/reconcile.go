package queue

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// Reconcile is the job of reconciling a pull request. A pull request has at most one.
type Reconcile struct {
	RepoID int64 `json:"repo_id"`
	Number int   `json:"number"`
}

// Kind is the name under which River stores the job.
func (Reconcile) Kind() string { return "look" }

// Options say when a reconcile should run.
type Options struct {
	// Urgent sends the job to the workers that only cancel runs.
	Urgent bool
	// LowPriority lets other jobs go first.
	LowPriority bool
	Delay       time.Duration
}

// Add queues a reconcile. If the pull request has a waiting job, that job becomes due at once. A running job is left alone.
func (q *Queue) Add(ctx context.Context, tx *sql.Tx, job Reconcile, options Options) error {
	insert := &river.InsertOpts{Queue: river.QueueDefault, Priority: river.PriorityDefault, UniqueOpts: oneAtATime}
	if options.Urgent {
		insert.Queue = stopQueue
	}
	if options.LowPriority {
		insert.Priority++
	}
	if options.Delay > 0 {
		insert.ScheduledAt = time.Now().Add(options.Delay)
	}
	result, err := q.client.InsertTx(ctx, tx, job, insert)
	if err != nil || !result.UniqueSkippedAsDuplicate || result.Job.State == rivertype.JobStateRunning {
		return err
	}
	if options.Urgent {
		_, err = tx.ExecContext(ctx, `UPDATE river_job SET queue = $2 WHERE id = $1 AND state <> 'running'`, result.Job.ID, stopQueue)
	}
	if err == nil && result.Job.ScheduledAt.After(time.Now()) {
		_, err = q.client.JobRetryTx(ctx, tx, result.Job.ID)
	}
	return err
}

// Attempt is one worker's run of a reconcile job.
type Attempt struct {
	Reconcile
	// Urgent is set if the worker is one of those that only cancel runs.
	Urgent bool

	queue *Queue
	job   *river.Job[Reconcile]
}

func (q *Queue) workOnReconcile(ctx context.Context, job *river.Job[Reconcile]) error {
	if q.lease != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer q.lease.onExpiry(cancel)()
	}
	return q.reconcile(ctx, Attempt{job.Args, job.Queue == stopQueue, q, job})
}

// IsCurrent reports false once the job has been given to another worker.
func (a Attempt) IsCurrent(ctx context.Context) (current bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM river_job WHERE id = $1 AND attempt = $2 AND state = 'running')`
	err = a.queue.db.QueryRowContext(ctx, query, a.job.ID, a.job.Attempt).Scan(&current)
	return current, err
}

// Complete ends the job, so that the same transaction can add the pull request's next job.
func (a Attempt) Complete(ctx context.Context, tx *sql.Tx) error {
	_, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, a.job)
	return err
}
