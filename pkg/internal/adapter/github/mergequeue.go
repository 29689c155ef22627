package github

import (
	"context"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// QueueEntry is the parsed name of a merge queue's branch.
type QueueEntry struct {
	Branch string
	Number int
	// Parent is the commit that the pull request was put on top of, and not its head.
	Parent string
}

var queueRef = lazy.Regexp(`^refs/heads/(gh-readonly-queue/[^\x00-\x20]+/pr-([1-9]\d{0,8})-([0-9a-f]+))$`)

// ParseQueueRef parses a merge group's head_ref, the only field that names its pull request. It returns zero for any other ref.
func ParseQueueRef(ref string) QueueEntry {
	match := queueRef().FindStringSubmatch(ref)
	if match == nil {
		return QueueEntry{}
	}
	number, _ := strconv.Atoi(match[2]) // it has at most nine digits
	return QueueEntry{Branch: match[1], Number: number, Parent: match[3]}
}

// BranchRules are what the rulesets ask of a merge into a branch. Classic branch protection is not among them.
type BranchRules struct {
	MergeQueue bool
	// PushNeedsApproval is set when an approval from before a push no longer counts.
	PushNeedsApproval bool
	// AnySourceChecks are the required checks that any App or workflow may post.
	AnySourceChecks []string
	// MethodLists holds, for each rule that limits them, the methods that it allows.
	MethodLists [][]config.MergeMethod
}

// BranchRules reads a branch's active rules.
func (r *Repo) BranchRules(ctx context.Context, branch string) (BranchRules, error) {
	listed, err := list[struct {
		Type       string `json:"type"`
		Parameters struct {
			Methods         []config.MergeMethod `json:"allowed_merge_methods"`
			DismissStale    bool                 `json:"dismiss_stale_reviews_on_push"`
			ApproveLastPush bool                 `json:"require_last_push_approval"`
			Checks          []struct {
				Name  string `json:"context"`
				AppID int64  `json:"integration_id"`
			} `json:"required_status_checks"`
		} `json:"parameters"`
	}](ctx, r.conn, r.path("rules/branches/%s", escapePath(branch)))
	var rules BranchRules
	for _, rule := range listed {
		rules.MergeQueue = rules.MergeQueue || rule.Type == "merge_queue"
		rules.PushNeedsApproval = rules.PushNeedsApproval || rule.Parameters.DismissStale || rule.Parameters.ApproveLastPush
		for _, check := range rule.Parameters.Checks {
			if check.AppID == 0 {
				rules.AnySourceChecks = append(rules.AnySourceChecks, check.Name)
			}
		}
		if methods := rule.Parameters.Methods; len(methods) > 0 {
			rules.MethodLists = append(rules.MethodLists, methods)
		}
	}
	return rules, err
}

// ForbidsMethod reports whether the repository's settings turn a merge method off.
func (r *Repo) ForbidsMethod(ctx context.Context, method config.MergeMethod) (bool, error) {
	about, err := r.about(ctx)
	allowed := map[config.MergeMethod]*bool{config.Squash: about.AllowSquash, config.MergeCommit: about.AllowMerge, config.Rebase: about.AllowRebase}[method]
	return allowed != nil && !*allowed, err
}
