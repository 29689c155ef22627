package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// Owners reads a commit's CODEOWNERS, with the faults that GitHub finds in it.
func (r *Repo) Owners(ctx context.Context, commit *repo.Commit) (signoff.Owners, error) {
	owners, err := signoff.LoadOwners(ctx, commit)
	if err != nil || !owners.Exists() {
		return owners, err
	}
	answer, err := get[struct {
		Errors []struct {
			Line int    `json:"line"`
			Kind string `json:"kind"`
		} `json:"errors"`
	}](ctx, r.conn, r.path("codeowners/errors?ref=%s", url.QueryEscape(commit.SHA)))
	switch {
	case HasStatus(err, http.StatusNotFound): // a server without this endpoint leaves the faults that parsing finds
	case Refused(err):
		owners.Problem = "GitHub refuses to say which of its lines it skips. Check the App's permissions with `sweepgate doctor`"
	case err != nil:
		return owners, err
	}
	var faults []signoff.OwnersFault
	for _, fault := range answer.Errors {
		faults = append(faults, signoff.OwnersFault{Line: fault.Line, UnknownOwner: strings.EqualFold(fault.Kind, "Unknown owner")})
	}
	return owners.WithFaults(r.ref.Owner, faults), nil
}
