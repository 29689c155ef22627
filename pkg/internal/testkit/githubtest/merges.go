package githubtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// Rules protect the default branch. With any rule set, the branch accepts only pull requests.
type Rules struct {
	// RequiredChecks are the names of checks, jobs or statuses that must have passed.
	RequiredChecks []string
	// FromApp names the App as the source of those checks. That takes Commit statuses: write.
	FromApp bool
	// DismissStale has each push to a pull request dismiss its approvals.
	DismissStale bool
	// Refusal, unless it is "", refuses every merge in these words.
	Refusal string
}

const onlyByPull = "Repository rule violations found\n\nChanges must be made through a pull request."

// SetRules replaces the default branch's rules.
func (r *Repo) SetRules(rules Rules) { r.hub.Act(func() { r.rules = rules }) }

func (r *Repo) rulesOf(branch string) Rules {
	if branch != DefaultBranch {
		return Rules{}
	}
	return r.rules
}

func (r *Repo) protects(branch string) bool {
	rules := r.rulesOf(branch)
	return len(rules.RequiredChecks) > 0 || rules.Refusal != ""
}

func listRules(req *request) answer {
	rules, checks := req.repo.rulesOf(req.PathValue("branch")), []object{}
	for _, name := range rules.RequiredChecks {
		check := object{"context": name}
		if rules.FromApp && req.hub.options.Permissions["statuses"] == "write" {
			check["integration_id"] = AppID
		}
		checks = append(checks, check)
	}
	return ok([]object{
		{"type": "pull_request", "parameters": object{"dismiss_stale_reviews_on_push": rules.DismissStale}},
		{"type": "required_status_checks", "parameters": object{"required_status_checks": checks}},
	})
}

func (r router) mergeRoutes() {
	r.handle("GET ~/rules/branches/{branch...}", "metadata:read", listRules)
	r.handle("POST ~/merges", "contents:write", withBody(mergeBranch))
	r.handle("PUT ~/pulls/{number}/merge", "contents:write", withBody(func(req *request, in mergeJSON) answer {
		if req.pull.StackBase != "" {
			return refuse(http.StatusForbidden, "Merging stacked PRs via this endpoint is not supported. Use the asynchronous merge endpoint instead.")
		}
		return req.pull.merge(in)
	}))
	r.handle("PUT ~/pulls/{number}/merge-async", "contents:write", withBody(func(req *request, in mergeJSON) answer { return req.pull.mergeLater(in) }))
	r.handle("GET ~/pulls/{number}/merge-async/"+asyncMergeID, "contents:write", func(req *request) answer {
		if req.pull.asyncMerge == nil {
			return notFound()
		}
		return ok(req.pull.asyncMerge())
	})
}

const asyncMergeID = "00000000-0000-4000-8000-000000000001"

// mergeLater accepts any merge, and leaves the rules to the first read of its result.
// Unlike GitHub, it does not merge the pull requests below this one.
func (p *Pull) mergeLater(in mergeJSON) answer {
	p.asyncMerge = sync.OnceValue(func() object {
		if merged := p.merge(in); merged.Status != http.StatusOK {
			return object{"status": "failed", "details": merged.Body}
		}
		return object{"status": "merged", "details": object{"sha": p.MergeCommit}}
	})
	return reply(http.StatusAccepted, object{"status": "pending", "details": object{"uuid": asyncMergeID}})
}

// mergedTree returns the tree of git's merge of two commits, or "" if they conflict or are unrelated.
func (r *Repo) mergedTree(ours, theirs string) string {
	return standin.Must(r.answers.Load(context.Background(), "merge "+ours+" "+theirs, func() (string, int, error) {
		tree, err := r.word("", "merge-tree", "--write-tree", "--no-messages", ours, theirs)
		if exit := new(exec.ExitError); errors.As(err, &exit) && (exit.ExitCode() == 1 || strings.Contains(err.Error(), "unrelated histories")) {
			return "", 0, nil
		}
		return tree, len(tree), err
	}))
}

func mergeBranch(req *request, in struct {
	Base, Head string
	Message    string `json:"commit_message"`
},
) answer {
	repo := req.repo
	base, head := repo.tip(in.Base), cmp.Or(repo.tip(in.Head), in.Head)
	switch {
	case base == "":
		return refuse(http.StatusNotFound, "Base does not exist")
	case !repo.has("commit", head):
		return refuse(http.StatusNotFound, "Head does not exist")
	case repo.contains(base, head):
		return reply(http.StatusNoContent, nil)
	case repo.protects(in.Base):
		return refuse(http.StatusConflict, onlyByPull)
	}
	tree := repo.mergedTree(base, head)
	switch {
	case tree == "":
		return refuse(http.StatusConflict, "Merge conflict")
	case repo.needsWorkflows(base, tree):
		return workflowsRefused()
	}
	sha := repo.writeCommit(req.hub.nextID(), cmp.Or(in.Message, fmt.Sprintf("Merge %s into %s", in.Head, in.Base)), tree, base, head)
	repo.move(in.Base, sha)
	shown := repo.commitJSON(sha)
	return created(object{"sha": sha, "parents": shown["parents"], "commit": object{"tree": shown["tree"]}})
}

// mergeability returns the fields that only a read of a single pull request has. As on GitHub, the first read of a pair of commits gets none.
func (p *Pull) mergeability(target string) object {
	pair := target + p.PullSpec.Head
	tried := p.repo.triedMerges[pair]
	p.repo.triedMerges[pair] = true
	if !tried || p.Closed || target == "" {
		return nil
	}
	tree, state := p.repo.mergedTree(target, p.PullSpec.Head), "clean"
	switch {
	case tree == "":
		return object{"mergeable": false, "mergeable_state": "dirty"}
	case p.unmetRule() != "":
		state = "blocked"
	}
	// GitHub names a test merge here. The tree's id stands in for it.
	return object{"mergeable": true, "mergeable_state": state, "merge_commit_sha": tree}
}

// unmetRule returns the words of a refusal by a rule, or "".
func (p *Pull) unmetRule() string {
	rules := p.repo.rulesOf(p.Target)
	missing := slices.IndexFunc(rules.RequiredChecks, func(name string) bool { return !p.repo.passed(p.PullSpec.Head, name) })
	if rules.Refusal != "" || missing < 0 {
		return rules.Refusal
	}
	return fmt.Sprintf("Repository rule violations found\n\nRequired status check %q is expected.", rules.RequiredChecks[missing])
}

type mergeJSON struct {
	SHA    string
	Method string `json:"merge_method"`
}

func (p *Pull) merge(in mergeJSON) answer {
	repo, target, head := p.repo, p.repo.tip(p.Target), p.PullSpec.Head
	notAllowed := func(why string) answer { return refuse(http.StatusMethodNotAllowed, "%s", why) }
	switch {
	case !slices.Contains([]string{"", "merge", "squash", "rebase"}, in.Method):
		return invalid("Invalid request: %q is not a merge method.", in.Method)
	case p.Closed || target == "":
		return notAllowed("Pull Request is not mergeable")
	case cmp.Or(in.SHA, head) != head:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case p.Draft:
		return notAllowed("Pull Request is still a draft")
	case repo.mergedTree(target, head) == "":
		return notAllowed("Pull Request is not mergeable")
	case p.unmetRule() != "":
		return notAllowed(p.unmetRule())
	}
	sha := p.landedCommit(target, in)
	switch {
	case sha == "":
		return notAllowed("This branch can't be rebased")
	case repo.needsWorkflows(target, sha):
		return workflowsRefused()
	}
	p.Closed, p.MergedAt, p.MergeCommit = true, new(repo.hub.now()), sha
	p.note("merged", BotLogin, object{"commit_id": sha})
	p.emit("closed", BotLogin, object{})
	repo.move(p.Target, sha)
	return ok(object{"sha": sha, "merged": true, "message": "Pull Request successfully merged"})
}

// landedCommit makes the target's next tip, or returns "" if a rebase conflicts.
func (p *Pull) landedCommit(target string, in mergeJSON) string {
	repo, head := p.repo, p.PullSpec.Head
	write := func(title string, parents ...string) string {
		return repo.writeCommit(repo.hub.nextID(), title, repo.mergedTree(target, head), parents...)
	}
	switch in.Method {
	case "squash":
		return write(fmt.Sprintf("%s (#%d)", p.Title, p.Number), target)
	case "rebase":
		return repo.rebase(target, head)
	}
	return write(fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, p.headOwner(), p.branch()), target, head)
}

// rebase replays a head's commits, or returns "" if one conflicts. Like git's, it
// leaves out merge commits, and with them whatever they resolved.
func (r *Repo) rebase(onto, head string) string {
	for sha := range strings.FieldsSeq(standin.Must(r.ask("rev-list", "--reverse", "--topo-order", "--no-merges", onto+".."+head))) {
		picked := r.readCommit(sha)
		// Older gits take no explicit merge base. Merging with a sibling of the commit makes its parent the base.
		tree := r.mergedTree(r.writeCommit(0, "Sibling", r.readCommit(onto).tree, picked.parents...), sha)
		if tree == "" {
			return ""
		}
		onto = r.writeCommit(r.hub.nextID(), picked.message, tree, onto)
	}
	return onto
}

// Merged reports whether the pull request is merged.
func (p *Pull) Merged() bool {
	return standin.Locked(p.repo.hub, func() bool { return p.MergedAt != nil })
}
