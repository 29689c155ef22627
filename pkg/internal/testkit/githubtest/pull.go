package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// PullSpec describes a pull request to open.
type PullSpec struct {
	Number int // 0 for the next free one
	Title  string
	Author string
	Head   string // a commit
	Target string // "" for the default branch
	Branch string // "" for one of its own
	Fork   bool
	Draft  bool
	// StackBase, unless it is "", makes it part of a stack whose lowest pull request is aimed at this branch.
	StackBase string
}

// SavedPull is the part of a pull request that a Snapshot holds.
type SavedPull struct {
	PullSpec
	// Base is the target's commit that GitHub shows, which lags.
	Base        string
	Closed      bool
	Labels      []string
	CreatedAt   time.Time  `json:"created_at"`
	UpdatedAt   time.Time  `json:"updated_at"`
	ClosedAt    *time.Time `json:"closed_at"`
	MergedAt    *time.Time `json:"merged_at"`
	MergeCommit string     `json:"merge_commit"`
	// Events are as the API lists them.
	Events   []map[string]any
	Comments []*Comment
}

// Pull is a pull request. Its methods are what people do on GitHub, and send the webhooks that GitHub would.
// Most of its fields change under the hub's lock, so read them from a Snapshot.
type Pull struct {
	SavedPull

	repo          *Repo
	past          standin.History[*Pull]
	branchDeleted bool
	// asyncMerge gives the result of the latest asynchronous merge, and makes it when first called.
	asyncMerge func() object
}

// Open opens a pull request.
func (r *Repo) Open(spec PullSpec) *Pull {
	p := &Pull{repo: r}
	r.hub.Act(func() {
		spec.Number, spec.Target = cmp.Or(spec.Number, len(r.pulls)+1), cmp.Or(spec.Target, DefaultBranch)
		p.SavedPull, r.pulls = SavedPull{PullSpec: spec, Base: r.branches[spec.Target], CreatedAt: r.hub.now()}, append(r.pulls, p)
		p.emit("opened", spec.Author, object{})
	})
	return p
}

// WebURL is the pull request's address for people.
func (p *Pull) WebURL() string { return fmt.Sprintf("%s/pull/%d", p.repo.WebURL(), p.Number) }

func (p *Pull) branch() string { return cmp.Or(p.Branch, fmt.Sprintf("change-%d", p.Number)) }

// headOwner owns the repository that the branch is in.
func (p *Pull) headOwner() string {
	if p.Fork {
		return p.Author
	}
	return p.repo.Owner
}

func label(name string) object { return object{"name": name} }

func (p *Pull) json() object {
	state := "open"
	if p.Closed {
		state = "closed"
	}
	return p.repo.hub.fill(pullFiller, object{
		"number": p.Number, "title": p.Title, "state": state, "draft": p.Draft, "user": user(p.Author), "labels": group.Map(p.Labels, label),
		"created_at": p.CreatedAt, "updated_at": p.UpdatedAt, "closed_at": p.ClosedAt, "merged_at": p.MergedAt, "merged": p.MergedAt != nil,
		"merge_commit_sha": p.MergeCommit, "mergeable": nil, "mergeable_state": "unknown", "html_url": p.WebURL(),
		"head": object{"ref": p.branch(), "sha": p.PullSpec.Head, "repo": p.repo.copyOf(p.headOwner())},
		"base": object{"ref": p.Target, "sha": p.Base, "repo": p.repo.json()},
	})
}

func (p *Pull) emit(action, sender string, payload object) {
	p.UpdatedAt = p.repo.hub.now()
	switch action {
	case "closed":
		p.ClosedAt = new(p.UpdatedAt)
	case "reopened":
		p.ClosedAt = nil
	}
	p.remember()
	payload["number"], payload["pull_request"] = p.Number, p.json()
	p.repo.emit("pull_request", action, sender, payload)
}

func (p *Pull) do(action, sender string, payload object, change func()) {
	p.repo.hub.Act(func() {
		change()
		p.emit(action, sender, payload)
	})
}

func (p *Pull) note(event, actor string, entry object) {
	entry["id"], entry["event"], entry["actor"], entry["created_at"] = p.repo.hub.nextID(), event, user(actor), p.repo.hub.now()
	p.Events = append(p.Events, entry)
}

// Head returns the head commit.
func (p *Pull) Head() string {
	return standin.Locked(p.repo.hub, func() string { return p.PullSpec.Head })
}

// Push adds a commit.
func (p *Pull) Push(message string, files Files) string {
	return p.ForcePush(p.repo.Commit(message, files, p.Head()))
}

// ForcePush makes any commit the head.
func (p *Pull) ForcePush(sha string) string {
	p.do("synchronize", p.Author, object{"after": sha}, func() { p.setHead(sha, p.Author) })
	return sha
}

func (p *Pull) setHead(sha, pusher string) {
	p.PullSpec.Head = sha
	for _, c := range p.Comments {
		if c.State == "APPROVED" && p.repo.rulesOf(p.Target).DismissStale {
			c.dismiss(pusher, object{"dismissal_message": nil, "dismissal_commit_id": sha})
		}
	}
}

// Label applies a label.
func (p *Pull) Label(actor, name string) {
	p.do("labeled", actor, object{"label": label(name)}, func() {
		p.Labels = append(p.Labels, name)
		p.note("labeled", actor, object{"label": label(name)})
	})
}

// Unlabel removes a label.
func (p *Pull) Unlabel(actor, name string) {
	p.do("unlabeled", actor, object{"label": label(name)}, func() {
		p.Labels = slices.DeleteFunc(p.Labels, func(own string) bool { return own == name })
		p.note("unlabeled", actor, object{"label": label(name)})
	})
}

// Close closes the pull request.
func (p *Pull) Close(actor string) { p.do("closed", actor, object{}, func() { p.Closed = true }) }

// Merge closes the pull request as merged. It moves no branch.
func (p *Pull) Merge(actor string) {
	p.do("closed", actor, object{}, func() { p.Closed, p.MergedAt = true, new(p.repo.hub.now()) })
}

// Reopen opens it again.
func (p *Pull) Reopen(actor string) { p.do("reopened", actor, object{}, func() { p.Closed = false }) }

// Ready ends the draft state.
func (p *Pull) Ready() {
	p.do("ready_for_review", p.Author, object{}, func() { p.Draft = false })
}

// Retitle changes the title, which changes nothing for sweepgate.
func (p *Pull) Retitle(title string) {
	p.do("edited", p.Author, object{"changes": object{"title": object{}}}, func() { p.Title = title })
}

// Retarget aims the pull request at another branch.
func (p *Pull) Retarget(branch string) {
	p.do("edited", p.Author, object{"changes": object{"base": object{}}}, func() {
		p.Target = branch
		p.note("base_ref_changed", p.Author, object{})
	})
}

func (r router) pullRoutes() {
	r.handle("GET ~/pulls", "pull_requests:read", func(req *request) answer {
		return ok(page(req, group.Filter(req.repo.pulls, func(p *Pull) bool { return !p.Closed }), (*Pull).json))
	})
	r.handle("GET ~/pulls/{number}", "pull_requests:read", func(req *request) answer {
		p, shown := req.pull, req.pull.json()
		maps.Copy(shown, p.mergeability(req.tipAsRead(p.Target)))
		if p.StackBase != "" {
			shown["stack"] = object{"base": object{"ref": p.StackBase, "sha": req.repo.tip(p.StackBase)}}
		}
		return ok(shown)
	})
	r.handle("GET ~/pulls/{number}/files", "pull_requests:read", func(req *request) answer {
		files := req.repo.changedFiles(req.repo.branches[req.pull.Target], req.pull.PullSpec.Head)
		return ok(page(req, files[:min(len(files), 3000)], group.Self))
	})
	r.handle("GET ~/issues/{number}/events", "pull_requests:read", func(req *request) answer { return ok(page(req, req.pull.Events, group.Self)) })
}
