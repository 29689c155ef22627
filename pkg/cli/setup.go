package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

const nextSteps = `The App is created. Its key is in %s, and its secrets are in %s.

1. Install it on your repository: %s/installations/new
2. In a checkout of the repository, write its settings, and push them to the default branch: sweepgate init
3. Load the secrets: set -a; . %s; set +a
4. Check everything: sweepgate doctor OWNER/NAME
5. Start: sweepgate serve
6. Open the overview at %s/ with any user name. The password is SWEEPGATE_API_TOKEN, from the secrets.
`

type setupFlags struct {
	app                    setup.App
	githubURL, listen, out string
}

func newSetup() *cobra.Command {
	var f setupFlags
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Create the GitHub App, and save its credentials",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.app.PublicURL, "public-url", os.Getenv(variableOf("public-url")), "the server's public `URL` (required)")
	flags.StringVar(&f.app.Org, "org", "", "the organization `NAME` that owns the repository (default: your own account)")
	flags.StringVar(&f.app.Name, "name", "sweepgate", "the `NAME` to propose for the App")
	flags.BoolVar(&f.app.Merge, "merge", false, "also ask for Contents: write and Commit statuses: read, for /sweep sync and /sweep merge")
	flags.BoolVar(&f.app.Workflows, "workflows", false, "with --merge, also ask for Workflows: write, to sync and merge changes to workflows")
	flags.BoolVar(&f.app.RequiredChecks, "required-checks", false,
		"also ask for Commit statuses: write, so that a ruleset can require the checks from this App")
	flags.BoolVar(&f.app.MergeQueue, "merge-queue", false, "also ask for Merge queues: read, to answer GitHub's merge queue")
	flags.StringVar(&f.githubURL, "github-url", cmp.Or(os.Getenv(variableOf("github-url")), github.DefaultURL), githubURLUsage)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:0", "the `ADDR` of the page that your browser opens")
	flags.StringVar(&f.out, "out", ".", "the `DIR` for sweepgate.pem and sweepgate.env")
	return cmd
}

func (f *setupFlags) run(cmd *cobra.Command) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	f.app.PublicURL = strings.TrimRight(f.app.PublicURL, "/")
	if server, isHook := strings.CutSuffix(f.app.PublicURL, "/webhook"); isHook && checkPublicURL(server) == nil {
		f.app.PublicURL = server // it was the webhook's address, and not the server's
	}
	if err := checkPublicURL(f.app.PublicURL); err != nil {
		return err
	}
	if f.app.Workflows && !f.app.Merge {
		return errors.New("--workflows is only for /sweep sync and /sweep merge; add --merge, or leave it out")
	}
	folder, err := filepath.Abs(f.out)
	if err != nil {
		return err
	}
	// GitHub hands the credentials over once, so their place is made sure of first.
	keyFile, envFile := filepath.Join(folder, "sweepgate.pem"), filepath.Join(folder, "sweepgate.env")
	for _, file := range []string{keyFile, envFile} {
		if err := createFile(file, "", 0o600); err != nil {
			return fmt.Errorf("%w; move it away, or give --out another folder", err)
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	git, err := repo.Open(folder)
	if err != nil {
		return err
	}
	if err := errors.Join(git.Exclude(ctx, filepath.Base(keyFile), filepath.Base(envFile), "sweepgate.db*"), git.Close()); err != nil {
		return fmt.Errorf("could not make git ignore the key: %w; give --out a folder outside the repository", err)
	}
	listener, err := listen(ctx, "listen", f.listen)
	if err != nil {
		return err
	}
	flow, err := setup.NewFlow(f.app, f.githubURL, listener)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	fmt.Fprintf(out, "Open this address in a browser that is signed in to GitHub:\n\n  %s\n\n", flow.URL)
	app, err := flow.Wait(ctx)
	if err != nil {
		return err
	}
	var env strings.Builder
	for _, pair := range [][2]string{
		{"app-id", fmt.Sprint(app.ID)}, {"private-key-file", keyFile}, {"webhook-secret", app.WebhookSecret},
		{"github-url", f.githubURL}, {"public-url", f.app.PublicURL}, {"api-token", rand.Text()},
	} {
		fmt.Fprintf(&env, "%s=%s\n", variableOf(pair[0]), shellWord(pair[1]))
	}
	if err := errors.Join(createFile(keyFile, app.PrivateKey, 0o600), createFile(envFile, env.String(), 0o600)); err != nil {
		return fmt.Errorf("the App exists, but %w; make a new key and webhook secret in its settings, at %s", err, app.URL)
	}
	fmt.Fprintf(out, nextSteps, keyFile, envFile, app.URL, shellWord(envFile), f.app.PublicURL)
	return nil
}

// shellWord quotes only where it must, as not every reader of env files knows quotes.
func shellWord(text string) string {
	quoted, _ := syntax.Quote(text, syntax.LangBash) // it fails only for a NUL
	return quoted
}

// createFile fails if the file exists.
func createFile(name, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
