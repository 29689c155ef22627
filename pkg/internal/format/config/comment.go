package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const maxGuidanceBytes = 16_000

// Link is shown beside a sweep's run.
type Link struct {
	Text string
	// URL may hold {run_id}, {attempt}, {pr} and {sha}.
	URL string
}

// For fills the link's placeholders in.
func (l Link) For(runID int64, attempt, pr int, sha string) string {
	return strings.NewReplacer("{run_id}", strconv.FormatInt(runID, 10), "{attempt}", strconv.Itoa(attempt), "{pr}", strconv.Itoa(pr), "{sha}", sha).Replace(l.URL)
}

var placeholder = lazy.Regexp(`\{[^}]*\}`)

func (d *decoder) links(section yamlx.Pair) []Link {
	known := []string{"{run_id}", "{attempt}", "{pr}", "{sha}"}
	var links []Link
	for _, link := range d.mapping(section) {
		address := d.formed(link, linkForm)
		for _, name := range placeholder().FindAllString(address, -1) {
			if !slices.Contains(known, name) {
				d.unknown(link.Line, "placeholder", name, known)
			}
		}
		links = append(links, Link{link.Key, address})
	}
	return links
}

// Guidance is advice to contributors, as Markdown, in one language.
type Guidance struct{ Language, Text string }

func (d *decoder) guidance(section yamlx.Pair) []Guidance {
	all := []Guidance{}
	if turnedOff := section.Value.Is(yamlx.Bool) && !section.Value.True(); turnedOff {
		return all
	}
	if section.Value.IsScalar() {
		all = append(all, Guidance{Text: d.prose(section)})
	} else {
		for _, language := range d.mapping(section) {
			all = append(all, Guidance{language.Key, d.prose(language)})
		}
	}
	if len(section.Value.String()) > maxGuidanceBytes {
		d.mistake(section.Line, "`guidance` is past the limit of %d bytes. Shorten it, and link to the rest.", maxGuidanceBytes)
	}
	return all
}
