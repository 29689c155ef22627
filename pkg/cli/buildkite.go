package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
)

const buildkiteSecretVariable = "SWEEPGATE_BUILDKITE_WEBHOOK_SECRET"

// buildkiteFlags say how to reach Buildkite, and which repository may use which pipeline.
type buildkiteFlags struct {
	config    buildkite.Config
	pipelines []string
}

func (f *buildkiteFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config.URL, "buildkite-url", buildkite.DefaultURL, "the base `URL` of Buildkite's REST API")
	cmd.Flags().StringSliceVar(&f.pipelines, "buildkite-pipeline", nil, "let a repository use a pipeline, as `OWNER/NAME=ORG/PIPELINE`; may be repeated")
}

func (f *buildkiteFlags) load() (config buildkite.Config, err error) {
	config = f.config
	config.Token = strings.TrimSpace(os.Getenv(buildkite.TokenVariable))
	config.Grants, err = buildkite.ParseGrants(f.pipelines)
	return config, err
}
