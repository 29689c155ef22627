// Package changelogrules has the rules about the changelog's history and its new entries.
package changelogrules

import (
	"fmt"
	"path"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote, plural = yamlx.Quote, wording.Plural

// ChangelogRewritten reports the old entries that are deleted, edited or moved.
func ChangelogRewritten(p *rules.Pass) {
	for _, file := range p.Log.RewrittenFiles {
		what := "deleted or renamed"
		if p.Head.Has(file) {
			what = "edited"
		}
		p.Report(file, 1, path.Base(file),
			"The merged entry file %s is %s. Put what is new into this pull request's own entry, then run `sweepgate fix --restore`.", quote(file), what).
			IsAbout(path.Base(file), p.Head.BlobID(file))
	}
	file, rewrites := p.Head.Changelog, p.Log.Rewrites
	if file == "" && len(rewrites) > 0 {
		p.Report(p.Base.Changelog, 1, "file", "%s is deleted, with all its entries. Restore it with `sweepgate fix`.", quote(p.Base.Changelog))
		return
	}
	const maxListed = 5
	for i, rewrite := range rewrites {
		if rest := len(rewrites) - i; i == maxListed && rest > 1 {
			p.Report(file, rewrite.Line, "rest", "From here on, %d more old entries are deleted, edited or moved. Run `sweepgate fix` to restore them.", rest).
				IsAbout("rest", rewrites[len(rewrites)-1].Base.Source.Canonical(), strconv.Itoa(rest))
			return
		}
		old, message := rewrite.Base.Source.Canonical(), describeRewrite(rewrite)
		f := p.Report(file, rewrite.Line, old, "%s", message).IsAbout(old, string(rewrite.Kind), finding.Quotes(message))
		if line := p.Log.LineWithoutDash; line > 0 && len(rewrites) == 1 {
			f.Message = fmt.Sprintf("The old %s is overwritten by the entry on line %d, which lacks its `- `.", rewrite.Base.Name(), line)
		}
	}
}

func describeRewrite(rewrite changelog.Rewrite) string {
	name, line := rewrite.Base.Name(), rewrite.Base.Line
	switch rewrite.Kind {
	case changelog.Deleted:
		return fmt.Sprintf("The old %s, at line %d of the base, is deleted. Put it back with `sweepgate fix`; to undo its change, append a new entry.", name, line)
	case changelog.Moved:
		return fmt.Sprintf("The old %s is moved here from line %d of the base. Put it back with `sweepgate fix`.", name, line)
	}
	field, value := rewrite.Edit()
	edit := quote(field) + " is changed"
	if value != nil {
		edit = quote(field) + " now has " + quote(value.String())
	}
	return fmt.Sprintf("The old %s is edited: %s. Put what is new into an entry of its own at the end, then run `sweepgate fix --restore`.", name, edit)
}
