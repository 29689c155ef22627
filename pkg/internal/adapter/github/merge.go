package github

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// errConflict means that git could not merge two commits.
var errConflict = errors.New("the commits conflict")

// ErrBranchMoved means that a branch is no longer where it was expected.
var ErrBranchMoved = errors.New("the branch has moved")

// ScratchPrefix and a pull request's number name the temporary branch of its sync.
const ScratchPrefix = "sweepgate-sync-"

func scratchBranch(number int) string { return fmt.Sprint(ScratchPrefix, number) }

// DoMergeAction makes an action's call, once. The error is set only if the outcome is merge.Unsure or merge.NotSent.
func (r *Repo) DoMergeAction(ctx context.Context, action merge.Action, s merge.State, f merge.Facts) (merge.Result, error) {
	var commit string
	var err error
	switch action {
	case merge.MakeSync:
		commit, err = r.makeSync(ctx, f.Sync, scratchBranch(f.Pull.Number))
	case merge.PushSync:
		err = r.fastForward(ctx, f.Pull.HeadBranch, s.Sync.From, s.Sync.Commit)
	case merge.DoMerge:
		commit, err = r.merge(ctx, f.Pull.Number, s.Request.Head, f.Settings.Method)
	}
	switch {
	case err == nil:
		return merge.Result{Outcome: merge.Done, Commit: commit}, nil
	case finalRefusal(err) != "":
		return merge.Result{Outcome: merge.Impossible, Message: finalRefusal(err)}, nil
	case errors.Is(err, errConflict):
		return merge.Result{Outcome: merge.Conflicted}, nil
	case Refused(err) || action == merge.DoMerge && HasStatus(err, http.StatusMethodNotAllowed):
		return merge.Result{Outcome: merge.Refused, Message: Message(err)}, nil
	case NotAdmitted(err):
		return merge.Result{Outcome: merge.NotSent}, err
	}
	return merge.Result{Outcome: merge.Unsure, Message: describeFailure(err)}, err
}

type shaJSON struct{ SHA string }

// makeSync returns a new commit that no branch has. GitHub merges the trees, so
// modes, deletions and renames come out as git has them. It fails with errConflict.
func (r *Repo) makeSync(ctx context.Context, spec merge.SyncSpec, scratch string) (_ string, err error) {
	if spec.First != nil {
		if spec.Head, err = r.makeSync(ctx, *spec.First, scratch); err != nil {
			return "", err
		}
	}
	head, err := get[struct{ Tree shaJSON }](ctx, r.conn, r.path("git/commits/%s", spec.Head))
	tree, parents := head.Tree.SHA, []string{spec.Head}
	if err == nil && spec.Tip != "" {
		tree, err = r.mergeTrees(ctx, spec, scratch, tree)
		parents = append(parents, spec.Tip)
	}
	if err != nil {
		return "", err
	}
	if own := spec.Own; own != nil {
		if tree, err = r.treeWithFile(ctx, tree, own.Path, own.Mode, own.Content); err != nil {
			return "", err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(spec.Writes)) {
		if tree, err = r.treeWithFile(ctx, tree, path, "100644", spec.Writes[path]); err != nil {
			return "", err
		}
	}
	return r.newCommit(ctx, spec.Message, tree, parents...)
}

// mergeTrees returns the tree of a merge of the target's tip into the head, whose tree is given.
func (r *Repo) mergeTrees(ctx context.Context, spec merge.SyncSpec, scratch, tree string) (_ string, err error) {
	const message = "Prepare a sync [skip ci]"
	if own := spec.Own; own != nil {
		if tree, err = r.treeWith(ctx, tree, own.HeadPath, own.Ancestor); err != nil {
			return "", err
		}
	}
	start, err := r.newCommit(ctx, message, tree, spec.Head)
	if err != nil {
		return "", err
	}
	if err := r.send(ctx, http.MethodPost, r.path("git/refs"), object{"ref": "refs/heads/" + scratch, "sha": start}); err != nil {
		return "", err
	}
	var merged struct {
		Commit  struct{ Tree shaJSON }
		Parents []shaJSON
	}
	_, err = r.do(ctx, http.MethodPost, r.path("merges"), object{"base": scratch, "head": spec.Tip, "commit_message": message}, &merged)
	switch {
	case HasStatus(err, http.StatusConflict) && finalRefusal(err) == "":
		return "", errConflict
	case HasStatus(err, http.StatusNotFound): // not final: a new branch can take a moment to appear
		return "", fmt.Errorf("%w: %s is not there", ErrBranchMoved, scratch)
	case err == nil && !slices.Equal(merged.Parents, []shaJSON{{start}, {spec.Tip}}):
		return "", fmt.Errorf("%w: somebody else wrote to %s", ErrBranchMoved, scratch)
	}
	return merged.Commit.Tree.SHA, err
}

// treeWith deletes the path for an entry without an id.
func (r *Repo) treeWith(ctx context.Context, base, path string, entry repo.Entry) (string, error) {
	file := object{"path": path, "mode": entry.Mode, "type": "blob", "sha": nil}
	if entry.ID != "" {
		file["sha"] = entry.ID
	}
	return r.create(ctx, "git/trees", object{"base_tree": base, "tree": []object{file}})
}

func (r *Repo) treeWithFile(ctx context.Context, base, path, mode string, content []byte) (_ string, err error) {
	entry := repo.Entry{Mode: mode}
	if content != nil {
		if entry.ID, err = r.create(ctx, "git/blobs", object{"encoding": "base64", "content": base64.StdEncoding.EncodeToString(content)}); err != nil {
			return "", err
		}
	}
	return r.treeWith(ctx, base, path, entry)
}

// newCommit names no author, so that GitHub signs it as the App's.
func (r *Repo) newCommit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	return r.create(ctx, "git/commits", object{"message": message, "tree": tree, "parents": parents})
}

func (r *Repo) create(ctx context.Context, kind string, body object) (string, error) {
	var made shaJSON
	_, err := r.do(ctx, http.MethodPost, r.path("%s", kind), body, &made)
	return made.SHA, err
}

// DeleteScratch deletes the temporary branch of a pull request's sync. A refusal is no error: the branch is usually gone already.
func (r *Repo) DeleteScratch(ctx context.Context, number int) error {
	err := r.send(ctx, http.MethodDelete, r.path("git/refs/heads/%s", scratchBranch(number)), nil)
	if Refused(err) {
		return nil
	}
	return err
}

// fastForward moves a branch from one commit to a later one, and can be repeated. It fails with ErrBranchMoved.
func (r *Repo) fastForward(ctx context.Context, branch, from, to string) error {
	// The update alone would also succeed on a branch that someone has reset to an older commit.
	tip, err := r.BranchTip(ctx, branch)
	if err != nil || tip == to {
		return err
	}
	if tip != from {
		return ErrBranchMoved
	}
	err = r.send(ctx, http.MethodPatch, r.path("git/refs/heads/%s", escapePath(branch)), object{"sha": to, "force": false})
	if HasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(strings.ReplaceAll(Message(err), "-", " "), "fast forward") {
		return ErrBranchMoved
	}
	return err
}

// merge merges a pull request if its head is the given one, and returns the target branch's new tip. It fails with ErrBranchMoved.
func (r *Repo) merge(ctx context.Context, number int, head string, method config.MergeMethod) (string, error) {
	var merged shaJSON
	request := object{"sha": head, "merge_method": method}
	_, err := r.do(ctx, http.MethodPut, r.path("pulls/%d/merge", number), request, &merged)
	switch {
	case HasStatus(err, http.StatusConflict):
		return "", fmt.Errorf("%w: %w", ErrBranchMoved, err)
	case HasStatus(err, http.StatusForbidden) && strings.Contains(Message(err), "stacked PR"):
		return r.mergeStacked(ctx, number, request)
	}
	return merged.SHA, err
}

var errNotStackBottom = errors.New("the pull request is in a stack, and those below it must be merged first")

// asyncMergeReads is how often the result of a stack's merge is read, a second apart.
const asyncMergeReads = 10

// mergeStacked uses the asynchronous endpoint, the only one that takes a pull request of a stack.
// That endpoint also merges all that are below it, so only the lowest open one is sent there.
func (r *Repo) mergeStacked(ctx context.Context, number int, request object) (string, error) {
	pr, err := get[struct {
		Base  branchJSON
		Stack struct{ Base branchJSON }
	}](ctx, r.conn, r.path("pulls/%d", number))
	if err != nil {
		return "", err
	}
	if pr.Base.Ref != pr.Stack.Base.Ref {
		return "", errNotStackBottom
	}
	var result struct {
		Status  string
		Details struct{ UUID, SHA, Message string }
	}
	path := r.path("pulls/%d/merge-async", number)
	request["merge_action"] = "direct_merge"
	if _, err := r.do(ctx, http.MethodPut, path, request, &result); err != nil {
		return "", err
	}
	for read := 0; result.Status == "pending" && read < asyncMergeReads; read++ {
		if read > 0 && sleep(ctx, time.Second) != nil {
			break
		}
		_, _ = r.do(ctx, http.MethodGet, path+"/"+url.PathEscape(result.Details.UUID), nil, &result) // a failed read is no refusal of the merge
	}
	switch result.Status {
	case "merged":
		return result.Details.SHA, nil
	case "failed": // the same status as a refusal by the plain endpoint
		return "", &Error{"PUT " + path, http.StatusMethodNotAllowed, result.Details.Message}
	}
	return "", fmt.Errorf("PUT %s: GitHub has not finished the merge", path)
}

// finalRefusal says why no retry of a failed sync or merge can succeed. It is "" for
// any other error, such as a refusal that an approval or a check may end.
func finalRefusal(err error) string {
	says := func(words string) bool { return strings.Contains(Message(err), words) }
	switch {
	case errors.Is(err, errNotStackBottom):
		return err.Error()
	case says("`workflows` permission"):
		return "it would change a workflow, and the App lacks the permission Workflows: write, which an admin can add in the App's settings"
	case HasStatus(err, http.StatusForbidden), says("through the merge queue"), says("are not allowed on this repository"), says("can't be rebased"):
		return "GitHub does not allow it: " + yamlx.Quote(Message(err))
	}
	return ""
}

// describeFailure is for comments, so it leaves out network errors, which may name private hosts.
func describeFailure(err error) string {
	if answer, ok := errors.AsType[*Error](err); ok {
		return strings.TrimSpace(fmt.Sprint(answer.Status, " ", answer.Message))
	}
	if errors.Is(err, ErrBranchMoved) {
		return err.Error()
	}
	return "no answer"
}
