package queue

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// Reading several hundred artifacts takes this long at Buildkite's rate limit.
const backgroundTimeout = 15 * time.Minute

// BackgroundJob is slow work that no reconcile should wait for. Exactly one of its pointers is set. A job is dropped if an equal job is unfinished.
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
	// LastTry is set if an error will not be retried.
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
	sweep.Read
	Policy string `json:"policy"`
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
	// Branch is the queue's temporary branch for Head. Number and Parent come from its name. All three are zero if the name cannot be parsed.
	Branch string `json:"branch"`
	Number int    `json:"number"`
	Parent string `json:"parent"`
}

// Kind is the name under which River stores the job.
func (BackgroundJob) Kind() string { return "chore" }

// AddBackground queues a background job.
func (q *Queue) AddBackground(ctx context.Context, tx *sql.Tx, job BackgroundJob) error {
	const attempts = 6
	_, err := q.client.InsertTx(ctx, tx, job, &river.InsertOpts{Queue: backgroundQueue, MaxAttempts: attempts, UniqueOpts: oneAtATime})
	return err
}

type backgroundWorker struct {
	river.WorkerDefaults[BackgroundJob]
	queue *Queue
}

func (*backgroundWorker) Timeout(*river.Job[BackgroundJob]) time.Duration { return backgroundTimeout }

func (w *backgroundWorker) Work(ctx context.Context, job *river.Job[BackgroundJob]) error {
	// A shutdown does not wait for background jobs. They start again after the restart.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.queue.stopping, cancel)()
	job.Args.QueuedAt, job.Args.LastTry = job.CreatedAt, job.Attempt >= job.MaxAttempts
	wait, err := w.queue.background(ctx, job.Args)
	interrupted := err != nil && w.queue.stopping.Err() != nil
	if wait > 0 || interrupted {
		return river.JobSnooze(wait)
	}
	return err
}
