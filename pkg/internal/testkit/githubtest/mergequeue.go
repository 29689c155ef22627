package githubtest

import (
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// MergeGroup is a commit that the merge queue has made, and wants checked.
type MergeGroup struct {
	Head, Base string
	// Branch is the queue's temporary branch for Head. Target is the branch that it merges into.
	Branch, Target string
}

// Group makes the queue's commit for the pull request on top of base, which is the target's tip or the group ahead.
// merged holds the files that the commit changes. It sends no webhook.
func (p *Pull) Group(base string, merged Files) MergeGroup {
	target := standin.Locked(p.repo.hub, func() string { return p.Target })
	return MergeGroup{
		Head: p.repo.Commit(fmt.Sprintf("Queue #%d", p.Number), merged, base), Base: base,
		Branch: fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", target, p.Number, base), Target: target,
	}
}

// Enqueue gives a group its branch, and asks for its checks.
func (r *Repo) Enqueue(actor string, group MergeGroup) {
	r.hub.Act(func() {
		r.branches[group.Branch] = group.Head
		r.emit("merge_group", "checks_requested", actor, object{"merge_group": object{
			"head_sha": group.Head, "head_ref": "refs/heads/" + group.Branch, "base_sha": group.Base, "base_ref": "refs/heads/" + group.Target,
		}})
	})
}

// Dequeue drops a group, as GitHub does once it has merged or failed, and after a push to its pull request.
func (r *Repo) Dequeue(group MergeGroup) { r.hub.Act(func() { delete(r.branches, group.Branch) }) }
