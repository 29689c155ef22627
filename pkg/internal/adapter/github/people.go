package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// Access returns what a user may do in the repository.
func (r *Repo) Access(ctx context.Context, login string) (pull.Access, error) {
	answer, err := get[struct {
		Permission string `json:"permission"`
		Role       string `json:"role_name"`
	}](ctx, r.conn, r.path("collaborators/%s/permission", url.PathEscape(login)))
	switch {
	case HasStatus(err, http.StatusNotFound):
		return pull.ReadAccess, nil // no such user
	case answer.Permission == "admin":
		return pull.AdminAccess, err
	case answer.Role == "maintain":
		return pull.MaintainAccess, err
	case answer.Permission == "write":
		return pull.WriteAccess, err
	}
	return pull.ReadAccess, err
}

// InTeam reports whether a user is an active member of ORG/TEAM. If the team cannot be read, Refused(err) is true.
func (r *Repo) InTeam(ctx context.Context, team, login string) (bool, error) {
	org, slug, _ := strings.Cut(team, "/")
	address := fmt.Sprintf("orgs/%s/teams/%s/", url.PathEscape(org), url.PathEscape(slug))
	membership, err := get[struct{ State string }](ctx, r.conn, address+"memberships/"+url.PathEscape(login))
	if HasStatus(err, http.StatusNotFound) {
		// A 404 means either no member or a hidden team. Listing the members tells which.
		_, err = get[[]userJSON](ctx, r.conn, address+"members?per_page=1")
	}
	return membership.State == "active", err
}

// Owners reads a commit's CODEOWNERS, with the faults that GitHub finds in it.
func (r *Repo) Owners(ctx context.Context, commit *repo.Commit) (signoff.Owners, error) {
	owners, err := signoff.LoadOwners(ctx, commit)
	if err != nil || !owners.Exists() {
		return owners, err
	}
	answer, err := get[gh.CodeownersErrors](ctx, r.conn, r.path("codeowners/errors?ref=%s", url.QueryEscape(commit.SHA)))
	switch {
	case HasStatus(err, http.StatusNotFound): // an older server lacks the endpoint; the faults found by parsing remain
	case Refused(err):
		owners.Problem = "GitHub refused to list the errors in that file. Check the App's permissions with `sweepgate doctor`"
	case err != nil:
		return owners, err
	}
	var faults []signoff.OwnersFault
	for _, fault := range answer.Errors {
		faults = append(faults, signoff.OwnersFault{Line: fault.Line, UnknownOwner: strings.EqualFold(fault.Kind, "Unknown owner")})
	}
	return owners.WithFaults(r.ref.Owner, faults), nil
}
