package github

import (
	"context"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

type userJSON struct{ Login, Type string }

type branchJSON struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		ID            int64  `json:"id"`
		HTMLURL       string `json:"html_url"`
		DefaultBranch string `json:"default_branch"`
	} `json:"repo"` // null for a fork that was deleted
}

type pullJSON struct {
	Number    int         `json:"number"`
	Title     string      `json:"title"`
	State     string      `json:"state"`
	Draft     bool        `json:"draft"`
	Merged    bool        `json:"merged"`
	User      userJSON    `json:"user"`
	Head      branchJSON  `json:"head"`
	Base      branchJSON  `json:"base"`
	Labels    []*gh.Label `json:"labels"`
	CreatedAt time.Time   `json:"created_at"`
	ClosedAt  time.Time   `json:"closed_at"`
	MergedAt  time.Time   `json:"merged_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	// MergeCommit is a test merge until MergedAt is set.
	MergeCommit    string `json:"merge_commit_sha"`
	Mergeable      *bool  `json:"mergeable"` // null until GitHub has tried
	MergeableState string `json:"mergeable_state"`
}

func (p pullJSON) request() pull.PullRequest {
	request := pull.PullRequest{
		Number: p.Number, Title: p.Title, Author: p.User.Login, Open: p.State == "open", Draft: p.Draft,
		Fork: p.Head.Repo.ID != p.Base.Repo.ID, Head: p.Head.SHA, HeadBranch: p.Head.Ref, BaseRef: p.Base.Ref,
		DefaultBranch: p.Base.Repo.DefaultBranch, RepoURL: p.Base.Repo.HTMLURL, UpdatedAt: p.UpdatedAt,
		CreatedAt: p.CreatedAt, ClosedAt: p.ClosedAt, MergedAt: p.MergedAt, HeadRepoID: p.Head.Repo.ID, HeadRepoURL: p.Head.Repo.HTMLURL,
		Conflicts: p.Mergeable != nil && !*p.Mergeable, MustUpdate: p.MergeableState == "behind", Labels: group.Map(p.Labels, (*gh.Label).GetName),
	}
	if !p.MergedAt.IsZero() {
		request.MergeCommit = p.MergeCommit
	}
	return request
}

// Pull reads a pull request.
func (r *Repo) Pull(ctx context.Context, number int) (pull.PullRequest, error) {
	answer, err := get[pullJSON](ctx, r.conn, r.path("pulls/%d", number))
	return answer.request(), err
}

// OpenPulls lists the open pull requests.
func (r *Repo) OpenPulls(ctx context.Context) ([]pull.PullRequest, error) {
	answers, err := list[pullJSON](ctx, r.conn, r.path("pulls?state=open"))
	return group.Map(answers, pullJSON.request), err
}

// Labels lists the names of the labels that the repository offers.
func (r *Repo) Labels(ctx context.Context) ([]string, error) {
	labels, err := list[*gh.Label](ctx, r.conn, r.path("labels"))
	return group.Map(labels, (*gh.Label).GetName), err
}

// Patches returns the patches of up to 3,000 of a pull request's files, by path.
func (r *Repo) Patches(ctx context.Context, number int) (map[string]string, error) {
	files, err := list[*gh.CommitFile](ctx, r.conn, r.path("pulls/%d/files", number))
	return patchesOf(files), err
}

// LabelLog returns who applied and removed labels, oldest first. The log does
// not say at which commit.
func (r *Repo) LabelLog(ctx context.Context, number int) ([]pull.Event, error) {
	log, err := r.issueEvents(ctx, number)
	var events []pull.Event
	for _, e := range log {
		if kind := eventKinds[e.GetEvent()]; kind != "" {
			events = append(events, pull.Event{Kind: kind, At: e.GetCreatedAt().Time, Actor: e.GetActor().GetLogin(), Label: e.GetLabel().GetName(), Recovered: true})
		}
	}
	return events, err
}

var eventKinds = map[string]pull.EventKind{
	"labeled": pull.Labeled, "unlabeled": pull.Unlabeled, "base_ref_changed": pull.Retargeted, "automatic_base_change_succeeded": pull.Retargeted,
}

func (r *Repo) issueEvents(ctx context.Context, number int) ([]gh.IssueEvent, error) {
	return list[gh.IssueEvent](ctx, r.conn, r.path("issues/%d/events", number))
}
