package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/server"
)

const secretVariable, buildkiteSecretVariable = "SWEEPGATE_WEBHOOK_SECRET", "SWEEPGATE_BUILDKITE_WEBHOOK_SECRET"

type serveFlags struct {
	serviceFlags
	config                server.Config
	listen, metricsListen string
	dryRun                bool
	logLevel              slog.Level
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: "Run the GitHub App. Each flag is also a variable: --app-id is SWEEPGATE_APP_ID.\n" +
			"The secrets come only from " + secretVariable + ", " + secretVariable + "_PREVIOUS, SWEEPGATE_API_TOKEN,\n" +
			buildkite.TokenVariable + " and " + buildkiteSecretVariable + ".",
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE:    f.serve,
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", ":8080", "the `ADDR` to answer on")
	flags.StringVar(&f.config.Database, "database", "sweepgate.db", "the `PATH` of a SQLite file, or a postgres:// address")
	flags.StringVar(&f.metricsListen, "metrics-listen", "", "the `ADDR` to serve /metrics on (default: none)")
	flags.StringSliceVar((*[]string)(&f.config.Allowed), "allow-repo", nil,
		"serve only `OWNER/NAME` or OWNER/*; may be repeated (default: wherever the App is installed)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "log each write to GitHub or Buildkite, and send none")
	flags.DurationVar(&f.config.CatchUpInterval, "catch-up-interval", server.DefaultCatchUpInterval, "the `TIME` between two searches for missed events")
	flags.StringVar(&f.config.PublicURL, "public-url", "", "the server's public `URL`, for the checks' links to their pages")
	flags.StringVar(&f.config.BaselineAPI, "baseline-api", "", "the `URL` of the dashboard's API, for curves that have no merged sweep as a baseline")
	flags.IntVar(&f.github.CommentsPerMinute, "comments-per-minute", github.DefaultCommentsPerMinute,
		"post at most `N` new comments a minute for each installation, and pace other writes to match; 0 for no limit")
	flags.IntVar(&f.buildkite.CallsPerMinute, "buildkite-calls-per-minute", buildkite.DefaultCallsPerMinute,
		"make at most `N` calls a minute to Buildkite; 0 for no limit")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log at `LEVEL` and above: debug, info, warn or error")
	return cmd
}

var allowedForm = regexp.MustCompile(`^[\w.-]+/([\w.-]+|\*)$`)

func (f *serveFlags) serverConfig(stderr io.Writer) (config server.Config, err error) {
	config = f.config
	config.Secrets = []string{os.Getenv(secretVariable)}
	if config.Secrets[0] == "" {
		return config, fmt.Errorf("%s is not set, and without it anyone could forge a delivery; set it to the App's webhook secret", secretVariable)
	}
	if previous := os.Getenv(secretVariable + "_PREVIOUS"); previous != "" {
		config.Secrets = append(config.Secrets, previous)
	}
	config.PublicURL = strings.TrimRight(config.PublicURL, "/")
	if config.PublicURL != "" {
		if err := checkPublicURL(config.PublicURL); err != nil {
			return config, err
		}
	}
	for i, name := range config.Allowed {
		config.Allowed[i] = strings.TrimSpace(name)
		if !allowedForm.MatchString(config.Allowed[i]) {
			return config, fmt.Errorf("--allow-repo is %q; give OWNER/NAME or OWNER/*", name)
		}
	}
	if config.CatchUpInterval < time.Second {
		return config, fmt.Errorf("--catch-up-interval is %s; give a second or more, such as 3m", config.CatchUpInterval)
	}
	if err := f.load(); err != nil {
		return config, err
	}
	config.GitHub, config.Buildkite = f.github, f.buildkite
	if len(config.Buildkite.Grants) > 0 && config.Buildkite.Token == "" {
		return config, fmt.Errorf("--buildkite-pipeline is given, but %s is not set; set it to an API access token", buildkite.TokenVariable)
	}
	config.BuildkiteSecret = strings.TrimSpace(os.Getenv(buildkiteSecretVariable))
	config.APIToken = strings.TrimSpace(os.Getenv(variableOf("api-token")))
	config.Log = slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: f.logLevel}))
	if f.dryRun {
		config.GitHub.DryRun = config.Log
	}
	return config, nil
}

func (f *serveFlags) serve(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	config, err := f.serverConfig(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	service, err := server.New(ctx, config)
	if err != nil {
		return err
	}
	var listeners server.Listeners
	listeners.Main, err = listen(ctx, "listen", f.listen)
	if err == nil && f.metricsListen != "" {
		listeners.Metrics, err = listen(ctx, "metrics-listen", f.metricsListen)
	}
	if err != nil {
		return errors.Join(err, service.Close())
	}
	return service.Serve(ctx, listeners)
}
