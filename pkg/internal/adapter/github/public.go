package github

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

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
	// GitHub shows these only to an App with Contents: write.
	AllowSquash *bool `json:"allow_squash_merge"`
	AllowMerge  *bool `json:"allow_merge_commit"`
	AllowRebase *bool `json:"allow_rebase_merge"`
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
func (p Public) Latest(ctx context.Context) (*repo.Commit, error) { return p.LatestFolder(ctx, "") }

// LatestFolder is Latest for one folder, without listing the rest of the repository. If the folder is missing, the error is fs.ErrNotExist.
func (p Public) LatestFolder(ctx context.Context, folder string) (*repo.Commit, error) {
	sha, err := p.tip(ctx)
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(folder, func(r rune) bool { return r == '/' }) {
		tree, err := get[gh.Tree](ctx, p.repo.conn, p.repo.path("git/trees/%s", sha))
		at := slices.IndexFunc(tree.Entries, func(entry *gh.TreeEntry) bool { return entry.GetType() == "tree" && entry.GetPath() == name })
		if at < 0 {
			return nil, cmp.Or(err, fmt.Errorf("%s: %w", folder, fs.ErrNotExist))
		}
		sha = tree.Entries[at].GetSHA()
	}
	return p.repo.Commit(ctx, sha)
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
