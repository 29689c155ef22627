package review

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// image is a container reference. It is taken apart by hand, as the usual
// parsers know neither enroot's # nor placeholders.
type image struct{ name, tag, digest string }

func parseImage(text string) image {
	var ref image
	text = strings.TrimPrefix(strings.Replace(text, "#", "/", 1), "docker://")
	for _, hub := range []string{"docker.io/", "index.docker.io/", "registry-1.docker.io/"} {
		text = strings.TrimPrefix(text, hub)
	}
	ref.name, ref.digest, _ = strings.Cut(text, "@")
	if colon := strings.LastIndexByte(ref.name, ':'); colon > strings.LastIndexByte(ref.name, '/') {
		ref.name, ref.tag = ref.name[:colon], ref.name[colon+1:]
	}
	return ref
}

var (
	placeholderImage = lazy.Regexp(`(?i)(^|[/:])(tbd|todo|fixme|placeholder|x{3,})$|[<>]`)
	pathImage        = lazy.Regexp(`^[/.~]|\.(sqsh|sif)$`)
)

// imageFault says why a text names no image, or is "".
func imageFault(text string) string {
	switch {
	case placeholderImage().MatchString(text):
		return "is a placeholder"
	case pathImage().MatchString(text):
		return "is a path on one machine"
	case !strings.ContainsAny(text, "/#:"):
		return "names no repository"
	case strings.ContainsFunc(strings.TrimSpace(text), unicode.IsSpace):
		return "has a space in it"
	case strings.Contains(text, "::"):
		return "has a doubled `:`"
	}
	return ""
}

// newValues returns a row for each value of the given settings that its config
// did not have at base, once for each line.
func (c *change) newValues(settings ...string) []*matrix.Row {
	valueOf := func(row *matrix.Row) (text string) {
		for _, name := range settings {
			text += row.Settings.Get(name).Canonical()
		}
		return text
	}
	var rows []*matrix.Row
	for _, same := range group.By(c.newRows, func(row *matrix.Row) string { return row.Config + valueOf(row) }) {
		row, old := same[0], c.base.matrix.Config(same[0].Config)
		had := old != nil && slices.ContainsFunc(old.Rows, func(was *matrix.Row) bool { return valueOf(was) == valueOf(row) })
		if !had && row.Settings.Get(settings[0]).Str() != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func (p *ruleRun) reportImage(row *matrix.Row, problem string) {
	value := row.Settings.Get("image")
	p.report(row.Path, value.Line, row.Config+value.Text, "The image %s %s", quote(value.Text), problem)
}

var imageInvalid = Rule{
	ID: "image-invalid", Level: config.Error,
	Doc: "A config's new image is a placeholder such as `TBD`, a path, has a space or a `::` in it, or has none of `/`, `#` and `:`. A `#` stands for the `/` after a registry.",
	run: func(p *ruleRun) {
		for _, row := range p.newValues("image") {
			if fault := imageFault(row.Settings.Get("image").Text); fault != "" {
				p.reportImage(row, fault+". Name a published image, as `REPOSITORY:TAG`.")
			}
		}
	},
}

var imageUnpinned = Rule{
	ID: "image-unpinned", Level: config.Warning,
	Doc: "A config's new image has no digest, and its tag is missing, `latest`, ends in `-latest`, or is a bare `nightly` or `dev`.",
	run: func(p *ruleRun) {
		for _, row := range p.newValues("image") {
			text := row.Settings.Get("image").Text
			ref := parseImage(text)
			moving := slices.Contains([]string{"", "latest", "nightly", "dev"}, ref.tag) || strings.HasSuffix(ref.tag, "-latest")
			if imageFault(text) == "" && ref.digest == "" && moving {
				p.reportImage(row, "can change under its name, so the results could not be repeated. Pin a version, a dated tag or a digest.")
			}
		}
	},
}

var imageOrigin = Rule{
	ID: "image-origin", Level: config.Warning,
	Doc: "A `vllm` config's new image is outside `vllm/`, or an `sglang` config's is outside `lmsysorg/`.",
	run: func(p *ruleRun) {
		for _, row := range p.newValues("image", "framework") {
			text := row.Settings.Get("image").Text
			home := map[string]string{"vllm": "vllm/", "sglang": "lmsysorg/"}[row.Settings.Get("framework").Str()]
			if imageFault(text) == "" && !strings.HasPrefix(parseImage(text).name, home) {
				p.reportImage(row, "is not the engine's own. Use one from `"+home+"`, or give the reason in the sign-off.")
			}
		}
	},
}

var changelogImage = Rule{
	ID: "changelog-image", Level: config.Warning,
	Doc: "A new entry cites tags of an image that its configs use, none of them is the start of the pinned tag, and the pinned tag is nowhere in the description.",
	run: func(p *ruleRun) {
		for _, entry := range p.log.New {
			var pinned []image
			for _, cfg := range selected(p.head.matrix, entry) {
				for _, row := range cfg.Rows {
					if ref := parseImage(row.Settings.Get("image").Str()); ref.tag != "" && !slices.Contains(pinned, ref) {
						pinned = append(pinned, ref)
					}
				}
			}
			for _, versions := range group.By(pinned, func(ref image) string { return ref.name }) {
				p.checkCitations(entry, versions)
			}
		}
	},
}

var citation = lazy.Regexp(`\w[\w./#-]*:\w([\w.-]*\w)?`)

func (p *ruleRun) checkCitations(entry changelog.Entry, pinned []image) {
	var line *yamlx.Node
	var cited image
	for _, text := range entry.Description() {
		if slices.ContainsFunc(pinned, func(ref image) bool { return strings.Contains(text.Text, ref.tag) }) {
			return
		}
		for _, mention := range citation().FindAllString(text.Text, -1) {
			ref := parseImage(mention)
			if !strings.HasSuffix("/"+pinned[0].name, "/"+ref.name) {
				continue
			}
			if slices.ContainsFunc(pinned, func(pin image) bool { return strings.HasPrefix(pin.tag, ref.tag) }) {
				return
			}
			line, cited = text, ref
		}
	}
	if line != nil {
		p.report(p.fileOf(entry), line.Line, entrySubject(entry)+cited.name, "The entry cites %s, but its config pins the tag %s. Correct whichever is out of date.",
			quote(cited.name+":"+cited.tag), quote(pinned[0].tag)).isAbout(entrySubject(entry), cited.name, cited.tag, pinned[0].tag)
	}
}
