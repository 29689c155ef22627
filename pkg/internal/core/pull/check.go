package pull

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// The names of the check runs. The sign-off's is a setting.
const (
	ReviewCheck = "sweepgate / review"
	SweepCheck  = "sweepgate / sweep"
)

// A check's statuses.
const (
	Queued     = "queued"
	InProgress = "in_progress"
	Completed  = "completed"
)

// The conclusions that our checks have. Never neutral or skipped, which would satisfy a ruleset.
const (
	Success        = "success"
	Failure        = "failure"
	Cancelled      = "cancelled"
	ActionRequired = "action_required"
)

// Check is a check run to post. Its JSON is both the request body and the input of the digest in its external id.
type Check struct {
	Name       string      `json:"name"`
	Head       string      `json:"head_sha,omitempty"`
	ExternalID string      `json:"external_id,omitempty"`
	DetailsURL string      `json:"details_url,omitempty"`
	Status     string      `json:"status,omitempty"`
	Conclusion string      `json:"conclusion,omitempty"`
	Output     CheckOutput `json:"output"`
	Buttons    []Button    `json:"actions,omitempty"`
}

// CheckOutput is what a check shows.
type CheckOutput struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// Annotation is a check's message at one line.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	// Level is "notice", "warning" or "failure".
	Level   string `json:"annotation_level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// Button is shown on a check once that is completed. Its identifier is the verb that it gives.
type Button struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// State is the check's conclusion or, until it has one, its status.
func (c Check) State() string { return cmp.Or(c.Conclusion, c.Status) }

// PostedCheck is a check run as GitHub has it.
type PostedCheck struct {
	ID                 int64
	Name, ExternalID   string
	Status, Conclusion string
	Annotations        int
}

// PostedChecks are the App's check runs on one commit.
type PostedChecks []PostedCheck

// Of returns the checks that were posted for one pull request.
func (p PostedChecks) Of(number int) PostedChecks {
	return group.Filter(p, func(check PostedCheck) bool { return ParseCheckID(check.ExternalID).Number == number })
}

// Latest returns the newest run of a check, which is the one that GitHub goes by. It is zero if there is none.
func (p PostedChecks) Latest(name string) PostedCheck {
	var latest PostedCheck
	for _, check := range p {
		if check.Name == name && check.ID > latest.ID {
			latest = check
		}
	}
	return latest
}

// CheckID is the content of a check run's external id. For a fork, nothing else in a check event names the pull request.
type CheckID struct {
	Number int
	// Digest is of the check's content.
	Digest string
	// Sweep and Attempt are those that the check shows, if any.
	Sweep   string
	Attempt int
}

func (c CheckID) String() string {
	if c.Sweep == "" {
		return fmt.Sprintf("%d:%s", c.Number, c.Digest)
	}
	return fmt.Sprintf("%d:%s:%s:%d", c.Number, c.Digest, c.Sweep, c.Attempt)
}

// ParseCheckID leaves zero what it cannot read.
func ParseCheckID(text string) CheckID {
	parts := append(strings.Split(text, ":"), "", "", "")
	number, _ := strconv.Atoi(parts[0])
	attempt, _ := strconv.Atoi(parts[3])
	return CheckID{max(number, 0), parts[1], parts[2], attempt}
}
