// Package setup gets sweepgate going: it creates the App, writes a repository's
// first settings, and finds what is wrong with an installation.
package setup

import (
	"slices"

	"github.com/sweepgate/sweepgate/webhook"
)

// permission is one that the App needs, and what for.
type permission struct{ name, level, purpose string }

var permissions = []permission{
	{"actions", "write", "start, cancel and rerun sweeps"},
	{"checks", "write", "post checks"},
	{"pull_requests", "write", "comment"},
	{"contents", "read", "read files"},
	{"issues", "read", "read the commands in comments"},
	{"metadata", "read", "see who has write access"},
}

// Only an organization has teams.
var teamPermission = permission{"members", "read", "see who is in a team that CODEOWNERS names"}

// These are asked for only on request.
var (
	pushPermission      = permission{"contents", "write", "sync and merge pull requests"}
	statusesPermission  = permission{"statuses", "read", "see a head's other checks before it merges"}
	queuePermission     = permission{"merge_queues", "read", "receive the merge queue's events"}
	workflowsPermission = permission{"workflows", "write", "sync or merge a change to a workflow"}
	sourcePermission    = permission{"statuses", "write", "be chosen as the source of a required check"}
)

const queueEvent = "merge_group"

// App describes the GitHub App to create.
type App struct {
	Name string
	// Org is "" for the account of whoever opens the page.
	Org       string
	PublicURL string
	// Merge asks for what /sweep sync and /sweep merge need, and MergeQueue for what GitHub's merge queue does.
	Merge, MergeQueue bool
	// Workflows lets those commands push a change to a workflow. RequiredChecks lets a ruleset require the checks from this App.
	Workflows, RequiredChecks bool
}

type hookAttributes struct {
	URL string `json:"url"`
}

type manifest struct {
	Name        string            `json:"name"`
	URL         string            `json:"url"`
	Hook        hookAttributes    `json:"hook_attributes"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Permissions map[string]string `json:"default_permissions"`
	Events      []string          `json:"default_events"`
}

// permissions returns those that the App asks for.
func (a App) permissions() []permission {
	asked := slices.Clone(permissions)
	if a.Org != "" {
		asked = append(asked, teamPermission)
	}
	if a.Merge {
		asked = append(asked, pushPermission, statusesPermission)
	}
	if a.Workflows {
		asked = append(asked, workflowsPermission)
	}
	if a.RequiredChecks { // after Merge, which asks for a lower level of the same permission
		asked = append(asked, sourcePermission)
	}
	if a.MergeQueue {
		asked = append(asked, queuePermission)
	}
	return asked
}

func (a App) manifest(redirectURL string) manifest {
	m := manifest{Name: a.Name, URL: a.PublicURL, Hook: hookAttributes{a.PublicURL + "/webhook"}, RedirectURL: redirectURL}
	m.Permissions, m.Events = map[string]string{}, webhook.Events()
	if a.MergeQueue {
		m.Events = append(m.Events, queueEvent)
	}
	for _, needed := range a.permissions() {
		m.Permissions[needed.name] = needed.level
	}
	return m
}
