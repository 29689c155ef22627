// Package ci describes runs and their jobs in terms that fit every CI system.
package ci

import (
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Conclusion is how a run or a job ended, or "" until then. An adapter may pass on other values. They are shown as they are, and never count as success.
type Conclusion string

// The conclusions that decisions tell apart.
const (
	Succeeded Conclusion = "success"
	Failed    Conclusion = "failure"
	Cancelled Conclusion = "cancelled"
	Skipped   Conclusion = "skipped"
	TimedOut  Conclusion = "timed_out"
	// NeedsApproval is a run that waits for a person.
	NeedsApproval Conclusion = "action_required"
)

// Run is one run of a pipeline, at its latest attempt.
type Run struct {
	// ID is unique among all of the repository's pipelines.
	ID int64
	// Number is what people know it by, where that is not the ID.
	Number   int64
	URL      string
	Pipeline string
	// CorrelationID is that of the dispatch that started it, or "".
	CorrelationID string
	// Head is the commit that the CI system checked out for it.
	Head       string
	Attempt    int
	Done       bool
	Conclusion Conclusion
	CreatedAt  time.Time
	UpdatedAt  time.Time
	// External marks a run for the pull request's head that the repository started by itself.
	External bool
	// Trusted marks an external run that used the default branch's pipeline, and not the pull request's own.
	Trusted bool
	// Reusable marks a kind of run whose results the repository can publish at the merge.
	Reusable bool
	// Gone marks a run that the CI system does not know; only its ID is set.
	Gone bool
	// Jobs are those that count for Attempt. They are nil until they are read.
	Jobs []Job
	// JobsUnread is set if that read failed. Jobs then holds only what was known before.
	JobsUnread bool
	// RetriedJobs are the earlier tries, from a system that sends the jobs with the run. They are only stored.
	RetriedJobs []Job
}

// Artifact is a file, or an archive of files, that a run left.
type Artifact struct {
	ID        int64
	Ref       string // where its adapter finds it, if the id does not tell
	Name      string // a single file's is its path
	Size      int64  // as it is downloaded
	CreatedAt time.Time
	Expired   bool
}

// Query asks for runs whose ids are not known.
type Query struct {
	Kind QueryKind
	// DispatchedRuns uses Pipeline, Since and CorrelationID. PushRuns uses Pipeline, Since and Commit.
	Pipeline, CorrelationID, Commit string
	Since                           time.Time
}

// QueryKind says which runs a query is after.
type QueryKind int

// The kinds of query.
const (
	// DispatchedRuns are those with one correlation id.
	DispatchedRuns QueryKind = iota
	// ExternalRuns are those that the repository started for the head.
	ExternalRuns
	// ReusableRuns are those that the repository started for any commit of the pull
	// request, and whose results it can publish.
	ReusableRuns
	// PushRuns are the runs that the push of Commit started.
	PushRuns
)

var correlationIDForm = lazy.Regexp(`\bsg-[0-9a-f]{12}\b`)

// NewCorrelationID makes the id by which a dispatch's run is found again.
func NewCorrelationID(random [6]byte) string { return fmt.Sprintf("sg-%x", random) }

// CorrelationIDIn returns the correlation id in a text, or "".
func CorrelationIDIn(text string) string { return correlationIDForm().FindString(text) }
