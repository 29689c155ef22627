package changelogrules

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/hardware"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// ChangelogImage reports a new entry whose description cites another tag than its configs pin.
func ChangelogImage(p *rules.Pass) {
	for _, entry := range p.Log.New {
		rows := group.FlatMap(entry.Configs(p.Head.Matrix), func(cfg *matrix.Config) []*matrix.Row { return cfg.Rows })
		images := group.Map(rows, func(row *matrix.Row) hardware.Image { return hardware.ParseImage(row.Setting("image")) })
		images = group.Filter(group.Unique(images, group.Self), func(image hardware.Image) bool { return image.Tag != "" })
		for _, pinned := range group.By(images, func(image hardware.Image) string { return image.Name }) {
			checkCitations(p, entry, pinned)
		}
	}
}

var (
	citation = lazy.Regexp(`\w[\w./#-]*:\w([\w.-]*\w)?`)
	// upgrade matches the part of "from IMAGE:OLD to NEW" that names the old image. If NEW is only a version, "$1$2" makes it IMAGE:NEW.
	upgrade = lazy.Regexp(`(?i)\bfrom (?:(\S+:)\S+ to \W?(v?\d)|\S+:\S+ to )`)
)

// checkCitations takes the pinned versions of one image.
func checkCitations(p *rules.Pass, entry changelog.Entry, pinned []hardware.Image) {
	line, cited := 0, hardware.Image{}
	for _, item := range entry.Description() {
		text := upgrade().ReplaceAllString(item.Text, "$1$2")
		if slices.ContainsFunc(pinned, func(pin hardware.Image) bool { return strings.Contains(text, pin.Tag) }) {
			return
		}
		for _, image := range group.Map(citation().FindAllString(text, -1), hardware.ParseImage) {
			if !strings.HasSuffix("/"+pinned[0].Name, "/"+image.Name) {
				continue
			}
			if slices.ContainsFunc(pinned, func(pin hardware.Image) bool { return strings.Contains(pin.Tag, image.Tag) }) {
				return
			}
			line, cited = item.Line, image
		}
	}
	if line > 0 {
		p.Report(p.FileOf(entry), line, entry.FirstKey()+cited.Name, "The entry cites %s, but its config pins the tag %s. Correct whichever is out of date.",
			quote(cited.Name+":"+cited.Tag), quote(pinned[0].Tag)).IsAbout(entry.FirstKey(), cited.Name, cited.Tag, pinned[0].Tag)
	}
}
