// Package policy is what a pull request is judged by. All of it comes from the
// default branch's tip, so that no change can weaken its own rules.
package policy

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Policy is a repository's, at one commit.
type Policy struct {
	Tip      *repo.Commit
	Settings config.Settings
	// Mistakes are the errors in the settings file. If there are any, Settings holds the defaults.
	Mistakes config.Mistakes
	// Checklist is the template's path, or "" where sign-offs are not verified.
	Checklist string
}

// Load reads the policy at a tip. Mistakes in the settings are no error.
func Load(ctx context.Context, tip *repo.Commit) (Policy, error) {
	settings, err := config.Load(ctx, tip, review.RuleIDs())
	policy := Policy{Tip: tip, Settings: settings}
	if errors.As(err, &policy.Mistakes) {
		return policy, nil
	}
	policy.Checklist = settings.Paths.Locate(tip).Checklist
	return policy, err
}

// Valid reports whether the settings have no mistakes.
func (p Policy) Valid() bool { return p.Mistakes == nil }

// Serves reports whether sweepgate handles the pull request's target branch.
func (p Policy) Serves(pr pull.PullRequest) bool { return p.ServesBranch(pr, pr.BaseRef) }

// ServesBranch reports whether sweepgate handles a branch of the pull request's repository.
func (p Policy) ServesBranch(pr pull.PullRequest, branch string) bool {
	return branch == pr.DefaultBranch || slices.Contains(p.Settings.Branches, branch)
}

// Files returns the blob ids, by path, of the files that a pull request's verdicts
// rest on: the settings, the checklist and the given others.
func (p Policy) Files(others ...string) map[string]string {
	paths := p.Settings.Paths
	checklist := cmp.Or(p.Checklist, paths.Checklist, path.Join(paths.Locate(p.Tip).Root, "docs/PR_REVIEW_CHECKLIST.md"))
	files := map[string]string{}
	for _, file := range append(others, config.Path, checklist) {
		files[file] = p.Tip.BlobID(file)
	}
	return files
}
