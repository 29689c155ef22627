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

// Delivery is the part of a webhook's payload that sweepgate reads. Fields that the event lacks are zero.
type Delivery struct {
	// ID is the delivery's GUID, which a redelivery keeps.
	ID    string `json:"-"`
	Event string `json:"-"`

	Action       string
	Sender       User
	Installation struct{ ID int64 }
	Repository   struct {
		ID            int64
		Name          string
		Owner         User
		DefaultBranch string `json:"default_branch"`
	}

	PullRequest struct {
		Number     int
		UpdatedAt  time.Time `json:"updated_at"`
		Head, Base struct{ Ref, SHA string }
	} `json:"pull_request"`
	Label   struct{ Name string }
	Changes struct{ Base, Body *struct{} }
	Issue   struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment, Review Comment

	CheckRun        Check                       `json:"check_run"`
	CheckSuite      Check                       `json:"check_suite"`
	RequestedAction struct{ Identifier string } `json:"requested_action"`

	WorkflowRun struct {
		ID           int64
		HeadSHA      string `json:"head_sha"`
		DisplayTitle string `json:"display_title"`
		// Event is what started the run, and Path its workflow's file.
		Event, Path string
	} `json:"workflow_run"`
	WorkflowJob Job `json:"workflow_job"`

	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`

	// Ref and Forced are set for a push.
	Ref    string
	Forced bool
}

// User is a person, a bot or an organization.
type User struct{ Login, Type string }

// Comment is a comment or a review.
type Comment struct {
	ID        int64
	Body      string
	User      User
	CreatedAt time.Time `json:"created_at"`
}

// Job is a job of a workflow run. GitHub's REST API shows it in the same form.
type Job struct {
	ID                 int64
	RunID              int64 `json:"run_id"`
	Name               string
	URL                string `json:"html_url"`
	Runner             string `json:"runner_name"`
	Labels             []string
	Attempt            int `json:"run_attempt"`
	Status, Conclusion string
	StartedAt          time.Time `json:"started_at"`
	CompletedAt        time.Time `json:"completed_at"`
}

// Check is a check run or a check suite.
type Check struct {
	Name       string
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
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

// Events returns the events that the App must subscribe to, sorted. With a merge queue, it also needs merge_group.
func Events() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(usedActions)), func(event string) bool { return event == "merge_group" })
}

var shaForm = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Uses reports whether such an event is handed to the inbox. An action of "" stands for any.
func Uses(event, action string) bool {
	return usedActions[event] != nil && (action == "" || slices.Contains(usedActions[event], action))
}

// decode returns nil for a valid payload that sweepgate does not use.
func decode(event string, payload []byte) (*Delivery, error) {
	var peek *struct{ Action string }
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
