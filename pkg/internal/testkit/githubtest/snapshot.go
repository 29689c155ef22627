package githubtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Snapshot is a repository and its hub at one moment, less the options, tokens,
// calls and deliveries. Fixtures hold its JSON, so its keys are never renamed.
type Snapshot struct {
	Now    time.Time                    `json:"now"`
	LastID int64                        `json:"last_id"`
	Teams  map[string]map[string]string `json:"teams"`

	ID    int64  `json:"id"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// Git holds every commit, as a stream for git fast-import.
	Git      string            `json:"git"`
	Branches map[string]string `json:"branches"`
	Roles    map[string]string `json:"roles"`
	Labels   []string          `json:"labels,omitempty"`
	Pulls    []SavedPull       `json:"pulls"`
	Checks   []SavedCheck      `json:"checks"`
	Runs     []SavedRun        `json:"runs"`
}

// SavedPull is a pull request in a Snapshot.
type SavedPull struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Author    string    `json:"author"`
	Head      string    `json:"head"`
	Target    string    `json:"target"`
	Base      string    `json:"base"`
	Branch    string    `json:"branch,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Fork      bool      `json:"fork,omitempty"`
	Draft     bool      `json:"draft,omitempty"`
	Closed    bool      `json:"closed,omitempty"`
	Merged    bool      `json:"merged,omitempty"`
	Labels    []string  `json:"labels,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
	// MergedAt and MergeCommit are set once it is merged.
	MergedAt    *time.Time `json:"merged_at,omitempty"`
	MergeCommit string     `json:"merge_commit,omitempty"`
	// Events are as the API lists them.
	Events   []map[string]any `json:"events,omitempty"`
	Comments []SavedComment   `json:"comments,omitempty"`
}

// SavedComment is a comment, review or inline comment in a Snapshot.
type SavedComment struct {
	ID        int64     `json:"id"`
	Kind      string    `json:"kind"`
	Author    string    `json:"author"`
	Body      string    `json:"body"`
	Path      string    `json:"path,omitempty"`
	Line      int       `json:"line,omitempty"`
	Commit    string    `json:"commit,omitempty"`
	Reactions []string  `json:"reactions,omitempty"`
	State     string    `json:"state"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// SavedCheck is a check run in a Snapshot.
type SavedCheck struct {
	ID          int64             `json:"id"`
	Name        string            `json:"name"`
	Head        string            `json:"head"`
	ExternalID  string            `json:"external_id"`
	DetailsURL  string            `json:"details_url"`
	Status      string            `json:"status"`
	Conclusion  string            `json:"conclusion,omitempty"`
	Title       string            `json:"title"`
	Summary     string            `json:"summary"`
	Text        string            `json:"text,omitempty"`
	Annotations []SavedAnnotation `json:"annotations,omitempty"`
	Buttons     []SavedButton     `json:"buttons,omitempty"`
}

// SavedAnnotation is an annotation of a SavedCheck.
type SavedAnnotation struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Level   string `json:"level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// SavedButton is a button of a SavedCheck.
type SavedButton struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// SavedRun is a workflow run in a Snapshot.
type SavedRun struct {
	ID               int64             `json:"id"`
	Workflow         string            `json:"workflow"`
	Title            string            `json:"title"`
	Ref              string            `json:"ref"`
	Inputs           map[string]string `json:"inputs,omitempty"`
	Event            string            `json:"event"`
	Head             string            `json:"head"`
	HeadOwner        string            `json:"head_owner,omitempty"`
	Actor            string            `json:"actor,omitempty"`
	Attempt          int               `json:"attempt"`
	Conclusion       string            `json:"conclusion,omitempty"`
	CreatedAt        time.Time         `json:"created_at"`
	UpdatedAt        time.Time         `json:"updated_at"`
	ListedAt         time.Time         `json:"listed_at"`
	IgnoresCancel    bool              `json:"ignores_cancel,omitempty"`
	ArtifactsExpired bool              `json:"artifacts_expired,omitempty"`
	Jobs             []SavedJob        `json:"jobs,omitempty"`
	Artifacts        []SavedArtifact   `json:"artifacts,omitempty"`
}

// SavedArtifact is an artifact of a SavedRun.
type SavedArtifact struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Zip       []byte    `json:"zip"`
	CreatedAt time.Time `json:"created_at"`
}

// SavedJob is a job of a SavedRun.
type SavedJob struct {
	ID         int64         `json:"id"`
	Attempt    int           `json:"attempt"`
	Name       string        `json:"name"`
	Conclusion string        `json:"conclusion,omitempty"`
	Runner     string        `json:"runner,omitempty"`
	Label      string        `json:"label,omitempty"`
	Log        string        `json:"log,omitempty"`
	Note       string        `json:"note,omitempty"`
	Duration   time.Duration `json:"nanoseconds,omitempty"`
	EndedAt    time.Time     `json:"ended_at,omitzero"`
}

func convert[From, To any](items []From, one func(From) To) []To {
	var all []To
	for _, item := range items {
		all = append(all, one(item))
	}
	return all
}

// Snapshot returns the present state. The repository's files must be UTF-8.
func (r *Repo) Snapshot() (Snapshot, error) {
	stream, err := r.export()
	h := r.hub
	return locked(h, func() Snapshot {
		return Snapshot{
			Now: h.now(), LastID: h.lastID, Teams: maps.Clone(h.teams),
			ID: r.ID, Owner: r.Owner, Name: r.Name, Git: stream, Branches: maps.Clone(r.branches), Roles: maps.Clone(r.roles), Labels: slices.Clone(r.labels),
			Pulls: convert(r.pulls, savePull), Checks: convert(r.checks, saveCheck), Runs: convert(r.runs, saveRun),
		}
	}), err
}

// export gives each commit a ref first, as the branches are not git's own.
func (r *Repo) export() (string, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	objects, err := r.exec("", "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return "", err
	}
	var updates strings.Builder
	for line := range strings.Lines(objects) {
		if sha, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
			fmt.Fprintf(&updates, "update refs/saved/%s %[1]s\n", sha)
		}
	}
	if _, err := r.exec(updates.String(), "update-ref", "--stdin"); err != nil {
		return "", err
	}
	stream, err := r.exec("", "fast-export", "--glob=refs/saved")
	if err == nil && !utf8.ValidString(stream) {
		err = errors.New("a file is not UTF-8, which JSON cannot hold")
	}
	return stream, err
}

// Restore makes a new repository into the snapshot's, and sets the hub's clock
// to that moment. It sends no event.
func (r *Repo) Restore(s Snapshot) error {
	if _, err := r.exec(s.Git, "fast-import", "--quiet"); err != nil {
		return err
	}
	h := r.hub
	h.act(func() {
		h.clockShift, h.lastID = time.Until(s.Now), s.LastID
		maps.Copy(h.teams, s.Teams)
		maps.Copy(r.branches, s.Branches)
		maps.Copy(r.roles, s.Roles)
		r.ID, r.Owner, r.Name, r.labels = s.ID, s.Owner, s.Name, slices.Clone(s.Labels)
		r.pulls, r.checks, r.runs = convert(s.Pulls, r.restorePull), convert(s.Checks, restoreCheck), convert(s.Runs, r.restoreRun)
	})
	return nil
}

// Pull returns the pull request with a number, or nil.
func (r *Repo) Pull(number int) *Pull {
	return locked(r.hub, func() *Pull { return find(r.pulls, func(p *Pull) bool { return p.Number == number }) })
}

func savePull(p *Pull) SavedPull {
	return SavedPull{
		Number: p.Number, Title: p.spec.Title, Author: p.spec.Author, Head: p.spec.Head, Target: p.spec.Target, Base: p.staleBase, Branch: p.spec.Branch, CreatedAt: p.createdAt,
		Fork: p.spec.Fork, Draft: p.spec.Draft, Closed: p.closed, Merged: p.merged, Labels: slices.Clone(p.labels), UpdatedAt: p.updatedAt, Events: slices.Clone(p.log),
		MergedAt: p.mergedAt, MergeCommit: p.mergeCommit,
		Comments: convert(p.comments, func(c *Comment) SavedComment {
			return SavedComment{
				ID: c.ID, Kind: string(c.Kind), Author: c.Author, Body: c.Body, Path: c.Path, Line: c.Line, Commit: c.Commit,
				Reactions: slices.Clone(c.Reactions), State: c.state, CreatedAt: c.createdAt, UpdatedAt: c.updatedAt,
			}
		}),
	}
}

func (r *Repo) restorePull(s SavedPull) *Pull {
	p := &Pull{
		Number: s.Number, repo: r, spec: PullSpec{Number: s.Number, Title: s.Title, Author: s.Author, Head: s.Head, Target: s.Target, Branch: s.Branch, Fork: s.Fork, Draft: s.Draft},
		staleBase: s.Base, closed: s.Closed, merged: s.Merged, labels: slices.Clone(s.Labels), updatedAt: s.UpdatedAt, log: slices.Clone(s.Events),
		createdAt: s.CreatedAt, closedAt: s.MergedAt, mergedAt: s.MergedAt, mergeCommit: s.MergeCommit,
	}
	p.comments = convert(s.Comments, func(c SavedComment) *Comment {
		return &Comment{
			ID: c.ID, Kind: pull.CommentKind(c.Kind), Author: c.Author, Body: c.Body, Path: c.Path, Line: c.Line, Commit: c.Commit,
			Reactions: slices.Clone(c.Reactions), state: c.State, createdAt: c.CreatedAt, updatedAt: c.UpdatedAt, on: p,
		}
	})
	return p
}

func saveCheck(c *Check) SavedCheck {
	s := SavedCheck{
		ID: c.ID, Name: c.Name, Head: c.Head, ExternalID: c.ExternalID, DetailsURL: c.DetailsURL, Status: c.Status, Conclusion: c.Conclusion,
		Title: c.Output.Title, Summary: c.Output.Summary, Text: c.Output.Text,
		Annotations: convert(c.Output.Annotations, func(a Annotation) SavedAnnotation { return SavedAnnotation(a) }),
	}
	for _, action := range c.Actions {
		s.Buttons = append(s.Buttons, SavedButton(action))
	}
	return s
}

func restoreCheck(s SavedCheck) *Check {
	c := &Check{ID: s.ID, Name: s.Name, Head: s.Head, ExternalID: s.ExternalID, DetailsURL: s.DetailsURL, Status: s.Status, Conclusion: s.Conclusion}
	c.Output.Title, c.Output.Summary, c.Output.Text = s.Title, s.Summary, s.Text
	c.Output.Annotations = convert(s.Annotations, func(a SavedAnnotation) Annotation { return Annotation(a) })
	for _, button := range s.Buttons {
		c.Actions = append(c.Actions, struct{ Label, Description, Identifier string }(button))
	}
	return c
}

func saveRun(r *Run) SavedRun {
	return SavedRun{
		ID: r.ID, Workflow: r.Workflow, Title: r.Title, Ref: r.Ref, Inputs: r.Inputs, Event: r.event, Head: r.head, Attempt: r.attempt, Conclusion: r.conclusion,
		HeadOwner: r.headOwner, Actor: r.actor, CreatedAt: r.createdAt, UpdatedAt: r.updatedAt, ListedAt: r.listedAt, IgnoresCancel: r.stubborn, ArtifactsExpired: r.artifactsExpired,
		Artifacts: convert(r.artifacts, func(a *artifact) SavedArtifact { return SavedArtifact{a.id, a.name, a.content, a.createdAt} }),
		Jobs: convert(r.jobs, func(j *Job) SavedJob {
			return SavedJob{
				ID: j.id, Attempt: j.attempt, Name: j.Name, Conclusion: j.Conclusion, Runner: j.Runner, Label: j.Label,
				Log: j.Log, Note: j.Note, Duration: j.Duration, EndedAt: j.endedAt,
			}
		}),
	}
}

func (r *Repo) restoreRun(s SavedRun) *Run {
	return &Run{
		headOwner: s.HeadOwner, actor: s.Actor,
		ID: s.ID, Workflow: s.Workflow, Title: s.Title, Ref: s.Ref, Inputs: s.Inputs, repo: r, event: s.Event, head: s.Head, attempt: s.Attempt, conclusion: s.Conclusion,
		createdAt: s.CreatedAt, updatedAt: s.UpdatedAt, listedAt: s.ListedAt, stubborn: s.IgnoresCancel, artifactsExpired: s.ArtifactsExpired,
		artifacts: convert(s.Artifacts, func(a SavedArtifact) *artifact { return &artifact{a.ID, a.Name, a.Zip, a.CreatedAt} }),
		jobs: convert(s.Jobs, func(j SavedJob) *Job {
			return &Job{
				id: j.ID, attempt: j.Attempt, Name: j.Name, Conclusion: j.Conclusion, Runner: j.Runner, Label: j.Label,
				Log: j.Log, Note: j.Note, Duration: j.Duration, endedAt: j.EndedAt,
			}
		}),
	}
}
