package github

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

const (
	// How long another repository's tip is cached.
	tipLifetime = time.Hour
	maxTips     = 1000
)

// Public is another repository, read with this repository's token.
type Public struct{ repo *Repo }

// Public returns the client for the repository OWNER/NAME.
func (r *Repo) Public(fullName string) Public {
	owner, name, _ := strings.Cut(fullName, "/")
	return Public{r.app.Repo(pull.Repo{Installation: r.ref.Installation, Owner: owner, Name: name})}
}

type repoJSON struct {
	ID            int64    `json:"id"`
	Name          string   `json:"name"`
	Owner         userJSON `json:"owner"`
	Archived      bool     `json:"archived"`
	Private       bool     `json:"private"`
	DefaultBranch string   `json:"default_branch"`
}

// about refuses a private repository, so that its content never appears in another repository's comments.
func (p Public) about(ctx context.Context) (repoJSON, error) {
	about, err := p.repo.about(ctx)
	if err == nil && about.Private {
		err = &Error{"GET repos/" + p.repo.ref.String(), http.StatusForbidden, "the repository is not public"}
	}
	return about, err
}

// Latest returns the files of the default branch, as they were within the hour.
func (p Public) Latest(ctx context.Context) (*repo.Commit, error) {
	tip, err := p.tip(ctx)
	if err != nil {
		return nil, err
	}
	return p.repo.Commit(ctx, tip)
}

// LatestFolder is Latest for one folder, without listing the rest of the repository. If the folder is missing, the error is fs.ErrNotExist.
func (p Public) LatestFolder(ctx context.Context, folder string) (*repo.Commit, error) {
	tip, err := p.tip(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := p.repo.findTree(ctx, tip, folder)
	if err != nil {
		return nil, err
	}
	if tree == "" {
		return nil, fmt.Errorf("%s: %w", folder, fs.ErrNotExist)
	}
	return p.repo.Commit(ctx, tree)
}

func (p Public) tip(ctx context.Context) (string, error) {
	tips := p.repo.app.tips
	if tip, cached := tips.Get(p.repo.ref); cached {
		return tip, nil
	}
	about, err := p.about(ctx)
	if err != nil {
		return "", err
	}
	tip, err := p.repo.BranchTip(ctx, about.DefaultBranch)
	if err == nil {
		tips.Add(p.repo.ref, tip)
	}
	return tip, err
}

// PullState returns the state of one of the repository's pull requests. If the repository cannot be read, Refused(err) is true.
func (p Public) PullState(ctx context.Context, number int) (signoff.PullState, error) {
	answer, err := get[pullJSON](ctx, p.repo.conn, p.repo.path("pulls/%d", number))
	switch {
	case HasStatus(err, http.StatusNotFound):
		if _, err := p.about(ctx); err != nil {
			return "", err
		}
		return signoff.Missing, nil
	case err != nil:
		return "", err
	case answer.Merged:
		return signoff.Merged, nil
	case answer.State == "open":
		return signoff.Open, nil
	}
	return signoff.Closed, nil
}
