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
			errs = append(errs, fmt.Errorf("%s is %q, which --%s does not take: %w", variableOf(flag.Name), value, flag.Name, err))
		}
	})
	return errors.Join(errs...)
}

// appFlags say how to reach GitHub as the App.
type appFlags struct {
	config  github.Config
	keyFile string
}

func (f *appFlags) add(cmd *cobra.Command) {
	cmd.Flags().Int64Var(&f.config.AppID, "app-id", 0, "the GitHub App's id, `N`")
	cmd.Flags().StringVar(&f.keyFile, "private-key-file", "", "the `FILE` with the App's private key")
	cmd.Flags().StringVar(&f.config.URL, "github-url", github.DefaultURL, githubURLUsage)
}

func (f *appFlags) load() (config github.Config, err error) {
	if f.config.AppID <= 0 {
		return config, fmt.Errorf("give the App's id with --app-id or %s", variableOf("app-id"))
	}
	if f.keyFile == "" {
		return config, fmt.Errorf("give the App's private key with --private-key-file or %s", variableOf("private-key-file"))
	}
	if f.config.PrivateKey, err = os.ReadFile(f.keyFile); err != nil {
		return config, fmt.Errorf("read the private key: %w", err)
	}
	return f.config, nil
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
