package reconcile

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

const (
	// Past this many open inline comments, findings show only in the summary and the check.
	maxInline = 30
	// A comparison lists no more files than this.
	maxComparedFiles = 300
	// If a comment that we posted is not listed after this long, it counts as deleted.
	inlineLag = 10 * time.Minute
)

// publishInline posts each comment once, and marks those whose finding is gone as fixed.
func (t *task) publishInline(ctx context.Context, in inputs, want desired.Inline) error {
	head, posted := in.pull.value.Head, map[string]bool{}
	for _, comment := range in.inline.value {
		name, body := comment.Marker(in.login.value)
		words := strings.Fields(name)
		if len(words) != 3 {
			continue
		}
		status, id, rule := words[0], words[1], words[2]
		at := slices.IndexFunc(want.Comments, func(wanted desired.InlineComment) bool { return wanted.ID == id })
		var err error
		if at >= 0 && !posted[id] {
			posted[id] = true
			err = t.edit(ctx, comment, want.Comments[at].Body)
		} else if status == "finding" && want.Checked(rule) {
			err = t.edit(ctx, comment, pull.Marked("fixed "+id+" "+rule, markdown.Fixed(body, head)))
		}
		if err != nil {
			return err
		}
	}
	var missing []desired.InlineComment
	for _, wanted := range want.Comments {
		_, justPosted := t.stored.State.NotBefore["posted "+wanted.ID]
		if !posted[wanted.ID] && !wanted.OnlyIfPosted && !justPosted {
			missing = append(missing, wanted)
		}
	}
	if len(missing) == 0 || len(posted) >= maxInline || t.stored.State.RefusedReview == head {
		return nil
	}
	return t.postReview(ctx, in, missing, maxInline-len(posted))
}

// postReview posts as many of the comments as lie inside the diff, and as there is room for.
func (t *task) postReview(ctx context.Context, in inputs, wanted []desired.InlineComment, room int) (err error) {
	pr, patches := in.pull.value, in.change.value.comparison.Patches
	if len(patches) == 0 || len(patches) >= maxComparedFiles {
		if patches, err = t.gh.Patches(ctx, pr.Number); err != nil {
			return err
		}
	}
	var findings []review.Finding
	var comments []github.LineComment
	var tried, posted []string
	for _, one := range wanted {
		if len(comments) < room && inPatch(patches[one.Path], one.Line) {
			findings = append(findings, one.Finding)
			comments = append(comments, github.LineComment{Path: one.Path, Line: one.Line, Body: one.Body})
			tried = append(tried, "finding "+one.ID)
			posted = append(posted, "posted "+one.ID)
		}
	}
	if len(comments) == 0 {
		return nil
	}
	body := pull.Marked("review", markdown.ReviewBody(findings, pr.Head))
	err = t.postOnce(ctx, func() error { return t.gh.Review(ctx, pr.Number, pr.Head, body, comments) }, tried...)
	if err == nil && !t.DryRun {
		t.stored.State.Defer(posted, t.Now().Add(inlineLag))
	}
	if github.HasStatus(err, http.StatusUnprocessableEntity) {
		// GitHub does not say which line it refused. The summary lists all findings anyway.
		t.log.WarnContext(ctx, "inline comments refused", "error", err)
		t.stored.State.RefusedReview = pr.Head
		return nil
	}
	return err
}

var hunkHeader = lazy.Regexp(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// inPatch reports whether GitHub takes a comment on a line of the head.
func inPatch(patch string, line int) bool {
	return slices.ContainsFunc(hunkHeader().FindAllStringSubmatch(patch, -1), func(hunk []string) bool {
		start, _ := strconv.Atoi(hunk[1])
		count, err := strconv.Atoi(hunk[2])
		if err != nil {
			count = 1
		}
		return start <= line && line < start+count
	})
}
