package changelogrules

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ChangelogLink reports the new entries that do not link this pull request, and the old entries that now do.
func ChangelogLink(p *rules.Pass) {
	for _, entry := range p.Log.New {
		if link := entry.Source.Get("pr-link"); entry.File != "" {
			checkFileName(p, entry.File)
		} else if link.Is(yamlx.String) && strings.TrimSpace(link.Text) != "" {
			checkLink(p, entry, link)
		}
	}
	// If this pull request's number is not known, take it from the new entries' links.
	own := group.Set(p.Log.New, func(entry changelog.Entry) int {
		number, _ := changelog.LinkNumber(entry.Link())
		return cmp.Or(p.PR, number)
	})
	for _, old := range p.Log.Relinked {
		before, _ := changelog.LinkNumber(old.Base.Link())
		if now, isLink := changelog.LinkNumber(old.Head.Link()); isLink && now != before && own[now] {
			p.Report(p.Head.Changelog, old.Head.Source.Get("pr-link").Line, "old "+old.Base.Source.Canonical(),
				"The old %s now links this pull request, which has an entry of its own. Put back %s.", old.Base.Name(), quote(old.Base.Link())).
				Suggest(finding.Replace(old.Head.Link(), old.Base.Link()))
		}
	}
}

func checkLink(p *rules.Pass, entry changelog.Entry, link *yamlx.Node) {
	wanted := "`https://HOST/OWNER/NAME/pull/NUMBER`"
	if p.PR > 0 {
		wanted = fmt.Sprintf("this pull request's address, which ends in `/pull/%d`", p.PR)
	}
	report := func(problem string) *finding.Finding {
		f := p.Report(p.Head.Changelog, link.Line, entry.FirstKey(), "The link %s %s. Make it %s.", quote(link.Text), problem, wanted)
		if address := cmp.Or(p.RepoURL, changelog.RepositoryURL(p.Head.Text(p.Head.Changelog))); address != "" && p.PR > 0 {
			f.Suggest(finding.Replace(link.Text, fmt.Sprintf("%s/pull/%d", address, p.PR)))
		}
		return f.IsAbout(entry.FirstKey(), link.Text)
	}
	switch number, wellFormed := changelog.LinkNumber(link.Text); {
	case changelog.IsPlaceholder(link.Text):
		report("is a placeholder").Severity = config.Notice
	case !wellFormed:
		report("is not the plain address of a pull request")
	case p.PR > 0 && number != p.PR:
		report(fmt.Sprintf("names PR %d, not this one", number))
	}
}

func checkFileName(p *rules.Pass, file string) {
	name, wanted := path.Base(file), "after the pull request, as in `123.yaml`"
	if p.PR > 0 {
		wanted = quote(changelog.FileName(p.PR))
	}
	switch {
	case changelog.HasPlaceholderName(file):
		p.Report(file, 1, "file name", "The entry file's name is a placeholder. Name it %s; `sweepgate fix --pr N` does that.", wanted).Severity = config.Notice
	case name != number().FindString(name)+".yaml" || p.PR > 0 && name != changelog.FileName(p.PR):
		p.Report(file, 1, name, "The entry file is named %s, and its name is all that links it to this pull request. Name it %s.", quote(name), wanted)
	}
}
