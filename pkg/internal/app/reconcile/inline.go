package reconcile

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// Past this many open inline comments, findings show only in the summary and the check.
const maxInline = 30

// putInline posts each error and warning once, and marks those that are gone as fixed.
func (p *pass) putInline(ctx context.Context, view render.View) error {
	if p.report == nil {
		return nil
	}
	unposted := slices.DeleteFunc(slices.Clone(p.report.Findings), func(f review.Finding) bool { return f.Severity.Below(config.Warning) })
	open := 0
	for _, comment := range p.inline {
		name, body := p.ownMarker(comment)
		words := strings.Fields(name) // "finding" or "fixed", the id, the rule
		if len(words) != 3 {
			continue
		}
		var err error
		if at := slices.IndexFunc(unposted, func(f review.Finding) bool { return f.ID == words[1] }); at >= 0 {
			err = p.edit(ctx, comment, inlineBody(unposted[at], view))
			unposted, open = slices.Delete(unposted, at, at+1), open+1
		} else if words[0] == "finding" && p.report.Checked(words[2]) {
			err = p.edit(ctx, comment, marked("fixed "+words[1]+" "+words[2], render.Fixed(body, p.pr.Head)))
		}
		if err != nil {
			return err
		}
	}
	unposted = slices.DeleteFunc(unposted, func(f review.Finding) bool { return view.Waived[f.ID] != "" })
	if len(unposted) == 0 || open >= maxInline || p.stored.State.RefusedReview == p.pr.Head {
		return nil
	}
	return p.postReview(ctx, view, unposted, maxInline-open)
}

func inlineBody(finding review.Finding, view render.View) string {
	return marked("finding "+finding.ID+" "+finding.Rule, render.Inline(finding, view.Waived[finding.ID]))
}

func (p *pass) postReview(ctx context.Context, view render.View, findings []review.Finding, room int) (err error) {
	patches := p.comparison.Patches
	const mostInComparison = 300
	if len(patches) == 0 || len(patches) >= mostInComparison {
		if patches, err = p.gh.Patches(ctx, p.pr.Number); err != nil {
			return err
		}
	}
	findings = slices.DeleteFunc(findings, func(f review.Finding) bool { return !inPatch(patches[f.Path], f.Line) })
	if findings = findings[:min(len(findings), room)]; len(findings) == 0 {
		return nil
	}
	var comments []github.LineComment
	for _, finding := range findings {
		comments = append(comments, github.LineComment{Path: finding.Path, Line: finding.Line, Body: inlineBody(finding, view)})
	}
	err = p.gh.Review(ctx, p.pr.Number, p.pr.Head, marked("review", render.ReviewBody(findings, p.pr.Head)), comments)
	if github.HasStatus(err, http.StatusUnprocessableEntity) {
		// GitHub does not say which line it minds, and the summary has them all.
		p.log.WarnContext(ctx, "inline comments refused", "error", err)
		p.stored.State.RefusedReview = p.pr.Head
		return nil
	}
	return err
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// inPatch reports whether GitHub takes a comment on a line of the head.
func inPatch(patch string, line int) bool {
	return slices.ContainsFunc(hunkHeader.FindAllStringSubmatch(patch, -1), func(hunk []string) bool {
		start, _ := strconv.Atoi(hunk[1])
		count, err := strconv.Atoi(hunk[2])
		if err != nil {
			count = 1
		}
		return start <= line && line < start+count
	})
}
