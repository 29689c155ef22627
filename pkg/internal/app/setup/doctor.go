package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
	"github.com/sweepgate/sweepgate/webhook"
)

// Remark is one result of an examination. A problem's text ends with how to fix it.
type Remark struct {
	Topic string
	// Level is config.Off for what is in order.
	Level config.Level
	Text  string
}

type doctor struct {
	remarks      []Remark
	installation github.Installation
	repo         pull.Repo
	// gh is nil for a checkout. The checks then leave out what only GitHub or Buildkite can tell.
	gh     *github.Repo
	kite   *buildkite.Client
	branch string // the default one
	tip    *repo.Commit
	// place says where tip is, such as "on `main`".
	place     string
	settings  config.Settings
	workflows workflows
	// branches are the served ones, less those whose rules GitHub does not tell, as on plans without rulesets.
	branches []servedBranch
}

type servedBranch struct {
	name string
	github.BranchRules
}

var quote = yamlx.Quote

func (d *doctor) say(topic string, level config.Level, format string, args ...any) {
	d.remarks = append(d.remarks, Remark{topic, level, fmt.Sprintf(format, args...)})
}

// fine says that a topic is in order, unless something was said about it.
func (d *doctor) fine(topic, format string, args ...any) {
	if !slices.ContainsFunc(d.remarks, func(r Remark) bool { return r.Topic == topic }) {
		d.say(topic, config.Off, format, args...)
	}
}

// Examine checks all that serving a repository rests on, and writes nothing. An
// error means that GitHub or Buildkite did not answer.
func Examine(ctx context.Context, app *github.App, kite *buildkite.Client, owner, name string) ([]Remark, error) {
	d := &doctor{kite: kite}
	if reached, err := d.credentials(ctx, app, owner, name); !reached {
		return d.remarks, err
	}
	d.grants()
	if d.installation.Permissions["contents"] == "" {
		return d.remarks, nil
	}
	if err := d.readTip(ctx); err != nil {
		return d.remarks, err
	}
	return d.examineTip(ctx)
}

// ExamineCheckout makes those of Examine's checks that need only the files.
func ExamineCheckout(ctx context.Context, tree *repo.Commit) ([]Remark, error) {
	d := &doctor{tip: tree, place: "in this checkout"}
	d.say("credentials", config.Notice, "Only files are checked. `sweepgate doctor OWNER/NAME` also checks the App, labels, rulesets and Buildkite.")
	return d.examineTip(ctx)
}

func (d *doctor) examineTip(ctx context.Context) (_ []Remark, err error) {
	d.settings, err = config.Load(ctx, d.tip, review.RuleIDs())
	if mistakes, mistaken := errors.AsType[config.Mistakes](err); mistaken {
		for _, mistake := range mistakes {
			d.say(settingsTopic, config.Error, "%s:%d: %s", config.Path, mistake.Line, mistake.Message)
		}
		return d.remarks, nil
	}
	if err == nil {
		d.workflows, err = readWorkflows(ctx, d.tip, d.settings.Sweep)
	}
	if err != nil {
		return d.remarks, err
	}
	d.files()
	err = errors.Join(d.readBranches(ctx), d.labels(ctx), d.buildkite(ctx))
	if d.settings.Sweep.Buildkite == "" {
		d.sweepWorkflows()
	}
	d.results()
	err = errors.Join(err, d.merging(ctx), d.mergeCommands(ctx))
	d.mergeQueues()
	d.checkSources()
	err = errors.Join(err, d.signOff(ctx))
	return d.remarks, err
}

func (d *doctor) credentials(ctx context.Context, app *github.App, owner, name string) (reached bool, err error) {
	const topic = "credentials"
	slug, err := app.Slug(ctx)
	if github.HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		d.say(topic, config.Error, "GitHub does not accept them (%v). Check --app-id, that the key is that App's, --github-url, and this machine's clock.", err)
		return false, nil
	}
	if err == nil {
		d.installation, err = app.InstallationOn(ctx, owner, name)
	}
	switch {
	case github.HasStatus(err, http.StatusNotFound):
		d.say(topic, config.Error, "The App %s is not installed on %s/%s. Check the name, and install it from the App's page.", quote(slug), owner, name)
	case err != nil:
		return false, err
	case !d.installation.SuspendedAt.IsZero():
		d.say(topic, config.Error, "The installation is suspended. Unsuspend it in the account's settings, under GitHub Apps.")
	default:
		d.fine(topic, "The App %s is installed on %s/%s.", quote(slug), owner, name)
		d.repo = pull.Repo{Installation: d.installation.ID, Owner: owner, Name: name}
		d.gh = app.Repo(d.repo)
	}
	return d.gh != nil, nil
}

func (d *doctor) needs(topic string, needed permission) {
	if has := d.installation.Permissions[needed.name]; d.gh != nil && has != needed.level && has != "write" {
		d.say(topic, config.Error, "The installation lacks `%s: %s`, which it needs to %s. "+
			"Add it in the App's settings, then approve the change on the installation.", needed.name, needed.level, needed.purpose)
	}
}

func (d *doctor) grants() {
	for _, needed := range permissions {
		d.needs("permissions", needed)
	}
	d.fine("permissions", "All are granted.")
	// An App that may write checks gets their events unasked.
	missing := slices.DeleteFunc(webhook.Events(), func(event string) bool {
		return slices.Contains(d.installation.Events, event) || strings.HasPrefix(event, "check_")
	})
	if len(missing) > 0 {
		d.say("events", config.Error, "The App is not subscribed to %s. Tick them in its settings, under Permissions & events.",
			strings.Join(yamlx.QuoteEach(missing), ", "))
	}
	d.fine("events", "All are subscribed to.")
}

const settingsTopic = "settings"

func (d *doctor) readTip(ctx context.Context) (err error) {
	if d.branch, err = d.gh.DefaultBranch(ctx); err != nil {
		return err
	}
	d.place = "on " + quote(d.branch)
	sha, err := d.gh.BranchTip(ctx, d.branch)
	if err == nil {
		d.tip, err = d.gh.Commit(ctx, sha)
	}
	return err
}

func (d *doctor) readBranches(ctx context.Context) error {
	if d.gh == nil {
		return nil
	}
	names := append([]string{d.branch}, d.settings.Branches...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		rules, err := d.gh.BranchRules(ctx, name)
		if err == nil {
			d.branches = append(d.branches, servedBranch{name, rules})
		} else if !github.Refused(err) {
			return err
		}
	}
	return nil
}

// files checks that the settings, and the files that they name, are where they are looked for.
func (d *doctor) files() {
	if d.tip.Has(".github/sweepgate.yml") && !d.tip.Has(config.Path) {
		d.say(settingsTopic, config.Error, "`.github/sweepgate.yml` is not read. Rename it to `%s`.", config.Path)
	}
	paths := d.settings.Paths
	for _, file := range []string{paths.Changelog, paths.Runners, paths.Checklist} {
		if file != "" && !d.tip.Has(file) {
			d.say(settingsTopic, config.Error, "`paths` names %s, which is not %s. Correct the name.", quote(file), d.place)
		}
	}
	layout := paths.Locate(d.tip)
	hasMasters := len(layout.Masters) > 0
	if !hasMasters && !hasWorkloads(d.tip) && d.settings.Recipes == "" {
		d.say(settingsTopic, config.Warning, "There is no master config %s. `sweepgate init` writes a sample, or name yours under `paths.masters`.", d.place)
	}
	if hasMasters && layout.Changelog == "" && paths.Changelog == "" && layout.EntryFolder == "" {
		d.say(settingsTopic, config.Warning,
			"There is no `perf-changelog.yaml` %s, so nothing would run. `sweepgate entry` creates it, or name yours under `paths.changelog`.", d.place)
	}
	if d.tip.Has(config.Path) {
		d.fine(settingsTopic, "`%s` %s is valid.", config.Path, d.place)
	} else {
		d.fine(settingsTopic, "There is no `%s`, so the defaults apply. `sweepgate init` writes one.", config.Path)
	}
}
