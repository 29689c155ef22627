package github

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	gh "github.com/google/go-github/v62/github"
	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// BranchTip returns the SHA that a branch points at.
func (r *Repo) BranchTip(ctx context.Context, branch string) (string, error) {
	ref, err := get[gh.Reference](ctx, r.conn, r.path("git/ref/heads/%s", escapePath(branch)))
	return ref.GetObject().GetSHA(), err
}

// DefaultBranch returns the name of the repository's default branch.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	about, err := r.about(ctx)
	return about.DefaultBranch, err
}

func (r *Repo) about(ctx context.Context) (repoJSON, error) {
	return get[repoJSON](ctx, r.conn, strings.TrimSuffix(r.path(""), "/"))
}

func escapePath(file string) string { return strings.ReplaceAll(url.PathEscape(file), "%2F", "/") }

// Comparison is how a head relates to its target branch.
type Comparison struct {
	MergeBase string
	// Commits are the head's own.
	Commits []string
	// Merges are those of Commits that have several parents.
	Merges      []merge.Commit
	HeadMessage string
	// Patches are those that GitHub gave, by path: at most 300, and none for large files.
	Patches map[string]string
}

// Compare relates two commits, given by SHA.
func (r *Repo) Compare(ctx context.Context, tip, head string) (*Comparison, error) {
	address := r.path("compare/%s...%s", tip, head)
	answer, err := get[gh.CommitsComparison](ctx, r.conn, address)
	if err == nil && len(answer.Commits) < answer.GetTotalCommits() {
		answer.Commits = nil
		err = pages(ctx, r.conn, address, func(page gh.CommitsComparison) bool {
			answer.Commits = append(answer.Commits, page.Commits...)
			return true
		})
	}
	comparison := &Comparison{MergeBase: answer.GetMergeBaseCommit().GetSHA(), Patches: patchesOf(answer.Files)}
	for _, commit := range answer.Commits {
		comparison.Commits = append(comparison.Commits, commit.GetSHA())
		if len(commit.Parents) > 1 {
			comparison.Merges = append(comparison.Merges, merge.Commit{SHA: commit.GetSHA(), Parents: group.Map(commit.Parents, (*gh.Commit).GetSHA)})
		}
		if commit.GetSHA() == head {
			comparison.HeadMessage = commit.GetCommit().GetMessage()
		}
	}
	return comparison, err
}

func patchesOf(files []*gh.CommitFile) map[string]string {
	patches := map[string]string{}
	for _, file := range files {
		patches[file.GetFilename()] = file.GetPatch()
	}
	return patches
}

// Commit returns a view of a commit's or a tree's files, which are fetched when they are read.
func (r *Repo) Commit(ctx context.Context, sha string) (*repo.Commit, error) {
	// The key includes the repository, so that one repository never gets another's cached content.
	return r.app.commits.Load(ctx, fmt.Sprintf("%d/%s/%s", r.ref.Installation, r.ref, sha), func() (*repo.Commit, int, error) {
		files := &treeFiles{Repo: r, entries: map[string]repo.Entry{}, oversized: map[string]bool{}}
		if err := files.walk(ctx, sha, ""); err != nil {
			return nil, 0, err
		}
		const bytesPerFile = 220
		return repo.NewCommit(sha, files.entries, files.ReadBlob), len(files.entries) * bytesPerFile, nil
	})
}

type treeFiles struct {
	*Repo
	entries   map[string]repo.Entry
	oversized map[string]bool // by blob id
}

// walk lists a tree in one call or, where GitHub cuts that short, folder by folder.
func (t *treeFiles) walk(ctx context.Context, sha, folder string) error {
	tree, err := get[gh.Tree](ctx, t.conn, t.path("git/trees/%s?recursive=1", sha))
	byFolder := tree.GetTruncated()
	if byFolder {
		tree, err = get[gh.Tree](ctx, t.conn, t.path("git/trees/%s", sha))
	}
	if err != nil {
		return err
	}
	if tree.GetTruncated() {
		return fmt.Errorf("the folder %q holds more files than GitHub lists", folder)
	}
	for _, entry := range tree.Entries {
		file := path.Join(folder, entry.GetPath())
		if entry.GetType() != "tree" {
			t.entries[file] = repo.Entry{ID: entry.GetSHA(), Mode: entry.GetMode()}
			if entry.GetSize() > repo.MaxFileSize {
				t.oversized[entry.GetSHA()] = true
			}
		} else if byFolder {
			if err := t.walk(ctx, entry.GetSHA(), file); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadBlob asks for the raw content, which unlike the contents API has no 1 MB limit.
func (t *treeFiles) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	if t.oversized[id] {
		return nil, repo.ErrTooLarge
	}
	address := t.path("git/blobs/%s", id)
	request, err := t.client.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github.raw+json")
	var content bytes.Buffer
	_, err = t.client.Do(ctx, request, &content)
	err = translate("GET "+address, err)
	if Refused(err) {
		return nil, fmt.Errorf("%w: %w", repo.ErrUnreadable, err)
	}
	return content.Bytes(), err
}

// BaseAndHead reads a head and its merge base with a branch's tip.
// It takes the base from a comparison, as the pull request's own base.sha may lag.
func (r *Repo) BaseAndHead(ctx context.Context, baseTip, sha string) (base, head *repo.Commit, comparison *Comparison, err error) {
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() (err error) {
		head, err = r.Commit(ctx, sha)
		return err
	})
	reads.Go(func() (err error) {
		if comparison, err = r.Compare(ctx, baseTip, sha); err == nil {
			base, err = r.Commit(ctx, comparison.MergeBase)
		}
		return err
	})
	err = reads.Wait()
	return base, head, comparison, err
}

// Policy reads the policy at the default branch's tip.
func (r *Repo) Policy(ctx context.Context, defaultBranch string) (policy.Policy, error) {
	sha, err := r.BranchTip(ctx, defaultBranch)
	if err != nil {
		return policy.Policy{}, err
	}
	return r.PolicyAt(ctx, sha)
}

// PolicyAt reads the policy at one of the default branch's commits.
func (r *Repo) PolicyAt(ctx context.Context, sha string) (policy.Policy, error) {
	tip, err := r.Commit(ctx, sha)
	if err != nil {
		return policy.Policy{}, err
	}
	return policy.Load(ctx, tip)
}
