package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sweepgate/sweepgate/pkg/internal/github"
	"github.com/sweepgate/sweepgate/pkg/internal/server"
)

const secretVariable = "SWEEPGATE_WEBHOOK_SECRET" //nolint:gosec // a name, not a secret

// variableOf returns the environment variable that stands for a flag.
func variableOf(flag string) string {
	return "SWEEPGATE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// flagsFromEnvironment fills in the flags that the command line left out.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(variableOf(flag.Name)); value != "" && !flag.Changed {
			if problem := flag.Value.Set(value); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s is %q, which --%s does not take: %w", variableOf(flag.Name), value, flag.Name, problem))
			}
		}
	})
	return err
}

// appFlags say how to reach GitHub as the App.
type appFlags struct {
	config  github.Config
	keyFile string
}

func (f *appFlags) add(cmd *cobra.Command) {
	cmd.Flags().Int64Var(&f.config.AppID, "app-id", 0, "the GitHub App's id, `N`")
	cmd.Flags().StringVar(&f.keyFile, "private-key-file", "", "the `FILE` with the App's private key")
	cmd.Flags().StringVar(&f.config.URL, "github-url", github.DefaultURL, "the REST base `URL`; for Enterprise Server, https://HOST/api/v3")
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
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return fmt.Errorf("--public-url is %q; give an address such as https://sweepgate.example.com", address)
	}
	return nil
}

type serveFlags struct {
	app      appFlags
	config   server.Config
	listen   string
	logLevel slog.Level
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: "Run the GitHub App. Each flag is also a variable: --app-id is SWEEPGATE_APP_ID.\n" +
			"The webhook secret comes only from " + secretVariable + ".",
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	f.app.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", ":8080", "the `ADDR` to answer on")
	flags.StringVar(&f.config.Database, "database", "sweepgate.db", "the `PATH` of the SQLite file")
	flags.StringVar(&f.config.PublicURL, "public-url", "", "the `URL` at which people reach this server")
	flags.IntVar(&f.app.config.CommentsPerMinute, "comments-per-minute", github.DefaultCommentsPerMinute, "the pace `N` of each installation's new comments, which other writes scale with; 0 for no pacing")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log at `LEVEL` and above: debug, info, warn or error")
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command) (err error) {
	config := f.config
	if config.Secrets = []string{os.Getenv(secretVariable)}; config.Secrets[0] == "" {
		return fmt.Errorf("%s is not set, and without it anyone could forge a delivery; set it to the App's webhook secret", secretVariable)
	}
	if config.PublicURL = strings.TrimRight(config.PublicURL, "/"); config.PublicURL != "" {
		if err := checkPublicURL(config.PublicURL); err != nil {
			return err
		}
	}
	config.APIToken = os.Getenv(variableOf("api-token"))
	if config.GitHub, err = f.app.load(); err != nil {
		return err
	}
	config.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: f.logLevel}))
	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w; give --listen a free address, such as :8080", err)
	}
	service, err := server.New(cmd.Context(), config)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	return service.Serve(cmd.Context(), listener)
}
