package repo

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// IsUpstream reports whether a commit is nearer to the default branch than HEAD is.
func (g *Git) IsUpstream(ctx context.Context, sha string) bool {
	// Errors are ignored, as they only mean that there is no default branch to compare with.
	target, _ := g.DefaultBranch(ctx)
	lacks := func(rev string) int {
		out, _ := g.run(ctx, "rev-list", "--count", "--end-of-options", rev+".."+target)
		count, _ := strconv.Atoi(out)
		return count
	}
	if theirs, ours := lacks(sha), lacks("HEAD"); theirs != ours {
		return theirs < ours
	}
	target, _ = g.run(ctx, "rev-parse", "--symbolic-full-name", target)
	branch, _ := g.run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	return branch == "" || !strings.HasSuffix(target, "/"+branch)
}

// MergeFile merges as git would without a driver, into the file ours. It reports
// whether that left conflict markers.
func (g *Git) MergeFile(ctx context.Context, ancestor, ours, theirs string) (conflicts bool, err error) {
	_, err = g.run(ctx, "merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--", ours, ancestor, theirs)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return true, nil
	}
	return false, err
}

// InstallMergeDriver makes this clone merge the files that match pattern with command.
func (g *Git) InstallMergeDriver(ctx context.Context, name, command, pattern string) error {
	if _, err := g.run(ctx, "config", "merge."+name+".driver", command); err != nil {
		return err
	}
	return g.addLines(ctx, "info/attributes", pattern+" merge="+name)
}
