package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// unknownPipeline stands for one that the README does not link.
const unknownPipeline = "ORG/PIPELINE"

var pipelineLink = lazy.Regexp(`https://(?:api\.)?buildkite\.com/(?:v2/)?(?:organizations/)?([\w-]+)/(?:pipelines/)?([\w-]+)`)

// findPipeline returns the one that the README links, or "" in a repository without Buildkite.
func findPipeline(ctx context.Context, commit *repo.Commit) (string, error) {
	if !slices.ContainsFunc(commit.Paths(), func(file string) bool { return strings.HasPrefix(file, ".buildkite/") }) {
		return "", nil
	}
	for _, file := range group.Filter([]string{"README.md", ".buildkite/README.md"}, commit.Has) {
		readme, err := commit.Read(ctx, file)
		if err != nil {
			return "", err
		}
		for _, link := range pipelineLink().FindAllStringSubmatch(string(readme), -1) {
			if link[1] != "docs" && link[1] != "user" {
				return link[1] + "/" + link[2], nil
			}
		}
	}
	return unknownPipeline, nil
}
