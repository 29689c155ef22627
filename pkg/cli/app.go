package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
)

const githubURLUsage = "the REST base `URL`; for Enterprise Server, https://HOST/api/v3"

// variableOf returns the environment variable that stands for a flag.
func variableOf(flag string) string {
	return "SWEEPGATE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// flagsFromEnvironment fills in the flags that the command line left out.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) error {
	var errs []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value := os.Getenv(variableOf(flag.Name))
		if value == "" || flag.Changed {
			return
		}
		if err := flag.Value.Set(value); err != nil {
			errs = append(errs, fmt.Errorf("%s is %q, which is not a valid value for --%s: %w", variableOf(flag.Name), value, flag.Name, err))
		}
	})
	return errors.Join(errs...)
}

// serviceFlags say how to reach GitHub as the App, and how to reach Buildkite.
type serviceFlags struct {
	github    github.Config
	buildkite buildkite.Config
	keyFile   string
	pipelines []string
}

func (f *serviceFlags) add(cmd *cobra.Command) {
	cmd.Flags().Int64Var(&f.github.AppID, "app-id", 0, "the GitHub App's id, `N`")
	cmd.Flags().StringVar(&f.keyFile, "private-key-file", "", "the `FILE` with the App's private key")
	cmd.Flags().StringVar(&f.github.URL, "github-url", github.DefaultURL, githubURLUsage)
	cmd.Flags().StringVar(&f.buildkite.URL, "buildkite-url", buildkite.DefaultURL, "the base `URL` of Buildkite's REST API")
	cmd.Flags().StringSliceVar(&f.pipelines, "buildkite-pipeline", nil, "let a repository use a pipeline, as `OWNER/NAME=ORG/PIPELINE`; may be repeated")
}

// load checks the flags, and completes both configs.
func (f *serviceFlags) load() (err error) {
	if f.github.AppID <= 0 {
		return fmt.Errorf("give the App's id with --app-id or %s", variableOf("app-id"))
	}
	if f.keyFile == "" {
		return fmt.Errorf("give the App's private key with --private-key-file or %s", variableOf("private-key-file"))
	}
	if f.github.PrivateKey, err = os.ReadFile(f.keyFile); err != nil {
		return fmt.Errorf("read the private key: %w", err)
	}
	f.buildkite.Token = strings.TrimSpace(os.Getenv(buildkite.TokenVariable))
	f.buildkite.Grants, err = buildkite.ParseGrants(f.pipelines)
	return err
}

func checkPublicURL(address string) error {
	parsed, err := url.Parse(address)
	isWeb := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http")
	if !isWeb || parsed.Host == "" || strings.ContainsAny(address, "?#") {
		return fmt.Errorf("--public-url is %q; give an address such as https://sweepgate.example.com, with no ? or #", address)
	}
	return nil
}

func listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --%s a free address, such as :8080", err, flag)
	}
	return listener, nil
}
