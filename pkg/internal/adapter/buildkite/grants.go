package buildkite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Grants say which repository may use which pipeline. The operator sets them, so that a repository's settings cannot spend another's GPUs.
type Grants []Grant

// Grant lets one OWNER/NAME use one ORG/PIPELINE.
type Grant struct{ Repo, Pipeline string }

var grantForm = lazy.Regexp(`^([\w.-]+/[\w.-]+)=([\w-]+/[\w-]+)$`)

// ParseGrants reads the values of --buildkite-pipeline.
func ParseGrants(values []string) (Grants, error) {
	var grants Grants
	for _, value := range values {
		parts := grantForm().FindStringSubmatch(strings.TrimSpace(value))
		if parts == nil {
			return nil, fmt.Errorf("--buildkite-pipeline is %q; give OWNER/NAME=ORG/PIPELINE, with the slugs of the pipeline's address", value)
		}
		grants = append(grants, Grant{parts[1], parts[2]})
	}
	return grants, nil
}

func (g Grants) allow(repo pull.Repo, pipeline string) bool {
	return slices.ContainsFunc(g, func(grant Grant) bool {
		return strings.EqualFold(grant.Repo, repo.String()) && strings.EqualFold(grant.Pipeline, pipeline)
	})
}

// IsPipeline tells an ORG/PIPELINE from the file name of a workflow.
func IsPipeline(name string) bool { return strings.Contains(name, "/") }

func pipelinePath(pipeline string) string {
	organization, slug, _ := strings.Cut(pipeline, "/")
	return "/organizations/" + organization + "/pipelines/" + slug
}
