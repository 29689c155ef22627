package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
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

// Pull is a pull request. Its methods are what people do on GitHub, and send
// the events that GitHub would.
type Pull struct {
	Number int

	repo      *Repo
	spec      PullSpec
	staleBase string
	closed    bool
	closedAt  *time.Time
	merged    bool
	mergedAt  *time.Time
	labels    []string
	createdAt time.Time
	updatedAt time.Time
	log       []object
	comments  []*Comment
	past      history[*Pull]

	mergeCommit   string
	branchDeleted bool
	// asyncMerge gives the result of the latest asynchronous merge, and makes it when first called.
	asyncMerge func() object
}

// Open opens a pull request.
func (r *Repo) Open(spec PullSpec) *Pull {
	spec.Target = cmp.Or(spec.Target, DefaultBranch)
	p := &Pull{repo: r, spec: spec}
	r.hub.act(func() {
		p.Number, p.staleBase, r.pulls = cmp.Or(spec.Number, len(r.pulls)+1), r.branches[spec.Target], append(r.pulls, p)
		p.createdAt = r.hub.now()
		p.emit("opened", spec.Author, object{})
	})
	return p
}

// WebURL is the pull request's address for people.
func (p *Pull) WebURL() string { return fmt.Sprintf("%s/pull/%d", p.repo.WebURL(), p.Number) }

func (p *Pull) branch() string { return cmp.Or(p.spec.Branch, fmt.Sprintf("change-%d", p.Number)) }

// headOwner owns the repository that the branch is in.
func (p *Pull) headOwner() string {
	if p.spec.Fork {
		return p.spec.Author
	}
	return p.repo.Owner
}

func label(name string) object { return object{"name": name} }

func (p *Pull) json() object {
	state, labels := "open", []object{}
	if p.closed {
		state = "closed"
	}
	for _, name := range p.labels {
		labels = append(labels, label(name))
	}
	var mergeCommit *string
	if p.mergeCommit != "" {
		mergeCommit = &p.mergeCommit
	}
	return p.repo.hub.fill(pullFiller, object{
		"merge_commit_sha": mergeCommit, "mergeable": nil, "mergeable_state": "unknown",
		"number": p.Number, "title": p.spec.Title, "state": state, "merged": p.merged, "merged_at": p.mergedAt, "draft": p.spec.Draft, "user": user(p.spec.Author),
		"labels": labels, "created_at": p.createdAt, "updated_at": p.updatedAt, "closed_at": p.closedAt, "html_url": p.WebURL(),
		"head": object{"ref": p.branch(), "sha": p.spec.Head, "repo": p.repo.copyOf(p.headOwner())},
		"base": object{"ref": p.spec.Target, "sha": p.staleBase, "repo": p.repo.json()},
	})
}

func (p *Pull) emit(action, sender string, payload object) {
	p.updatedAt = p.repo.hub.now()
	switch action {
	case "closed":
		p.closedAt = new(p.updatedAt)
	case "reopened":
		p.closedAt = nil
	}
	p.remember()
	payload["number"], payload["pull_request"] = p.Number, p.json()
	p.repo.emit("pull_request", action, sender, payload)
}

func (p *Pull) do(action, sender string, payload object, change func()) {
	p.repo.hub.act(func() {
		change()
		p.emit(action, sender, payload)
	})
}

func (p *Pull) note(event, actor string, entry object) {
	entry["id"], entry["event"], entry["actor"], entry["created_at"] = p.repo.hub.nextID(), event, user(actor), p.repo.hub.now()
	p.log = append(p.log, entry)
}

// Head returns the head commit.
func (p *Pull) Head() string { return locked(p.repo.hub, func() string { return p.spec.Head }) }

// Push adds a commit.
func (p *Pull) Push(message string, files Files) string {
	return p.ForcePush(p.repo.Commit(message, files, p.Head()))
}

// ForcePush makes any commit the head.
func (p *Pull) ForcePush(sha string) string {
	p.do("synchronize", p.spec.Author, object{"after": sha}, func() { p.setHead(sha, p.spec.Author) })
	return sha
}

func (p *Pull) setHead(sha, pusher string) {
	p.spec.Head = sha
	for _, c := range p.comments {
		if c.state == "APPROVED" && p.repo.rulesOf(p.spec.Target).DismissStale {
			c.dismiss(pusher, object{"dismissal_message": nil, "dismissal_commit_id": sha})
		}
	}
}

// Label applies a label.
func (p *Pull) Label(actor, name string) {
	p.do("labeled", actor, object{"label": label(name)}, func() {
		p.labels = append(p.labels, name)
		p.note("labeled", actor, object{"label": label(name)})
	})
}

// Unlabel removes a label.
func (p *Pull) Unlabel(actor, name string) {
	p.do("unlabeled", actor, object{"label": label(name)}, func() {
		p.labels = slices.DeleteFunc(p.labels, func(own string) bool { return own == name })
		p.note("unlabeled", actor, object{"label": label(name)})
	})
}

// Close closes the pull request.
func (p *Pull) Close(actor string) { p.do("closed", actor, object{}, func() { p.closed = true }) }

// Merge closes the pull request as merged. It moves no branch.
func (p *Pull) Merge(actor string) {
	p.do("closed", actor, object{}, func() { p.closed, p.merged, p.mergedAt = true, true, new(p.repo.hub.now()) })
}

// Reopen opens it again.
func (p *Pull) Reopen(actor string) { p.do("reopened", actor, object{}, func() { p.closed = false }) }

// Ready ends the draft state.
func (p *Pull) Ready() {
	p.do("ready_for_review", p.spec.Author, object{}, func() { p.spec.Draft = false })
}

// Retitle changes the title, which changes nothing for sweepgate.
func (p *Pull) Retitle(title string) {
	p.do("edited", p.spec.Author, object{"changes": object{"title": object{}}}, func() { p.spec.Title = title })
}

// Retarget aims the pull request at another branch.
func (p *Pull) Retarget(branch string) {
	p.do("edited", p.spec.Author, object{"changes": object{"base": object{}}}, func() {
		p.spec.Target = branch
		p.note("base_ref_changed", p.spec.Author, object{})
	})
}

// withPull finds the pull request in the path.
func withPull(do func(*request, *Pull) answer) endpoint {
	return func(req *request) answer {
		p := find(req.repo.pulls, func(p *Pull) bool { return int64(p.Number) == req.id("number") })
		if p == nil {
			return notFound()
		}
		return do(req, p.asRead(req))
	}
}

func (r router) pullRoutes() {
	r.handle("GET ~/pulls", "pull_requests:read", func(req *request) answer {
		return ok(page(req, slices.DeleteFunc(slices.Clone(req.repo.pulls), func(p *Pull) bool { return p.closed }), (*Pull).json))
	})
	r.handle("GET ~/pulls/{number}", "pull_requests:read", withPull(func(req *request, p *Pull) answer {
		shown := p.json()
		maps.Copy(shown, p.mergeability(req.tipAsRead(p.spec.Target)))
		if base := p.spec.StackBase; base != "" {
			shown["stack"] = object{"base": object{"ref": base, "sha": req.repo.tip(base)}}
		}
		return ok(shown)
	}))
	r.handle("GET ~/pulls/{number}/files", "pull_requests:read", withPull(func(req *request, p *Pull) answer {
		files := req.repo.changedFiles(req.repo.branches[p.spec.Target], p.spec.Head)
		return ok(page(req, files[:min(len(files), 3000)], asIs))
	}))
	r.handle("GET ~/issues/{number}/events", "pull_requests:read", withPull(func(req *request, p *Pull) answer { return ok(page(req, p.log, asIs)) }))
}
