package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Snapshot is a repository and its hub at one moment, less the options, tokens,
// calls and deliveries. Fixtures hold its JSON, so no field of it or of its parts is ever renamed.
type Snapshot struct {
	Now    time.Time
	LastID int64 `json:"last_id"`
	Teams  map[string]map[string]string

	ID          int64
	Owner, Name string
	// Git holds every commit, as a stream for git fast-import.
	Git             string
	Branches, Roles map[string]string
	Labels          []string
	Pulls           []SavedPull
	Checks          []SavedCheck
	Runs            []*Run
}

// SavedCheck is a check run in a Snapshot.
type SavedCheck struct {
	ID                   int64
	Name, Head           string
	ExternalID           string `json:"external_id"`
	DetailsURL           string `json:"details_url"`
	Status, Conclusion   string
	Title, Summary, Text string
	Annotations          []savedAnnotation `json:",omitempty"`
	Buttons              []struct{ Label, Description, Identifier string }
}

type savedAnnotation struct {
	Path                  string
	Line                  int
	EndLine               int `json:"end_line"`
	Level, Title, Message string
}

// clone returns a copy that shares no memory with s.
func (s Snapshot) clone() (copied Snapshot) {
	standin.Must(0, json.Unmarshal(standin.JSON(s), &copied))
	return copied
}

// Snapshot returns the present state. The repository's files must be UTF-8.
func (r *Repo) Snapshot() Snapshot {
	stream, h := r.export(), r.hub
	h.Lock()
	defer h.Unlock()
	return Snapshot{
		Now: h.now(), LastID: h.lastID, Teams: h.teams,
		ID: r.ID, Owner: r.Owner, Name: r.Name, Git: stream, Branches: r.branches, Roles: r.roles, Labels: r.labels,
		Pulls: group.Map(r.pulls, func(p *Pull) SavedPull { return p.SavedPull }), Checks: group.Map(r.checks, saveCheck), Runs: r.runs,
	}.clone()
}

// export gives each commit a ref first, as the branches are not git's own.
func (r *Repo) export() string {
	r.writing.Lock()
	defer r.writing.Unlock()
	var updates strings.Builder
	for line := range strings.Lines(standin.Must(r.exec("", "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"))) {
		if sha, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
			fmt.Fprintf(&updates, "update refs/saved/%s %[1]s\n", sha)
		}
	}
	standin.Must(r.exec(updates.String(), "update-ref", "--stdin"))
	stream := standin.Must(r.exec("", "fast-export", "--glob=refs/saved"))
	if !utf8.ValidString(stream) {
		panic("a file is not UTF-8, which JSON cannot hold")
	}
	return stream
}

// Restore turns a new repository into the snapshot's, and sets the hub's clock to that moment. It sends no webhook.
func (r *Repo) Restore(s Snapshot) {
	standin.Must(r.exec(s.Git, "fast-import", "--quiet"))
	s, h := s.clone(), r.hub
	h.Lock()
	defer h.Unlock()
	h.clockShift, h.lastID = time.Until(s.Now), s.LastID
	maps.Copy(h.teams, s.Teams)
	r.ID, r.Owner, r.Name, r.branches, r.roles, r.labels = s.ID, s.Owner, s.Name, s.Branches, s.Roles, s.Labels
	r.checks, r.runs = group.Map(s.Checks, restoreCheck), s.Runs
	for _, run := range r.runs {
		run.repo = r
	}
	for _, saved := range s.Pulls {
		p := &Pull{SavedPull: saved, repo: r}
		p.ClosedAt = cmp.Or(p.ClosedAt, p.MergedAt) // older fixtures lack it
		for _, c := range p.Comments {
			c.on = p
		}
		r.pulls = append(r.pulls, p)
	}
}

// Pull returns the pull request with a number, or nil.
func (r *Repo) Pull(number int) *Pull {
	return standin.Locked(r.hub, func() *Pull { return find(r.pulls, func(p *Pull) bool { return p.Number == number }) })
}

func saveCheck(c *Check) SavedCheck {
	return SavedCheck{
		ID: c.ID, Name: c.Name, Head: c.Head, ExternalID: c.ExternalID, DetailsURL: c.DetailsURL, Status: c.Status, Conclusion: c.Conclusion,
		Title: c.Output.Title, Summary: c.Output.Summary, Text: c.Output.Text, Buttons: c.Actions,
		Annotations: group.Map(c.Output.Annotations, func(a Annotation) savedAnnotation { return savedAnnotation(a) }),
	}
}

func restoreCheck(s SavedCheck) *Check {
	c := &Check{ID: s.ID, Name: s.Name, Head: s.Head, ExternalID: s.ExternalID, DetailsURL: s.DetailsURL, Status: s.Status, Conclusion: s.Conclusion}
	c.Output.Title, c.Output.Summary, c.Output.Text, c.Actions = s.Title, s.Summary, s.Text, s.Buttons
	c.Output.Annotations = group.Map(s.Annotations, func(a savedAnnotation) Annotation { return Annotation(a) })
	return c
}
