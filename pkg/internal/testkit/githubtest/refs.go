package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (r router) refRoutes() {
	r.handle("GET ~/git/ref/heads/{branch...}", "contents:read", func(req *request) answer {
		branch := req.PathValue("branch")
		if tip := req.tipAsRead(branch); tip != "" {
			return ok(refJSON(branch, tip))
		}
		return notFound()
	})
	r.handle("POST ~/git/refs", "contents:write", withBody(createRef))
	r.handle("PATCH ~/git/refs/heads/{branch...}", "contents:write", withBody(updateRef))
	r.handle("DELETE ~/git/refs/heads/{branch...}", "contents:write", func(req *request) answer {
		branch := req.PathValue("branch")
		if req.repo.tip(branch) == "" || branch == DefaultBranch {
			return invalid("Reference does not exist, or cannot be deleted")
		}
		req.repo.move(branch, "")
		req.repo.startBranchRuns("delete", DefaultBranch)
		return reply(http.StatusNoContent, nil)
	})
}

func refJSON(branch, sha string) object {
	return object{"ref": "refs/heads/" + branch, "object": object{"type": "commit", "sha": sha}}
}

func createRef(req *request, in struct{ Ref, SHA string }) answer {
	repo := req.repo
	branch, isBranch := strings.CutPrefix(in.Ref, "refs/heads/")
	if _, err := repo.exec("", "check-ref-format", "refs/heads/"+branch); err != nil || !isBranch {
		return invalid("%s is not a valid ref name.", in.Ref)
	}
	switch {
	case !repo.has("commit", in.SHA):
		return invalid("Object does not exist")
	case repo.tip(branch) != "":
		return invalid("Reference already exists")
	}
	// Only commits that are on no branch yet can bring a change of workflows.
	unseen := slices.Concat([]string{"rev-list", "-1", in.SHA, "--not"}, group.Map(repo.branchNames(), repo.tip), []string{"--", workflowFolder})
	if !repo.hub.mayWriteWorkflows() && standin.Must(repo.word("", unseen...)) != "" {
		return workflowsRefused()
	}
	repo.move(branch, in.SHA)
	repo.startBranchRuns("create", branch)
	return created(refJSON(branch, in.SHA))
}

// startBranchRuns starts a branch's workflows that have the event create or delete on their `on:` line. [skip ci] stops neither.
func (r *Repo) startBranchRuns(event, branch string) {
	tip := r.tip(branch)
	found, _ := r.ask("grep", "-l", "^on:.*"+event, tip, "--", workflowFolder) // the error says that there is none
	for file := range strings.FieldsSeq(found) {
		r.start(&Run{Workflow: path.Base(file), Ref: branch, Event: event, Head: tip})
	}
}

// updateRef never forces.
func updateRef(req *request, in struct{ SHA string }) answer {
	repo, branch := req.repo, req.PathValue("branch")
	switch old := repo.tip(branch); {
	case old == "":
		return invalid("Reference does not exist")
	case !repo.has("commit", in.SHA):
		return invalid("Object does not exist")
	case !repo.contains(in.SHA, old):
		return invalid("Update is not a fast forward")
	case repo.protects(branch):
		return invalid(onlyByPull)
	case repo.needsWorkflows(old, in.SHA):
		return workflowsRefused()
	case old != in.SHA:
		repo.move(branch, in.SHA)
	}
	return ok(refJSON(branch, in.SHA))
}

func (h *Hub) mayWriteWorkflows() bool { return h.options.Permissions["workflows"] == "write" }

// needsWorkflows reports whether the App lacks the permission to move a branch between two commits.
func (r *Repo) needsWorkflows(from, to string) bool {
	return !r.hub.mayWriteWorkflows() && standin.Must(r.ask("diff-tree", "-r", "--name-only", from, to, "--", workflowFolder)) != ""
}

func workflowsRefused() answer {
	return refuse(http.StatusForbidden, "refusing to allow a GitHub App to create or update workflow without `workflows` permission")
}

// contains reports whether a commit has another in its history.
func (r *Repo) contains(sha, ancestor string) bool {
	return standin.Must(r.ask("rev-list", "-1", ancestor, "--not", sha)) == ""
}

// isFrom reports whether the pull request's head is this branch of its own repository.
func (p *Pull) isFrom(branch string) bool {
	return !p.Fork && !p.branchDeleted && p.branch() == branch
}

// pullFrom returns a pull request from a branch, an open one if there is one.
func (r *Repo) pullFrom(branch string) *Pull {
	if p := find(r.pulls, func(p *Pull) bool { return p.isFrom(branch) && !p.Closed }); p != nil || r.branches[branch] != "" {
		return p
	}
	return find(r.pulls, func(p *Pull) bool { return p.isFrom(branch) })
}

// tip returns a branch's commit, or "". The tip of a pull request's branch is stored in the Pull.
func (r *Repo) tip(branch string) string {
	if p := r.pullFrom(branch); p != nil {
		return p.PullSpec.Head
	}
	return r.branches[branch]
}

// setTip changes a branch that no pull request holds. "" deletes it.
func (r *Repo) setTip(branch, sha string) {
	if old := r.branches[branch]; old != "" {
		r.formerTips[branch] = append(r.formerTips[branch], standin.Version[string]{At: r.hub.instant(), Value: old})
	}
	r.branches[branch] = sha
	if sha == "" {
		delete(r.branches, branch)
	}
}

// move is the App's push to a branch. "" deletes it, which closes its pull requests.
func (r *Repo) move(branch, sha string) {
	old := r.tip(branch)
	if p := r.pullFrom(branch); p == nil || p.Closed || r.branches[branch] != "" {
		r.setTip(branch, sha)
	}
	r.emit("push", "", BotLogin, object{"ref": "refs/heads/" + branch, "after": cmp.Or(sha, strings.Repeat("0", 40))})
	for _, p := range r.pulls {
		switch {
		case !p.isFrom(branch):
		case p.Closed:
			p.branchDeleted = sha == ""
		case sha == "":
			p.branchDeleted, p.Closed = true, true
			p.emit("closed", BotLogin, object{})
		default:
			p.Base = r.tip(p.Target)
			p.setHead(sha, BotLogin)
			p.emit("synchronize", BotLogin, object{"before": old, "after": sha})
		}
	}
}

func (r *Repo) branchNames() []string {
	names := slices.Collect(maps.Keys(r.branches))
	for _, p := range r.pulls {
		if p.isFrom(p.branch()) {
			names = append(names, p.branch())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Branches returns the names of all branches, sorted. Those of pull requests
// are among them, unless they are in a fork.
func (r *Repo) Branches() []string { return standin.Locked(r.hub, r.branchNames) }

// Log returns the subjects of a branch's commits, by first parents and newest first.
func (r *Repo) Log(branch string) []string {
	return strings.Split(strings.TrimSuffix(standin.Must(r.ask("log", "--first-parent", "--format=%s", r.Tip(branch))), "\n"), "\n")
}
