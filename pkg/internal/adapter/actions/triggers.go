package actions

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// IsWorkflow reports whether GitHub takes a file for a workflow.
func IsWorkflow(file string) bool {
	extension := path.Ext(file)
	return path.Dir(file)+"/" == WorkflowFolder && (extension == ".yml" || extension == ".yaml")
}

// StartedByPush names the workflows that a push of the pull request's head may start: the
// followed ones, and those whose triggers say so at the head or on the default branch.
func (c CI) StartedByPush(ctx context.Context, head *repo.Commit) ([]string, error) {
	names := slices.Clone(c.Settings.Follow)
	for _, commit := range []*repo.Commit{c.Trusted, head} {
		for _, file := range commit.Paths() {
			readAlready := commit != c.Trusted && commit.BlobID(file) == c.Trusted.BlobID(file)
			if !IsWorkflow(file) || readAlready {
				continue
			}
			data, err := commit.Read(ctx, file)
			if err != nil && !errors.Is(err, repo.ErrTooLarge) {
				return nil, err
			}
			if mayStartOnPush(data, c.Pull) {
				names = append(names, path.Base(file))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// TakesPushes reports whether the `types` of a pull request trigger include a push, as they do by default.
func TakesPushes(filter *yamlx.Node) bool {
	types := filter.Get("types")
	return types.Is(yamlx.Null) || slices.Contains(Triggers(types), "synchronize")
}

// mayStartOnPush errs towards yes: it looks at no `paths`, and takes any pattern for a match.
func mayStartOnPush(workflow []byte, pr pull.PullRequest) bool {
	doc, err := yamlx.Parse(workflow)
	if err != nil {
		return false
	}
	on := doc.Root.Get("on")
	return slices.ContainsFunc(Triggers(on), func(event string) bool {
		filter := on.Get(event)
		has := func(key string) bool { return !filter.Get(key).Is(yamlx.Null) }
		takes := func(branch string) bool {
			return !has("branches") || slices.ContainsFunc(Triggers(filter.Get("branches")), func(name string) bool {
				return name == branch || strings.ContainsAny(name, "*?+[")
			})
		}
		switch event {
		case "pull_request", "pull_request_target":
			return takes(pr.BaseRef) && TakesPushes(filter)
		case "push":
			onlyTags := (has("tags") || has("tags-ignore")) && !has("branches") && !has("branches-ignore")
			return takes(pr.HeadBranch) && !onlyTags && !pr.Fork
		}
		return false
	})
}
