package webhook

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Delivery is the part of a webhook's payload that sweepgate reads. What an
// event does not carry is zero.
type Delivery struct {
	// ID is the delivery's GUID, which a redelivery keeps.
	ID    string `json:"-"`
	Event string `json:"-"`

	Action       string `json:"action"`
	Sender       User   `json:"sender"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`
	Repository struct {
		ID            int64  `json:"id"`
		Name          string `json:"name"`
		Owner         User   `json:"owner"`
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`

	PullRequest PullRequest `json:"pull_request"`
	Label       struct {
		Name string `json:"name"`
	} `json:"label"`
	Changes struct {
		Base *struct{} `json:"base"`
		Body *struct{} `json:"body"`
	} `json:"changes"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Comment Comment `json:"comment"`
	Review  Comment `json:"review"`

	CheckRun struct {
		Name       string `json:"name"`
		HeadSHA    string `json:"head_sha"`
		ExternalID string `json:"external_id"`
	} `json:"check_run"`
	RequestedAction struct {
		Identifier string `json:"identifier"`
	} `json:"requested_action"`
	CheckSuite struct {
		HeadSHA string `json:"head_sha"`
	} `json:"check_suite"`
	WorkflowRun struct {
		ID           int64  `json:"id"`
		HeadSHA      string `json:"head_sha"`
		DisplayTitle string `json:"display_title"`
	} `json:"workflow_run"`
	WorkflowJob struct {
		RunID int64 `json:"run_id"`
	} `json:"workflow_job"`

	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`

	// Run and Job add to WorkflowRun and WorkflowJob.
	Run Run `json:"-"`
	Job Job `json:"-"`

	// Ref and Forced are a push's.
	Ref    string `json:"ref"`
	Forced bool   `json:"forced"`
}

// User is a person, a bot or an organization.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// PullRequest is a pull request as it was when the event happened.
type PullRequest struct {
	Number    int       `json:"number"`
	UpdatedAt time.Time `json:"updated_at"`
	Head      Branch    `json:"head"`
	Base      Branch    `json:"base"`
}

// Branch is one end of a pull request.
type Branch struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// Comment is a comment or a review.
type Comment struct {
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	User      User      `json:"user"`
	CreatedAt time.Time `json:"created_at"`
}

// Run is a workflow run.
type Run struct {
	// Event is what started it.
	Event string `json:"event"`
	// Path is its workflow file's.
	Path string `json:"path"`
}

// Job is one job of a workflow run.
type Job struct {
	ID          int64     `json:"id"`
	Name        string    `json:"name"`
	URL         string    `json:"html_url"`
	Runner      string    `json:"runner_name"`
	Labels      []string  `json:"labels"`
	Attempt     int       `json:"run_attempt"`
	Conclusion  string    `json:"conclusion"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

// usedActions holds the events that are read, and their actions.
var usedActions = map[string][]string{
	"pull_request":                {"opened", "reopened", "synchronize", "edited", "labeled", "unlabeled", "ready_for_review", "converted_to_draft", "closed"},
	"pull_request_review":         {"submitted", "edited", "dismissed"},
	"pull_request_review_comment": {"created", "edited", "deleted"},
	"issue_comment":               {"created", "edited", "deleted"},
	"check_run":                   {"rerequested", "requested_action"},
	"check_suite":                 {"rerequested"},
	"workflow_run":                {"requested", "in_progress", "completed"},
	"workflow_job":                {"in_progress", "completed"},
	"push":                        {""},
	"merge_group":                 {"checks_requested"},
}

// Events returns the events that an App must subscribe to, in order. Only one that
// serves a merge queue needs merge_group too.
func Events() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(usedActions)), func(event string) bool { return event == "merge_group" })
}

var shaForm = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Uses reports whether such an event is handed to the inbox. An action of "" stands for any.
func Uses(event, action string) bool {
	return usedActions[event] != nil && (action == "" || slices.Contains(usedActions[event], action))
}

// decode returns nil for a sound payload that sweepgate has no use for.
func decode(event string, payload []byte) (*Delivery, error) {
	var peek *struct {
		Action string `json:"action"`
	}
	if err := json.Unmarshal(payload, &peek); err != nil || peek == nil {
		return nil, errors.New("the body is not a JSON object")
	}
	if !slices.Contains(usedActions[event], peek.Action) {
		return nil, nil
	}
	d := &Delivery{Event: event}
	if err := json.Unmarshal(payload, d); err != nil {
		return nil, err
	}
	if strings.HasPrefix(event, "workflow_") {
		details := struct {
			Run *Run `json:"workflow_run"`
			Job *Job `json:"workflow_job"`
		}{&d.Run, &d.Job}
		if err := json.Unmarshal(payload, &details); err != nil {
			return nil, err
		}
	}
	switch {
	case d.Repository.ID == 0 || d.Repository.Name == "" || d.Repository.Owner.Login == "":
		return nil, errors.New("the payload names no repository")
	case strings.HasPrefix(event, "pull_request") && d.PullRequest.Number <= 0:
		return nil, errors.New("the payload names no pull request")
	case event == "merge_group" && (!shaForm.MatchString(d.MergeGroup.HeadSHA) || !shaForm.MatchString(d.MergeGroup.BaseSHA)):
		return nil, errors.New("the payload does not name the merge group's commits")
	case d.Installation.ID == 0, event == "issue_comment" && d.Issue.PullRequest == nil:
		return nil, nil
	}
	return d, nil
}
